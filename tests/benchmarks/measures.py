"""The benchmarks' own measures of what a release keeps. They share no code with the certificate's."""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score


def agreement(true, released):
    """Spearman's correlation for a number, with missing values lowest, and Cohen's kappa for a category."""
    if true.nunique(dropna=False) < 2 or released.nunique(dropna=False) < 2:
        return 0.0
    if pd.api.types.is_numeric_dtype(true):
        return float(spearmanr(*(column.to_numpy(float, na_value=-np.inf) for column in (true, released))).statistic)
    return float(cohen_kappa_score(*(column.astype("string").fillna("").to_numpy(str) for column in (true, released))))


def agreements(true, released):
    """By true column. The rows are in the same order, and a column that is left out counts 0."""
    return {name: agreement(column, released[name]) if name in released else 0.0 for name, column in true.items()}


def fidelity(true, released):
    return float(np.mean(list(agreements(true, released).values())))


def distinct_rows(released):
    return len(released.drop_duplicates())
