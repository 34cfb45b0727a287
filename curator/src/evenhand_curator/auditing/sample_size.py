"""How many more people would settle an inconclusive verdict."""

import math

import numpy as np

from evenhand_curator.auditing.auc import Auc
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.auditing.verdict import Bar, comparisons, judge_ratios
from evenhand_shared.records import Array

CHANCE = 0.8
_FUTURES = 400
_MOST_GROWTH = 100_000


def more_people(hits: Array, trials: Array, people: Array, reference: int, auc: Auc, bar: Bar) -> int | None:
    """The further people who, joined to these, give a conclusive verdict with probability `CHANCE`.

    It supposes that the groups are in truth treated alike, and that newcomers resemble those seen so
    far. None where no realistic number would do.
    """

    def is_enough(growth: float) -> bool:
        return _chance_of_verdict(hits, trials, people, reference, bar, growth) >= CHANCE

    if auc.value <= 0.5:
        return None
    # The AUC's lower limit must clear 0.5 as well.
    too_few = max(((bar.z + z_score(1 - CHANCE)) / (2 * auc.value - 1)) ** 2 / auc.trials - 1, 0.02)
    enough = max(too_few, 1)
    while not is_enough(enough):
        too_few, enough = enough, 4 * enough
        if enough > _MOST_GROWTH:
            return None
    while enough > 1.1 * too_few:
        middle = math.sqrt(too_few * enough)
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    needed = enough * people.sum()
    unit = 10 ** max(int(math.log10(needed)) - 1, 1)
    return math.ceil(needed / unit) * unit


def _chance_of_verdict(hits: Array, trials: Array, people: Array, reference: int, bar: Bar, growth: float) -> float:
    # A small group may grow large enough to be covered, and then it must be settled too.
    covered = people * (1 + growth) >= bar.policy.min_group
    compared = comparisons(covered, reference)
    if not compared.any():
        return 0.0
    shared_rate = (hits.sum(axis=0) + 0.5) / (trials.sum(axis=0) + 1)
    new_trials = (trials * growth).round().astype(np.int64)
    tests = new_trials[:, ::2]
    drawn = np.random.default_rng(0).binomial(tests, shared_rate[::2], (_FUTURES, *tests.shape))
    new_hits = np.stack([drawn, tests - drawn], axis=-1).reshape(_FUTURES, len(hits), -1)[..., : hits.shape[1]]
    passes, fails = judge_ratios(hits + new_hits, trials + new_trials, reference, covered, bar)
    return float((passes[:, compared].all(axis=(1, 2)) | fails.any(axis=(1, 2))).mean())
