"""Released rows beside the truth about them, which only the curator has."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.sanitiser import Released, Sanitiser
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
    def of(cls, released: Released, people: People, outcome: Array) -> Self:
        rows = released.origin
        truth = people.group[rows], outcome[rows], people.person[rows], released.twin == 0
        return cls(released.features, *truth, one_row_each(people, outcome)[rows], people.draw("view")[rows])

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Array) -> View:
        if rows.dtype == bool and rows.all():
            return self
        features, *truth = vars(self).values()
        return View(features.iloc[rows], *(values[rows] for values in truth))

    def once_each(self) -> View:
        return self[self.stands_for_person]

    def without(self, columns: Iterable[str]) -> View:
        return replace(self, features=self.features.drop(columns=list(columns)))

    def at_most(self, size: int) -> View:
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
    trains: Array
    """Marks the rows of `training` in the table that was split."""
    held_back: Array

    @classmethod
    def split(cls, people: People, outcome: Array, held_back: Array) -> Self:
        trains = ~held_back
        if trains.sum() > _FITTED_ROWS:
            trains &= people.draw("sides") * trains.sum() < _FITTED_ROWS
        return cls(people[trains], outcome[trains], people[held_back], outcome[held_back], trains, held_back)

    def views(self, sanitiser: Sanitiser) -> tuple[View, View]:
        """Of the training side, and of the audit side."""

        def view(people: People, outcome: Array, trains: bool) -> View:
            return View.of(sanitiser.release(people, outcome, np.full(len(people), trains)), people, outcome)

        rows = self.training.sample("view", _TRAINING_ROWS)
        return view(self.training[rows], self.training_outcome[rows], True), view(self.audit, self.audit_outcome, False)

    def views_in(self, released: Released) -> tuple[View, View]:
        """As `views`, where the whole table has been released already."""
        rows, viewed = self.training.sample("view", _TRAINING_ROWS), np.zeros_like(self.trains)
        viewed[np.flatnonzero(self.trains)[rows]] = True
        return (
            View.of(released.of_rows(viewed), self.training[rows], self.training_outcome[rows]),
            View.of(released.of_rows(self.held_back), self.audit, self.audit_outcome),
        )
