"""Comparing groups within strata, such as districts or municipalities, and pooling those comparisons.

Counts are never added across strata: where they differ in mix and in threshold, the sums can show the opposite of
what holds in every one of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy.special import chdtrc

from evenhand_curator.auditing.intervals import variances
from evenhand_curator.auditing.tally import TRIALS, Cases, Tally
from evenhand_curator.auditing.verdict import Counts, Pairs, paired
from evenhand_curator.dataset.groups import Groups
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Strata:
    names: list[str]
    tally: Tally
    """With a leading axis for the stratum, as have those in `bounds`."""
    bounds: Sequence[tuple[Tally, Tally]] = ()
    """Where counts are not known exactly: for each effect of treatment, with the fewest flagged and with the most."""

    @classmethod
    def of(cls, cases: Cases, whole: Tally) -> Self:
        """`whole` is their tally with no regard to strata. What widens its intervals widens each stratum's."""
        assert cases.stratum is not None
        shape = len(cases.stratum.names), len(cases.groups.names)
        crossed = Groups([""] * (shape[0] * shape[1]), cases.stratum.codes * shape[1] + cases.groups.codes)

        def by_stratum(these: Cases) -> Tally:
            parts = vars(Tally.of(replace(these, groups=crossed))).items()
            return Tally(**{name: part.reshape(*shape, *part.shape[1:]) for name, part in parts if part is not None})

        tally, widening = by_stratum(cases), whole.design_effects / Tally.of(cases).design_effects
        if cases.person is not None:
            # A person may have rows in several strata.
            plain = replace(cases, weight=None)
            widening = widening * (Tally.of(plain).design_effects / by_stratum(plain).design_effects).clip(1)
        return cls(cases.stratum.names, replace(tally, design_effects=tally.design_effects * widening))

    def apart(self, pairs: Pairs, first: Array, second: Array) -> list[Counts]:
        """By stratum, pair and rate: as recorded, and then under each reading that a verdict must hold for."""

        def counts(tally: Tally) -> Counts:
            hits, trials = map(pairs.with_together, tally.effective())
            return paired(hits, trials, first, second)

        recorded = counts(self.tally)
        ends = [(counts(fewest), counts(most)) for fewest, most in self.bounds]
        extremes = [(one[0], one[1], other[2], other[3]) for both in ends for one, other in (both, both[::-1])]
        return [recorded, *(extremes or [recorded])]

    def is_unknown(self, first: int, second: int) -> Array:
        """By stratum and rate: whether both groups have only bounds, so that the ratio between them is a mere guess."""
        shape = self.tally.cells.shape
        if not self.bounds or max(first, second) == shape[1]:
            return np.zeros((shape[0], TRIALS.shape[1]), bool)
        is_open = (self.bounds[0][0].cells != self.bounds[0][1].cells) @ TRIALS > 0
        return np.asarray(is_open[:, first] & is_open[:, second])

    def can_compare(self, pairs: Pairs, min_group: int) -> Array:
        """By stratum and pair: whether both groups are large enough there for a verdict of its own."""
        is_enough = pairs.with_together(self.tally.people[..., None])[..., 0] >= min_group
        return is_enough[:, pairs.first] & is_enough[:, pairs.second]


@np.errstate(divide="ignore", invalid="ignore")
def pooled(counts: Counts) -> Counts:
    """Mantel and Haenszel's pooling over the first axis, as the counts of one table that would say as much.

    A stratum with n and m trials weighs w = nm / (n + m). Each group's rate is the weighted mean of its rates, so
    their ratio is the Mantel–Haenszel risk ratio. With v a stratum's variance of one trial, that mean has the variance
    Σ w² v / n over (Σ w)², and the group gets the trials that a binomial rate with this variance has. The test for
    equal rates is then Cochran, Mantel and Haenszel's, and every other test and interval works as on one table.
    """
    hits, trials, base_hits, base_trials = counts
    size = trials + base_trials
    weight = np.where(size == 0, 0, trials * base_trials / size)
    weight = weight / weight.sum(axis=0)

    def summed(values: Array) -> Array:
        return np.where(weight == 0, 0, values).sum(axis=0)

    level = (hits + base_hits) / size
    within = level * (1 - level) * size / np.maximum(size - 1, size / 2)
    mean_level = summed(weight * level)

    def side(own_hits: Array, own_trials: Array) -> tuple[Array, Array]:
        share = weight**2 / own_trials
        worth = 1 / summed(share)
        # One is added above and below, so that a few hits cannot promise less variance than a single table has.
        worth = worth * (worth * mean_level * (1 - mean_level) + 1) / (worth**2 * summed(share * within) + 1)
        return worth * summed(weight * own_hits / own_trials), worth

    return (*side(hits, trials), *side(base_hits, base_trials))


def chance_of_disagreement(counts: Counts) -> float | None:
    """The p-value of Cochran's Q: how often strata that share one true ratio would differ this much."""
    hits, trials, base_hits, base_trials = counts
    if (usable := (trials > 0) & (base_trials > 0) & (hits + base_hits > 0)).sum() < 2:
        return None
    logs = np.log((hits + 0.5) / (trials + 1) * (base_trials + 1) / (base_hits + 0.5))[usable]
    precision = 1 / variances(*counts)[0][usable]
    return float(chdtrc(len(logs) - 1, precision @ (logs - np.average(logs, weights=precision)) ** 2))
