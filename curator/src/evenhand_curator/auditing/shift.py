"""Which changes between two sets of decisions on the same rows are beyond chance. The tests are paired, by person."""

from typing import Literal, Self

import numpy as np
import pandas as pd

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.auditing.tally import HITS, TRIALS, rate_places
from evenhand_curator.criteria import CRITERIA
from evenhand_shared.records import Array, Record


class Shift(Record):
    gaps: dict[str, Literal["shrank", "grew"]] = {}
    """By rate, the widest gap between two covered groups."""
    rose: dict[str, list[str]] = {}
    """By rate, the groups in which it rose."""
    reached: bool = False
    """Whether the number of people found changed."""

    @classmethod
    def between(cls, before: Assessment, after: Assessment) -> Self:
        told = CRITERIA[after.significance.policy.criterion].told_rates
        error = after.significance.fail_error / (2 * len(told))
        gaps: dict[str, Literal["shrank", "grew"]] = {}
        rose = {}
        for rate in told:
            groups, rates, covariance = _paired_rates(before, after, rate)
            if len(groups) < 2:
                continue
            if _is_wider(rates, covariance, error):
                gaps[rate] = "shrank"
            elif _is_wider(rates[::-1], covariance[::-1, ::-1], error):
                gaps[rate] = "grew"
            spread = np.sqrt((covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1]).clip(0))
            risen = groups[rates[1] - rates[0] > z_score(error) * spread + 1e-12]
            rose[rate] = [after.cases.groups.names[group] for group in risen]
        found = after.cases.outcome * (after.cases.decision.astype(int) - before.cases.decision)
        found = found if after.cases.person is None else np.bincount(after.cases.person, found)
        reached = abs(found.sum()) > z_score(after.significance.fail_error / 2) * np.sqrt((found**2).sum())
        return cls(gaps=gaps, rose=rose, reached=bool(reached))


def _paired_rates(before: Assessment, after: Assessment, rate: str) -> tuple[Array, Array, Array]:
    """The covered groups that have the rate, its values by side and group, and their covariance between the sides."""
    [place], cases, size = rate_places([rate]), after.cases, len(after.covered)
    counted = TRIALS[cases.cell, place] > 0
    codes = cases.groups.codes[counted].astype(np.intp)
    trials = np.bincount(codes, minlength=size).clip(1)
    hits = [HITS[one.cases.cell[counted], place] for one in (before, after)]
    rates = np.array([np.bincount(codes, own, size) / trials for own in hits])
    residuals, group = [own - mean[codes] for own, mean in zip(hits, rates, strict=True)], codes
    if cases.person is not None:
        unit, units = pd.factorize(cases.person[counted].astype(np.int64) * size + codes)
        residuals, group = [np.bincount(unit, own) for own in residuals], units % size
    covariance = np.array([[np.bincount(group, one * other, size) for one in residuals] for other in residuals])
    # One more person who changed, since a few people can show no variance by chance.
    covariance = (covariance + np.eye(2)[..., None] / 2) / trials**2
    for side, one in enumerate((before, after)):
        covariance[side, side] += 0 if one.fit_variance is None else one.fit_variance
    groups = np.flatnonzero(after.covered & (np.bincount(codes, minlength=size) > 0))
    return groups, rates[:, groups], covariance[..., groups]


def _is_wider(rates: Array, covariance: Array, error: float) -> bool:
    """Whether the widest gap on the first side surely exceeds every gap on the second, either way round."""
    places = np.eye(rates.shape[1])
    widest = places[rates[0].argmax()] - places[rates[0].argmin()]
    shared, own = widest * covariance[0, 1], covariance[1, 1]
    variance = widest**2 @ covariance[0, 0] + np.add.outer(own, own) - 2 * np.subtract.outer(shared, shared)
    lead = widest @ rates[0] - np.subtract.outer(rates[1], rates[1])
    # The widest of many pairs is wide partly by luck.
    z = z_score(error / (len(places) * (len(places) - 1) / 2))
    return bool((lead > z * np.sqrt(variance.clip(0)))[places == 0].all())
