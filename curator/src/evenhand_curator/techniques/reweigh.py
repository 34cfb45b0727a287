"""Make outcome and group independent in the training rows (Kamiran and Calders 2012).

The weight is P(group)·P(outcome) / P(group, outcome). Weight and label together would spell out the
group, so rows are left out at random instead. The features stay as they are: it hides no more than `drop`.
"""

from typing import Self

import numpy as np

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.drop import Drop
from evenhand_shared.records import Array, StoredArray


class Reweigh(Drop):
    summary = translatable(
        "Your group is left out, and some training examples are set aside so that the outcome is equally "
        "common in every group."
    )

    weights: StoredArray
    """By group and outcome."""

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        segments = 2 * (len(people.group_names) + 1)
        counts = np.bincount(2 * people.group.astype(np.intp) + outcome, minlength=segments).reshape(-1, 2)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        # No weight can give a group an outcome that it lacks.
        return cls(weights=np.where(counts.all(axis=1, keepdims=True), expected / counts.clip(1), 1.0))

    def keep_chances(self, people: People, outcome: Array) -> Array:
        # Scaled within each group, so that a tiny group's extreme weight costs the others no rows.
        return (self.weights / self.weights.max(axis=1, keepdims=True))[people.group, outcome]
