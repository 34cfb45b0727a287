"""Narrow cells of the curator's own risk model, before any balancing.

One model, fitted on all training rows, scores everyone else. It has seen the training people's outcomes,
so each of them is scored by a model that never saw their fold, and those risks are cut so that every cell
holds as many of each group as under the one model. What balances the training people then balances the others.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand_vendor
from evenhand_curator.dataset.people import People
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.reading.table import with_columns
from evenhand_curator.techniques.base import person_weights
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


class RiskCells(Record):
    whole: Classifier | None = None
    """None in format 1, which scores everyone by their fold."""
    cuts: StoredArray
    models: list[Classifier]
    """One for each fold."""
    fold_cuts: StoredArray | None = None
    """By group. None in format 1, where the folds use `cuts`."""

    def cell_in_release(self, people: People, trains: Array) -> Array:
        """As `cell`, where the rows marked in `trains` may have been fitted on."""
        cell = np.empty(len(people), np.intp)
        cell[trains], cell[~trains] = self._cell_out_of_fold(people[trains]), self.cell(people[~trains])
        return cell

    def cell(self, people: People) -> Array:
        if self.whole is None:
            return self._cell_out_of_fold(people)
        return np.searchsorted(self.cuts, self.whole.log_odds(_with_group(people)))

    def _cell_out_of_fold(self, people: People) -> Array:
        risk = _risk_out_of_fold(self.models, people)
        if self.fold_cuts is None:
            return np.searchsorted(self.cuts, risk)
        return _cut_by_group(risk, people.group, self.fold_cuts)


def fit_risk_cells(people: People, outcome: Array, model: str, seed: int) -> tuple[RiskCells, Placement]:
    """The cells of the vendor's `model`, and where they place the training rows."""
    is_large = len(people) >= _LARGE_ROWS or people.features.size >= _LARGE_VALUES
    folds = _LARGE_TABLE_FOLDS if is_large else _FOLDS
    features, fold = _with_group(people), people.fold("risk model", folds)
    models = []
    for one in track(range(folds), "Fitting the risk model"):
        rows = fold != one
        if len(np.unique(outcome[rows])) < 2:  # one person holds every case of an outcome
            rows[:] = True
        models.append(evenhand_vendor.fit(features[rows], outcome[rows], model, seed=seed))
    whole = evenhand_vendor.fit(features, outcome, model, seed=seed)
    seen, risk = whole.log_odds(features), _risk_out_of_fold(models, people)
    cuts = _cuts(seen, outcome, people)
    later = np.searchsorted(cuts, seen)
    fold_cuts = _matching_cuts(risk, later, len(cuts) + 1, people)
    placement = Placement(_cut_by_group(risk, people.group, fold_cuts), len(cuts) + 1, expit(risk), later)
    return RiskCells(whole=whole, cuts=cuts, models=models, fold_cuts=fold_cuts), placement


def _with_group(people: People) -> pd.DataFrame:
    """The group sharpens the ranking within each group, which is all that survives the balancing."""
    return with_columns(people.features, {people.protected.columns[0]: categorical(people.group, people.group_names)})


def _risk_out_of_fold(models: list[Classifier], people: People) -> Array:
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


def _matching_cuts(risk: Array, cell: Array, cells: int, people: People) -> Array:
    """By group, the cuts of `risk` that make cells as large as those in `cell`. One last group is everyone."""
    weight = person_weights(people)

    def among(rows: Array) -> Array:
        values, place = np.unique(risk[rows], return_inverse=True)
        sizes, wanted = np.bincount(place, weight[rows]), np.bincount(cell[rows], weight[rows], cells)
        return np.append(-np.inf, values)[np.searchsorted(sizes.cumsum() - sizes / 2, wanted.cumsum()[:-1])]

    common = among(np.arange(len(people)))
    members = (np.flatnonzero(people.group == group) for group in range(len(people.group_names)))
    return np.array([*(among(rows) if len(rows) >= _ROWS_A_CELL else common for rows in members), common])


def _cut_by_group(risk: Array, group: Array, cuts: Array) -> Array:
    cell = np.empty(len(risk), np.intp)
    for one in np.unique(group):
        cell[group == one] = np.searchsorted(cuts[one], risk[group == one])
    return cell
