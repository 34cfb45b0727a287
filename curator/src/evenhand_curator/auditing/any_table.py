"""The audit of any table of outcomes and decisions or scores, with no set-up."""

from dataclasses import replace

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.dataset.groups import read_groups, require_two, roles_in
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import About, Options, Policy, Roles, Value, Values
from evenhand_shared.errors import BadInput


class Judged(Options):
    """Which columns hold what is to be judged."""

    decision: Value | None = None
    score: Value | None = None
    threshold: float | None = None
    similar: Values = []


def audit_table(whole: Table, roles: Roles, judged: Judged, policy: Policy, about: About) -> AuditResult:
    decision, score, threshold, similar = judged.decision, judged.score, judged.threshold, judged.similar
    if decision is None and score is None:
        raise BadInput("Name the column to judge, with --decision or --score.")
    if threshold is not None and decision is not None:
        raise BadInput("--threshold goes with --score alone, not with --decision.")
    chosen = roles_in(whole, roles)
    table, outcome = with_known_outcome(whole, chosen)
    groups = require_two(read_groups(table, chosen.protected, chosen.bands), table, chosen.protected)
    flagged, scores = read_decisions(table, decision, score, threshold, chosen)
    person = person_codes(table, chosen.person) if chosen.person else None
    neighbours = None
    if similar:
        features = table.typed({name: inferred_kind(table, name) for name in similar})
        neighbours = Neighbourhoods.of(features, np.arange(len(table)) if person is None else person)
    cases = Cases(groups, outcome, flagged, scores, person)
    assessment = Assessment(cases, groups.reference(chosen.reference), Bar(policy))
    return AuditResult(
        assessment,
        chosen,
        about,
        rows_without_outcome=len(whole) - len(table),
        other_attributes=by_other_attributes(assessment, table, chosen),
        consistency=neighbours.consistency(flagged) if neighbours else None,
    )


def by_other_attributes(assessment: Assessment, table: Table, roles: Roles) -> dict[str, Assessment]:
    """The same decisions, judged by each `also_by` column of the same rows."""
    # Beside its own intersections, a protected column's table would give their hidden counts away.
    names = [name for name in roles.also_by if name not in roles.protected]
    attributes = {name: read_groups(table, [name], roles.bands) for name in names}
    return {
        name: Assessment(replace(assessment.cases, groups=groups), groups.reference(None), assessment.bar)
        for name, groups in attributes.items()
        if len(groups.names) > 1
    }
