"""Optimised pre-processing (after Calmon et al. 2017): balanced segments cut from a risk model.

The vendor learns only a risk level, so cannot do better than this model.
"""

from typing import Self

import pandas as pd
from pydantic import Field

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.segments.balanced import BalancedSegments
from evenhand_curator.techniques.segments.balancing import MoveLimits
from evenhand_curator.techniques.segments.risk import RiskSegments, fit_risk_segments
from evenhand_shared.records import Array, Record


class OptimizedSettings(Record):
    cells: int | None = Field(
        None,
        ge=2,
        le=32,
        description="How many risk levels to release, up to 32. Default: as few as keep the accuracy.",
    )
    max_move: float = Field(0.5, gt=0, le=1, description="How far anyone may move, as a share of the ranking by risk.")


class Optimized(Technique, RiskSegments):
    summary = translatable(
        "Your data is replaced by one of a few typical rows that stand for levels of risk, with some "
        "people moved between levels by a random draw so that the levels say nothing about the group."
    )
    enough_rows = 300_000

    segments: BalancedSegments = Field(alias="cells")

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        """Cut P(y = 1 | x, g) into segments i, and move people to segments j so that j ⊥ g within each stratum."""
        risk, placement = fit_risk_segments(people, outcome, "xgboost", setup.seed)
        own = setup.own(OptimizedSettings)
        limits = MoveLimits(max_move=own.max_move, segments=own.cells)
        segments = BalancedSegments.fit(people, placement, outcome, setup, limits)
        return cls(**dict(risk), segments=segments)

    def apply(self, people: People) -> pd.DataFrame:
        return self.segments.apply(people, self.segment(people))

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        return self.segments.apply(people, self.segment_in_release(people, trains))

    def segment_chances(self, people: People) -> Array:
        return self.segments.chances(people, self.segment(people))

    @property
    def unsteered_groups(self) -> list[int]:
        return self.segments.balancing.unsteered
