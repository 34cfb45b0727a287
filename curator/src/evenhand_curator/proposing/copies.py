"""How well one column alone predicts something, on rows that the prediction did not learn from."""

import numpy as np
import pandas as pd

from evenhand_curator.reading import spelling
from evenhand_curator.reading.bins import value_codes
from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.reading.numerals import MISSING_WORDS
from evenhand_shared.records import Array

_BINS = 64
_COPY_ACCURACY = 0.95
_LEAST_FILLED, _LEAST_OF_EACH = 30, 10
"""Among fewer rows, a column may be right about nearly all by chance."""
_NOT_FILLED_IN = [*MISSING_WORDS, "unknown", "ukendt", "uoplyst", "ikke oplyst"]


def is_copy(column: pd.Series, target: Array, known: Array, half: Array) -> bool:
    """It gives `target` away over all rows, or over those where it is filled in and the target is `known`."""
    if held_out_balanced_accuracy(column, target, half) >= _COPY_ACCURACY:
        return True
    rows = known & _is_filled_in(column)
    sizes = np.bincount(target[rows], minlength=2)
    if rows.all() or sizes.sum() < _LEAST_FILLED or sizes.min() < _LEAST_OF_EACH:
        return False
    return held_out_balanced_accuracy(column[rows], target[rows], half[rows]) >= _COPY_ACCURACY


def is_filled_for_one_group(column: pd.Series, group: Array, known: Array, person: Array) -> bool:
    """Having a value at all shows the group, as with a year of first birth that some of the women have.

    Nearly all who have one are in one group, nearly nobody outside it has one, and chance does not explain that.
    """
    is_filled = _is_filled_in(column)
    if is_filled.all():
        return False
    width = group.max() + 1
    member = person.astype(np.int64) * width + group
    sizes, filled = (
        np.bincount(pd.unique(member[rows]) % width, minlength=width) for rows in (known, known & is_filled)
    )
    if filled.sum() < _LEAST_FILLED:
        return False
    commonest = filled.argmax()
    expected_of_others = filled[commonest] / sizes[commonest] * (sizes.sum() - sizes[commonest])
    others = filled.sum() - filled[commonest]
    return bool(
        expected_of_others >= _LEAST_OF_EACH and others <= (1 - _COPY_ACCURACY) * min(filled.sum(), expected_of_others)
    )


def _is_filled_in(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return column.notna().to_numpy()
    return np.append(~spelling.keys(column.array.categories).isin(_NOT_FILLED_IN), False)[column.array.codes]


def held_out_balanced_accuracy(column: pd.Series, target: Array, half: Array) -> float:
    """Look up each row's value in the other half, at the best of several coarsenesses."""
    if target.all() or not target.any():
        return 0.5
    coarseness = [_BINS] if kind_of(column) == "category" else [len(column), _BINS, 16]
    return max(_look_up_accuracy(value_codes(column, bins), target, half) for bins in coarseness)


def _look_up_accuracy(codes: Array, target: Array, half: Array) -> float:
    counts = np.bincount(codes * 4 + half * 2 + target, minlength=4 * (codes.max() + 1)).reshape(-1, 2, 2)
    shares = counts / counts.sum(axis=0).clip(1)
    says_yes = 0.5 + 0.5 * np.sign(shares[:, ::-1, 1] - shares[:, ::-1, 0])
    right = (counts * np.stack([1 - says_yes, says_yes], axis=-1)).sum(axis=(0, 1))
    return float((right / counts.sum(axis=(0, 1))).mean())
