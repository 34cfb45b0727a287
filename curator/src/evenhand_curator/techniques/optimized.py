"""Optimised pre-processing (after Calmon et al. 2017): balanced cells cut from a risk model.

The vendor learns only a risk level, so cannot do better than this model.
"""

from typing import Self

import pandas as pd
from pydantic import Field

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.cells.balanced import BalancedCells
from evenhand_curator.techniques.cells.balancing import MoveLimits
from evenhand_curator.techniques.cells.risk import RiskCells, fit_risk_cells
from evenhand_shared.records import Array, Record


class OptimizedSettings(Record):
    cells: int | None = Field(
        None,
        ge=2,
        le=32,
        description="How many risk levels to release, up to 32. Default: as few as keep the accuracy.",
    )
    max_move: float = Field(0.5, gt=0, le=1, description="How far anyone may move, as a share of the ranking by risk.")


class Optimized(Technique, RiskCells):
    summary = translatable(
        "Your data is replaced by one of a few typical rows that stand for levels of risk, with some "
        "people moved between levels by a random draw so that the levels say nothing about the group."
    )
    enough_rows = 300_000

    cells: BalancedCells

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        risk, placement = fit_risk_cells(people, outcome, "xgboost", setup.seed)
        own = setup.own(OptimizedSettings)
        limits = MoveLimits(max_move=own.max_move, cells=own.cells)
        cells = BalancedCells.fit(people, placement, outcome, setup, limits)
        return cls(**dict(risk), cells=cells)

    def apply(self, people: People) -> pd.DataFrame:
        return self.cells.apply(people, self.cell(people))

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        return self.cells.apply(people, self.cell_in_release(people, trains))

    def cell_chances(self, people: People) -> Array:
        return self.cells.chances(people, self.cell(people))

    @property
    def unsteered_groups(self) -> list[int]:
        return self.cells.balancing.unsteered
