"""The verdict on one set of decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand_curator.auditing import treatment
from evenhand_curator.auditing.auc import Auc, auc_of, auc_of_counts
from evenhand_curator.auditing.cut import allowing_for_the_cut
from evenhand_curator.auditing.intervals import Estimate
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.sample_size import more_people
from evenhand_curator.auditing.strata import Strata, pooled
from evenhand_curator.auditing.tally import RATES, Cases, Tally, rate_places
from evenhand_curator.auditing.verdict import (
    Counts,
    Pairs,
    Significance,
    Tests,
    is_surely_outside,
    judge_pairs,
    paired,
    worst,
)
from evenhand_curator.criteria import CRITERIA
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array

USELESS_AUC = 0.55
TOP_SHARES = (0.05, 0.1, 0.2)
ERROR_FOR_TOPS = 0.05
"""The top shares' part of the chance of a false fail. It is small, so that the rule in use keeps its power."""
_AUC_MARGIN = 0.2
_NO_OBSTACLE = Auc(1, 1e9)
_MISSES, _FALSE_ALARMS = ("tpr", "fnr"), ("fpr", "tnr")
LOOSE_RATES = (*_FALSE_ALARMS, "precision", "npv", "accuracy")
_SINGLE_RATES = [("selection",), ("precision",), ("npv",), ("accuracy",)]


