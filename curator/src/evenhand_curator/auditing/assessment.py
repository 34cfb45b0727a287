"""The verdict on one set of decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand_curator.auditing.auc import Auc, auc_of, auc_of_counts
from evenhand_curator.auditing.sample_size import more_people
from evenhand_curator.auditing.tally import RATES, Cases, Tally, rate_places
from evenhand_curator.auditing.verdict import JUDGED_RATES, Bar, comparisons, judge_ratios, worst
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array

USELESS_AUC = 0.55
_FAMILIES = [JUDGED_RATES["error-rates"], ("selection",), ("precision",), ("npv",), ("accuracy",)]


@dataclass(frozen=True)
class Assessment:
    cases: Cases
    reference: int
    bar: Bar
    cross_check: "Assessment | None" = None
    """Another defensible way of counting the same people. A verdict stands only if this one agrees."""
    fit_variance: Array | None = None
    """In a study, by group: a further variance of each rate, from the fitting of the models."""

    @cached_property
    def tally(self) -> Tally:
        tally = Tally.of(self.cases)
        return tally if self.fit_variance is None else tally.widened(self.fit_variance)

    @cached_property
    def auc(self) -> Auc | None:
        return auc_of_cases(self.cases, self.tally.cells.sum(axis=0))

    @cached_property
    def group_aucs(self) -> list[Auc | None]:
        if self.cases.score is None and self.cases.person is None:
            return [auc_of_cases(self.cases, cells) for cells in self.tally.cells]
        codes = self.cases.groups.codes
        return [auc_of_cases(self.cases[codes == group], cells) for group, cells in enumerate(self.tally.cells)]

    @property
    def covered(self) -> Array:
        return self.tally.people >= self.bar.policy.min_group

    @property
    def compared(self) -> Array:
        return comparisons(self.covered, self.reference)

    @property
    def judged_rates(self) -> tuple[str, ...]:
        return JUDGED_RATES[self.bar.policy.criterion]

    @cached_property
    def ratio_verdicts(self) -> Array:
        """By group and rate."""
        hits, trials = self.tally.effective()
        verdicts = np.full((len(hits), len(RATES)), "inconclusive", dtype=object)
        for places in map(rate_places, _FAMILIES):
            passes, fails = judge_ratios(hits[:, places], trials[:, places], self.reference, self.covered, self.bar)
            verdicts[:, places] = np.where(fails, "fail", np.where(passes, "pass", "inconclusive"))
        return verdicts

    def verdict_on(self, rates: Sequence[str]) -> Verdict:
        return worst(self.ratio_verdicts[self.compared][:, rate_places(rates)].ravel())

    @property
    def is_constant(self) -> bool:
        return not self.tally.cells.reshape(-1, 2).sum(axis=0).all()

    @cached_property
    def usefulness(self) -> Verdict:
        """A useless model is perfectly even-handed, so it must not pass."""
        estimate = self.auc and self.auc.estimate(self.bar.z)
        if self.is_constant or (estimate and estimate.high < USELESS_AUC):
            return "fail"
        return "pass" if estimate and estimate.low > 0.5 else "inconclusive"

    @cached_property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.is_contradicted else self._own_verdict

    @property
    def is_contradicted(self) -> bool:
        if (other := self.cross_check) is None:
            return False
        verdicts = {self._own_verdict, other.verdict}
        # A pass with everyone counted takes nothing from an inconclusive verdict.
        harmless = (self._own_verdict, other.verdict) == ("inconclusive", "pass")
        return (len(verdicts) > 1 and not harmless) or self.is_constant != other.is_constant

    @property
    def _own_verdict(self) -> Verdict:
        one_threshold: Verdict = "pass" if self.cases.follows_one_threshold else "inconclusive"
        return worst([self.verdict_on(self.judged_rates), self.usefulness, one_threshold])

    @cached_property
    def more_people(self) -> int | None:
        if (
            self.is_contradicted
            or self._own_verdict != "inconclusive"
            or not self.auc
            or not self.cases.follows_one_threshold
        ):
            return None
        hits, trials = (counts[:, rate_places(self.judged_rates)] for counts in self.tally.effective())
        return more_people(hits, trials, self.tally.people, self.reference, self.auc, self.bar)


def auc_of_cases(cases: Cases, cells: Array) -> Auc | None:
    """The decisions stand in where there are no scores, and then the four `cells` may say it all."""
    if cases.score is None and cases.person is None:
        return auc_of_counts(cells.reshape(2, 2).T)
    return auc_of(cases.decision if cases.score is None else cases.score, cases.outcome, cases.person)
