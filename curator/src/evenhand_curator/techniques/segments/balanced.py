"""A release made of a few segments: people are balanced between them, and each gets their segment's typical row."""

from typing import Self

import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.segments.balancing import Balancing, MoveLimits
from evenhand_curator.techniques.segments.shares import Placement
from evenhand_curator.techniques.segments.typical import TypicalRows
from evenhand_shared.records import Array, Record


class BalancedSegments(Record):
    balancing: Balancing
    rows: TypicalRows

    @classmethod
    def fit(cls, people: People, placement: Placement, outcome: Array, setup: Setup, limits: MoveLimits) -> Self:
        balancing = Balancing.fit(people, placement, outcome, setup, limits)
        moved = balancing.move(people, placement.segment)
        rows = TypicalRows.fit(people.features, moved, balancing.segments, setup.policy.min_cell)
        return cls(balancing=balancing, rows=rows)

    def apply(self, people: People, segment: Array) -> pd.DataFrame:
        return self.rows.take(self.balancing.move(people, segment))

    def chances(self, people: People, segment: Array) -> Array:
        return self.balancing.chances[people.group, segment]
