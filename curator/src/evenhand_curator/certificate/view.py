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
    stands_for_person: Array
    """It comes from the one row by which its person is judged."""
    draw: Array
    """A keyed draw for each person, by which samples are taken."""

    @classmethod
    def of(cls, sanitiser: Sanitiser, people: People, outcome: Array, *, training: bool) -> Self:
        released = sanitiser.release(people, outcome, np.full(len(people), training))
        rows = released.origin
        truth = people.group[rows], outcome[rows], people.person[rows], released.twin == 0
        return cls(released.features, *truth, one_row_each(people, outcome)[rows], people.draw("view")[rows])

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Array) -> "View":
        if rows.dtype == bool and rows.all():
            return self
        features, *truth = vars(self).values()
        return View(features.iloc[rows], *(values[rows] for values in truth))

    def once_each(self) -> "View":
        return self[self.stands_for_person]

    def without(self, columns: Iterable[str]) -> "View":
        return replace(self, features=self.features.drop(columns=list(columns)))

    def at_most(self, size: int) -> "View":
        """Whole people, with about `size` rows between them."""
        return self if len(self) <= size else self[self.draw <= np.partition(self.draw, size)[size]]


def one_row_each(people: People, outcome: Array) -> Array:
    """Marks one row of each person, by a keyed draw in which their rows have equal chances, whatever their order."""
    chosen = np.bincount(people.person)[people.person] == 1
    if len(rows := np.flatnonzero(~chosen)):
        several = people[rows]
        content = several.secret.row_tokens(several.features) + several.tokens + outcome[rows, None].astype(np.uint64)
        order = np.argsort(several.secret.numbered(content)[:, 0])
        chosen[rows[order[np.unique(several.person[order], return_index=True)[1]]]] = True
    return chosen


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
