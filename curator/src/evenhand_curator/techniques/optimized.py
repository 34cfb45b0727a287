"""Optimised pre-processing (after Calmon et al. 2017): balanced cells cut from a risk model.

Each person belongs to one fold for good and is scored by the model that never saw that fold. Training
people, audit people and new people are therefore treated exactly alike, and what balances the first
balances the others. The vendor learns only a risk level, so cannot do better than this model.
"""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

import evenhand_vendor
from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.reading.table import with_columns
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.cells.balanced import BalancedCells
from evenhand_curator.techniques.cells.balancing import Limits
from evenhand_curator.techniques.cells.shares import Placement
from evenhand_shared.progress import track
from evenhand_shared.records import Array, Record, StoredArray
from evenhand_vendor import Classifier

_FOLDS = 10
_LARGE_TABLE_FOLDS = 5
_LARGE_ROWS, _LARGE_VALUES = 100_000, 5_000_000
_MOST_INPUT_CELLS = 48
_ROWS_A_CELL = 60
_MOST_MOVES = 15_000


class OptimizedSettings(Record):
    cells: int | None = Field(
        None,
        ge=2,
        le=32,
        description="How many risk levels to release, up to 32. Default: as few as keep the accuracy.",
    )
    max_move: float = Field(0.5, gt=0, le=1, description="How far anyone may move, as a share of the ranking by risk.")


class Optimized(Technique):
    summary = translatable(
        "Your data is replaced by one of a few typical rows that stand for levels of risk, with some "
        "people moved between levels by lot so that the levels say nothing about the group."
    )
    enough_rows = 300_000

    models: list[Classifier]
    cuts: StoredArray
    cells: BalancedCells

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        is_large = len(people) >= _LARGE_ROWS or people.features.size >= _LARGE_VALUES
        folds = _LARGE_TABLE_FOLDS if is_large else _FOLDS
        features, fold = _with_group(people), people.fold("risk model", folds)
        models = []
        for one in track(range(folds), "Fitting the risk model"):
            rows = fold != one
            if len(np.unique(outcome[rows])) < 2:  # one person holds every case of an outcome
                rows[:] = True
            models.append(evenhand_vendor.fit(features[rows], outcome[rows], "xgboost", seed=setup.seed))
        risk = _risk(models, people)
        cuts = _cuts(risk, outcome, people)
        own = setup.own(OptimizedSettings)
        limits = Limits(max_move=own.max_move, cells=own.cells)
        placement = Placement(np.searchsorted(cuts, risk), len(cuts) + 1, expit(risk))
        cells = BalancedCells.fit(people, placement, outcome, setup, limits)
        return cls(models=models, cuts=cuts, cells=cells)

    def apply(self, people: People) -> pd.DataFrame:
        return self.cells.apply(people, self._cell(people))

    def cell_chances(self, people: People) -> Array:
        return self.cells.chances(people, self._cell(people))

    @property
    def unsteered_groups(self) -> list[int]:
        return self.cells.balancing.unsteered

    def _cell(self, people: People) -> Array:
        return np.searchsorted(self.cuts, _risk(self.models, people))


def _with_group(people: People) -> pd.DataFrame:
    """The group sharpens the ranking within each group, which is all that survives the balancing."""
    return with_columns(people.features, {people.protected.columns[0]: categorical(people.group, people.group_names)})


def _risk(models: list[Classifier], people: People) -> Array:
    features, fold = _with_group(people), people.fold("risk model", len(models))
    risk = np.empty(len(people))
    for one, model in enumerate(models):
        risk[fold == one] = model.log_odds(features[fold == one])
    return risk


def _cuts(risk: Array, outcome: Array, people: People) -> Array:
    """Quantiles with both outcomes weighted alike, so that a rare outcome gets its share of the cells."""
    large_groups = np.count_nonzero(np.bincount(people.group) >= _ROWS_A_CELL) or 1
    cells = int(np.clip(min(len(risk) / _ROWS_A_CELL, np.sqrt(_MOST_MOVES / large_groups)), 4, _MOST_INPUT_CELLS))
    weights = 1 / np.bincount(outcome)[outcome]
    cuts = np.unique(np.quantile(risk, np.arange(1, cells) / cells, weights=weights, method="inverted_cdf"))
    return cuts[cuts < risk.max()]
