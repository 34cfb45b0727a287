"""The training rows' true groups, as the fit sees them.

A class is a group with enough people to steer the fit, or all the other groups together. The largest comes first.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup, person_weights, steering_groups
from evenhand_curator.techniques.blind.geometry import Contrasts
from evenhand_shared.records import Array

_MOST_STEERING = 12
"""Each one costs a model, and a constraint on every prototype."""


@dataclass(frozen=True)
class Classes:
    member: Array
    weight: Array
    contrasts: Contrasts
    true_tilt: Array
    """Each row's tilt if its group and outcome were known."""
    unsteered: list[int]

    @classmethod
    def of(cls, people: People, outcome: Array, setup: Setup) -> Self:
        weight, least = person_weights(people), setup.policy.min_group
        large = steering_groups(people, setup.strata(outcome), least)
        by_size = np.argsort(-np.bincount(people.group, weight, len(large)), kind="stable")
        steering = by_size[large[by_size]][:_MOST_STEERING]
        place = np.full(len(large), len(steering))
        place[steering] = range(len(steering))
        member = place[people.group]
        steers = member < len(steering)
        if weight[~steers].sum() < least:  # too few to learn from
            member[~steers] = 0
        heads = np.bincount(2 * member + outcome, weight, 2 * member.max() + 2).reshape(-1, 2)
        contrasts = Contrasts.fit(heads, len(steering), setup.stratum_outcomes)
        true_tilt = contrasts.signs[member, outcome] * steers[:, None]
        return cls(member, weight, contrasts, true_tilt, np.flatnonzero(place == len(steering)).tolist())

    @property
    def effective_people(self) -> Array:
        """By entry of the tilt: 1 / (1/n₀ + 1/n₁) for the two sets of people that it compares."""
        return self.weight.sum() ** 2 / (self.weight @ self.true_tilt**2).clip(1e-12)
