"""Excel workbooks."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from evenhand_curator.reading.header import SEARCHED_ROWS, column_names, find_header
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.limits import Limits


def read_sheet(
    content: bytes, expected: Sequence[str], sheet: str | None, source: str, limits: Limits
) -> tuple[list[str], list[pd.Series]]:
    """The names and columns of the named sheet, or of the one sheet that has the expected columns."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.require_unpacked(sum(part.file_size for part in parts), source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in workbook.sheet_names:
            raise BadInput(f"{source} has no sheet {quoted([sheet])}, only {quoted(workbook.sheet_names)}.")
        names = workbook.sheet_names if sheet is None else [sheet]
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}
    except (CalamineError, zipfile.BadZipFile):
        raise BadInput(f"{source} is not a readable workbook. Save it again, without a password.") from None
    headers = {
        name: find_header([[str(cell) for cell in row] for row in rows[:SEARCHED_ROWS]], expected)
        for name, rows in sheets.items()
    }
    best = max(headers, key=headers.__getitem__)
    rivals = [name for name, header in headers.items() if header.expected_names == headers[best].expected_names]
    if len(rivals) > 1 and headers[best].expected_names:
        raise BadInput(
            f"{source}: the sheets {quoted(rivals)} all have the columns. Choose one with --sheet, or with "
            "`sheet` in curator.toml."
        )
    cells, *rows = sheets[best][headers[best].row :] or [[]]
    columns = [_column([row[place] for row in rows]) for place in range(len(cells))]
    return column_names([str(cell) for cell in cells], len(cells)), columns


def _column(cells: list[Any]) -> pd.Series:
    """Excel keeps every number as a float. Whole ones become integers, as they would from a CSV file."""
    column = pd.Series([None if cell == "" else cell for cell in cells], dtype=object).convert_dtypes()
    return column if column.dtype != object else column.map(_as_text, na_action="ignore").astype("str")


def _as_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
