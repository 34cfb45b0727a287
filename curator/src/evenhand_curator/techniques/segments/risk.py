"""Narrow segments of the curator's own risk model, before any balancing.

One model, fitted on all training rows, scores everyone else. It has seen the training people's outcomes,
so each of them is scored by a model that never saw their fold, and those risks are cut so that every segment
holds as many of each group as under the one model. What balances the training people then balances the others.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand_vendor
from evenhand_curator.dataset.people import People
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.reading.table import with_columns
from evenhand_curator.side_by_side import one_thread_each, side_by_side
from evenhand_curator.techniques.base import person_weights
from evenhand_curator.techniques.segments.shares import Placement
from evenhand_shared.progress import step
from evenhand_shared.records import Array, Record, StoredArray
from evenhand_vendor import Classifier

_FOLDS = ((10_000, 500_000, 10), (100_000, 5_000_000, 5), (np.inf, np.inf, 3))
"""Under so many rows and values, so many folds. The more rows, the less a model loses by lacking some of them."""
_MOST_INPUT_SEGMENTS = 48
_ROWS_A_SEGMENT = 60
_MOST_MOVES = 15_000


class RiskSegments(Record):
    whole: Classifier | None = None
    """None in format 1, which scores everyone by their fold."""
    cuts: StoredArray
    models: list[Classifier]
    """One for each fold."""
    fold_cuts: StoredArray | None = None
    """By group. None in format 1, where the folds use `cuts`."""

    def segment_in_release(self, people: People, trains: Array) -> Array:
        """As `segment`, where the rows marked in `trains` may have been fitted on."""
        segment = np.empty(len(people), np.intp)
        segment[trains], segment[~trains] = self._segment_out_of_fold(people[trains]), self.segment(people[~trains])
        return segment

    def segment(self, people: People) -> Array:
        if self.whole is None:
            return self._segment_out_of_fold(people)
        return np.searchsorted(self.cuts, self.whole.log_odds(_with_group(people)))

    def _segment_out_of_fold(self, people: People) -> Array:
        risk = _risk_out_of_fold(self.models, people)
        if self.fold_cuts is None:
            return np.searchsorted(self.cuts, risk)
        return _cut_by_group(risk, people.group, self.fold_cuts)


def fit_risk_segments(people: People, outcome: Array, model: str, seed: int) -> tuple[RiskSegments, Placement]:
    """The segments of the vendor's `model`, and where they place the training rows.

    Segment i holds those whose risk P(y = 1 | x, g) lies between two quantiles. The model is tuned once, and all its
    fits share that.
    """
    folds = next(count for rows, values, count in _FOLDS if len(people) < rows and people.features.size < values)
    features, fold = _with_group(people), people.fold("risk model", folds)

    def fit_without(one: int) -> Classifier:
        rows = fold != one
        if len(np.unique(outcome[rows])) < 2:  # one person holds every case of an outcome
            rows[:] = True
        return evenhand_vendor.fit(features[rows], outcome[rows], model, seed=seed, preset=tuned)

    with one_thread_each(), step("Fitting the risk model"):
        tuned = evenhand_vendor.tune(features, outcome, model, seed=seed)
        whole, *models = side_by_side(fit_without, range(-1, folds))
    seen, risk = whole.log_odds(features), _risk_out_of_fold(models, people)
    cuts = _cuts(seen, outcome, people)
    later = np.searchsorted(cuts, seen)
    fold_cuts = _matching_cuts(risk, later, len(cuts) + 1, people)
    placement = Placement(_cut_by_group(risk, people.group, fold_cuts), len(cuts) + 1, expit(risk), later)
    return RiskSegments(whole=whole, cuts=cuts, models=models, fold_cuts=fold_cuts), placement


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
    """Quantiles with both outcomes weighted alike, so that a rare outcome gets its share of the segments."""
    large_groups = np.count_nonzero(np.bincount(people.group) >= _ROWS_A_SEGMENT) or 1
    segments = int(
        np.clip(min(len(risk) / _ROWS_A_SEGMENT, np.sqrt(_MOST_MOVES / large_groups)), 4, _MOST_INPUT_SEGMENTS)
    )
    weights = 1 / np.bincount(outcome)[outcome]
    cuts = np.unique(np.quantile(risk, np.arange(1, segments) / segments, weights=weights, method="inverted_cdf"))
    return cuts[cuts < risk.max()]


def _matching_cuts(risk: Array, segment: Array, segments: int, people: People) -> Array:
    """By group, the cuts of `risk` that make segments as large as those in `segment`. One last group is everyone."""
    weight = person_weights(people)

    def among(rows: Array) -> Array:
        values, place = np.unique(risk[rows], return_inverse=True)
        sizes, wanted = np.bincount(place, weight[rows]), np.bincount(segment[rows], weight[rows], segments)
        return np.append(-np.inf, values)[np.searchsorted(sizes.cumsum() - sizes / 2, wanted.cumsum()[:-1])]

    common = among(np.arange(len(people)))
    members = (np.flatnonzero(people.group == group) for group in range(len(people.group_names)))
    return np.array([*(among(rows) if len(rows) >= _ROWS_A_SEGMENT else common for rows in members), common])


def _cut_by_group(risk: Array, group: Array, cuts: Array) -> Array:
    segment = np.empty(len(risk), np.intp)
    for one in np.unique(group):
        segment[group == one] = np.searchsorted(cuts[one], risk[group == one])
    return segment
