"""Which cells of each row are filled: what tells a person from a total or a note."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.records import Array

LETTER = "[A-Za-zÀ-ɏ]"


@dataclass(frozen=True)
class Rows:
    columns: list[pd.Series]
    filled: Array
    """How many cells each row has something in."""
    leading: Array
    """For each row, the columns of its first two such cells, or -1."""
    counts: list[int]
    """How many cells each column has something in."""

    @classmethod
    def of(cls, columns: list[pd.Series]) -> Rows:
        size = len(columns[0]) if columns else 0
        filled, leading, counts = np.zeros(size, np.int16), np.full((2, size), -1, np.int16), []
        for place, column in enumerate(columns):
            cells = is_filled(column)
            for nth in range(2):
                leading[nth, cells & (filled == nth)] = place
            filled += cells
            counts.append(int(cells.sum()))
        return cls(columns, filled, leading, counts)

    @cached_property
    def usually_filled(self) -> int:
        """The median among the rows that are not empty, rounded up."""
        return int(np.quantile(self.filled[self.filled > 0], 0.5, method="higher")) if self.filled.any() else 0

    def text_columns(self, among: Array) -> list[int]:
        used = np.flatnonzero(np.bincount(among.ravel() + 1)[1:])
        return [int(place) for place in used if kind_of(self.columns[place]) == "category"]

    def texts(self, place: int, rows: Array) -> pd.Series:
        """Some cells of a column, indexed by their rows."""
        return spelling.as_texts(self.columns[place].iloc[rows]).astype("str").set_axis(rows)


def is_filled(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return column.notna().to_numpy()
    codes, texts = spelling.coded_texts(column)
    has_text = pc.not_equal(pc.utf8_trim_whitespace(texts), "").to_numpy(zero_copy_only=False)
    return np.append(has_text, False)[codes]
