"""The largest gap between two groups that any model at all can have on a release made of a few segments.

A classifier flags some set of segments, so its gap is at most the total variation distance between the
groups' segment distributions. The largest true gap belongs to one fixed set, pair of groups and outcome.
Its measured gap is at most the largest measured distance, and falls short of the truth by more than
`margin` with probability at most δ. So δ need not be split over sets, pairs or outcomes.
"""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from evenhand_shared.records import Array

_BERRY_ESSEEN = 0.56
"""Shevtsova's (2010) constant for independent terms that need not be identically distributed."""


def any_model_bound(
    chances: Array, group: Array, strata: Array, person: Array, groups: Array, delta: float
) -> float | None:
    """Over all pairs of `groups`, within each stratum. `chances` is each row's chance of each segment.

    Using the chances, not the segments drawn, takes the noise of the draws out of the measurement.
    """
    if len(groups) < 2:
        return None
    bounds = []
    for stratum in np.unique(strata):
        members = [(group == one) & (strata == stratum) for one in groups]
        if not all(rows.any() for rows in members):
            return 1.0
        spreads = [_spread(chances[rows], person[rows]) for rows in members]
        for (shares, people), (other_shares, other_people) in combinations(spreads, 2):
            bounds.append(np.abs(shares - other_shares).sum() / 2 + margin(people, other_people, delta))
    return float(min(max(bounds), 1))


@cache
def margin(people: int, other_people: int, delta: float) -> float:
    """How far a difference of two means of values in [0, 1] can fall short, but for a chance of δ.

    It holds at every sample size. It is Hoeffding's margin, or less where, whatever the true
    variance, either Berry and Esseen's inequality or Bernstein's allows that.
    """
    largest_term = 1 / min(people, other_people)
    largest_spread = np.sqrt(1 / people + 1 / other_people) / 2
    margins = largest_spread * np.sqrt(2 * np.log(1 / delta)) * np.linspace(0.4, 1, 61)[:, None]
    spreads = largest_spread * np.linspace(1e-6, 1, 101)
    low, high = spreads[:-1], spreads[1:]
    normal = ndtr(-margins / high) + _BERRY_ESSEEN * largest_term / low
    bernstein = np.exp(-(margins**2) / (2 * (high**2 + largest_term * margins / 3)))
    safe = np.minimum(normal, bernstein).max(axis=1) <= delta
    return float(margins[safe].min(initial=margins.max()))


def _spread(chances: Array, person: Array) -> tuple[Array, int]:
    """The mean over people, each counted once however many rows they have."""
    codes, people = pd.factorize(person)
    return (1 / np.bincount(codes))[codes] @ chances / len(people), len(people)
