"""`adjust`: thresholds fitted on half of the audit people, and judged on the other half."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand_curator.auditing.earlier import Earlier
from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.auditing.result import AuditFigures, AuditResult
from evenhand_curator.auditing.suppression import Mask
from evenhand_curator.choices import Goal
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.release.delivery import ERASED, Delivery, Release, groups_of, tokens_of
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of, held_back_cases
from evenhand_curator.service.adjustment_figures import AdjustedFigures, AdjustmentFigures, Cost, Threshold
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.settings import Policy
from evenhand_shared.errors import BadInput
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Adjustment:
    thresholds: Thresholds

    def added_to(self, shown: AuditFigures, mask: Mask | None, earlier: Sequence[Earlier]) -> AuditFigures:
        before = shown.before or shown
        names = [name for name, group in before.groups.items() if shown.before and not group.hidden]
        # Rounded: a threshold is one person's score, and exact chances would give counts away.
        by_group = {
            name: [
                Threshold(threshold=round(at, 3), chance=round(chance, 2))
                for at, chance in zip(own.thresholds, own.chances, strict=True)
            ]
            for name, own in self.thresholds.groups.items()
        }
        adjustment = AdjustmentFigures(
            goal=self.thresholds.goal,
            thresholds=by_group,
            unfitted=[name for name in shown.groups if name not in by_group],
            per_1000={"before": _cost(before, names), "after": _cost(shown, names)},
        )
        return AdjustedFigures(**dict(shown), adjustment=adjustment)


def fit_thresholds(release: Release, submission: Submission, goal: Goal, secret: Secret) -> Thresholds:
    _require_group(release.settings.policy)
    fitting = replace(release, people=release.people[~_judges(release, secret)])
    return Thresholds.fit(held_back_cases(fitting, submission)[1], goal, release.settings.policy)


def adjusted(delivery: Delivery, submission: Submission, thresholds: Thresholds, secret: Secret) -> Submission:
    _require_group(delivery.settings.policy)
    thresholds.require_allowed_by(delivery.settings.policy)
    source_rows = submission.rows["source_row"].to_numpy()
    known = source_rows != ERASED
    people, score = delivery.people.loc[source_rows[known]], submission.score.copy()
    score[known] = thresholds.adjusted(score[known], groups_of(people), secret.uniform("threshold", tokens_of(people)))
    return Submission(submission.rows, score.round(6), (score.round(6) >= THRESHOLD).astype(np.int8))


def judged_half(release: Release, secret: Secret) -> Release:
    """The release without the people whom thresholds are fitted on."""
    return replace(release, people=release.people[_judges(release, secret)])


def adjustment_audit(
    release: Release, before: Submission, after: Submission, thresholds: Thresholds, secret: Secret
) -> AuditResult:
    half = judged_half(release, secret)
    audit = audit_of(half, after)
    unadjusted = replace(audit.assessment, cases=held_back_cases(half, before)[1]).at_share_of(audit.assessment)
    return replace(audit, before=unadjusted, yardstick=None, is_same_ranking=True, supplement=Adjustment(thresholds))


def _require_group(policy: Policy) -> None:
    if not policy.group_at_scoring:
        raise BadInput(
            "`adjust` gives each group its own threshold, but this release's policy says that a person's group may "
            "not affect their score (group_at_scoring = false). Make a new release with another technique instead."
        )


def _judges(release: Release, secret: Secret) -> Array:
    return secret.uniform("adjustment", tokens_of(release.people)) < 0.5


def _cost(figures: Judgement, names: list[str]) -> Cost | None:
    """Over the groups whose counts are shown."""
    if not names:
        return None
    groups = [figures.groups[name] for name in names]
    rows, missed, false_alarms = np.sum([[group.n or 0, group.fn or 0, group.fp or 0] for group in groups], axis=0)
    return Cost(missed=1000 * missed / rows, false_alarms=1000 * false_alarms / rows) if rows else None
