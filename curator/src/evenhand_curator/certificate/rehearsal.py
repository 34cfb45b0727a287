"""What a vendor will do, rehearsed: train a model on the released rows, and have it judged.

Each person is judged by one of their rows. Where one group's people of high risk have more rows than others, rates
that are equal over rows are unequal over people, and it is people who are flagged or missed.
"""

from dataclasses import dataclass
from typing import Self

import evenhand_vendor
from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.side_by_side import side_by_side
from evenhand_curator.techniques.base import Setup
from evenhand_shared.records import Array
from evenhand_vendor import Classifier

REFERENCE_MODELS = ("xgboost", "lr")
"""The first gives the verdict. The second shows whether it depends on the kind of model."""
_TRAINING_ROWS, _TRAINING_VALUES = 100_000, 10_000_000


@dataclass(frozen=True)
class Rehearsal:
    model: Classifier
    score: Array
    """For every audit row."""
    assessment: Assessment
    """Of one row for each audit person, judged as `verify` will judge the vendor."""

    @classmethod
    def of(cls, model: str, training: View, audit: View, group_names: list[str], reference: int, setup: Setup) -> Self:
        known = training.at_most(min(_TRAINING_ROWS, _TRAINING_VALUES // training.features.shape[1]))
        fitted = evenhand_vendor.fit(known.features, known.outcome, model, seed=setup.seed)
        rows = audit[audit.is_true_version]
        score, once = fitted.score(rows.features), rows.stands_for_person
        group, outcome = rows.group[once], rows.outcome[once]
        cases = Cases.scored(Groups(group_names, group), outcome, score[once], Rule.of(setup.policy))
        return cls(
            fitted,
            score,
            Assessment(cases, reference, Significance(setup.policy), tests_the_top=setup.policy.capacity is None),
        )


def rehearsals(
    training: View, audit: View, group_names: list[str], reference: int, setup: Setup
) -> dict[str, Rehearsal]:
    def rehearse(model: str) -> Rehearsal:
        return Rehearsal.of(model, training, audit, group_names, reference, setup)

    return dict(zip(REFERENCE_MODELS, side_by_side(rehearse, REFERENCE_MODELS, "Rehearsing the vendor"), strict=True))
