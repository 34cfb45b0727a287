"""How well one column alone predicts something, on rows that the prediction did not learn from."""

import numpy as np
import pandas as pd

from evenhand_curator.dataset.kinds import floats, kind_of
from evenhand_shared.records import Array

_BINS = 64


def value_codes(column: pd.Series, bins: int = _BINS) -> Array:
    """A small number for each value, or for each of `bins` ranges where there are more values than that."""
    if kind_of(column) == "category":
        return column.array.codes.astype(np.intp) + 1
    values = floats(column)
    present = values[~np.isnan(values)]
    edges = np.unique(present)
    if len(edges) > bins:
        steps = np.quantile(present, np.linspace(0, 1, bins + 1), method="inverted_cdf")
        # A common value, such as 0, gets a range of its own.
        edges = np.union1d(steps, np.nextafter(steps[1:][np.diff(steps) == 0], np.inf))
    return np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values, side="right"))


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