@dataclass(frozen=True)
class Assessment:
    cases: Cases
    reference: int
    """Whose rates the others are shown against. No verdict depends on it."""
    significance: Significance
    fit_variance: Array | None = None
    """In a study, by group: a further variance of each rate, from the fitting of the models."""
    tests_the_top: bool = False
    """The curator has declared no rule, so caseworkers may act on any top of the list."""
    is_a_top: bool = False

    def at_share_of(self, other: Assessment) -> Assessment:
        """These scores with as many flagged as `other` flags, since gaps depend on that."""
        return replace(self, cases=self.cases.at_share_of(other.cases), tests_the_top=False)

    @cached_property
    def tally(self) -> Tally:
        """As recorded."""
        tally = Tally.of(self.cases)
        if self.cases.rule and self.cases.rule.kind == "capacity":
            tally = allowing_for_the_cut(tally, self.cases, tally.people >= self.significance.policy.min_group)
        return tally if self.fit_variance is None else tally.widened(self.fit_variance)

    @cached_property
    def treated(self) -> Tally | None:
        treated = self.cases.treated
        return Tally.of(self.cases[treated == 1]) if treated is not None and treated.any() else None

    @cached_property
    def readings(self) -> list[Tally]:
        """The tally under each effect that treatment may have. A pass must hold for all, and so must a fail."""
        if not self.treated:
            return [self.tally]
        cells = self.treated.cells
        return [
            treatment.without_treatment(self.tally, cells, effect)
            for effect in treatment.effects(self.significance.policy)
        ]

    @cached_property
    def strata(self) -> Strata | None:
        return None if self.cases.stratum is None else Strata.of(self.cases, self.tally)

    def paired(self, first: Array, second: Array) -> list[Counts]:
        """The effective counts of these pairs of groups: as recorded, and then under each reading."""
        if self.strata:
            return list(map(pooled, self.strata.apart(self.pairs, first, second)))
        tallies = (map(self.pairs.with_together, tally.effective()) for tally in (self.tally, *self.readings))
        return [paired(hits, trials, first, second) for hits, trials in tallies]

    @cached_property
    def auc(self) -> Auc | None:
        return auc_of_cases(self.cases, self.tally.cells.sum(axis=0))

    @cached_property
    def group_aucs(self) -> list[Auc | None]:
        if _cells_say_it_all(self.cases):
            return [auc_of_cases(self.cases, cells) for cells in self.tally.cells]
        codes = self.cases.groups.codes
        return [auc_of_cases(self.cases[codes == group], cells) for group, cells in enumerate(self.tally.cells)]

    @property
    def covered(self) -> Array:
        return ~self.pairs.small

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.among(self.tally.people, self.significance.policy.min_group)

    @property
    def judged_rates(self) -> tuple[str, ...]:
        return CRITERIA[self.significance.policy.criterion].judged_rates

    @property
    def loose_rates(self) -> tuple[str, ...]:
        """Those that an unknown effect of treatment leaves too loosely bounded to pass. They can still fail."""
        return LOOSE_RATES if len(self.readings) > 1 else ()

    @property
    def needed_rates(self) -> list[str]:
        return [rate for rate in self.judged_rates if rate not in self.loose_rates]

    @cached_property
    def tops(self) -> list[Assessment]:
        if not self.tests_the_top or self.cases.score is None:
            return []
        significance = replace(self.significance, family=self.significance.family * len(TOP_SHARES) / ERROR_FOR_TOPS)
        return [
            replace(
                self,
                cases=self.cases.under(Rule.top(share)),
                significance=significance,
                tests_the_top=False,
                is_a_top=True,
            )
            for share in TOP_SHARES
        ]

    @property
    def families(self) -> list[tuple[str, ...]]:
        """The rates that are tested. Those of one family share the chance of a false fail."""
        errors = [_MISSES, _FALSE_ALARMS] if self.judged_rates == _MISSES else [_MISSES + _FALSE_ALARMS]
        return [self.judged_rates] if self.is_a_top else [*errors, *_SINGLE_RATES]

    @cached_property
    def tests(self) -> Tests:
        return self.judged(self.paired(self.pairs.first, self.pairs.second)[1:])

    @cached_property
    def own_tests(self) -> Tests:
        """By stratum, pair and rate: each stratum on its own. All of them share one chance of failing by luck."""
        assert self.strata
        return self.judged_apart(self.strata.apart(self.pairs, self.pairs.first, self.pairs.second)[1:])

    def judged_apart(self, readings: list[Counts]) -> Tests:
        assert self.strata
        comparable = self.strata.can_compare(self.pairs, self.significance.policy.min_group)
        found = self.judged([(a[comparable], b[comparable], c[comparable], d[comparable]) for a, b, c, d in readings])
        tests = np.zeros((3, *comparable.shape, len(RATES)), bool)
        tests[:, comparable] = found.passes, found.fails, found.differs
        return Tests(*tests)

    @cached_property
    def failing_strata(self) -> Array:
        """By stratum. One that fails blocks a pass, since gaps in opposite directions cancel in an average."""
        if not self.strata:
            return np.zeros(0, bool)
        return np.asarray(self.own_tests.fails[..., rate_places(self.judged_rates)].any(axis=(1, 2)))

    @np.errstate(divide="ignore", invalid="ignore")
    def judged(self, readings: list[Counts]) -> Tests:
        """What holds under every reading."""
        significance = (
            replace(self.significance, family=self.significance.family / (1 - ERROR_FOR_TOPS))
            if self.tops
            else self.significance
        )
        signs = np.sign([hits / trials - base_hits / base_trials for hits, trials, base_hits, base_trials in readings])
        is_tested = np.isin(list(RATES), [*family for family in self.families])
        passes = np.ones(signs[0].shape, bool) & is_tested
        fails, differs = np.array([(signs == signs[0]).all(axis=0) & is_tested] * 2)
        for hits, trials, base_hits, base_trials in readings:
            for places in map(rate_places, self.families):
                counts = hits[:, places], trials[:, places], base_hits[:, places], base_trials[:, places]
                own = judge_pairs(counts, significance)
                passes[:, places] &= own.passes
                fails[:, places] &= own.fails & (is_surely_outside(counts, significance) if self.is_a_top else True)
                differs[:, places] &= own.differs
        # One decision for everyone is equal for all, and says nothing.
        passes[:, slice(None) if self.is_constant else rate_places(self.loose_rates)] = False
        return Tests(passes, fails, differs)

    @cached_property
    def pair_verdicts(self) -> Array:
        """By pair and rate."""
        return np.where(self.tests.fails, "fail", np.where(self.tests.passes, "pass", "inconclusive")).astype(object)

    def verdict_on(self, rates: Sequence[str]) -> Verdict:
        """The small groups together can fail, but cannot block a pass."""
        places = rate_places(rates)
        if self.tests.fails[:, places].any():
            return "fail"
        return worst(self.pair_verdicts[self.pairs.can_block][:, places].ravel())

    @property
    def equality(self) -> Verdict:
        """The verdict on the ratios alone."""
        fails = any(one.verdict_on(self.judged_rates) == "fail" for one in (self, *self.tops))
        if fails or self.failing_strata.any():
            return "fail" if fails else "inconclusive"
        return self.verdict_on(self.needed_rates)

    @property
    def is_constant(self) -> bool:
        return not self.tally.cells.reshape(-1, 2).sum(axis=0).all()

    def auc_estimate(self, auc: Auc) -> Estimate:
        return auc.estimate(float(self.significance.z_at(0.25 / auc.trials, _AUC_MARGIN)))

    @cached_property
    def auc_readings(self) -> list[Auc]:
        if self.auc and self.treated:
            return treatment.aucs_without_treatment(self.auc, self.cases, self.significance.policy)
        return [self.auc] if self.auc else []

    @cached_property
    def usefulness(self) -> Verdict:
        """A useless model is perfectly even-handed, so it must not pass."""
        if not self.cases.has_outcomes:
            return "pass"
        if self.is_constant:
            # A pool may so far hold only the outcomes of people with one decision.
            return "inconclusive" if self.significance.look else "fail"
        estimates, least = [self.auc_estimate(auc) for auc in self.auc_readings], self.significance.policy.least_auc
        if estimates and all(one.high < max(least, USELESS_AUC) for one in estimates):
            return "fail"
        return "pass" if estimates and all(one.low > least for one in estimates) else "inconclusive"

    @cached_property
    def verdict(self) -> Verdict:
        one_threshold: Verdict = "pass" if self.cases.follows_one_threshold else "inconclusive"
        return worst([self.equality, self.usefulness, one_threshold])

    @property
    def has_a_gap(self) -> bool:
        """Whether a ratio that stands in the way of a pass is surely not 1."""
        blocking = self.tests.differs & ~self.tests.passes
        return bool(blocking[self.pairs.can_block][:, rate_places(self.needed_rates)].any())

    @cached_property
    def more_people(self) -> int | None:
        is_blocked = self.is_constant or not self.cases.follows_one_threshold or self.failing_strata.any()
        aucs = self.auc_readings if self.cases.has_outcomes else [_NO_OBSTACLE]
        if self.verdict != "inconclusive" or not aucs or is_blocked:
            return None
        auc = min(aucs, key=lambda one: one.value)
        z, places, needs = (
            float(self.significance.z_at(0.25 / auc.trials, _AUC_MARGIN)),
            rate_places(self.needed_rates),
            [],
        )
        for reading in self._outer_readings():
            hits, trials = (counts[:, places] for counts in reading)
            needs.append(
                more_people(hits, trials, self.tally.people, auc, z, self.significance, as_seen=self.has_a_gap)
            )
        return None if None in needs else max(filter(None, needs))

    def _outer_readings(self) -> list[tuple[Array, Array]]:
        """Hits and trials by group and rate. Within strata, those that each group is worth against the largest."""
        if not self.strata:
            return [reading.effective() for reading in self.readings[:: max(len(self.readings) - 1, 1)]]
        people = self.tally.people
        largest, second = np.argsort(-people, kind="stable")[:2]
        against = np.where(np.arange(len(people)) == largest, second, largest)
        readings: Array = np.nan_to_num(np.array(self.paired(np.arange(len(people)), against)[1:]))
        return [(hits, trials) for hits, trials, *_ in readings[:: max(len(readings) - 1, 1)]]


def _cells_say_it_all(cases: Cases) -> bool:
    return cases.score is None and cases.person is None and cases.weight is None


def auc_of_cases(cases: Cases, cells: Array) -> Auc | None:
    """The decisions stand in where there are no scores, and then the four `cells` may say it all."""
    if _cells_say_it_all(cases):
        return auc_of_counts(cells.reshape(2, 2).T)
    return auc_of(cases.decision if cases.score is None else cases.score, cases.outcome, cases.person, cases.weight)
