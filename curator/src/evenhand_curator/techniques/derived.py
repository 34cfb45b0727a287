"""Columns that another column determines, such as an age band and the age.

Repaired one at a time they would contradict each other, and who is contradictory would give the group away.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import as_numbers
from evenhand_curator.techniques.ranks import edges_below
from evenhand_curator.techniques.segments.typical import TypicalRows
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
    def fit(cls, column: pd.Series, source: pd.Series, examples: Array) -> Self:
        """`examples` holds one row for each of the source's values."""
        knots, order = np.unique(as_numbers(source)[examples], return_index=True)
        return cls(source=source.name, knots=knots, values=TypicalRows.of({column.name: column.take(examples[order])}))

    def apply(self, source: pd.Series) -> pd.Series:
        numbers = as_numbers(source)
        knot = edges_below(self.knots[~np.isnan(self.knots)][:-1], numbers)
        knot[np.isnan(numbers)] = len(self.knots) - 1
        (column,) = self.values.columns(knot).values()
        return pd.Series(column, copy=False)


def derived_columns(features: pd.DataFrame) -> dict[str, Derived]:
    """Each column that another determines, from the one with the most values."""
    columns, derived = [column for _, column in features.items()], dict[str, Derived]()
    numbers = [as_numbers(column) for column in columns]
    screened = np.array([_codes(own[:: len(own) // _SCREENED_ROWS + 1]) for own in numbers])
    determines = np.array([(screened == screened[:, _examples(own)]).all(axis=1) for own in screened])
    np.fill_diagonal(determines, False)
    codes = {one: _codes(numbers[one]) for one in np.flatnonzero(determines.any(axis=0) | determines.any(axis=1))}
    counts = {one: np.bincount(own) for one, own in codes.items()}
    remaining = sorted(codes, key=lambda one: -len(counts[one]))
    while remaining:
        source = remaining.pop(0)
        repeats, candidates = len(features) - len(counts[source]), [one for one in remaining if determines[source, one]]
        if not candidates or 2 * repeats < len(features):
            continue
        examples = _examples(codes[source])
        each_value = np.flatnonzero(examples == np.arange(len(examples)))
        for one in candidates:
            chance_of_differing = 1 - ((counts[one] / len(features)) ** 2).sum()
            if repeats * chance_of_differing >= _LEAST_AGREEMENTS and (codes[one] == codes[one][examples]).all():
                derived[columns[one].name] = Derived.fit(columns[one], columns[source], each_value)
                remaining.remove(one)
    return derived


def _codes(numbers: Array) -> Array:
    return pd.factorize(numbers, size_hint=_SCREENED_ROWS)[0].astype(np.int32) + 1


def _examples(codes: Array) -> Array:
    """For each row, one and the same row of those with its code. A column that it determines agrees with that row."""
    example = np.zeros(codes.max() + 1, np.intp)
    example[codes] = np.arange(len(codes))
    return example[codes]
