"""How much of each column survives a technique."""

import numpy as np
import pandas as pd

from evenhand_curator.reading.bins import value_codes
from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_shared.records import Array

_MOST_RANGES = 64
_ROWS_A_RANGE = 50
"""With fewer, a range's commonest level would agree with its own rows by luck."""


def fidelity(true: pd.DataFrame, released: pd.DataFrame) -> dict[str, float]:
    """For each true column, its agreement with the released one, row by row: 1 if kept, about 0 if unrelated.

    That is Spearman's correlation for a number and Cohen's kappa for a category. A missing value is a level of its
    own, or ranks below every number. A column that is left out, or constant on either side, counts 0.
    """
    return {name: _agreement(column, released[name]) if name in released else 0.0 for name, column in true.items()}


def _agreement(true: pd.Series, released: pd.Series) -> float:
    if min(true.nunique(dropna=False), released.nunique(dropna=False)) < 2:
        return 0.0
    if kind_of(true) != "category":
        return float(np.corrcoef(_ranks(true), _ranks(released))[0, 1])
    if kind_of(released) != "category":
        levels = pd.factorize(true, use_na_sentinel=False)[0]
        return _kappa(levels, _likeliest_levels(levels, released))
    both = pd.concat([true.astype(object), released.astype(object)])
    return _kappa(*np.split(pd.factorize(both)[0] + 1, 2))


def _ranks(column: pd.Series) -> Array:
    return pd.Series(floats(column)).rank(na_option="top").to_numpy()


def _kappa(true: Array, released: Array) -> float:
    size = max(true.max(), released.max()) + 1
    by_chance = np.bincount(true, minlength=size) @ np.bincount(released, minlength=size) / len(true) ** 2
    return float((np.mean(true == released) - by_chance) / (1 - by_chance))


def _likeliest_levels(levels: Array, released: pd.Series) -> Array:
    """Read a category that was released as a number: each range of it stands for its commonest true level."""
    ranges = value_codes(released, int(np.clip(len(levels) // _ROWS_A_RANGE, 2, _MOST_RANGES)))
    counts = np.zeros((ranges.max() + 1, levels.max() + 1), np.intp)
    np.add.at(counts, (ranges, levels), 1)
    return counts.argmax(axis=1)[ranges]
