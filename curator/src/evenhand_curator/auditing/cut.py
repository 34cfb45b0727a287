"""Under a capacity the cut is estimated from the same people, which adds to the variance of rates and ratios."""

from dataclasses import replace

import numpy as np

from evenhand_curator.auditing.tally import HITS, TRIALS, Cases, Tally
from evenhand_shared.records import Array

_IS_FLAGGED = np.array([0, 1, 0, 1])


@np.errstate(divide="ignore", invalid="ignore")
def allowing_for_the_cut(tally: Tally, cases: Cases, covered: Array) -> Tally:
    """The delta method. Let F people score above the true cut. The estimated cut gives up F − E[F] places, so

        rate = rate at the true cut − slope × (F − E[F]),

    where the slope is what one more place adds, read off the people nearest the cut. Each group gets the greatest
    inflation that this causes in its rate or in its ratio to a covered group. No interval is ever narrowed.
    """
    rows, flagged = len(cases.decision), int(cases.decision.sum())
    if cases.score is None or flagged in (0, rows):
        return tally
    reach = min(round(rows ** (2 / 3) / 2), flagged, rows - flagged)
    ends = [rows - flagged - reach, rows - flagged + reach - 1]
    low, high = np.partition(cases.score, ends)[ends]
    near = (cases.score >= low) & (cases.score <= high)
    mix = np.bincount(2 * cases.groups.codes[near] + cases.outcome[near], minlength=2 * len(covered)) / near.sum()
    moved = mix.reshape(-1, 2).repeat(2, axis=1) * (2 * _IS_FLAGGED - 1)

    trials = tally.cells @ TRIALS
    rate = (tally.cells @ HITS + 0.5) / (trials + 1)
    # Each is for the log of the rate, by group and rate.
    influence = (HITS - rate[:, None, :] * TRIALS) / (trials * rate)[:, None, :]
    slope, covariance = (np.einsum("gc,gcr->gr", cells, influence) for cells in (moved, tally.cells * _IS_FLAGGED))
    variance = (1 - rate) / (trials * rate)

    def against_each(own: Array, sign: int) -> Array:
        return own[:, None] + sign * np.vstack([own[covered], np.zeros(own.shape[1])])

    steeper = against_each(slope, -1)
    added = steeper**2 * flagged * (1 - flagged / rows) - 2 * steeper * against_each(covariance, -1)
    effects = 1 + np.nan_to_num(added / against_each(variance, 1), posinf=0).max(axis=1).clip(0)
    # Rounded, or a published interval would tell who is near the cut.
    return replace(tally, design_effects=tally.design_effects * effects.round(2))
