"""Pass, fail or inconclusive, for the ratio of each rate in each pair of groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log
from typing import Self

import numpy as np

from evenhand_curator.auditing.intervals import (
    difference_interval,
    difference_score,
    holm,
    mixture_z,
    ratio_score,
    variances,
    wilson,
    z_score,
)
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.settings import Policy
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array

NAMED_CRITERIA = {
    **{criterion.term: criterion.judged_rates for criterion in reversed(CRITERIA.values())},
    "predictive_parity": ("precision",),
    "accuracy_parity": ("accuracy",),
}

NEGLIGIBLE_RATE = 0.01
"""A rate that is zero in both groups has no ratio. It passes once both are surely under this."""

Counts = tuple[Array, Array, Array, Array]
"""Hits and trials of the first groups of some pairs, and then of the second."""


@dataclass(frozen=True)
class Significance:
    """How sure a verdict must be. Repeated submissions share one error rate: 1/2 + 1/6 + 1/12 + … = 1."""

    policy: Policy
    submission: int | None = 1
    """Which different set of predictions this is on the same audit people. None if they are not judged."""
    look: int | None = None
    """Under monitoring, how many times the growing cohort has been judged. The level is the same for every look."""
    family: float = 1
    """How many verdicts like this one share the chance of failing by luck, as those of a study do."""

    @property
    def pass_error(self) -> float:
        """One-sided. For a first submission this makes the plain interval at the policy's confidence."""
        return (1 - self.policy.confidence) / (self.submission * (self.submission + 1) if self.submission else 1)

    @property
    def fail_error(self) -> float:
        return (1 - self.policy.confidence) / self.family

    @property
    def z(self) -> float:
        """For a sample that is looked at once."""
        return z_score(self.pass_error)

    @property
    def margin(self) -> float:
        """From equal rates to the band's edge, as a log ratio."""
        return -log(self.policy.band)

    def z_at(self, variance: Array | float, margin: float) -> Array | float:
        """For the interval of an estimate that should lie within `margin`. Under monitoring, a confidence sequence."""
        if not self.look:
            return self.z
        # The first is narrowest where a pass is in reach. The second only keeps a small cohort's intervals readable.
        return np.asarray(
            np.minimum(
                mixture_z(variance, self.pass_error, margin / 2, margin / 4),
                mixture_z(variance, self.pass_error / 2, margin, margin),
            )
        )

    def ratio_z(self, counts: Counts) -> Array | float:
        return self.z_at(variances(*counts)[0], self.margin) if self.look else self.z


@dataclass(frozen=True)
class Pairs:
    """Every two covered groups, and each of them with the small groups together, which come after the last group."""

    first: Array
    second: Array
    small: Array
    """By group."""

    @classmethod
    def among(cls, people: Array, min_group: int) -> Self:
        small = people < min_group
        judged = np.flatnonzero(np.append(~small, people[small].sum() >= min_group))
        first, second = np.triu_indices(len(judged), 1)
        return cls(judged[first], judged[second], small)

    @property
    def can_block(self) -> Array:
        return self.second < len(self.small)

    def with_together(self, counts: Array) -> Array:
        """`counts` is by group and rate, after any number of leading axes."""
        return np.concatenate([counts, counts[..., self.small, :].sum(axis=-2, keepdims=True)], axis=-2)

    def counts(self, hits: Array, trials: Array) -> Counts:
        return paired(self.with_together(hits), self.with_together(trials), self.first, self.second)


@dataclass(frozen=True)
class Tests:
    """Each is by pair and rate."""

    passes: Array
    fails: Array
    differs: Array
    """Beyond chance, whatever the size."""


def paired(hits: Array, trials: Array, first: Array, second: Array) -> Counts:
    return hits[..., first, :], trials[..., first, :], hits[..., second, :], trials[..., second, :]


@np.errstate(divide="ignore", invalid="ignore")
def judge_pairs(counts: Counts, significance: Significance) -> Tests:
    """The rates are one family of tests: a single rate, or pairs of complements."""
    band, tolerance = significance.policy.band, significance.policy.tolerance
    rate, base = counts[0] / counts[1], counts[2] / counts[3]
    outside = (np.minimum(rate, base) < (band - 1e-12) * np.maximum(rate, base)) & (np.abs(rate - base) > tolerance)
    differs = _differs(counts, significance).repeat(2, axis=-1)[..., : rate.shape[-1]]
    return Tests(_is_inside(counts, significance), outside & differs, differs)


def is_surely_outside(counts: Counts, significance: Significance) -> Array:
    """Whether the ratio's whole interval lies outside the band."""
    z, band = significance.ratio_z(counts), significance.policy.band
    return (ratio_score(*counts, band) <= -z) | (ratio_score(*counts, 1 / band) >= z)


def _is_inside(counts: Counts, significance: Significance) -> Array:
    z, band, tolerance = significance.ratio_z(counts), significance.policy.band, significance.policy.tolerance
    inside = (ratio_score(*counts, band) >= z) & (ratio_score(*counts, 1 / band) <= -z)
    if (has_no_hits := counts[0] + counts[2] == 0).any():
        # A count only grows, so a run of no hits needs no allowance for looks.
        highest = np.maximum(wilson(*counts[:2], significance.z)[1], wilson(*counts[2:], significance.z)[1])
        inside |= has_no_hits & (highest < NEGLIGIBLE_RATE)
    if tolerance:
        low, high = difference_interval(*counts, significance.z_at(variances(*counts)[1], tolerance))
        inside |= (low > -tolerance) & (high < tolerance)
    return inside


def _differs(counts: Counts, significance: Significance) -> Array:
    """By pair and test. All pairs, tests and sides share the error."""
    hits, trials, base_hits, base_trials = (count[..., ::2] for count in counts)
    scores = difference_score(hits, trials, base_hits, base_trials)
    if not scores.size:
        return np.zeros(scores.shape, bool)
    if not significance.look:
        return holm(scores.reshape(*scores.shape[:-2], -1), significance.fail_error).reshape(scores.shape)
    # Of a rate and its complement, the rarer has the ratio that leaves the band first.
    pooled = (hits + base_hits) / (trials + base_trials)
    variance = np.maximum(pooled / (1 - pooled), (1 - pooled) / pooled) * (1 / trials + 1 / base_trials)
    error = significance.fail_error / (2 * scores.shape[-2] * scores.shape[-1])
    return scores > mixture_z(variance, error, significance.margin, significance.margin)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing passes on no evidence."""
    found = set(verdicts)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"
