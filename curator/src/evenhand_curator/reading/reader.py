"""The one reader behind registers, new people, predictions and audit tables."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand_curator.choices import DecimalMark
from evenhand_curator.reading import spelling
from evenhand_curator.reading.addresses import is_url, queries_for, require_no_password
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.decoding import decode
from evenhand_curator.reading.delimited import find_layout, read_rows
from evenhand_curator.reading.flaws import column_flaws
from evenhand_curator.reading.header import require_header, unnamed
from evenhand_curator.reading.labelled import labelled_format, read_labelled
from evenhand_curator.reading.notes import find_notes, find_repeated_headers
from evenhand_curator.reading.parquet import read_parquet
from evenhand_curator.reading.rows import Rows, is_filled
from evenhand_curator.reading.table import Table
from evenhand_curator.reading.totals import find_totals
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.files import read_bytes
from evenhand_shared.limits import LIMITS, Limits
from evenhand_shared.progress import notice, step
from evenhand_shared.records import Array
lazy from evenhand_curator.reading.database import read_query
lazy from evenhand_curator.reading.workbook import read_sheet

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SQLITE = b"SQLite format 3\0"


def read_table(
    path: Path | str,
    expected: Sequence[str] = (),
    *,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
    limits: Limits = LIMITS,
    may_be_empty: bool = False,
) -> Table:
    """Read CSV, Excel, Parquet, SAS, SPSS or Stata, gzipped or not, or the query `sql` from a database's URL.

    The `expected` column names show where the header is. A table with no rows is an error, unless it `may_be_empty`.
    """
    if is_url(path):
        require_no_password(str(path))
    (query,), source = queries_for([path], sql), str(path)
    with step(f"Reading {Path(path).name if query is None else source}"):
        if query is None:
            cells, separator, has_header_row = _read_file(Path(path), expected, sheet, encoding, limits)
        else:
            cells, separator, has_header_row = read_query(source, query, limits, may_be_empty=may_be_empty), None, False
        keep, clutter = _rows_to_keep(cells, source)
        if not (keep.any() or (may_be_empty and cells.names)):
            raise BadInput(f"{source} has no data rows. It needs a row of column names with rows below it.")
        frame = _frame(cells, keep)
        if has_header_row:
            require_header(cells, np.flatnonzero(keep), expected, source)
        flaws = column_flaws(cells, keep)
    if clutter:
        notice(f"{source}: left out {len(clutter):,} row(s) of totals, notes or headings: {quoted(clutter)}.")
    pa.default_memory_pool().release_unused()
    return Table(frame, source, decimal, comma_separated=separator in {",", None}, flaws=flaws)


def _read_file(
    path: Path, expected: Sequence[str], sheet: str | None, encoding: str | None, limits: Limits
) -> tuple[Cells, str | None, bool]:
    """The cells, the separator between them if any, and whether the names were taken from a row."""
    content, source = read_bytes(path, limits), str(path)
    if content.startswith(_GZIP):
        content = _gunzip(content, source, limits)
    if content.startswith(_PARQUET):
        return read_parquet(content, source, limits), None, False
    if content.startswith(_SQLITE):
        raise BadInput(f"{source} is a SQLite database. Name it as sqlite:///{path.as_posix()}, with --sql QUERY.")
    labelled = labelled_format(content)
    if not limits.workbooks and (labelled or content.startswith(_WORKBOOKS)):
        kind = f"{labelled.package} file" if labelled else "workbook"
        raise BadInput(f"{source} is a {kind}, but predictions must be CSV or Parquet. Save it as CSV.")
    if labelled:
        return read_labelled(content, labelled, path, encoding, limits), None, False
    if content.startswith(_WORKBOOKS):
        return read_sheet(content, expected, sheet, source, limits), None, True
    text = decode(content, encoding, source)
    del content  # two copies of a large file at a time, not three
    content = text.encode()
    del text
    layout = find_layout(content, expected, source)
    limits.require_shape(content.count(b"\n"), len(layout.names), source)
    return read_rows(content, layout, source), layout.separator, True


def _gunzip(content: bytes, source: str, limits: Limits) -> bytes:
    try:
        # Measured first and kept only then, so that a file past the limit costs no memory.
        with gzip.open(io.BytesIO(content)) as file:
            while file.read(2**24):
                limits.require_unpacked(file.tell(), source)
        return gzip.decompress(content)
    except OSError, EOFError, zlib.error:
        raise BadInput(f"{source} is a damaged gzip file. Get a new copy.") from None


def _rows_to_keep(cells: Cells, source: str) -> tuple[Array, list[str]]:
    """Which rows are people, and a text from each of the others that is not empty."""
    rows = Rows.of(cells.columns)
    keep, notes = rows.filled > 0, find_notes(rows) | find_repeated_headers(rows, cells.names)
    keep[list(notes)] = False
    totals = find_totals(rows, keep)
    keep[list(totals)] = False
    for row, error in cells.incomplete.items():
        if keep[row]:
            raise BadInput(error)
    return keep, [text for _, text in sorted((notes | totals).items())]


def _frame(cells: Cells, keep: Array) -> pd.DataFrame:
    """The first column of each name, without empty columns that have none."""
    kept, again = {}, spelling.keys(cells.names).duplicated()
    for place, (name, column) in enumerate(zip(cells.names, cells.columns, strict=True)):
        if not again[place] and (name != unnamed(place) or is_filled(column)[keep].any()):
            kept[name] = column if keep.all() else _without_other_rows(column, keep)
    return pd.DataFrame(kept, copy=False)


def _without_other_rows(column: pd.Series, keep: Array) -> pd.Series:
    column = column[keep].reset_index(drop=True)
    return column.cat.remove_unused_categories() if isinstance(column.dtype, pd.CategoricalDtype) else column
