"""CSV as people save it: any common separator, with a title, empty rows or a trailing separator."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evenhand_curator.reading.arrow import as_series
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.header import SEARCHED_ROWS, Header, column_names, find_header, header_cells
from evenhand_curator.reading.quotes import require_closed_quotes
from evenhand_shared.errors import BadInput

_SEPARATORS = ",;\t|"
_SEARCHED_BYTES = 2**20
_MOST_SHORT_ROWS = 1_000
_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Header
    names: list[str]
    start: int
    """Where the data rows begin, in bytes."""


def find_layout(utf8: bytes, expected: Sequence[str], source: str) -> Layout:
    head = utf8[:_SEARCHED_BYTES].decode(errors="ignore")
    if "\0" in head:
        raise BadInput(f"{source} is not a table. Save it as CSV, Excel or Parquet.")
    return max((_layout(head, separator, expected) for separator in _SEPARATORS), key=lambda it: it.header)


def read_rows(utf8: bytes, layout: Layout, source: str) -> Cells:
    """Every cell as text, so that `007` and `NA` stay what they are."""
    if not layout.names:
        return Cells([], [])
    width = len(layout.names)
    table, misfits = _parse(pa.py_buffer(utf8)[layout.start :], layout.separator, width)
    if b'"' in utf8 and (table is None or misfits or not len(table) or _has_line_break(table)):
        require_closed_quotes(utf8, layout.separator, width, source)
    errors = [
        f"{source}: data row {row.number} has {row.actual_columns} cell(s) where the others have {width}. Look "
        f"there for a missing or extra {layout.separator!r}, a quotation mark left open, or a note that is not data."
        for row in misfits
    ]
    if table is None:
        raise BadInput(
            errors[-1] if errors else f"{source} cannot be read as CSV. Look for a quotation mark left open."
        )
    incomplete = dict(enumerate(errors, len(table)))
    if misfits:
        padded = "".join(row.text + layout.separator * (width - row.actual_columns) + "\n" for row in misfits)
        short, _ = _parse(pa.py_buffer(padded.encode()), layout.separator, width)
        if short is None or len(short) != len(misfits):
            raise BadInput(errors[0])
        table = pa.concat_tables([table, short])
    columns = table.columns
    del table
    return Cells(layout.names, as_series(columns), incomplete=incomplete)


def _parse(rows: pa.Buffer, separator: str, width: int) -> tuple[pa.Table | None, list[pyarrow.csv.InvalidRow]]:
    """The rows of the right width, or None if the file cannot be read to its end, and the other rows."""
    misfits: list[pyarrow.csv.InvalidRow] = []

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip(' \t"\x1a'):
            return "skip"
        misfits.append(row)
        return "skip" if row.actual_columns < width and len(misfits) < _MOST_SHORT_ROWS else "error"

    names = [str(place) for place in range(width)]
    if not len(rows):
        return pa.table({name: pa.array([], _TEXT) for name in names}), []
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(rows),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_misfit),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT)),
        )
    except pa.ArrowInvalid:
        return None, misfits
    return table, misfits


def _has_line_break(table: pa.Table) -> bool:
    texts = (part.dictionary for column in table.columns for part in column.chunks)
    return any(pc.any(pc.match_substring_regex(values, r"[\r\n]")).as_py() for values in texts)


def _layout(head: str, separator: str, expected: Sequence[str]) -> Layout:
    file = io.StringIO(head, newline="")
    rows, ends = [], []
    try:
        for row in islice(csv.reader(iter(file.readline, ""), delimiter=separator), SEARCHED_ROWS):
            rows.append(row)
            ends.append(file.tell())
    except csv.Error:  # a cell longer than any name; the rows above it are still candidates
        pass
    if not rows:
        return Layout(separator, Header(0, 0, 0), [], 0)
    header = find_header(rows, expected)
    cells, last = header_cells(rows, header, expected)
    below = [row for row in rows[last + 1 :] if "".join(row).strip()]
    named = max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(cells)
    # Header and rows may differ by trailing separators, and by nothing else.
    if width < named or any("".join(row[len(cells) :]).strip() for row in below):
        width = len(cells)
    return Layout(separator, header, column_names(cells, width), len(head[: ends[last]].encode()))
