"""Opinions turned into chances, by a multinomial logistic regression on rows that the learners had not seen.

The rows may fall into parts. Each part has intercepts of its own, and slopes that are held close to the
common ones, so a small part borrows from a large. All slopes are then shrunk by the share of the likelihood
ratio that chance could explain: cancelling a likeness that is only noise would cost accuracy and hide nothing.
"""

from itertools import product
from typing import Self

import numpy as np
from scipy.special import chdtri, softmax
lazy from sklearn.linear_model import LogisticRegression

from evenhand_shared.records import Array, Record, StoredArray

_SLOPE_SPREAD, _INTERCEPT_SPREAD = 0.05, 3.0
"""The prior standard deviations of what is a part's own. That of a common slope is 1."""
_BY_CHANCE = 0.1


class Calibration(Record):
    slopes: StoredArray
    """By part, opinion and label."""
    intercepts: StoredArray
    """By part and label."""

    @classmethod
    def fit(cls, opinions: Array, label: Array, labels: int, weight: Array, part: Array) -> Self:
        parts, width = int(part.max()) + 1, opinions.shape[1]
        # Half a person of every label in every part, so that one which nobody has is rare and not impossible.
        added_part, added_label = np.array(list(product(range(parts), range(labels)))).T
        opinions, weight = np.pad(opinions, ((0, len(added_part)), (0, 0))), np.append(weight, [0.5] * len(added_part))
        part, label = np.append(part, added_part), np.append(label, added_label)
        heads = np.bincount(part * labels + label, weight).reshape(parts, labels)
        base = np.log(heads / heads.sum(axis=1, keepdims=True))
        if labels == 1:
            return cls(slopes=np.zeros((parts, width, 1)), intercepts=base)
        slopes, intercepts, likelihood = _regression(opinions, label, weight, np.eye(parts)[part])
        evidence = 2 * (likelihood - (heads * base).sum()) / chdtri(width * (labels - 1), _BY_CHANCE)
        kept = 1 - 1 / max(evidence, 1)
        return cls(slopes=kept * slopes, intercepts=kept * intercepts + (1 - kept) * base)

    def chances(self, opinions: Array, part: int = 0) -> Array:
        return softmax(opinions @ self.slopes[part] + self.intercepts[part], axis=1)


def _regression(opinions: Array, label: Array, weight: Array, in_part: Array) -> tuple[Array, Array, float]:
    """Slopes and intercepts by part, and the log-likelihood. Scaling a column sets the spread of its prior."""
    parts, width = in_part.shape[1], opinions.shape[1]
    own = (in_part[:, :, None] * opinions[:, None]).reshape(len(label), -1)
    design = np.hstack([opinions, _SLOPE_SPREAD * own, _INTERCEPT_SPREAD * in_part])
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False).fit(design, label, weight)
    # With two labels, only the second has coefficients.
    coefficients = np.pad(model.coef_.T, ((0, 0), (len(model.classes_) - len(model.coef_), 0)))
    common, departures, intercepts = np.split(coefficients, [width, width * (1 + parts)])
    likelihood = weight @ np.log(model.predict_proba(design)[np.arange(len(label)), label].clip(1e-12))
    return common + _SLOPE_SPREAD * departures.reshape(parts, width, -1), _INTERCEPT_SPREAD * intercepts, likelihood
