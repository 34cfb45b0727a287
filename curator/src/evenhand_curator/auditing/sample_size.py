"""How many more people would settle an inconclusive verdict."""

import math

import numpy as np

from evenhand_curator.auditing.auc import Auc
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.auditing.verdict import Pairs, Significance, judge_pairs
from evenhand_shared.records import Array

CHANCE = 0.8
_FUTURES, _FEWEST_FUTURES, _MOST_COMPARISONS = 400, 10, 20_000
_MOST_GROWTH = 100_000


def more_people(
    hits: Array, trials: Array, people: Array, auc: Auc, auc_z: float, significance: Significance, *, as_seen: bool
) -> int | None:
    """The further people who, joined to these, give a conclusive verdict with probability `CHANCE`.

    It supposes that newcomers resemble those seen so far, and that the groups are in truth treated alike or, with
    `as_seen`, keep their own rates. None where no realistic number would do.
    """
    seen_hits, seen_trials = (hits, trials) if as_seen else (hits.sum(axis=0), trials.sum(axis=0))
    rates = (seen_hits / np.maximum(seen_trials, 1e-9)).clip(0, 1)

    def is_enough(growth: float) -> bool:
        return _chance_of_verdict(hits, trials, people, rates, significance, growth) >= CHANCE

    if (lead := auc.value - significance.policy.least_auc) <= 0:
        return None
    # The AUC's lower limit must clear the least acceptable one as well.
    too_few = max(((auc_z + z_score(1 - CHANCE)) / (2 * lead)) ** 2 / auc.trials - 1, 0.02)
    enough = max(too_few, 1)
    while enough > _MOST_GROWTH or not is_enough(enough):
        too_few, enough = enough, 4 * enough
        if enough > _MOST_GROWTH:
            return None
    while enough > 1.1 * too_few:
        middle = math.sqrt(too_few * enough)
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    needed = enough * people.sum()
    unit = 10 ** max(int(math.log10(needed)) - 1, 1)
    return math.ceil(needed / unit) * unit


def _chance_of_verdict(
    hits: Array, trials: Array, people: Array, rates: Array, significance: Significance, growth: float
) -> float:
    # A small group may grow large enough to be covered, and then it must be settled too.
    pairs = Pairs.among(people * (1 + growth), significance.policy.min_group)
    if not pairs.can_block.any():
        return 0.0
    futures = int(np.clip(_MOST_COMPARISONS // len(pairs.first), _FEWEST_FUTURES, _FUTURES))
    new_trials = trials * growth
    tests = new_trials[:, ::2].round().astype(np.int64)
    shares = np.random.default_rng(0).binomial(tests, rates[..., ::2], (futures, *tests.shape)) / tests.clip(1)
    shares = np.stack([shares, 1 - shares], axis=-1).reshape(futures, len(hits), -1)[..., : hits.shape[1]]
    found = judge_pairs(pairs.counts(hits + shares * new_trials, trials + new_trials), significance)
    return float((found.passes[:, pairs.can_block].all(axis=(1, 2)) | found.fails.any(axis=(1, 2))).mean())
