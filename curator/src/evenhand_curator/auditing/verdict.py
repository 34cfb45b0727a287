"""Pass, fail or inconclusive, for each ratio of a group's rate to the reference group's."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evenhand_curator.auditing.intervals import difference_score, holm, ratio_score, z_score
from evenhand_curator.choices import Criterion
from evenhand_curator.settings import Policy
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array

JUDGED_RATES: dict[Criterion, tuple[str, ...]] = {
    "error-rates": ("tpr", "fnr", "fpr", "tnr"),
    "parity": ("selection",),
}
"""A rate and its complement stand side by side: they are one test."""

NAMED_CRITERIA = {
    "statistical_parity": ("selection",),
    "equal_opportunity": ("tpr", "fnr"),
    "equalised_odds": ("tpr", "fnr", "fpr", "tnr"),
    "predictive_parity": ("precision",),
    "accuracy_parity": ("accuracy",),
}


@dataclass(frozen=True)
class Bar:
    """How sure a verdict must be. Repeated tries share one error rate: 1/2 + 1/6 + 1/12 + … = 1."""

    policy: Policy
    submission: int | None = 1
    """Which different set of predictions this is on the same audit people. None if they are not judged."""
    look: int | None = None
    """Under monitoring, how many times the growing pool has been judged, this time included."""
    family: int = 1
    """In a study, how many verdicts are given together. None of them should fail by luck."""

    @property
    def pass_error(self) -> float:
        """One-sided. For a first submission this makes the plain interval at the policy's confidence."""
        return self.fail_error * self.family * _share(self.submission)

    @property
    def fail_error(self) -> float:
        return (1 - self.policy.confidence) * _share(self.look) / self.family

    @property
    def z(self) -> float:
        return z_score(self.pass_error)


@np.errstate(divide="ignore", invalid="ignore")
def judge_ratios(hits: Array, trials: Array, reference: int, covered: Array, bar: Bar) -> tuple[Array, Array]:
    """Which ratios pass and which fail. Counts are by group and rate, after any number of leading axes.

    The rates are one family of tests: a single rate, or pairs of complements.
    """
    counts = hits, trials, hits[..., [reference], :], trials[..., [reference], :]
    band = bar.policy.band
    inside = (ratio_score(*counts, band) >= bar.z) & (ratio_score(*counts, 1 / band) <= -bar.z)
    ratio = hits / trials / (counts[2] / counts[3])
    outside = (ratio < band - 1e-12) | (ratio > 1 / band + 1e-12)

    compared = comparisons(covered, reference)[:, None]
    scores = np.where(compared, difference_score(*(count[..., ::2] for count in counts)), np.nan)
    significant = holm(scores.reshape(*scores.shape[:-2], -1), bar.fail_error).reshape(scores.shape)
    return inside & compared, outside & significant.repeat(2, axis=-1)[..., : hits.shape[-1]]


def comparisons(covered: Array, reference: int) -> Array:
    """The groups that the verdict compares with the reference."""
    return covered & covered[reference] & (np.arange(len(covered)) != reference)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing passes on no evidence."""
    found = set(verdicts)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def _share(attempt: int | None) -> float:
    return 1 / (attempt * (attempt + 1)) if attempt else 1.0
