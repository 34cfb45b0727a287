"""Which fairness criteria can hold together, and at what least error (after Kim, Chen and Talwalkar 2020).

Given the groups' sizes and base rates, each criterion is linear in the groups' confusion matrices;
predictive parity is so once the shared precision is fixed, and that is searched on a grid. Each
group's matrix is a mixture of given (FPR, TPR) points: the corners of the square for any model at
all, or this model's own ROC curve.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
lazy from scipy.sparse import block_diag, coo_array

from evenhand_curator.auditing.verdict import NAMED_CRITERIA
from evenhand_shared.records import Array, Record
lazy from evenhand_curator.linear_programme import cheapest

MOST_GROUPS = 6
_PRECISIONS = np.linspace(0.04, 1, 25)
_ANY_MODEL = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]])
_PENALTY = 1000.0
_COMBINATIONS = [
    combination
    for size in (0, 1, 2)
    for combination in combinations(NAMED_CRITERIA, size)
    if combination != ("equal_opportunity", "equalised_odds")
] + [("statistical_parity", "equalised_odds", "predictive_parity")]


class Combination(Record):
    criteria: list[str]
    possible: bool
    least_error: float | None
    least_error_with_these_scores: float | None


class Compatibility(Record):
    base_rates: dict[str, float]
    combinations: list[Combination]


@dataclass(frozen=True)
class _Points:
    """Every group's candidate points, side by side."""

    group: Array
    share: Array
    base_rate: Array
    fpr: Array
    tpr: Array

    @classmethod
    def of(cls, cells: Array, curves: list[Array]) -> _Points:
        group = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
        sizes = cells.sum(axis=1)
        return cls(
            group,
            (sizes / sizes.sum())[group],
            (cells[:, 2:].sum(axis=1) / sizes)[group],
            *np.vstack(curves).T,
        )

    @property
    def error(self) -> Array:
        return self.base_rate * (1 - self.tpr) + (1 - self.base_rate) * self.fpr

    def constraints(self, criteria: tuple[str, ...], precision: float) -> Array:
        """Rows that must each come to 0."""
        member = np.eye(self.group.max() + 1)[self.group].T
        same = member[1:] - member[0]
        found = self.base_rate * self.tpr
        flagged = found + (1 - self.base_rate) * self.fpr
        rows = {
            "statistical_parity": [same * flagged],
            "equal_opportunity": [same * self.tpr],
            "equalised_odds": [same * self.tpr, same * self.fpr],
            "predictive_parity": [member * (found - precision * flagged)],
            "accuracy_parity": [same * self.error],
        }
        return np.vstack([member[:0], *(row for name in criteria for row in rows[name])])


def compatibility(cells: Array, curves: list[Array]) -> list[Combination]:
    """`cells` are the confusion matrices of two or more groups, and `curves` their (FPR, TPR) points."""
    any_model = _Points.of(cells, [_ANY_MODEL] * len(cells))
    this_model = _Points.of(cells, [np.vstack([curve, [[0, 0], [1, 1]]]) for curve in curves])
    least_any = _least(any_model, any_model.share * any_model.error)
    least_this = _least(this_model, this_model.share * this_model.error)
    # Only a model that finds more than it wrongly flags is of any use.
    signal = _least(any_model, any_model.share * (any_model.fpr - any_model.tpr))
    return [
        Combination(
            criteria=list(criteria),
            possible=best_signal is not None and best_signal < -1e-6,
            least_error=error_any,
            least_error_with_these_scores=error_this,
        )
        for criteria, best_signal, error_any, error_this in zip(
            _COMBINATIONS, signal, least_any, least_this, strict=True
        )
    ]


def _least(points: _Points, cost: Array) -> list[float | None]:
    """The least cost under each combination, or None where it cannot hold. Solved as one programme."""
    member = np.eye(points.group.max() + 1)[points.group].T
    owners, blocks, costs, targets = [], [], [], []
    for place, criteria in enumerate(_COMBINATIONS):
        for precision in _PRECISIONS if "predictive_parity" in criteria else [1.0]:
            rows = points.constraints(criteria, precision)
            # Costly slack keeps the whole programme feasible where one block is not.
            slack = np.hstack([np.eye(len(rows)), -np.eye(len(rows))])
            blocks.append(np.block([[rows, slack], [member, np.zeros((len(member), slack.shape[1]))]]))
            costs.append(np.append(cost, np.full(slack.shape[1], _PENALTY)))
            targets.append(np.append(np.zeros(len(rows)), np.ones(len(member))))
            owners.append(place)
    solution = cheapest(np.concatenate(costs), block_diag(list(map(coo_array, blocks))), np.concatenate(targets))
    parts = np.split(solution, np.cumsum([len(block_cost) for block_cost in costs])[:-1])
    found: list[list[float]] = [[] for _ in _COMBINATIONS]
    for owner, part in zip(owners, parts, strict=True):
        if part[len(cost) :].sum() < 1e-8:
            found[owner].append(round(float(part[: len(cost)] @ cost), 6) + 0.0)
    return [min(values, default=None) for values in found]
