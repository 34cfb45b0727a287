"""Which row holds the column names, given that a title or notes may stand above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import pyarrow as pa

from evenhand_curator.reading import spelling
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.numerals import Numerals
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

SEARCHED_ROWS = 50
_JUDGED_ROWS = 1_000


@dataclass(frozen=True, order=True)
class Header:
    """A better header compares greater: more of the expected names, more cells, higher up."""

    expected_names: int
    filled_cells: int
    height: int

    @property
    def row(self) -> int:
        return -self.height


def find_header(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> Header:
    wanted, rows = set(spelling.name_keys(expected)), rows[:SEARCHED_ROWS]
    keys = iter(spelling.name_keys([*cells for cells in rows]).tolist())
    best = Header(0, 0, 0)
    for place, cells in enumerate(rows):
        names = [name for name in islice(keys, len(cells)) if name]
        best = max(best, Header(len(wanted.intersection(names)), len(names), -place))
        if best.expected_names == len(wanted) > 1:
            break
    return best


def header_cells(rows: Sequence[Sequence[str]], header: Header, expected: Sequence[str]) -> tuple[list[str], int]:
    """The names, and the header's last row. Where it has two, a column goes by the lower name that it has."""
    row = header.row
    for upper in (row, row - 1):
        if upper >= 0 and upper + 1 < len(rows):
            joined = [low if low.strip() else up for up, low in zip_longest(*rows[upper : upper + 2], fillvalue="")]
            gained = find_header([joined], expected).expected_names - header.expected_names
            if gained > 0 or (gained == 0 and upper == row and _names_the_rest(*rows[row : row + 3])):
                return joined, upper + 1
    return list(rows[row]), row


def _names_the_rest(upper: Sequence[str], lower: Sequence[str], below: Sequence[str] = ()) -> bool:
    """The lower row has only words, some of them under no name and some above numbers."""
    width = min(len(upper), len(lower), len(below))
    up, low, data = (
        Numerals(pa.array([it.strip() for it in row[:width]], pa.string())) for row in (upper, lower, below)
    )
    is_number = ~data.words & ~data.missing
    return bool((low.words | low.missing).all() and (low.words & up.missing).any() and (low.words & is_number).any())


def require_header(cells: Cells, rows: Array, expected: Sequence[str], source: str) -> None:
    """Refuse names that look like one more row of values: they would leave as the names of the columns."""
    if cells.names[-2:] == [str(place) for place in range(len(cells.names))][-2:]:
        return  # numbered, as by pandas
    names, balance = Numerals(pa.array(cells.names, pa.string())), 0
    is_expected = spelling.name_keys(cells.names).isin(spelling.name_keys(expected))
    for place, (name, column) in enumerate(zip(cells.names, cells.columns, strict=True)):
        texts = spelling.keys(spelling.as_texts(column.iloc[rows[:_JUDGED_ROWS]]))
        values = Numerals(pa.array(texts.unique()))
        if name == unnamed(place) or values.missing.all():
            continue
        is_value = spelling.keys([name])[0] in texts
        if names.words[place] and not is_value and (is_expected[place] or not values.words.any()):
            return  # a name that was asked for, or a word above numbers
        if names.marked[place] or is_value:
            balance += 1
        elif names.words[place] and 2 * len(values.texts) <= len(texts):
            balance -= 1
    if balance > 0:
        raise BadInput(
            f"{source} seems to have no header: {quoted(cells.names)} look like values, not names. Add a first row "
            "that names the columns."
        )


def column_names(cells: Sequence[str], width: int) -> list[str]:
    names = spelling.tidy(pa.array([*cells, *[""] * width][:width], pa.string())).to_pylist()
    return [name or unnamed(place) for place, name in enumerate(names)]


def unnamed(place: int) -> str:
    return f"unnamed column {place + 1}"
