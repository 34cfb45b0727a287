"""The verdict on several audits, with each as a stratum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evenhand_curator.auditing import treatment
from evenhand_curator.auditing.assessment import LOOSE_RATES, Assessment
from evenhand_curator.auditing.auc import Auc
from evenhand_curator.auditing.comparisons import SMALL_GROUPS
from evenhand_curator.auditing.strata import Strata
from evenhand_curator.auditing.tally import RATES, TRIALS, Cases, Tally, rate_places
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.combining.agreement import POLICY_KEYS
from evenhand_curator.combining.bounds import Bounds, trials_behind
from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_curator.dataset.groups import UNKNOWN, Groups
from evenhand_curator.settings import Policy
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array


@dataclass(frozen=True, kw_only=True)
class Joint(Assessment):
    """It has no rows: `cases` only names the groups."""

    audits: Mapping[str, SignedAudit]
    bounds: Bounds
    """With a leading axis for the audit."""

    @classmethod
    def of(cls, audits: Mapping[str, SignedAudit], groups: list[str], places: Sequence[Array]) -> Self:
        """`places` says where each audit's groups stand in `groups`."""
        shape = len(audits), len(groups)
        cells, treated = np.zeros((2, *shape, 3, 4))
        bounds = Bounds(cells, treated, np.ones((*shape, len(RATES))), np.zeros(shape, int), np.zeros((*shape, 4)))
        for stratum, (audit, own) in enumerate(zip(audits.values(), places, strict=True)):
            for name, part in vars(Bounds.of(audit)).items():
                getattr(bounds, name)[stratum, own] = part
        nobody = np.zeros(0, np.int8)
        reference = int(np.where(np.array(groups) == UNKNOWN, -1, bounds.people.sum(axis=0)).argmax())
        cases = Cases(Groups(groups, nobody), nobody, nobody)
        return cls(cases, reference, _significance(list(audits.values())), audits=audits, bounds=bounds)

    @property
    def has_treated(self) -> bool:
        return any(audit.treated for audit in self.audits.values())

    @cached_property
    def strata(self) -> Strata:
        bounds = self.bounds

        def tally(reading: int, effect: float = 0) -> Tally:
            cells: Array = bounds.cells[:, :, reading].reshape(-1, 4)
            treated = bounds.treated[:, :, reading].reshape(-1, 4)
            own = Tally(cells, cells, bounds.people, bounds.design_effects.reshape(len(cells), -1))
            own = treatment.without_treatment(own, treated, effect) if effect else own
            cells, effects = (
                own.cells.reshape(bounds.shown.shape),
                own.design_effects.reshape(bounds.design_effects.shape),
            )
            return Tally(cells, cells, bounds.people, effects)

        effects = treatment.effects(self.significance.policy) if self.has_treated else [0.0]
        return Strata(list(self.audits), tally(0), [(tally(1, effect), tally(2, effect)) for effect in effects])

    @cached_property
    def tally(self) -> Tally:
        """Plain sums. They are shown, but no ratio is made from them."""
        own = self.strata.tally
        cells, trials = own.cells.sum(axis=0), own.cells @ TRIALS
        effects = ((trials * own.design_effects).sum(axis=0) / trials.sum(axis=0).clip(1e-9)).clip(1)
        return Tally(cells, cells, own.people.sum(axis=0), effects)

    @property
    def loose_rates(self) -> tuple[str, ...]:
        return LOOSE_RATES if self.has_treated and len(treatment.effects(self.significance.policy)) > 1 else ()

    @cached_property
    def auc(self) -> Auc | None:
        """The mean of the audits' own, each weighted by the binomial trials that its interval is worth."""
        known = [
            (audit.auc, trials_behind(audit.auc_interval.model_copy(update={"value": audit.auc}), audit.confidence))
            for audit in self.audits.values()
            if audit.auc_interval
        ]
        values, trials = np.array([own for own in known if own[1] > 0]).reshape(-1, 2).T
        return Auc(float(values @ trials / trials.sum()), float(trials.sum())) if len(values) else None

    @cached_property
    def group_aucs(self) -> list[Auc | None]:
        return [None] * len(self.covered)

    @cached_property
    def usefulness(self) -> Verdict:
        own = {audit.usefulness for audit in self.audits.values()}
        if own in ({"pass"}, {"fail"}):
            return own.pop()
        together = super().usefulness
        # Treatment removes outcomes at the top of the list, so as recorded a good model looks poor.
        return (
            "inconclusive"
            if together == "fail" and (self.has_treated or not self.auc or self.is_constant)
            else together
        )

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """By audit, a finding of its own that its counts cannot test again. It stands, and blocks a pass."""
        found, places = {}, rate_places(self.judged_rates)
        may_fail = self.is_bounded & ~self.failing_strata
        if may_fail.any():
            ends = self.strata.apart(self.pairs, self.pairs.first, self.pairs.second)
            may_fail &= np.any([self.judged_apart([one]).fails[..., places] for one in ends], axis=(0, 2, 3))
        for stratum, (name, audit) in enumerate(self.audits.items()):
            on_small_groups = (
                audit.worst_pair and SMALL_GROUPS in audit.worst_pair.groups and not self.failing_strata[stratum]
            )
            reasons = {
                "useless": audit.usefulness == "fail",
                "top": any(top.fails for top in audit.tops),
                "threshold": not audit.one_threshold,
                "hidden": audit.verdict == "fail" and (may_fail[stratum] or on_small_groups),
            }
            if reason := next((key for key, holds in reasons.items() if holds), None):
                found[name] = reason
        return found

    @property
    def is_bounded(self) -> Array:
        """By audit: whether a covered group's counts are known only between bounds."""
        cells, treated = self.bounds.cells[:, self.covered], self.bounds.treated[:, self.covered]
        return np.asarray(
            ((cells[:, :, 1] != cells[:, :, 2]) | (treated[:, :, 1] != treated[:, :, 2])).any(axis=(1, 2))
        )

    @cached_property
    def verdict(self) -> Verdict:
        together = super().verdict
        return "inconclusive" if together == "pass" and self.obstacles else together

    @cached_property
    def more_people(self) -> int | None:
        """More people make fewer counts hidden, which a projection cannot follow."""
        return None if self.obstacles or self.is_bounded.any() else super().more_people


def _significance(audits: list[SignedAudit]) -> Significance:
    """Each further submission, to any of the curators, was one more try at a joint pass."""
    ranges = [
        audit.monitoring.treatment_effect or Policy().treatment_effect
        for audit in audits
        if audit.monitoring and audit.treated
    ]
    policy = Policy.given(
        **{key: getattr(audits[0], key) for key in POLICY_KEYS},
        treatment_effect=[float(np.min(ranges)), float(np.max(ranges))] if ranges else None,
        min_cell=1,  # all that is used here has been published
    )
    tries = [audit.submission for audit in audits if audit.submission]
    return Significance(
        policy, 1 + sum(tries) - len(tries) if tries else None, max(audit.look or 0 for audit in audits) or None
    )
