"""The values that a column can be released as. They are the same for every group."""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import as_numbers, kind_of
from evenhand_curator.techniques.segments.typical import TypicalRows
from evenhand_shared.records import Array, Record, StoredArray

_MOST_RANGES = 128


class Scale(Record):
    """Numbers a column's levels, or its ranges in order. A range is released as its median."""

    edges: StoredArray
    """Between neighbouring values."""
    missing: int
    """The code of a missing value: the last, or the commonest value's if too few people were without one."""
    values: TypicalRows

    @classmethod
    def fit(cls, column: pd.Series, min_cell: int) -> Self:
        """`column` has one row for each person."""
        numbers, kind = as_numbers(column), kind_of(column)
        present = np.sort(numbers[~np.isnan(numbers)])
        if kind == "category":
            values = np.arange(len(column.array.categories), dtype=float)
            edges = values[1:] - 0.5
        else:
            values, edges = _ranges(present, min_cell)
        if len(numbers) - len(present) >= min_cell or not len(present):
            missing, values = len(values), np.append(values, np.nan)
        elif kind == "category":
            missing = int(np.bincount(present.astype(np.intp)).argmax())
        else:
            missing = int(np.searchsorted(edges, np.median(present)))
        return cls(
            edges=edges,
            missing=missing,
            values=TypicalRows.of(column.to_frame()[:0]).model_copy(update={"values": values[:, None]}),
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def ranges(self) -> int:
        """How many of the codes, from the first, are numbers in order."""
        return 0 if self.values.levels else len(self) - self.has_missing

    @property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.values.values[-1, 0]))

    def codes(self, column: pd.Series) -> Array:
        numbers = as_numbers(column)
        return np.where(np.isnan(numbers), self.missing, np.searchsorted(self.edges, numbers))

    def exact_counts(self, column: pd.Series) -> Array:
        """How many rows have each value itself, and not merely one near it."""
        codes, numbers = self.codes(column), as_numbers(column)
        exact = np.isclose(self.values.values[codes, 0], numbers, rtol=0, atol=0, equal_nan=True)
        return np.bincount(codes[exact], minlength=len(self))

    def column(self, codes: Array) -> pd.Series:
        return self.values.take(codes).iloc[:, 0]


def _ranges(ordered: Array, least: int) -> tuple[Array, Array]:
    """The medians of, and edges between, ranges that are as narrow as they can be with `least` people in each."""
    if not len(ordered):
        return ordered, ordered
    while True:
        starts = [0]
        while len(starts) <= _MOST_RANGES and starts[-1] + least < len(ordered):
            end = int(np.searchsorted(ordered, ordered[starts[-1] + least - 1], side="right"))
            if end + least > len(ordered):
                break
            starts.append(end)
        if len(starts) <= _MOST_RANGES:
            break
        least += least // 4 + 1
    bounds = np.array([*starts, len(ordered)])
    return ordered[(bounds[:-1] + bounds[1:]) // 2], ordered[bounds[1:-1] - 1] / 2 + ordered[bounds[1:-1]] / 2
