"""The certificate: concealment, fairness before and after, the any-model bound, and the price."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.change import change
from evenhand_curator.auditing.earlier import Earlier, beside_earlier
from evenhand_curator.auditing.figures import Judgement, judgement
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.auditing.suppression import mask_for
from evenhand_curator.auditing.verdict import worst
from evenhand_curator.certificate.attacks import covered_groups
from evenhand_curator.certificate.baseline import Baseline
from evenhand_curator.certificate.bound import any_model_bound
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.figures import (
    AgainstDrop,
    CertificateFigures,
    Fairness,
    Rehearsed,
    WithProxies,
    ZemelMeasures,
)
from evenhand_curator.certificate.matching import MATCHABLE_SHARE, matched_share
from evenhand_curator.certificate.price import Price, overall
from evenhand_curator.certificate.proxies import proxies
from evenhand_curator.certificate.rehearsal import REFERENCE_MODELS, Rehearsal, rehearsals
from evenhand_curator.certificate.view import Sides
from evenhand_curator.side_by_side import meanwhile
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Released, Sanitiser
from evenhand_shared.manifest import CertificateSummary, Verdict


@dataclass(frozen=True)
class Certificate:
    baseline: Baseline
    concealment: Concealment
    proxies: dict[str, float]
    after: dict[str, Rehearsal]
    any_model_bound: float | None
    bound_covers: list[str]
    price: Price
    matched_share: float
    is_matchable: bool

    @classmethod
    def issue(
        cls,
        sanitiser: Sanitiser,
        released: Released,
        sides: Sides,
        baseline: Callable[[], Baseline],
        reference: int,
        setup: Setup,
    ) -> Self:
        """`baseline` waits for a result that is still being worked out, so it is called as late as can be."""
        training, audit = sides.views_in(released)
        names, is_drop = sanitiser.group_names, sanitiser.name == "drop"

        def attacks() -> tuple[Concealment, dict[str, float]]:
            if is_drop:
                return baseline().concealment, baseline().proxies
            return Concealment.measure(training, audit, setup), proxies(training, audit, setup)

        with meanwhile(attacks) as attacked:
            is_none = sanitiser.name == "none"
            after = baseline().rehearsals if is_none else rehearsals(training, audit, names, reference, setup)
            price = Price.measure(sanitiser, sides.audit, audit, after[REFERENCE_MODELS[0]], setup.policy)
            chances, groups = sanitiser.segment_chances(sides.audit), covered_groups(audit, setup)
            matched, bound = matched_share(training, audit), None
            if chances is not None:
                strata, delta = setup.strata(sides.audit_outcome), 1 - setup.policy.confidence
                bound = any_model_bound(chances, sides.audit.group, strata, sides.audit.person, groups, delta)
            return cls(
                baseline(),
                *attacked(),
                after=after,
                any_model_bound=bound,
                bound_covers=[] if bound is None else [names[one] for one in groups],
                price=price,
                matched_share=matched,
                is_matchable=sanitiser.traits.matchable or matched > MATCHABLE_SHARE,
            )

    @property
    def fairness(self) -> Verdict:
        return self.after[REFERENCE_MODELS[0]].assessment.verdict

    @property
    def verdict(self) -> Verdict:
        return worst([self.concealment.verdict, self.fairness])

    @property
    def rounded_bound(self) -> float | None:
        """Rounded up to a tenth of a percentage point, as it is shown, so that it is still a bound."""
        return self.any_model_bound and float(np.ceil(self.any_model_bound * 1000) / 1000)

    def summary(self) -> CertificateSummary:
        """The part that the vendor may see."""
        estimate = self.concealment.estimate
        return CertificateSummary(
            verdict=self.verdict,
            concealment=self.concealment.verdict,
            fairness=self.fairness,
            concealment_auc=estimate and round(estimate.value, 2),
            any_model_bound=self.rounded_bound,
        )

    def suppressed(self, earlier: Sequence[Earlier] = ()) -> CertificateFigures:
        first = self.after[REFERENCE_MODELS[0]].assessment
        names = first.cases.groups.names
        sides = {
            model: (self.baseline.rehearsals[model].assessment.at_share_of(own.assessment), own.assessment)
            for model, own in self.after.items()
        }
        mask = mask_for([one.tally for both in sides.values() for one in both], first.significance.policy.min_cell)
        mask, models = beside_earlier(mask, first, earlier), {}
        for model, (old, new) in sides.items():
            before, after = judgement(old, mask), judgement(new, mask)
            measures = {"before": self._zemel_measures(old, before), "after": self._zemel_measures(new, after)}
            moved = change(before, after, Shift.between(old, new))
            models[model] = Rehearsed(before=before, after=after, change=moved, measures=measures)
        drop = WithProxies(**dict(self.baseline.concealment.figures(names)), proxies=self.baseline.proxies)
        return CertificateFigures(
            verdict=self.verdict,
            concealment=AgainstDrop(**dict(self.concealment.figures(names)), proxies=self.proxies, drop=drop),
            fairness=Fairness(verdict=self.fairness, model=REFERENCE_MODELS[0], models=models),
            any_model_bound=self.rounded_bound,
            bound_covers=self.bound_covers,
            fidelity=overall(self.price.fidelity),
            fidelity_by_column={name: round(value, 2) + 0.0 for name, value in self.price.fidelity.items()},
            changed_by_group=self.price.changed_by_group,
            changed_by_chance=self.price.changed_by_chance,
            matched_share=round(self.matched_share, 2),
        )

    def _zemel_measures(self, assessment: Assessment, shown: Judgement) -> ZemelMeasures:
        flagged = [group.rates["selection"].value for group in shown.groups.values() if group.covered]
        known = [share for share in flagged if share is not None]
        neighbours = self.baseline.neighbourhoods
        return ZemelMeasures(
            accuracy=shown.accuracy,
            discrimination=max(known) - min(known) if len(known) > 1 else None,
            consistency=round(neighbours.consistency(assessment.cases.decision), 2) if neighbours else None,
        )
