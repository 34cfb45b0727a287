"""The area under the ROC curve, with DeLong's variance summed by person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.auditing.intervals import Estimate, wilson
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Auc:
    value: float
    trials: float
    """The size of a binomial sample that would be as precise."""

    @property
    def variance(self) -> float:
        return self.value * (1 - self.value) / self.trials

    def estimate(self, z: float) -> Estimate:
        low, high = wilson(np.array(self.value * self.trials), np.array(self.trials), z)
        return Estimate(self.value, float(low), float(high))


def auc_of(score: Array, positive: Array, person: Array | None = None, weight: Array | None = None) -> Auc | None:
    """None unless both kinds of row are present."""
    cell, counts = _counted(score, positive, weight)
    if not counts.sum(axis=0).all():
        return None
    if person is None and weight is None:
        return auc_of_counts(counts)
    value, influence = _influence(counts)
    person = np.arange(len(score)) if person is None else person
    variance = (np.bincount(person, influence.ravel()[cell] * (1 if weight is None else weight)) ** 2).sum()
    people = np.array([len(pd.unique(person[positive == side])) for side in (0, 1)])
    return _with_precision(value, variance, people)


def auc_of_counts(counts: Array) -> Auc | None:
    """From negatives and positives at each score, lowest first, where each row is one person."""
    if not counts.sum(axis=0).all():
        return None
    value, influence = _influence(counts)
    return _with_precision(value, (counts * influence**2).sum(), counts.sum(axis=0))


def auc_with_influence(score: Array, positive: Array) -> tuple[float, Array]:
    """The AUC, and each row's influence on it. Both kinds of row must be present."""
    cell, counts = _counted(score, positive)
    value, influence = _influence(counts)
    return value, influence.ravel()[cell]


def _counted(score: Array, positive: Array, weight: Array | None = None) -> tuple[Array, Array]:
    """Each row's cell in the table of scores by outcome, and that table."""
    values, levels = np.unique(score, return_inverse=True)
    cell = 2 * levels + positive
    return cell, np.bincount(cell, weight, 2 * len(values)).reshape(-1, 2)


def _influence(counts: Array) -> tuple[float, Array]:
    totals = counts.sum(axis=0)
    shares = counts / totals
    below = shares.cumsum(axis=0) - shares / 2
    value = float(shares[:, 1] @ below[:, 0])
    return value, (np.column_stack([1 - below[:, 1], below[:, 0]]) - value) / totals


def _with_precision(value: float, variance: float, people: Array) -> Auc:
    # A few people can show no variance by chance, so never claim more than a test without signal has.
    most = 3 / (1 / people).sum()
    value = min(max(value, 0.0), 1.0)
    trials = value * (1 - value) / variance if variance > 1e-18 and 0 < value < 1 else people.min()
    return Auc(value, float(min(trials, most)))
