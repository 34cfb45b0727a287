"""Three opinions on a yes/no question about a row: boosted trees, and for small tables ridge and lasso regressions.

Each is roughly a log-odds, less that of the base rate. `inference` weighs and calibrates them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit
lazy from sklearn.linear_model import Lasso

from evenhand_shared.records import Array, Record, StoredArray
from evenhand_vendor.boosting import binned, boost_while_gaining, xgboost
from evenhand_vendor.encoding import Encoding
from evenhand_vendor.ridge import best_ridge

OPINIONS = 3
_MOST_COLUMNS = 200
_LINEAR_ROWS = 20_000
"""With more, a linear model adds next to nothing to the trees."""
_LASSO_ERRORS = 1.5
"""The lasso drops a column whose slope is within this many standard errors of zero."""
_DEEP_ROWS = 10_000
_BINS = 256
_MOST_ROUNDS, _PATIENCE, _LEAST_GAIN = 300, 8, 1e-4


@dataclass(frozen=True)
class Question:
    features: pd.DataFrame
    label: Array
    weight: Array
    given: Array | None = None
    """One more yes/no fact that the trees may use."""

    def __len__(self) -> int:
        return len(self.label)

    def rows(self, encoding: Encoding, used: Array, weight: Array) -> xgboost.DMatrix:
        matrix = encoding.matrix(self.features, "compact")
        if self.given is not None:
            matrix = np.column_stack([matrix, self.given.astype(np.float32)])
        rows = binned(np.asfortranarray(matrix[used]), self.label[used], _BINS)
        rows.set_weight(weight[used])
        return rows


class Learner(Record):
    encoding: Encoding
    trees: str
    linear: StoredArray | None
    """By regression: the slopes, and then the intercept."""
    base: float
    """The log-odds of the base rate."""

    @classmethod
    def fit(cls, question: Question, chosen: Array, rounds: int | None = None) -> Self:
        """On the `chosen` rows. Without `rounds`, trees are added until the other rows stop gaining.

        The trees minimise the log loss. The regressions minimise ‖y - Xw‖² plus λ‖w‖² or λ‖w‖₁, and are divided by
        the variance of y, which makes them about log-odds.
        """
        features, label = question.features[chosen], question.label[chosen]
        encoding = _telling_columns(features, label)
        rate = (label.sum() + 0.5) / (len(label) + 1)
        depth, pace = (2, 0.2) if len(question) < _DEEP_ROWS else (5, 0.25)
        settings = {"objective": "binary:logistic", "max_depth": depth, "eta": pace, "base_score": rate}
        if rounds or chosen.all():
            booster = xgboost.train(settings, question.rows(encoding, chosen, question.weight), rounds or _PATIENCE)
        else:
            rows = question.rows(encoding, np.ones_like(chosen), question.weight * chosen)
            others = question.weight * ~chosen
            booster = boost_while_gaining(settings, rows, others, _MOST_ROUNDS, _PATIENCE, _LEAST_GAIN)
        linear = None
        if len(question) < _LINEAR_ROWS and label.min() < label.max():
            linear = _regressions(encoding.matrix(features, "dense"), label)
        return cls(encoding=encoding, trees=booster.save_raw("json").decode(), linear=linear, base=logit(rate))

    @cached_property
    def booster(self) -> xgboost.Booster:
        return xgboost.Booster(model_file=bytearray(self.trees.encode()))

    def opinions(self, features: pd.DataFrame) -> Array:
        """By row, value of the given fact (one if there is none), and opinion."""
        matrix = self.encoding.matrix(features, "compact")
        matrices = [matrix]
        if self.booster.num_features() > matrix.shape[1]:
            matrices = [np.column_stack([matrix, np.full(len(matrix), fact, np.float32)]) for fact in (0, 1)]
        opinions = np.zeros((len(matrix), len(matrices), OPINIONS))
        for fact, one in enumerate(matrices):
            opinions[:, fact, 0] = self.booster.inplace_predict(one, predict_type="margin") - np.float64(self.base)
        if self.linear is not None:
            opinions[..., 1:] = (self.encoding.matrix(features, "dense") @ self.linear[:-1] + self.linear[-1])[:, None]
        return opinions


def _regressions(matrix: Array, label: Array) -> Array:
    matrix = matrix.astype(float)
    lasso = Lasso(_LASSO_ERRORS * label.std() / np.sqrt(len(label)), precompute=True, tol=1e-3).fit(matrix, label)
    slopes = np.column_stack([best_ridge(matrix, label).coefficients, lasso.coef_]) / label.var()
    return np.vstack([slopes, -matrix.mean(axis=0) @ slopes])


def _telling_columns(features: pd.DataFrame, label: Array) -> Encoding:
    """Of a wide table, only the columns that go most with the label, which keeps fitting and scoring quick."""
    encoding = Encoding.fit(features, label)
    if len(encoding.columns) <= _MOST_COLUMNS:
        return encoding
    centred = label - label.mean()

    def strength(name: str) -> float:
        values = encoding.columns[name].as_number(features[name])
        missing = np.isnan(values)
        forms = np.where(missing, 0, values - values[~missing].sum() / max((~missing).sum(), 1)), missing
        return max(abs(form @ centred) / (form.std() + 1e-12) for form in forms)

    kept = sorted(encoding.columns, key=strength, reverse=True)[:_MOST_COLUMNS]
    return Encoding(columns={name: encoding.columns[name] for name in kept})
