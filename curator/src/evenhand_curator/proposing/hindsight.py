"""Columns that together give the outcome away, as those do that were recorded after it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_shared.records import Array
lazy from evenhand_vendor.boosting import xgboost

_TELLING_AUC = 0.98
_MOST_COLUMNS = 8
_ROWS_OF_EACH_OUTCOME = 2_500
_LEAST_OF_EACH_OUTCOME = 20
_LEAST_ROWS_OF_A_LEVEL = 10


@dataclass(frozen=True)
class _Rows:
    values: Array
    outcome: Array

    def only(self, columns: list[int]) -> _Rows:
        return _Rows(self.values[:, columns], self.outcome)


_Model = Callable[[_Rows, _Rows], tuple[Array, Array]]
"""Learns from the first rows, and gives scores for the second and an importance for each column."""


def columns_that_tell_the_outcome(features: pd.DataFrame, outcome: Array, person: Array) -> list[str]:
    """A few columns from which held-out people's outcomes follow with an AUC of 0.98 or more, or none.

    A linear model finds differences, such as an end day less a start day, and trees find rules. Each picks its
    eight most important columns, and then drops every one that it can do without.
    """
    outcome, random = np.asarray(outcome), np.random.default_rng(0)
    rows = np.concatenate(
        [random.permutation(np.flatnonzero(outcome == value))[:_ROWS_OF_EACH_OUTCOME] for value in (0, 1)]
    )
    people, distinct = pd.factorize(np.asarray(person)[rows])
    learns, is_positive = (random.random(len(distinct)) < 2 / 3)[people], outcome[rows] == 1
    if features.empty or np.bincount(2 * learns + is_positive, minlength=4).min() < _LEAST_OF_EACH_OUTCOME:
        return []
    sample = features.iloc[rows]
    values = np.column_stack([_as_number(column, is_positive, learns) for _, column in sample.items()])
    learning, held_out = (_Rows(values[part], is_positive[part]) for part in (learns, ~learns))
    found = [_needed_columns(model, learning, held_out) for model in (_linear, _trees)]
    fewest = min(filter(None, found), key=len, default=[])
    return [str(features.columns[place]) for place in sorted(fewest)]


def _needed_columns(model: _Model, learning: _Rows, held_out: _Rows) -> list[int]:
    def tell(columns: list[int]) -> bool:
        scores, _ = model(learning.only(columns), held_out.only(columns))
        return _auc(scores, held_out.outcome) >= _TELLING_AUC

    _, importance = model(learning, held_out)
    columns = np.argsort(-importance, kind="stable")[:_MOST_COLUMNS].tolist()
    if not tell(columns):
        return []
    for column in columns[::-1]:
        if (rest := [other for other in columns if other != column]) and tell(rest):
            columns = rest
    return columns


def _auc(scores: Array, positive: Array) -> float:
    """From the positives' mean rank (Mann-Whitney). Loading scikit-learn for it would double the time of `init`."""
    mean_rank = pd.Series(scores).rank()[positive].mean()
    return float((mean_rank - (positive.sum() + 1) / 2) / (~positive).sum())


def _as_number(column: pd.Series, outcome: Array, learns: Array) -> Array:
    """A category becomes its level's rate of the outcome among the rows to learn from."""
    if kind_of(column) != "category":
        return floats(column)
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    rows, positives = (np.bincount(codes[learns], weights, len(levels)) for weights in (None, outcome[learns]))
    return np.where(rows >= _LEAST_ROWS_OF_A_LEVEL, positives / rows.clip(1), outcome[learns].mean())[codes]


def _linear(learning: _Rows, held_out: _Rows) -> tuple[Array, Array]:
    """Least squares. A column's importance is its t statistic, up to a common factor."""
    frame = pd.DataFrame(learning.values)
    centre, scale = frame.mean().to_numpy(), frame.std().replace(0, 1).to_numpy()
    known, new = (np.nan_to_num((rows.values - centre) / scale) for rows in (learning, held_out))
    inverse = np.linalg.inv(known.T @ known + 1e-3 * np.eye(known.shape[1]))
    weights = inverse @ (known.T @ (learning.outcome - learning.outcome.mean()))
    return new @ weights, np.abs(weights) / np.sqrt(np.diag(inverse))


def _trees(learning: _Rows, held_out: _Rows) -> tuple[Array, Array]:
    width = learning.values.shape[1]
    bins, rounds = (256, 40) if width <= _MOST_COLUMNS else (32, 15)
    settings = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.5, "max_bin": bins, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(learning.values, learning.outcome, nthread=1), rounds)
    gains = booster.get_score(importance_type="total_gain")
    return booster.inplace_predict(held_out.values), np.array([gains.get(f"f{place}", 0) for place in range(width)])
