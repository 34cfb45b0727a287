"""Every row appears once for each group (after Zhao et al. 2019).

The protected columns then say nothing, so a model cannot learn from them. It can still learn from
their proxies: this hides exactly as much as `drop`.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.segments.typical import TypicalRows
from evenhand_shared.records import Array, StoredArray


class Swap(Technique):
    summary = translatable("Your data is passed on once for each group, so nobody can tell which copy is true.")
    depends_on_order = False

    versions: TypicalRows
    """The protected columns of each group that is large enough to be named."""
    version_of_group: StoredArray

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        heads = people.headcount(people.group, len(people.group_names))
        named = np.flatnonzero(heads >= min(setup.policy.min_cell, heads.max()))
        version_of_group = np.full(len(heads) + 1, heads[named].argmax())
        version_of_group[named] = np.arange(len(named))
        rows = np.isin(people.group, named)
        versions = TypicalRows.fit(people.protected[rows], version_of_group[people.group[rows]], len(named), 1)
        return cls(versions=versions, version_of_group=version_of_group)

    def apply(self, people: People) -> pd.DataFrame:
        return self._version(people, 0)

    def twins(self, people: People) -> list[pd.DataFrame]:
        return [self._version(people, step) for step in range(1, len(self.versions))]

    def _version(self, people: People, step: int) -> pd.DataFrame:
        version = (self.version_of_group[people.group] + step) % len(self.versions)
        return pd.concat([people.features, self.versions.take(version)], axis=1)
