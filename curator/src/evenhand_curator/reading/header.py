"""Which row holds the column names, given that a title or notes may stand above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from evenhand_curator.reading import spelling

SEARCHED_ROWS = 50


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
    keys = iter(spelling.name_keys([cell for cells in rows for cell in cells]).tolist())
    best = Header(0, 0, 0)
    for place, cells in enumerate(rows):
        names = [name for name in islice(keys, len(cells)) if name]
        best = max(best, Header(len(wanted.intersection(names)), len(names), -place))
        if best.expected_names == len(wanted) > 1:
            break
    return best


def column_names(cells: Sequence[str], width: int) -> list[str]:
    names = spelling.tidy(pa.array([*cells, *[""] * width][:width], pa.string())).to_pylist()
    return [name or unnamed(place) for place, name in enumerate(names)]


def unnamed(place: int) -> str:
    return f"unnamed column {place + 1}"
