"""How each group and outcome spreads over the segments, with the sampling noise damped.

Raw counts would let the balancing mistake noise for information, and the difference would come back on
new people. So each segment's outcome rate leans on a smooth curve for the group.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import person_weights
from evenhand_shared.records import Array

_CURVE_PEOPLE, _MODELLED_CURVE_PEOPLE = 300, 1500
"""The curve counts for this many people in each segment: more where it follows a model's risks, not noisy counts."""
_SPREAD_PEOPLE = 5
"""Every group is given this many people spread like everyone's, so that no segment is empty."""
_CURVE_PRECISION = np.array([1.0, 10.0])
"""How firmly a group's curve is held to the common one: its shift, then its slope."""
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Placement:
    """Which of `segments` each row is in, before balancing."""

    segment: Array
    segments: int
    risk: Array | None = None
    """Each row's chance of the outcome, where a model that knew the group, but not that row, gives one."""
    later: Array | None = None
    """Each row's segment under the function that will place new people, where that is another."""


def smoothed_counts(people: People, placement: Placement, outcome: Array) -> Array:
    """People by group, segment and outcome, each spread over their rows. One last group is everyone."""
    segment, segments, weight = placement.segment, placement.segments, person_weights(people)
    place = (people.group.astype(np.intp) * segments + segment) * 2 + outcome
    counts = np.bincount(place, weight, (len(people.group_names) + 1) * segments * 2).reshape(-1, segments, 2)
    counts[-1] = counts.sum(axis=0)
    rows, positives = counts.sum(axis=2), counts[..., 1]
    overall = (positives[-1].sum() + 0.5) / (rows[-1].sum() + 1)
    if placement.risk is None:
        expected, trust = positives[-1], _CURVE_PEOPLE
    else:
        expected, trust = np.bincount(segment, weight * placement.risk, segments), _MODELLED_CURVE_PEOPLE
    common = logit((expected + overall) / (rows[-1] + 1))
    curves = np.array([_curve(common, own_rows, own) for own_rows, own in zip(rows, positives, strict=True)])
    rate = (positives + trust * curves) / (rows + trust)
    if placement.later is not None:
        # That function has seen these rows' outcomes, so it can tell how many a segment holds, but not their rate.
        rows = np.bincount(people.group.astype(np.intp) * segments + placement.later, weight, rows.size).reshape(
            -1, segments
        )
        rows[-1] = rows.sum(axis=0)
    rows += _SPREAD_PEOPLE * (rows[-1] + 1) / (rows[-1] + 1).sum()
    return rows[..., None] * np.stack([1 - rate, rate], axis=-1)


def _curve(common: Array, rows: Array, positives: Array) -> Array:
    """A logistic regression of the group's outcomes on the segments' common log-odds."""
    design = np.column_stack([np.ones(len(common)), common - common.mean()])
    departure = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        rate = expit(common + design @ departure)
        gradient = design.T @ (positives - rows * rate) - _CURVE_PRECISION * departure
        curvature = design.T * (rows * rate * (1 - rate)) @ design + np.diag(_CURVE_PRECISION)
        step = np.linalg.solve(curvature, gradient)
        departure += step / max(np.abs(step).max(), 1)
    return expit(common + design @ departure)
