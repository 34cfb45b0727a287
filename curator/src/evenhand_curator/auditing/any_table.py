"""The audit of any table of outcomes and decisions or scores, with no set-up."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.auditing.rule import Rule, require_reach
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.dataset.groups import Groups, read_groups, require_two, roles_in
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import About, Options, Policy, Roles, Value, Values
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array


class Judged(Options):
    """Which columns hold what is to be judged."""

    decision: Value | None = None
    score: Value | None = None
    threshold: float | None = None
    similar: Values = []


def audit_table(whole: Table, roles: Roles, judged: Judged, policy: Policy, about: About) -> AuditResult:
    chosen = roles_in(whole, roles)
    table, outcome = with_known_outcome(whole, chosen)
    groups = require_two(read_groups(table, chosen.protected, chosen.bands), table, chosen.protected)
    cases = decided_cases(table, groups, outcome, chosen, judged, policy)
    neighbours = None
    if judged.similar:
        features = table.typed({name: inferred_kind(table, name) for name in judged.similar})
        neighbours = Neighbourhoods.of(features, np.arange(len(table)) if cases.person is None else cases.person)
    is_declared = judged.decision is not None or judged.threshold is not None or policy.capacity is not None
    assessment = Assessment(cases, groups.reference(chosen.reference), Bar(policy), tests_the_top=not is_declared)
    return AuditResult(
        assessment,
        chosen,
        about,
        rows_without_outcome=len(whole) - len(table),
        other_attributes=by_other_attributes(assessment, table, chosen),
        consistency=neighbours.consistency(cases.decision) if neighbours else None,
    )


def decided_cases(table: Table, groups: Groups, outcome: Array, roles: Roles, judged: Judged, policy: Policy) -> Cases:
    """A column of decisions or a threshold that is named goes before the policy's capacity."""
    decision, score, threshold = judged.decision, judged.score, judged.threshold
    if decision is None and score is None:
        raise BadInput("Name the column to judge, with --decision or --score.")
    if threshold is not None and decision is not None:
        raise BadInput("--threshold goes with --score alone, not with --decision.")
    rule = Rule(kind="decisions") if decision is not None else Rule.of(policy, threshold=threshold)
    # A capacity goes by rank, so it suits scores on any scale.
    flagged, scores = read_decisions(table, decision, score, np.inf if rule.capacity else threshold, roles)
    if scores is not None and rule.kind == "threshold" and threshold is None:
        require_reach(scores, table.source, "Say who is flagged, with --capacity, --threshold or a --decision column")
    person = person_codes(table, roles.person) if roles.person else None
    told_apart = [*([roles.person] if roles.person else []), *roles.also_by, *judged.similar]
    key = _row_keys(table, told_apart, 2 * groups.codes + outcome, scores) if told_apart and score else None
    cases = Cases(groups, outcome, flagged, scores, person, rule=rule, key=key)
    return cases.under(rule) if rule.capacity else cases


def _row_keys(table: Table, names: list[str], *more: Array | None) -> Array:
    """Numbers that look random, but follow from what a row holds. Equal rows may swap, which changes nothing."""
    content = pd.DataFrame(dict(enumerate([*(table.column(name).array for name in names), *more])))
    own = pd.util.hash_pandas_object(content, index=False)
    return pd.util.hash_array(own.to_numpy() + own.groupby(own.to_numpy()).cumcount().to_numpy(np.uint64))


def by_other_attributes(assessment: Assessment, table: Table, roles: Roles) -> dict[str, Assessment]:
    """The same decisions, judged by each `also_by` column of the same rows."""
    # Beside its own intersections, a protected column's table would give their hidden counts away.
    names = [name for name in roles.also_by if name not in roles.protected]
    attributes = {name: read_groups(table, [name], roles.bands) for name in names}
    return {
        name: replace(assessment, cases=replace(assessment.cases, groups=groups), reference=groups.reference(None))
        for name, groups in attributes.items()
        if len(groups.names) > 1
    }
