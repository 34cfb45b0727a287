"""CSV as people save it: any common separator, with a title, empty rows or a trailing separator."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from evenhand_curator.reading.header import SEARCHED_ROWS, Header, column_names, find_header
from evenhand_shared.errors import BadInput

_SEPARATORS = ",;\t|"
_SEARCHED_BYTES = 2**20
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


def read_rows(utf8: bytes, layout: Layout, source: str) -> pa.Table:
    """Every cell as text, so that `007` and `NA` stay what they are."""
    misfits: list[pyarrow.csv.InvalidRow] = []

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(layout.separator, "").strip(' \t"\x1a'):
            return "skip"
        misfits.append(row)
        return "error"

    names = [str(place) for place in range(len(layout.names))]
    if layout.start == len(utf8):
        return pa.table({name: pa.array([], _TEXT) for name in names})
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(utf8)[layout.start :]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_misfit
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT)),
        )
    except pa.ArrowInvalid:
        if not misfits:
            raise BadInput(f"{source} cannot be read as CSV. Look for a quotation mark left open.") from None
        raise BadInput(
            f"{source}: data row {misfits[0].number} has {misfits[0].actual_columns} cell(s) where the others "
            f"have {len(names)}. Look there for a missing or extra {layout.separator!r}, a quotation mark "
            "left open, or a note that is not data."
        ) from None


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
    cells, below = rows[header.row], [row for row in rows[header.row + 1 :] if "".join(row).strip()]
    named = max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(cells)
    # Header and rows may differ by trailing separators, and by nothing else.
    if width < named or any("".join(row[len(cells) :]).strip() for row in below):
        width = len(cells)
    return Layout(separator, header, column_names(cells, width), len(head[: ends[header.row]].encode()))
