"""Two groups' rates side by side: their ratio and their gap, exact or under a mask."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.intervals import difference_interval, ratio_interval
from evenhand_curator.auditing.strata import pooled
from evenhand_curator.auditing.suppression import Mask, is_small
from evenhand_curator.auditing.tally import RATES, TRIALS, Tally, rate_places
from evenhand_curator.auditing.verdict import Counts, paired
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array, Record

SMALL_GROUPS = "(small groups)"
_MOST_PAIRS = 12
_STEPS_TO_EDGE, _GAP_STEP = 20, 0.005
_HARMFUL = ("fnr", "fpr")


class Rate(Record):
    """None is undefined or hidden."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, values: Array | list[float], **more: object) -> Self:
        return cls.model_validate(dict(zip(("value", "low", "high"), map(number, values), strict=True)) | more)


class Ratio(Rate):
    verdict: Verdict | None
    """None for the reference, and for a group or a rate that is not covered."""


class Pair(Ratio):
    """The first group's rate over the second's. The first is the one that is worse off."""

    groups: list[str]
    rate: str
    rates: list[float | None]
    gap: Rate
    differs: bool
    hidden: bool

    def against(self, reference: str) -> Pair:
        """With the reference second, if it is one of the two, as in the table of ratios."""
        if self.groups[0] != reference or not self.value:
            return self
        ratio = [1 / self.value, 1 / self.high if self.high else 0, 1 / self.low if self.low else math.inf]
        gap = [math.nan if end is None else -end for end in (self.gap.value, self.gap.high, self.gap.low)]
        turned = {"groups": self.groups[::-1], "rates": self.rates[::-1], "gap": Rate.of(gap)}
        return self.model_copy(update=dict(Rate.of(ratio)) | turned)


