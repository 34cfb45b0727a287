"""Released rows beside the truth about them, which only the curator has."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.records import Array

_FITTED_ROWS = 500_000
_TRAINING_ROWS = 200_000


@dataclass(frozen=True)
class View:
    features: pd.DataFrame
    group: Array
    outcome: Array
    person: Array
    is_true_version: Array
    lot: Array
    """A keyed draw for each person, by which samples are taken."""

    @classmethod
    def of(cls, sanitiser: Sanitiser, people: People, outcome: Array, *, training: bool) -> Self:
        released = sanitiser.release(people, outcome, np.full(len(people), training))
        rows = released.origin
        lot = people.draw("view")[rows]
        return cls(released.features, people.group[rows], outcome[rows], people.person[rows], released.twin == 0, lot)

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Array) -> "View":
        if rows.dtype == bool and rows.all():
            return self
        features, *truth = vars(self).values()
        return View(features.iloc[rows], *(values[rows] for values in truth))

    def without(self, columns: Iterable[str]) -> "View":
        return replace(self, features=self.features.drop(columns=list(columns)))

    def at_most(self, size: int) -> "View":
        """Whole people, with about `size` rows between them."""
        return self if len(self) <= size else self[self.lot <= np.partition(self.lot, size)[size]]


@dataclass(frozen=True)
class Sides:
    """People split into those who judge and those who train: a sample, where more would add nothing."""

    training: People
    training_outcome: Array
    audit: People
    audit_outcome: Array

    @classmethod
    def split(cls, people: People, outcome: Array, held_back: Array) -> Self:
        training = np.flatnonzero(~held_back)
        if len(training) > _FITTED_ROWS:
            training = training[people.draw("sides")[training] * len(training) < _FITTED_ROWS]
        return cls(people[training], outcome[training], people[held_back], outcome[held_back])

    def views(self, sanitiser: Sanitiser) -> tuple[View, View]:
        rows = self.training.sample("view", _TRAINING_ROWS)
        return (
            View.of(sanitiser, self.training[rows], self.training_outcome[rows], training=True),
            View.of(sanitiser, self.audit, self.audit_outcome, training=False),
        )
