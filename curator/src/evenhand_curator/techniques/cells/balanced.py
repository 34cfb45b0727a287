"""A release made of a few cells: people are balanced between them, and each gets their cell's typical row."""

from typing import Self

import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.cells.balancing import Balancing, MoveLimits
from evenhand_curator.techniques.cells.shares import Placement
from evenhand_curator.techniques.cells.typical import TypicalRows
from evenhand_shared.records import Array, Record


class BalancedCells(Record):
    balancing: Balancing
    rows: TypicalRows

    @classmethod
    def fit(cls, people: People, placement: Placement, outcome: Array, setup: Setup, limits: MoveLimits) -> Self:
        balancing = Balancing.fit(people, placement, outcome, setup, limits)
        moved = balancing.move(people, placement.cell)
        rows = TypicalRows.fit(people.features, moved, balancing.cells, setup.policy.min_cell)
        return cls(balancing=balancing, rows=rows)

    def apply(self, people: People, cell: Array) -> pd.DataFrame:
        return self.rows.take(self.balancing.move(people, cell))

    def chances(self, people: People, cell: Array) -> Array:
        return self.balancing.chances[people.group, cell]
