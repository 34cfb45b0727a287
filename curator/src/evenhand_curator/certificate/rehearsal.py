"""What a vendor will do, rehearsed: train a model on the released rows, and have it judged."""

import evenhand_vendor
from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.techniques.base import Setup
from evenhand_shared.predictions import THRESHOLD

_TRAINING_ROWS, _TRAINING_VALUES = 100_000, 10_000_000


def rehearse(
    model: str, training: View, audit: View, group_names: list[str], reference: int, setup: Setup
) -> Assessment:
    known = training.at_most(min(_TRAINING_ROWS, _TRAINING_VALUES // training.features.shape[1]))
    judged = audit[audit.is_true_version]
    score = evenhand_vendor.fit(known.features, known.outcome, model, seed=setup.seed).score(judged.features)
    cases = Cases(Groups(group_names, judged.group), judged.outcome, score >= THRESHOLD, score, judged.person)
    return Assessment(cases, reference, Bar(setup.policy))
