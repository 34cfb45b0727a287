"""`verify`: join a vendor's predictions to the held-back outcomes, and audit them by group."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from evenhand_curator.auditing.any_table import by_other_attributes
from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.auditing.result import AuditResult, Origin
from evenhand_curator.auditing.rule import Rule, require_reach
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.auditing.yardstick import Yardstick
from evenhand_curator.dataset.groups import Groups, with_default_brackets
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Release, groups_of
from evenhand_curator.release.submission import Submission
from evenhand_curator.settings import Policy, Roles
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.progress import step


def audit_of(release: Release, submission: Submission, also_by: Sequence[str] = ()) -> AuditResult:
    with step("Auditing"):
        people, cases = held_back_cases(release, submission)
        held = Table(release.register.loc[people.index], f"Release {release.id}")
        roles = with_attributes(release.settings.roles, held, also_by)
        policy, reference = release.settings.policy, reference_among(cases.groups, release)
        if policy.capacity is None and not submission.has_decisions:
            remedy = "Ask the vendor for a column `decision`, or give the share to flag, such as --capacity 10%"
            require_reach(submission.score, "The predictions", f"{remedy}. No submission was counted")
        if (digest := submission_digest(submission, policy)) not in release.submissions:
            release.submissions.append(digest)
        significance = Significance(policy, release.submissions.index(digest) + 1)
        assessment = Assessment(cases, reference, significance, tests_the_top=policy.capacity is None)
        before = replace(cases, score=people["before"].to_numpy(float)).at_share_of(cases)
        neighbourhoods = Neighbourhoods.of(held.frame[list(release.settings.features)], people["token"].to_numpy())
        return AuditResult(
            assessment,
            roles,
            release.settings.about,
            further_rows=int(release.people["token"].isin(people["token"]).sum()) - len(people),
            before=Assessment(before, reference, Significance(policy)),
            other_attributes=by_other_attributes(assessment, held, roles),
            consistency=neighbourhoods.consistency(cases.decision) if neighbourhoods else None,
            flips=_flips(submission, people.index, cases),
            origin=Origin(release=release.id, technique=release.technique),
            yardstick=Yardstick.of(cases, people["rehearsed"].to_numpy(), policy) if "rehearsed" in people else None,
            digest=digest,
        )


def submission_digest(submission: Submission, policy: Policy) -> str:
    """Each capacity gives a verdict of its own on the same people, so each is a submission."""
    if policy.capacity is None:
        return submission.digest
    return hashlib.sha256(f"{submission.digest} at {policy.capacity:.12g}".encode()).hexdigest()


def held_back_cases(release: Release, submission: Submission) -> tuple[pd.DataFrame, Cases]:
    """The release's audit people in the register's order, each with the prediction for one of their true rows."""
    people = release.people.join(submission.by_source_row(), how="inner")
    if "stands_for_person" in people:  # a release of format 1 was balanced and certified by rows
        people = people[people["stands_for_person"]]
    columns = (people[name].to_numpy() for name in ("outcome", "decision", "score", "token"))
    cases = Cases(groups_of(people), *columns, key=people["token"].to_numpy())
    are_its_own = bool((submission.decision != (submission.score >= THRESHOLD)).any())
    return people, cases.under(Rule.of(release.settings.policy, has_decisions=are_its_own))


def reference_among(groups: Groups, release: Release) -> int:
    """The reference that the release names, or else the largest of `groups`."""
    wanted = release.settings.roles.reference
    return groups.reference(wanted if wanted and spelling.places([wanted], groups.names)[0] >= 0 else None)


def with_attributes(roles: Roles, held: Table, also_by: Sequence[str]) -> Roles:
    names = list(dict.fromkeys([*filter(held.has, roles.also_by), *map(held.name, also_by)]))
    bands = {name: starts for name, starts in roles.bands.items() if held.has(name)}
    numeric = [name for name in names if not isinstance(held.column(name).dtype, pd.CategoricalDtype)]
    return roles.model_copy(update={"also_by": names, "bands": with_default_brackets(held, numeric, bands)})


def _flips(submission: Submission, source_rows: pd.Index, cases: Cases) -> int | None:
    if not submission.rows["twin"].any():
        return None
    flagged = submission.decision
    if cases.rule and cases.rule.capacity and cases.score is not None:
        flagged = submission.score >= cases.score[cases.decision == 1].min()
    decisions = pd.Series(flagged).groupby(submission.rows["source_row"].to_numpy())
    return int((decisions.min() != decisions.max()).loc[source_rows].sum())
