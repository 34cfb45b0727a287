"""The one reader behind registers, new people, predictions and audit tables."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evenhand_curator.choices import DecimalMark
from evenhand_curator.reading import spelling
from evenhand_curator.reading.decoding import decode
from evenhand_curator.reading.delimited import find_layout, read_rows
from evenhand_curator.reading.header import column_names, unnamed
from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.reading.table import Table, require_distinct
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes
from evenhand_shared.limits import LIMITS, Limits
from evenhand_shared.progress import step
from evenhand_shared.records import Array

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTAL_WORDS = {"total", "totals", "grand total", "sum", "i alt", "ialt", "hovedtotal"}


def read_table(
    path: Path | str,
    expected: Sequence[str] = (),
    *,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    limits: Limits = LIMITS,
) -> Table:
    """Read CSV, Excel or Parquet, gzipped or not. The `expected` column names show where the header is."""
    source, separator = str(path), None
    with step(f"Reading {Path(path).name}"):
        content = read_bytes(Path(path), limits)
        if content.startswith(_GZIP):
            content = _gunzip(content, source, limits)
        if content.startswith(_PARQUET):
            names, columns = _parquet(content, source, limits)
        elif content.startswith(_WORKBOOKS):
            if not limits.workbooks:
                raise BadInput(f"{source} is a workbook, but predictions must be CSV or Parquet. Save it as CSV.")
            from evenhand_curator.reading.workbook import read_sheet

            names, columns = read_sheet(content, expected, sheet, source, limits)
            limits.require_shape(len(columns[0]) if columns else 0, len(names), source)
        else:
            text = decode(content, encoding, source)
            del content  # two copies of a large file at a time, not three
            content = text.encode()
            del text
            layout = find_layout(content, expected, source)
            limits.require_shape(content.count(b"\n"), len(layout.names), source)
            names, separator = layout.names, layout.separator
            cells = read_rows(content, layout, source).columns if names else []
            del content
            columns = _series(cells)
        frame = _without_blanks(names, columns, source)
    pa.default_memory_pool().release_unused()
    return Table(frame, source, decimal, comma_separated=separator in {",", None})


def _gunzip(content: bytes, source: str, limits: Limits) -> bytes:
    try:
        # Measured first and kept only then, so that a file past the limit costs no memory.
        with gzip.open(io.BytesIO(content)) as file:
            while file.read(2**24):
                limits.require_unpacked(file.tell(), source)
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        raise BadInput(f"{source} is a damaged gzip file. Get a new copy.") from None


def _parquet(content: bytes, source: str, limits: Limits) -> tuple[list[str], list[pd.Series]]:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        parts = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
        limits.require_shape(sum(part.num_rows for part in parts), metadata.num_columns, source)
        limits.require_unpacked(sum(part.total_byte_size for part in parts), source)
        # As dictionaries, so that one long text repeated in every row is held once.
        texts = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
        table.validate(full=True)
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        return column_names(names, len(names)), _series(table.columns)
    except BadInput:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError):
        raise BadInput(f"{source} is a damaged Parquet file. Get a new copy.") from None


def _series(columns: list[pa.ChunkedArray]) -> list[pd.Series]:
    def series(column: pa.ChunkedArray) -> pd.Series:
        if pa.types.is_dictionary(column.type) and 2 * sum(len(part.dictionary) for part in column.chunks) > len(
            column
        ):
            column = column.cast(column.type.value_type)  # values that hardly repeat gain nothing from a dictionary
        if _is_binary(column.type.value_type if pa.types.is_dictionary(column.type) else column.type):
            return column.to_pandas().astype(object).map(_bytes_as_text, na_action="ignore").astype("str")
        if pa.types.is_decimal(column.type):
            column = column.cast(pa.float64())
        if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
            return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
        return column.to_pandas()

    # Taken off the list one by one, so that each is freed as soon as it is converted.
    return [series(columns.pop(0)) for _ in range(len(columns))]


def _is_binary(kind: pa.DataType) -> bool:
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)


def _bytes_as_text(cell: bytes) -> str:
    return cell.decode(errors="backslashreplace")


def _without_blanks(names: list[str], columns: list[pd.Series], source: str) -> pd.DataFrame:
    """Leave out empty rows, a last row of totals, and empty columns that have no name."""
    kept, filled = {}, np.zeros(len(columns[0]) if columns else 0, bool)
    require_distinct(names, source)
    for place, (name, column) in enumerate(zip(names, columns, strict=True)):
        cells = _filled(column)
        filled |= cells
        if name != unnamed(place) or cells.any():
            kept[name] = column
    if filled.any():
        last = np.flatnonzero(filled)[-1]
        filled[last] = not _is_total([column.iloc[last] for column in kept.values()])
    if not filled.any():
        raise BadInput(f"{source} has no data rows. It needs a row of column names with rows below it.")
    frame = pd.DataFrame(kept, copy=False)
    return frame if filled.all() else frame[filled].reset_index(drop=True)


def _is_total(cells: list[Any]) -> bool:
    """Its only word is one such as Total."""
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    words = [text.lower().rstrip(":") for text in texts if any(map(str.isalpha, text))]
    return len(words) == 1 and words[0] in _TOTAL_WORDS


def _filled(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return column.notna().to_numpy()
    codes, texts = spelling.coded_texts(column)
    has_text = pc.not_equal(pc.utf8_trim_whitespace(texts), "").to_numpy(zero_copy_only=False)
    return np.append(has_text, False)[codes]