@dataclass(frozen=True)
class Comparer:
    assessment: Assessment
    mask: Mask
    unit: int = 1
    """Hits are rounded to a multiple of this."""
    min_cell: int = 1
    """Where a stratum has a count under this, pooled counts are rounded to a multiple of it."""

    @np.errstate(divide="ignore", invalid="ignore")
    def shown(self, tally: Tally) -> tuple[Array, Array]:
        """Hits and trials by group and rate, and last those of the small groups together. NaN is hidden."""
        pairs, mask = self.assessment.pairs, self.mask
        # Together they are the total less the covered groups, so they show only where all of those do.
        is_hidden = (mask.hidden[~pairs.small].any(axis=0) | mask.hides_totals).repeat(2) @ TRIALS > 0
        hits, trials = (
            np.vstack([own, np.where(is_hidden, np.nan, pairs.with_together(exact)[-1])])
            for own, exact in zip(tally.effective(mask.basis(tally.cells)), tally.effective(), strict=True)
        )
        if self.unit == 1:
            return hits, trials
        unit = self.unit * trials / pairs.with_together(tally.cells @ TRIALS)
        return np.minimum((hits / unit).round() * unit, trials), trials

    def apart(self, first: Array, second: Array) -> Counts:
        """By stratum, pair and rate, as recorded."""
        assert self.assessment.strata
        whole, shown = self.assessment.strata.tally, replace(self, unit=1).shown
        tallies = map(Tally, whole.cells, whole.heads, whole.people, whole.design_effects, strict=True)
        hits, trials = np.stack(list(map(shown, tallies)), axis=1)
        return paired(hits, trials, first, second)

    @property
    def rounds_pooled_counts(self) -> bool:
        strata = self.assessment.strata
        return bool(strata and (self.unit > 1 or is_small(strata.tally.heads, self.min_cell).any()))

    def paired(self, first: Array, second: Array) -> list[Counts]:
        """As recorded, and then under each reading."""
        assessment, unit = self.assessment, max(self.unit, self.min_cell)
        if not assessment.strata:
            return [paired(*self.shown(tally), first, second) for tally in (assessment.tally, *assessment.readings)]
        if unit == 1:
            return assessment.paired(first, second)
        counts = np.array(pooled(self.apart(first, second)))
        if self.rounds_pooled_counts:
            # Each further rate would be one more equation in the hidden counts.
            counts = np.where(np.isin(list(RATES), assessment.judged_rates), (counts / unit).round() * unit, np.nan)
        hits, trials, base_hits, base_trials = counts
        return [(hits, trials, base_hits, base_trials)] * 2

    @np.errstate(divide="ignore", invalid="ignore")
    def compared(self, first: Array, second: Array) -> tuple[Array, Array, Array]:
        """By pair and rate: both rates, and the value and limits of their ratio and of their gap.

        Values are as recorded. Limits hold for every effect that treatment may have.
        """
        assessment, limits = self.assessment, []
        recorded, *readings = self.paired(first, second)
        own, base = recorded[0] / recorded[1], recorded[2] / recorded[3]
        for counts in readings:
            z = assessment.significance.ratio_z(counts)
            limits.append([ratio_interval(*counts, z), difference_interval(*counts, z)])
        ends: Array = np.array(limits)
        low, high = ends[:, :, 0].min(axis=0), ends[:, :, 1].max(axis=0)
        if assessment.treated:
            # At full precision they could be solved for the counts of the treated. The band's edges stay exact.
            low[0], high[0] = np.exp(
                _outwards(np.log(low[0]), np.log(high[0]), assessment.significance.margin / _STEPS_TO_EDGE)
            )
            low[1], high[1] = _outwards(low[1], high[1], _GAP_STEP)
            low[0] = np.where(np.isnan(low[0]) & (own / base >= 0), 0, low[0])
        ratio, gap = np.stack([[own / base, own - base], low, high], axis=-1)
        return np.stack([own, base], axis=-1), ratio, gap

    def verdict(self, pair: int, place: int) -> Verdict | None:
        """Only a fail counts for the small groups together, and for a rate that treatment leaves loose."""
        assessment = self.assessment
        verdict: Verdict = assessment.pair_verdicts[pair, place]
        can_pass = assessment.pairs.can_block[pair] and list(RATES)[place] not in assessment.loose_rates
        return verdict if can_pass or verdict == "fail" else None

    def ratios(self) -> list[dict[str, Ratio]]:
        """By group and rate, to the reference."""
        reference, pairs, size = self.assessment.reference, self.assessment.pairs, len(self.assessment.covered)
        ratios = self.compared(np.arange(size), np.full(size, reference))[1]
        ratios[reference] = ratios[reference, :, :1]
        own_pairs = np.flatnonzero((pairs.first == reference) | (pairs.second == reference))
        pair_of = {pairs.first[pair] + pairs.second[pair] - reference: int(pair) for pair in own_pairs}
        return [
            {
                rate: Ratio.of(own[place], verdict=self.verdict(pair_of[group], place) if group in pair_of else None)
                for place, rate in enumerate(RATES)
            }
            for group, own in enumerate(ratios)
        ]

    def notable_pairs(self) -> list[Pair]:
        """The worst first. Of a rate and its complement, only the worse."""
        return self.described(*_worst_first(self.assessment))

    def described(self, pair: Array, place: Array, is_turned: Array) -> list[Pair]:
        """These pairs, each with one rate. One that `is_turned` has its second group first."""
        assessment, pairs = self.assessment, self.assessment.pairs
        names, found = [*assessment.cases.groups.names, SMALL_GROUPS], []
        sides = np.array([pairs.first[pair], pairs.second[pair]])
        first, second = np.where(is_turned, sides[::-1], sides)
        rates, ratio, gap = self.compared(first, second)
        trials = assessment.pairs.with_together(assessment.tally.effective()[1])
        for row, rate in enumerate(place):
            found.append(
                Pair.of(
                    ratio[row, rate],
                    verdict=self.verdict(pair[row], rate),
                    groups=[names[first[row]], names[second[row]]],
                    rate=list(RATES)[rate],
                    rates=[number(own) for own in rates[row, rate]],
                    gap=Rate.of(gap[row, rate]),
                    differs=bool(assessment.tests.differs[pair[row], rate]),
                    hidden=bool(np.isnan(rates[row, rate]).any() and trials[[first[row], second[row]], rate].all()),
                )
            )
        return found


def number(value: float) -> float | None:
    """Undefined is null, never NaN."""
    return float(value) if math.isfinite(value) else None


def _outwards(low: Array, high: Array, step: float) -> tuple[Array, Array]:
    return np.floor(low / step) * step, np.ceil(high / step) * step


@np.errstate(divide="ignore", invalid="ignore")
def _worst_first(assessment: Assessment) -> tuple[Array, Array, Array]:
    """Pairs, their rates, and whether the pair's second group is the one that is worse off."""
    rates, tests = assessment.judged_rates, assessment.tests
    places = np.array(rate_places(rates))
    hits, trials, base_hits, base_trials = assessment.paired(assessment.pairs.first, assessment.pairs.second)[0]
    own, base = (hits / trials)[:, places], (base_hits / base_trials)[:, places]
    width = np.nan_to_num(np.abs(np.log(own / base)), nan=0, posinf=99)
    counts = assessment.pairs.can_block[:, None] & np.isin(rates, assessment.needed_rates)
    is_open = ~tests.passes[:, places]
    standing = np.where(tests.fails[:, places], 4, counts * (1 + is_open * (1 + tests.differs[:, places])))
    order = np.lexsort((-width.ravel().round(12), -standing.ravel()))
    pair, rate = np.divmod(order[standing.ravel()[order] > 0], len(rates))
    kept = np.sort(np.unique(pair * len(rates) + rate // 2, return_index=True)[1])[:_MOST_PAIRS]
    pair, rate = pair[kept], rate[kept]
    return pair, places[rate], np.where(np.isin(rates, _HARMFUL), own < base, own > base)[pair, rate]
