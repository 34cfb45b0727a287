"""φ(x): coordinates in which people who resemble each other lie close, every column counting alike.

A number stands as its rank and a category as 0/1 columns. What follows the inferred group in a straight
line is removed, since no prototype may keep it. The main axes of the rest are kept. The total variance is at most 1.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import as_numbers, kind_of
from evenhand_shared.records import Array, Record, StoredArray

_AXES = 32
_MOST_COLUMNS = 150
_MOST_LEVELS, _LEVELS_IN_ALL = 12, 600
_QUANTILES = 64
_FITTED_ROWS = 10_000


class Scale(Record):
    """One column as numbers whose variances sum to 1."""

    values: StoredArray
    """A number's quantiles, or the places of a category's commonest levels."""
    ranks: StoredArray | None
    """Those of the quantiles. A missing number ranks lowest, so that people who lack it keep together."""
    spread: float = 1.0

    @classmethod
    def fit(cls, column: pd.Series, levels: int) -> Self:
        numbers = as_numbers(column)
        if kind_of(column) == "category":
            places, counts = np.unique(np.nan_to_num(numbers, nan=-1), return_counts=True)
            scale = cls(values=places[np.argsort(-counts, kind="stable")[:levels]], ranks=None)
            return scale.model_copy(update={"spread": float(np.sqrt(1 - ((counts / len(numbers)) ** 2).sum())) or 1.0})
        known = np.sort(numbers[~np.isnan(numbers)])
        values = np.unique(known[np.linspace(0, len(known) - 1, _QUANTILES).astype(np.intp)] if len(known) else 0.0)
        ranks = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / 2
        scale = cls(values=values, ranks=(ranks + np.isnan(numbers).sum() / 2) / len(numbers))
        return scale.model_copy(update={"spread": float(scale.apply(column).std().round(9)) or 1.0})

    def apply(self, column: pd.Series) -> Array:
        numbers = as_numbers(column)[:, None]
        if self.ranks is None:
            return (np.nan_to_num(numbers, nan=-1) == self.values) / self.spread
        return np.nan_to_num(np.interp(numbers, self.values, self.ranks) * ~np.isnan(numbers)) / self.spread


class Likeness(Record):
    scales: dict[str, Scale]
    axes: StoredArray
    expected: StoredArray
    """By class: the coordinates of someone who surely belongs to it."""

    @classmethod
    def fit(cls, features: pd.DataFrame, classes: Array, telling: list[str]) -> Self:
        """`classes` is each row's chance of each class. A wide table is represented by its `telling` columns."""
        features, classes = features[:_FITTED_ROWS], classes[:_FITTED_ROWS]
        names = telling[:_MOST_COLUMNS]
        scales = {name: Scale.fit(features[name], min(_MOST_LEVELS, _LEVELS_IN_ALL // len(names))) for name in names}
        matrix = _scaled(scales, features)
        expected = np.linalg.lstsq(classes, matrix, rcond=1e-4)[0]
        rest = matrix - classes @ expected
        axes = np.linalg.eigh(rest.T @ rest)[1][:, -_AXES:] / np.sqrt(len(scales))
        return cls(scales=scales, axes=axes, expected=expected @ axes)

    def apply(self, features: pd.DataFrame, classes: Array) -> Array:
        return _scaled(self.scales, features) @ self.axes - classes @ self.expected


def _scaled(scales: dict[str, Scale], features: pd.DataFrame) -> Array:
    return np.hstack([scale.apply(features[name]) for name, scale in scales.items()])
