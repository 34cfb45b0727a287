"""Rows as a technique sees them: features, group, and a keyed token for the person. No outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand_curator.identity.keyed import Secret
from evenhand_shared.records import Array

UNSEEN_GROUP = -1


@dataclass(frozen=True)
class People:
    features: pd.DataFrame
    protected: pd.DataFrame
    group: Array
    """A place in `group_names`, or `UNSEEN_GROUP`. Arrays by group have one last row for that."""
    group_names: list[str]
    tokens: Array
    secret: Secret

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Array | slice) -> People:
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            protected=self.protected.iloc[rows].reset_index(drop=True),
            group=self.group[rows],
            tokens=self.tokens[rows],
        )

    @cached_property
    def person(self) -> Array:
        """The people numbered from 0."""
        ordered = np.sort(self.tokens[:, 0])  # sorting shows that all differ far sooner than hashing numbers them
        return pd.factorize(self.tokens[:, 0])[0] if (ordered[1:] == ordered[:-1]).any() else np.arange(len(self))

    def draw(self, purpose: str) -> Array:
        """A number in [0, 1) for each row, which is the same for that person every time."""
        return self.secret.uniform(purpose, self.tokens)

    def fold(self, purpose: str, count: int) -> Array:
        return (self.draw(purpose) * count).astype(np.intp)

    def sample(self, purpose: str, size: int) -> Array:
        """The rows of whole people, about `size` of them, whatever the rows' order."""
        return np.flatnonzero(self.draw(purpose) * len(self) < size)

    def headcount(self, codes: Array, size: int) -> Array:
        return headcount(codes, self.person, size)


def headcount(codes: Array, person: Array, size: int) -> Array:
    """How many different people have each code from 0 to `size` - 1."""
    if len(person) and person.max() + 1 == len(person) and (np.diff(person) == 1).all():
        return np.bincount(codes, minlength=size)
    return np.bincount(pd.unique(person.astype(np.int64) * size + codes) % size, minlength=size)
