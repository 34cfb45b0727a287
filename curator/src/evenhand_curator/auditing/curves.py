"""Scores as caseworkers see them: means, calibration, ROC and ratios across thresholds.

All of it is read off one histogram for each group, whose bins hold no small count.
"""

from itertools import pairwise

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.figures import number
from evenhand_curator.auditing.suppression import Mask, is_small
from evenhand_curator.auditing.tally import Cases
from evenhand_shared.records import Array, Record

_STEPS = 20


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
    cases = assessment.cases
    if cases.score is None:
        return {}
    starts, cut = _bin_starts(cases.score, cases)
    curves = {}
    for group in np.flatnonzero(mask.has_rates.all(axis=1)).tolist():
        own = mask.cases_of(cases, group)
        if own.score is not None and len(np.unique(own.outcome)) == 2:
            curves[cases.groups.names[group]] = _curve(own.score, own, starts, cut, assessment.bar.policy.min_cell)
    if base := curves.get(cases.groups.names[assessment.reference]):
        for name, curve in curves.items():
            if curve is not base:
                curves[name] = curve.model_copy(update={"ratios": _ratios(curve.bins, base.bins)})
    return curves


def _bin_starts(score: Array, cases: Cases) -> tuple[Array, int]:
    """The lowest score of each bin, and the bin where flagging begins (0 if it does not begin at one)."""
    low, high = (0, 1) if 0 <= score.min() <= score.max() <= 1 else (score.min(), score.max())
    starts = np.linspace(low, high, _STEPS + 1)[:-1].round(10)
    if (low, high) != (0, 1) and len(levels := np.unique(score)) <= _STEPS:
        starts = levels
    flagged = cases.decision == 1
    if not cases.follows_one_threshold or flagged.all() or not flagged.any():
        return starts, 0
    last_cleared, first_flagged = score[~flagged].max(), score[flagged].min()
    if not ((starts > last_cleared) & (starts <= first_flagged)).any():
        starts = np.union1d(starts, [first_flagged])
    return starts, int(np.searchsorted(starts, first_flagged, side="right")) - 1


def _curve(score: Array, cases: Cases, starts: Array, cut: int, min_cell: int) -> Curve:
    place = (np.searchsorted(starts, score, side="right") - 1).clip(0)
    # Merged on either side of the cut, or a bin less the confusion matrix could be a small count.
    kept = [
        start
        for low, high in pairwise(sorted({0, cut, len(starts)}))
        for start in _merged(place, cases, low, high, min_cell)
    ]
    merged = np.searchsorted(kept, place, side="right") - 1
    counts = np.bincount(2 * merged + cases.outcome, minlength=2 * len(kept)).reshape(-1, 2)
    at_or_above = counts[::-1].cumsum(axis=0)[::-1]
    with np.errstate(invalid="ignore"):
        mean_scores = np.bincount(merged, score, len(kept)) / counts.sum(axis=1)
        outcome_shares = counts[:, 1] / counts.sum(axis=1)
    bins = [
        Bin(
            threshold=float(starts[start]),
            negatives=int(counts[place, 0]),
            positives=int(counts[place, 1]),
            mean_score=number(round(mean_scores[place], 3)),
            outcome_share=number(outcome_shares[place]),
            fpr=float(at_or_above[place, 0] / at_or_above[0, 0]),
            tpr=float(at_or_above[place, 1] / at_or_above[0, 1]),
            selection=float(at_or_above[place].sum() / counts.sum()),
        )
        for place, start in enumerate(kept)
    ]
    means = {name: round(float(score[cases.outcome == y].mean()), 3) for y, name in enumerate(["negative", "positive"])}
    return Curve(mean_score=means, bins=bins)


def _merged(place: Array, cases: Cases, low: int, high: int, min_cell: int) -> list[int]:
    """Which of the bins from `low` to `high` begin a merged bin that holds no small count."""
    size = max(high, place.max() + 1)
    heads = cases.headcount(2 * place + cases.outcome, 2 * size).reshape(-1, 2)
    # One person may have rows in several bins, so bins are only sure to hold their largest headcount.
    together = np.sum if cases.person is None else np.max
    kept = [low]
    for start in range(low + 1, high):
        sides = together(heads[kept[-1] : start], axis=0), together(heads[start:high], axis=0)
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
