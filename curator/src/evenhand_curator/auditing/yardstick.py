"""The vendor's model against the curator's own rehearsal on the same bundle, and on the same people."""

from typing import Literal, Self

import numpy as np

from evenhand_curator.auditing.auc import auc_with_influence
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.settings import Policy
from evenhand_shared.records import Array, Record

_NOTICEABLE_AUC = 0.005


class Yardstick(Record):
    """Rounded, since an exact AUC is a fraction that could give counts away."""

    rehearsal_auc: float | None
    vendor_auc: float | None
    vendor: Literal["better", "worse", "alike"]
    """Better or worse only beyond chance, by DeLong's paired test with the variance summed by person."""

    @classmethod
    def of(cls, cases: Cases, rehearsed: Array, policy: Policy) -> Self | None:
        """None where too few people have one of the outcomes to say."""
        if cases.score is None or cases.headcount(cases.outcome.astype(np.intp), 2).min() < max(policy.min_group, 2):
            return None
        (theirs, one), (ours, other) = (auc_with_influence(score, cases.outcome) for score in (cases.score, rehearsed))
        by_person = one - other if cases.person is None else np.bincount(cases.person, one - other)
        margin = max(z_score((1 - policy.confidence) / 2) * float(np.linalg.norm(by_person)), _NOTICEABLE_AUC)
        return cls(
            rehearsal_auc=round(ours, 3),
            vendor_auc=round(theirs, 3),
            vendor="alike" if abs(theirs - ours) <= margin else "better" if theirs > ours else "worse",
        )

    def beside(self, shown_auc: float) -> Self:
        """A report whose AUC comes from merged bins must not give the true one too."""
        is_same = round(shown_auc, 3) == self.vendor_auc
        return self if is_same else self.model_copy(update={"rehearsal_auc": None, "vendor_auc": None})
