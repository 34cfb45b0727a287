"""Columns that another column determines, such as an age band and the age.

Repaired one at a time they would contradict each other, and who is contradictory would give the group away.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.kinds import as_numbers
from evenhand_curator.techniques.typical import TypicalRows
from evenhand_shared.records import Record, StoredArray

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
    codes = np.column_stack(
        [pd.factorize(column, use_na_sentinel=False)[0].astype(np.int32) for _, column in features.items()]
    )
    sizes = codes.max(axis=0) + 1
    chance_of_differing = np.array([1 - ((np.bincount(own) / len(own)) ** 2).sum() for own in codes.T])
    sources: dict[int, int] = {}
    ranked = np.argsort(-sizes, kind="stable").tolist()
    for place, source in enumerate(ranked):
        if source in sources:
            continue
        repeats = len(codes) - sizes[source]
        candidates = np.array([one for one in ranked[place + 1 :] if one not in sources], np.intp)
        candidates = candidates[repeats * chance_of_differing[candidates] >= _LEAST_AGREEMENTS]
        if 2 * repeats < len(codes) or not len(candidates):
            continue
        for rows in (codes[:_SCREENED_ROWS], codes):
            example = np.zeros(sizes[source], np.intp)
            example[rows[:, source]] = np.arange(len(rows))
            own = rows[:, candidates]
            candidates = candidates[(own == own[example[rows[:, source]]]).all(axis=0)]
        sources |= dict.fromkeys(candidates.tolist(), source)
    names = features.columns
    return {names[one]: Derived.fit(features, names[one], names[source]) for one, source in sources.items()}
