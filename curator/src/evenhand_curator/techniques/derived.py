"""Columns that another column determines, such as an age band and the age.

Repaired one at a time they would contradict each other, and who is contradictory would give the group away.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import as_numbers
from evenhand_curator.techniques.cells.typical import TypicalRows
from evenhand_shared.records import Array, Record, StoredArray

_SCREENED_ROWS = 1_000
_LEAST_AGREEMENTS = 20
"""A dependency must hold where chance would have broken it this many times."""


class Derived(Record):
    source: str
    knots: StoredArray
    """The source's values, or the places of its levels, in order. NaN is last."""
    values: TypicalRows

    @classmethod
    def fit(cls, features: pd.DataFrame, name: str, source: str) -> Self:
        knots, knot = np.unique(as_numbers(features[source]), return_inverse=True)
        return cls(
            source=source,
            knots=knots,
            values=TypicalRows.of(features[[name]].iloc[np.unique(knot, return_index=True)[1]]),
        )

    def apply(self, source: pd.Series) -> pd.Series:
        values = as_numbers(source)
        last = np.where(np.isnan(values), len(self.knots), np.count_nonzero(~np.isnan(self.knots))) - 1
        return self.values.take(np.minimum(np.searchsorted(self.knots, values), last)).iloc[:, 0]


def derived_columns(features: pd.DataFrame) -> dict[str, Derived]:
    """Each column that another determines, from the one with the most values."""
    screened, derived = _codes(features[:_SCREENED_ROWS]), dict[str, Derived]()
    determines = np.array([_follow(screened, source) for source in range(screened.shape[1])])
    np.fill_diagonal(determines, False)
    involved = np.flatnonzero(determines.any(axis=0) | determines.any(axis=1))
    if not len(involved):
        return derived
    codes, names = _codes(features.iloc[:, involved]), features.columns[involved]
    sizes = codes.max(axis=0) + 1
    chance_of_differing = np.array([1 - ((np.bincount(own) / len(own)) ** 2).sum() for own in codes.T])
    remaining = np.argsort(-sizes, kind="stable").tolist()
    while remaining:
        source = remaining.pop(0)
        repeats = len(codes) - sizes[source]
        supported = (repeats * chance_of_differing >= _LEAST_AGREEMENTS) & (2 * repeats >= len(codes))
        candidates = [one for one in remaining if determines[involved[source], involved[one]] and supported[one]]
        for one in np.compress(_follow(codes[:, [source, *candidates]], 0)[1:], candidates):
            derived[names[one]] = Derived.fit(features, names[one], names[source])
            remaining.remove(one)
    return derived


def _codes(features: pd.DataFrame) -> Array:
    return np.column_stack([pd.factorize(as_numbers(column))[0].astype(np.int32) + 1 for _, column in features.items()])


def _follow(codes: Array, source: int) -> Array:
    """Which columns have one value for each of the source's."""
    example = np.zeros(codes[:, source].max() + 1, np.intp)
    example[codes[:, source]] = np.arange(len(codes))
    return np.all(codes == codes[example[codes[:, source]]], axis=0)
