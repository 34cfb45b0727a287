"""Is balancing by group clearly better than the blind fit? Judged inside the training rows, out of fold."""

from itertools import product
from typing import Literal

import numpy as np
from scipy.special import chdtri, ndtr

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup, person_weights
from evenhand_curator.techniques.blind.inference import folds_of
from evenhand_curator.techniques.lfr_paper import PaperPrototypes
from evenhand_shared.records import Array

Advantage = Literal["accuracy", "balance"]

_CLEAR_AUC, _CLEAR_LEAK = 0.01, 0.03
_ENOUGH_ROWS, _ENOUGH_VALUES = 5_000, 1_000_000
"""No further fold is fitted once this much has been judged."""


def advantage_of_group(people: People, outcome: Array, blind_risk: Array, setup: Setup) -> Advantage | None:
    """`blind_risk` is the risk of each row's segment under the blind fit."""
    weight, risk, judged = person_weights(people), np.zeros(len(people)), np.zeros(len(people), bool)
    enough = min(_ENOUGH_ROWS, _ENOUGH_VALUES / people.features.shape[1])
    for fold in folds_of(people):
        if judged.sum() < enough and fold.any() and len(np.unique(outcome[~fold])) == 2:
            risk[fold] = _risk_by_group(people[~fold], outcome[~fold], people[fold], setup)
            judged |= fold
    outcome, group, weight = outcome[judged], people.group[judged], weight[judged]
    if len(np.unique(outcome)) < 2:
        return None
    blind, by_group = (np.unique(one[judged], return_inverse=True)[1] for one in (blind_risk, risk))
    if _auc(by_group, outcome, weight) - _auc(blind, outcome, weight) > _CLEAR_AUC:
        return "accuracy"
    leaks = [_leak(segment, group, outcome, weight, setup) for segment in (blind, by_group)]
    return "balance" if leaks[0] - leaks[1] > _CLEAR_LEAK else None


def _risk_by_group(training: People, outcome: Array, judged: People, setup: Setup) -> Array:
    """The outcome rate of the segment that each judged row is moved to."""
    fitted = PaperPrototypes.fit(training, outcome, setup)
    assert fitted.segments is not None
    balancing = fitted.segments.balancing
    chances = fitted.segments.chances(training, fitted.nearest(training))
    return (outcome @ chances / chances.sum(axis=0).clip(1e-9))[balancing.move(judged, fitted.nearest(judged))]


def _auc(rank: Array, outcome: Array, weight: Array) -> float:
    negatives, positives = (np.bincount(rank, weight * (outcome == one)) for one in (0, 1))
    return float(positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum())


def _leak(segment: Array, group: Array, outcome: Array, weight: Array, setup: Setup) -> float:
    """A lower limit on the best adversary's AUC against any group: Φ(d / √2), where d² is a χ² distance."""
    distances = [0.0]
    for within, one in product(setup.stratum_outcomes, np.unique(group)):
        own, others = (np.bincount(segment, weight * within[outcome] * side) for side in (group == one, group != one))
        used = own + others > 0
        if min(own.sum(), others.sum()) >= setup.policy.min_group and used.sum() > 1:
            gaps, shares = own / own.sum() - others / others.sum(), (own + others) / (own + others).sum()
            noise = (1 / own.sum() + 1 / others.sum()) * chdtri(used.sum() - 1, 0.001)
            distances.append((gaps[used] ** 2 / shares[used]).sum() - noise)
    return float(ndtr(np.sqrt(max(distances) / 2)))
