"""The cheapest random moves between segments that give every group the same distribution over them.

Under `error-rates` that holds within each outcome, though a move depends only on segment and group: a new
person has no outcome yet. Afterwards no model at all can treat the groups differently, up to the
sampling error of the training rows, which the certificate measures. A person counts once, however many
rows they have.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from evenhand_curator.dataset.people import People
from evenhand_curator.linear_programme import cheapest
from evenhand_curator.techniques.base import Setup, steering_groups
from evenhand_curator.techniques.segments.merging import merge_segments
from evenhand_curator.techniques.segments.shares import Placement, smoothed_counts
from evenhand_shared.records import Array, Record, StoredArray

_STEERING_PEOPLE = 100
"""In each outcome. With fewer, a group's noise would cost everyone accuracy."""
_IMBALANCE_COST = 1000.0
_OVERLONG_COST = 10.0


@dataclass(frozen=True)
class MoveLimits:
    max_move: float = 1.0
    """As a share of the ranking by risk. It gives way only where the groups cannot be balanced within it."""
    segments: int | None = None
    distance_cost: float = 1e-3
    """What a squared move along the ranking costs, beside the Brier score. By default it only breaks ties."""


class Balancing(Record):
    chances: StoredArray
    """By group, input segment and output segment."""
    unsteered: list[int]

    @classmethod
    def fit(cls, people: People, placement: Placement, outcome: Array, setup: Setup, limits: MoveLimits) -> Self:
        """Minimise Σ cost(g, i, j) · T(j | g, i) over chances T, by linear programming, so that for each stratum s

        Σᵢ P(i | g, s) · T(j | g, i) = q(j | s)

        is the same for every steering group g. Any other group then comes as close to q as it can.
        """
        counts = smoothed_counts(people, placement, outcome)
        steering = np.append(steering_groups(people, setup.strata(outcome), _STEERING_PEOPLE), False)
        shares = counts @ setup.stratum_outcomes.T
        shares = shares / shares.sum(axis=1, keepdims=True)
        costs = _move_costs(counts, steering, limits)

        fine = _cheapest_moves(shares[steering], costs[steering])
        reached = np.einsum("giy,gij->jy", counts[steering], fine)
        merged = merge_segments(reached, limits.segments, setup.policy.min_cell)
        chances = np.empty((len(counts), placement.segments, merged.shape[1]))
        chances[steering] = fine @ merged
        leader = np.flatnonzero(steering)[0]
        for group in np.flatnonzero(~steering):
            weights = merged * reached.sum(axis=1, keepdims=True)
            merged_costs = costs[group] @ (weights / weights.sum(axis=0))
            target = chances[leader].T @ shares[leader]
            chances[group] = _cheapest_moves(shares[[group]], merged_costs[None], target=target)[0]
        return cls(chances=chances, unsteered=np.flatnonzero(~steering[:-1]).tolist())

    @property
    def segments(self) -> int:
        return self.chances.shape[2]

    def move(self, people: People, segment: Array) -> Array:
        limits = self.chances.cumsum(axis=2)[..., :-1]
        return (people.draw("balancing")[:, None] >= limits[people.group, segment]).sum(axis=1)


def _move_costs(counts: Array, steering: Array, limits: MoveLimits) -> Array:
    """By group, input and output segment: the Brier score of taking on that segment's risk, plus the distance."""
    weighted = counts / counts[-1].sum(axis=0) / 2
    # A group that only follows is solved alone, so its own size must not scale its costs.
    weighted[~steering] /= weighted[~steering].sum(axis=(1, 2), keepdims=True)
    risk = weighted[-1, :, 1] / weighted[-1].sum(axis=1)
    order = np.argsort(risk, kind="stable")
    share = counts[-1].sum(axis=1) / counts[-1].sum()
    rank = np.empty(len(risk))
    rank[order] = share[order].cumsum() - share[order] / 2
    distance = np.abs(rank[:, None] - rank)
    penalty = limits.distance_cost * distance**2 + _OVERLONG_COST * (distance - limits.max_move).clip(0)
    brier = weighted[..., [0]] * risk**2 + weighted[..., [1]] * (1 - risk) ** 2
    return brier + weighted.sum(axis=2, keepdims=True) * penalty


def _cheapest_moves(shares: Array, costs: Array, target: Array | None = None) -> Array:
    """Chances by group, input and output segment. `shares` are by group, input segment and stratum.

    All groups reach one distribution: `target` as nearly as they can, or else the cheapest one, exactly.
    """
    groups, inputs, outputs = costs.shape
    arrivals = [sparse.kron(own.T, sparse.eye_array(outputs)) for own in shares]
    reached = sparse.block_diag(arrivals)
    move_costs = costs.ravel()
    leaving = sparse.kron(sparse.eye_array(len(move_costs) // outputs), np.ones((1, outputs)))
    same = sparse.eye_array(reached.shape[0] // groups)
    if target is None:
        extra, extra_cost, wanted = -sparse.vstack([same] * groups), 0.0, np.zeros(reached.shape[0])
    else:
        extra, extra_cost, wanted = sparse.hstack([same, -same]), _IMBALANCE_COST, target.T.ravel()
    solution = cheapest(
        # Scaled up, or the solver's tolerance would swallow the cost of distance.
        1000 * np.append(move_costs, np.full(extra.shape[1], extra_cost)),
        sparse.block_array([[reached, extra], [leaving, None]]),
        np.append(wanted, np.ones(leaving.shape[0])),
    )
    chances = solution[: len(move_costs)].clip(0).reshape(-1, inputs, outputs)
    return chances / chances.sum(axis=2, keepdims=True)
