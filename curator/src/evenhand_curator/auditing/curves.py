"""Scores as caseworkers see them: means, calibration, ROC and ratios across thresholds.

All of it is read off one histogram for each group, whose bins hold no small count.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.figures import number
from evenhand_curator.auditing.suppression import Mask, is_small
from evenhand_curator.auditing.tally import Cases
from evenhand_shared.records import Array, Record

_STEPS = 20
_TOPS = (0.02, 0.04, 0.1, 0.2, 0.4, 1)
_FEW_LEVELS = 100


class Bin(Record):
    threshold: float
    negatives: int
    positives: int
    mean_score: float | None
    outcome_share: float | None
    fpr: float
    tpr: float
    selection: float


class RatiosAt(Record):
    """To the reference group, were people flagged from this threshold."""

    threshold: float
    tpr: float | None
    fpr: float | None
    selection: float | None
    fnr: float | None
    tnr: float | None


class Curve(Record):
    mean_score: dict[str, float]
    """Of the `negative` and the `positive`."""
    bins: list[Bin]
    ratios: list[RatiosAt] = []


def score_curves(assessment: Assessment, mask: Mask) -> dict[str, Curve]:
    """By group, for those whose rates are shown. Empty where there are no scores."""
    cases, curves = assessment.cases, {}
    scores = with_blurred_scores(assessment, mask).scores
    blurred = cases if scores is None else replace(cases, score=scores)
    for group, rows, starts in _bins(assessment, mask):
        assert cases.score is not None and blurred.score is not None
        curves[cases.groups.names[group]] = _curve(cases.score[rows], blurred.score[rows], cases.outcome[rows], starts)
    if base := curves.get(cases.groups.names[assessment.reference]):
        for name, curve in curves.items():
            if curve is not base:
                curves[name] = curve.model_copy(update={"ratios": _ratios(curve.bins, base.bins)})
    return curves


def with_blurred_scores(assessment: Assessment, mask: Mask) -> Mask:
    """Where scores take few values, a mean or an AUC would split a merged bin. So each bin gets one value for all."""
    score = assessment.cases.score
    if mask.scores is not None or score is None or len(levels := np.unique(score)) > _FEW_LEVELS:
        return mask
    blurred = score.astype(float)
    for _, rows, starts in _bins(assessment, mask):
        place = _place(levels, starts)
        middles = np.bincount(place, levels, len(starts)) / np.bincount(place, minlength=len(starts)).clip(1)
        blurred[rows] = middles[_place(score[rows], starts)]
    return replace(mask, scores=blurred)


def _bins(assessment: Assessment, mask: Mask) -> Iterator[tuple[int, Array, Array]]:
    """Each group that gets a curve, its rows, and the lowest score of each of its bins."""
    cases, min_cell = assessment.cases, assessment.significance.policy.min_cell
    if cases.score is None or not len(cases.score) or cases.weight is not None:
        return
    starts, cut = _bin_starts(cases.score, cases)
    counted_in = mask.counted_in[cases.groups.codes, cases.outcome]
    for group in np.flatnonzero(mask.has_rates.all(axis=1)).tolist():
        rows = np.flatnonzero(counted_in == group)
        if len(np.unique(cases.outcome[rows])) == 2:
            yield group, rows, starts[_kept(_place(cases.score[rows], starts), cases[rows], cut, len(starts), min_cell)]


def _place(score: Array, starts: Array) -> Array:
    return (np.searchsorted(starts, score, side="right") - 1).clip(0)


def _bin_starts(score: Array, cases: Cases) -> tuple[Array, int]:
    """The lowest score of each bin, and the bin where flagging begins (0 if it does not begin at one)."""
    is_a_share = 0 <= score.min() <= score.max() <= 1
    # The scores for a rare outcome may all be low, and they too should fill the bins.
    low, high = (0, min(top for top in _TOPS if top >= score.max())) if is_a_share else (score.min(), score.max())
    starts = np.linspace(low, high, _STEPS + 1)[:-1].round(10)
    if not is_a_share and len(levels := np.unique(score)) <= _STEPS:
        starts = levels
    flagged = cases.decision == 1
    if flagged.all() or not flagged.any():
        return starts, 0
    last_cleared, first_flagged = score[~flagged].max(), score[flagged].min()
    if last_cleared >= first_flagged:
        return starts, 0
    if not ((starts > last_cleared) & (starts <= first_flagged)).any():
        starts = np.union1d(starts, [first_flagged])
    return starts, int(np.searchsorted(starts, first_flagged, side="right")) - 1


def _kept(place: Array, cases: Cases, cut: int, size: int, min_cell: int) -> list[int]:
    """The bins that begin a merged bin. Neither it, nor what it differs by from the decisions, is a small count."""
    sides = pairwise(sorted({0, cut, size}))
    kept = [start for low, high in sides for start in _merged(place, cases, low, high, min_cell)]
    if cut:
        return kept
    counts = np.bincount(2 * place + cases.outcome, minlength=2 * size).reshape(-1, 2)
    beside = counts[::-1].cumsum(axis=0)[::-1] - np.bincount(cases.outcome, cases.decision, 2)
    return [start for start in kept if not start or not is_small(np.abs(beside[start]), min_cell).any()]


def _curve(score: Array, blurred: Array, outcome: Array, starts: Array) -> Curve:
    merged = _place(score, starts)
    counts = np.bincount(2 * merged + outcome, minlength=2 * len(starts)).reshape(-1, 2)
    at_or_above = counts[::-1].cumsum(axis=0)[::-1]
    with np.errstate(invalid="ignore"):
        mean_scores = np.bincount(merged, blurred, len(starts)) / counts.sum(axis=1)
        outcome_shares = counts[:, 1] / counts.sum(axis=1)
    bins = [
        Bin(
            threshold=float(start),
            negatives=int(counts[place, 0]),
            positives=int(counts[place, 1]),
            mean_score=number(round(mean_scores[place], 3)),
            outcome_share=number(outcome_shares[place]),
            fpr=float(at_or_above[place, 0] / at_or_above[0, 0]),
            tpr=float(at_or_above[place, 1] / at_or_above[0, 1]),
            selection=float(at_or_above[place].sum() / counts.sum()),
        )
        for place, start in enumerate(starts)
    ]
    means = {name: round(float(blurred[outcome == y].mean()), 3) for y, name in enumerate(["negative", "positive"])}
    return Curve(mean_score=means, bins=bins)


def _merged(place: Array, cases: Cases, low: int, high: int, min_cell: int) -> list[int]:
    """Which of the bins from `low` to `high` begin a merged bin that holds no small count."""
    size = max(high, place.max() + 1)
    heads = cases.headcount(2 * place + cases.outcome, 2 * size).reshape(-1, 2)
    # One person may have rows in several bins, so bins are only sure to hold their largest headcount.
    together = np.add if cases.person is None else np.maximum
    kept = [low]
    for start in range(low + 1, high):
        sides = together.reduce(heads[kept[-1] : start]), together.reduce(heads[start:high])
        if not is_small(np.array(sides), min_cell).any():
            kept.append(start)
    return kept


def _ratios(bins: list[Bin], base_bins: list[Bin]) -> list[RatiosAt]:
    def rates(at: Bin) -> dict[str, float]:
        return {"tpr": at.tpr, "fpr": at.fpr, "selection": at.selection, "fnr": 1 - at.tpr, "tnr": 1 - at.fpr}

    base = {point.threshold: rates(point) for point in base_bins}
    return [
        RatiosAt(
            threshold=point.threshold,
            **{name: own / there[name] if there[name] else None for name, own in rates(point).items()},
        )
        for point in bins
        if (there := base.get(point.threshold))
    ]
