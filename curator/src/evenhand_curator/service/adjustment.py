"""`adjust`: thresholds fitted on half of the audit people, and judged on the other half."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.auditing.result import Audit
from evenhand_curator.auditing.suppression import Mask
from evenhand_curator.choices import Goal
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.release.delivery import ERASED, Delivery, Release, groups_of, tokens_of
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of, held_back_cases
from evenhand_curator.service.thresholds import Thresholds
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Adjustment:
    thresholds: Thresholds

    def figures(self, mask: Mask | None, shown: Figures, _: Language) -> Figures:
        names = [name for name, group in shown["before"]["groups"].items() if not group["hidden"]]
        cost = {side: _cost(one, names) for side, one in (("before", shown["before"]), ("after", shown))}
        if cost["before"] and cost["after"]:
            moved = {name: cost["after"][name] - before for name, before in cost["before"].items()}
            shown["findings"].append(
                _(
                    "Per 1,000 people, the thresholds change the number missed by {missed:+.1f} and the "
                    "false alarms by {false_alarms:+.1f}.",
                    **moved,
                )
            )
        # Rounded: a threshold is one person's score, and exact chances would give counts away.
        lotteries = {
            name: [
                {"threshold": round(at, 3), "chance": round(chance, 2)}
                for at, chance in zip(own.thresholds, own.chances, strict=True)
            ]
            for name, own in self.thresholds.groups.items()
        }
        unfitted = [name for name in shown["groups"] if name not in lotteries]
        return {
            "adjustment": {
                "goal": self.thresholds.goal,
                "thresholds": lotteries,
                "unfitted": unfitted,
                "per_1000": cost,
            }
        }


def fit_thresholds(release: Release, submission: Submission, goal: Goal, secret: Secret) -> Thresholds:
    fitting = replace(release, people=release.people[~_judges(release, secret)])
    return Thresholds.fit(held_back_cases(fitting, submission)[1], goal, release.settings.policy)


def adjusted(delivery: Delivery, submission: Submission, thresholds: Thresholds, secret: Secret) -> Submission:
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
) -> Audit:
    half = judged_half(release, secret)
    audit = audit_of(half, after)
    unadjusted = replace(audit.assessment, cases=held_back_cases(half, before)[1])
    return replace(audit, before=unadjusted, is_same_ranking=True, supplement=Adjustment(thresholds))


def _judges(release: Release, secret: Secret) -> Array:
    return secret.uniform("adjustment", tokens_of(release.people)) < 0.5


def _cost(figures: Figures, names: list[str]) -> Figures | None:
    """Missed people and false alarms per 1,000, over the groups whose counts are shown."""
    groups = [figures["groups"][name] for name in names]
    rows = sum(group["n"] for group in groups)
    totals = {name: sum(group[cell] for group in groups) for name, cell in (("missed", "fn"), ("false_alarms", "fp"))}
    return {name: 1000 * total / rows for name, total in totals.items()} if rows else None
