"""No mitigation: the baseline, and the only technique that discloses the protected columns."""

from typing import Self

import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_shared.records import Array


class Unchanged(Technique):
    summary = translatable("Your data is passed on as it is, including your group.")
    depends_on_order = False

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        return cls()

    def apply(self, people: People) -> pd.DataFrame:
        return pd.concat([people.features, people.protected], axis=1)
