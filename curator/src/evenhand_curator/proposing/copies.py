"""How well one column alone predicts something, on rows that the prediction did not learn from."""

import numpy as np
import pandas as pd

from evenhand_curator.reading.bins import value_codes
from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.records import Array

_BINS = 64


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
