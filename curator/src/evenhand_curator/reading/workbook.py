"""Excel workbooks."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    CellErrorType,
    MergedCellsNotSupported,
)
from xlsxwriter.utility import xl_rowcol_to_cell  # type: ignore[import-untyped]

from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.header import SEARCHED_ROWS, column_names, find_header, header_cells
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.limits import Limits
from evenhand_shared.progress import notice

_Merged = list[tuple[tuple[int, int], tuple[int, int]]]


def read_sheet(content: bytes, expected: Sequence[str], sheet: str | None, source: str, limits: Limits) -> Cells:
    """The named sheet, or the one sheet that has the expected columns."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.require_unpacked(sum(part.file_size for part in parts), source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError, zipfile.BadZipFile:
        raise BadInput(f"{source} is not a readable workbook. Save it again, without a password.") from None
    if sheet is not None and sheet not in workbook.sheet_names:
        raise BadInput(f"{source} has no sheet {quoted([sheet])}, only {quoted(workbook.sheet_names)}.")
    chosen, merged = _choose(workbook, workbook.sheet_names if sheet is None else [sheet], expected, source)
    limits.require_shape(chosen.height, chosen.width, source)
    rows: list[list[Any]] = chosen.to_python(preserve_errors=True)
    if not rows or chosen.start is None:
        return Cells([], [])
    top, left = chosen.start
    for (first, column), (last, _) in merged:
        if first >= top:
            _fill_down(rows[first - top : last - top + 1], column - left)
    head = _as_texts(rows[: SEARCHED_ROWS + 2])
    names, header_row = header_cells(head, find_header(head, expected), expected)
    used = [row for row in range(header_row + 1, len(rows)) if rows[row].count("") < len(names)]
    return Cells(
        column_names(names, len(names)),
        [_column([rows[row][place] for row in used]) for place in range(len(names))],
        address=lambda row, column: xl_rowcol_to_cell(top + used[row], left + column),
    )


def _choose(
    workbook: CalamineWorkbook, names: list[str], expected: Sequence[str], source: str
) -> tuple[CalamineSheet, _Merged]:
    sheets = {name: loaded for name in names if (loaded := _load(workbook, name))}
    headers = {
        name: find_header(_as_texts(sheet.to_python(nrows=SEARCHED_ROWS)), expected)
        for name, (sheet, _) in sheets.items()
    }
    most = max((header.expected_names for header in headers.values()), default=0)
    unreadable = [name for name in names if name not in sheets]
    if not sheets or (unreadable and not most):
        raise BadInput(
            f"{source}: the sheet {quoted(unreadable)} is damaged, or has a stray cell far outside its table. "
            "Ctrl+End in Excel leads to such a cell. Delete it, and save the workbook again."
        )
    rivals = [name for name, header in headers.items() if header.expected_names == most]
    if len(rivals) > 1 and most:
        raise BadInput(
            f"{source}: the sheets {quoted(rivals)} all have the columns. Choose one with --sheet, or with "
            "`sheet` in curator.toml."
        )
    best = max(headers, key=headers.__getitem__)
    if unreadable:
        notice(f"{source}: the sheet {quoted([best])} is used. {quoted(unreadable)} could not be read.")
    return sheets[best]


def _load(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, _Merged] | None:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    except CalamineError:
        return None


def _fill_down(rows: list[list[Any]], place: int) -> None:
    """A merged cell is stored in its first row alone, but is the value of every row that it stands beside."""
    for row in rows[1:]:
        if 0 <= place < len(row) and row.count("") < len(row):
            row[place] = rows[0][place]


def _as_texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[str(cell) for cell in row] for row in rows]


def _column(cells: list[Any]) -> pd.Series:
    """Excel keeps every number as a float. Whole ones become integers, as they would from a CSV file."""
    values = [_error(cell) if isinstance(cell, CellError) else None if cell == "" else cell for cell in cells]
    column = pd.Series(values, dtype=object).convert_dtypes()
    if column.dtype != object:
        return column
    mixed = pd.Series([_among_texts(cell) for cell in values], dtype=object)
    return mixed if any(isinstance(cell, float) for cell in mixed) else mixed.astype("str")


def _error(cell: CellError) -> str | None:
    return None if cell.type == CellErrorType.NA else cell.value


def _among_texts(cell: Any) -> str | float | None:
    """A fraction stays a number, so that no decimal mark is ever read into it."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else cell
    return None if cell is None else str(cell)
