"""The rule that sends a row to a prototype. It needs only NumPy.

With p the chance of the outcome and π its base rate, w = p / 2π + (1 − p) / 2(1 − π) weighs both outcomes
alike, and q = p / 2πw is the risk under that weight. A row's position is z = (q, √α·φ). Its tilt has one
entry for each stratum s and each steering class g but the first:

    U = Q(g, s | x) / P(g, s) − Q(first, s | x) / P(first, s).

The groups use a set of rows alike exactly when U sums to zero over it. A row goes to the prototype j with
the least w·‖z − centre_j‖² + multiplier_j·U.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand_shared.records import Array, Record, StoredArray

_ROWS_AT_ONCE = 1_024


@dataclass(frozen=True)
class Points:
    position: Array
    importance: Array
    tilt: Array


class Contrasts(Record):
    base_rate: float
    signs: StoredArray
    """By class, outcome and entry of the tilt: ±1 / P(class, stratum), or 0."""

    @classmethod
    def fit(cls, heads: Array, steering: int, stratum_outcomes: Array) -> Self:
        """`heads` counts people by class and outcome. The first classes are `steering`."""
        shares, signs = heads / heads.sum(), []
        for within in stratum_outcomes:
            sizes = shares @ within
            for one in range(1, steering):
                if sizes[0] and sizes[one]:
                    signs.append(np.zeros_like(shares))
                    signs[-1][[0, one]] = -1 / sizes[0] * within, 1 / sizes[one] * within
        return cls(base_rate=shares[:, 1].sum(), signs=np.moveaxis(np.reshape(signs, (-1, *heads.shape)), 0, 2).copy())

    def risk(self, joint: Array) -> tuple[Array, Array]:
        """q and w."""
        weighted = joint.sum(axis=1) / (2 * np.array([1 - self.base_rate, self.base_rate]))
        return weighted[:, 1] / weighted.sum(axis=1), weighted.sum(axis=1)

    def points(self, joint: Array, likeness: Array) -> Points:
        risk, importance = self.risk(joint)
        return Points(np.column_stack([risk, likeness]), importance, np.tensordot(joint, self.signs, 2))


class Sites(Record):
    centres: StoredArray
    multipliers: StoredArray

    def nearest(self, points: Points) -> Array:
        # w·‖z‖² is the same for every prototype, and the rest is one matrix product.
        rows = np.column_stack([points.importance, points.importance[:, None] * points.position, points.tilt])
        sites = np.column_stack([(self.centres**2).sum(axis=1), -2 * self.centres, self.multipliers])
        parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        return np.concatenate([(part @ sites.T).argmin(axis=1) for part in parts])
