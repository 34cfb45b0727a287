"""Remove the protected columns. Other columns usually still give the group away."""

from typing import Self

import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_shared.records import Array


class Drop(Technique):
    summary = translatable("Your group is left out, and the rest of your data is passed on as it is.")
    depends_on_order = False

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        return cls()

    def apply(self, people: People) -> pd.DataFrame:
        return people.features
