"""What would have been seen with no treatment, if treatment prevents a share e of outcomes in every group alike.

Each treated person who had the outcome then stands for 1 / (1 − e) who would have had it. The others of those are
recorded as not having had it, with the same decision.
"""

from dataclasses import replace

import numpy as np

from evenhand_curator.auditing.auc import Auc, auc_of_counts
from evenhand_curator.auditing.tally import HITS, TRIALS, Cases, Tally
from evenhand_curator.settings import Policy
from evenhand_shared.records import Array

_STEPS = 6
_SPARED = np.array([[0, 0, 0, 0], [0, 0, 0, 0], [-1, 0, 1, 0], [0, -1, 0, 1]])
"""By recorded cell: the cells that a spared person moves from and to."""


def effects(policy: Policy) -> list[float]:
    return np.unique(np.linspace(policy.treatment_effect[0], policy.treatment_effect[1], _STEPS)).tolist()


@np.errstate(divide="ignore", invalid="ignore")
def without_treatment(tally: Tally, treated: Array, effect: float) -> Tally:
    """`treated` is the treated people's part of the tally's cells."""
    weights = np.eye(4) + _SPARED * effect / (1 - effect)
    untreated = tally.cells - treated
    cells = (untreated + treated @ weights).clip(0)
    trials = cells @ TRIALS
    rate = cells @ HITS / trials
    residual = HITS - rate[:, None, :] * TRIALS
    squares = untreated[..., None] * residual**2 + treated[..., None] * (weights @ residual) ** 2
    inflation = np.where((rate > 0) & (rate < 1), squares.sum(axis=1) / (trials * rate * (1 - rate)), 1 / (1 - effect))
    return replace(tally, cells=cells, design_effects=tally.design_effects * inflation.clip(1))


def aucs_without_treatment(recorded: Auc, cases: Cases, policy: Policy) -> list[Auc]:
    """At the ends of the range. Treatment removes outcomes at the top, so as recorded a good model looks poor."""
    assert cases.treated is not None
    values, levels = np.unique(cases.decision if cases.score is None else cases.score, return_inverse=True)
    counts = np.bincount(2 * levels + cases.outcome, minlength=2 * len(values)).reshape(-1, 2)
    spared = np.outer(np.bincount(levels, cases.treated * cases.outcome, len(values)), [-1, 1])
    readings = [counts + spared * effect / (1 - effect) for effect in set(policy.treatment_effect)]
    aucs = [auc_of_counts(own) for own in readings if own[:, 0].sum() >= 1]
    return [replace(recorded, value=auc.value) for auc in aucs if auc] or [recorded]
