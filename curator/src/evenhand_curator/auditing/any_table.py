"""The audit of any table of decisions or scores, with no set-up."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.auditing.models import SignificanceAmongModels
from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.auditing.rule import Rule, require_reach
from evenhand_curator.auditing.table_figures import TableSections
from evenhand_curator.auditing.table_options import NO_OUTCOME, TableOptions
from evenhand_curator.auditing.tally import Cases, Tally
from evenhand_curator.auditing.verdict import worst
from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.dataset.groups import UNKNOWN, read_groups, require_two, roles_in
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.dataset.row_weights import one_row_each, read_counts, read_weights
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.settings import About, Policy, Roles
from evenhand_shared.records import Array


def audit_table(whole: Table, roles: Roles, options: TableOptions, policy: Policy, about: About) -> AuditResult:
    if not (has_outcomes := roles.outcome != NO_OUTCOME):
        whole = replace(whole, frame=with_columns(whole.frame, {NO_OUTCOME: np.int8(0)}))
    options = _in_own_spelling(options, whole)
    counted = _with_people(whole, options)
    chosen = roles_in(counted, roles)
    options.require_coherent(chosen)
    table, outcome = with_known_outcome(counted, chosen) if has_outcomes else (counted, np.zeros(len(counted), np.int8))
    people = _undecided_cases(table, outcome, chosen, options)
    scores: list[str | None] = [*options.score] or [None]
    is_declared = options.decision is not None or options.threshold is not None or policy.capacity is not None
    significance = SignificanceAmongModels(policy, family=len(scores), models=len(scores))
    models = [
        Assessment(cases, _reference(cases, chosen.reference, policy), significance, tests_the_top=not is_declared)
        for cases in (_decided(people, table, chosen, options, score, policy) for score in scores)
    ]
    assessment = next(model for model in models if model.verdict == worst(one.verdict for one in models))
    if options.count and options.score:
        rows = one_row_each(read_counts(table, options.count), table.source)
        table = replace(table, frame=table.frame[chosen.also_by].iloc[rows])
    others = by_other_attributes(replace(assessment, cases=replace(assessment.cases, stratum=None)), table, chosen)
    sections = TableSections(
        assessment,
        dict(zip(options.score, models, strict=True)) if len(models) > 1 else {},
        options.within,
        options.count,
        options.weight,
        len(whole) - len(counted) if options.weight else 0,
    )
    is_plain = has_outcomes and not (sections.models or options.within or options.count or options.weight)
    everyone = read_counts(counted, options.count).sum() if options.count else len(counted)
    return AuditResult(
        assessment,
        chosen,
        about,
        rows_without_outcome=int(everyone - assessment.tally.rows.sum()),
        other_attributes={
            name: replace(one, reference=_reference(one.cases, None, policy)) for name, one in others.items()
        },
        consistency=_consistency(table, options, assessment.cases),
        supplement=None if is_plain else sections,
    )


def _in_own_spelling(options: TableOptions, table: Table) -> TableOptions:
    named = {
        key: table.name(name) for key in ("decision", "within", "count", "weight") if (name := getattr(options, key))
    }
    return options.overridden(score=[table.name(name) for name in options.score], **named)


def _with_people(table: Table, options: TableOptions) -> Table:
    """Without the rows that stand for nobody."""
    if not (name := options.count or options.weight) or (values := read_weights(table, name)).all():
        return table
    return table.rows(values > 0)


def _undecided_cases(table: Table, outcome: Array, roles: Roles, options: TableOptions) -> Cases:
    groups = require_two(read_groups(table, roles.protected, roles.bands), table, roles.protected)
    weight = read_weights(table, options.weight) if options.weight else None
    return Cases(
        groups,
        outcome,
        np.zeros(len(table), np.int8),
        person=person_codes(table, roles.person) if roles.person else None,
        stratum=read_groups(table, [options.within], roles.bands) if options.within else None,
        weight=None if weight is None else weight / weight.mean(),
        count=read_counts(table, options.count) if options.count else None,
        has_outcomes=roles.outcome != NO_OUTCOME,
    )


def _decided(
    cases: Cases, table: Table, roles: Roles, options: TableOptions, score: str | None, policy: Policy
) -> Cases:
    """A column of decisions or a threshold that is named goes before the policy's capacity."""
    decision, threshold = options.decision, options.threshold
    rule = Rule(kind="decisions") if decision is not None else Rule.of(policy, threshold=threshold)
    # A capacity goes by rank, so it suits scores on any scale.
    cut = np.inf if rule.capacity else threshold
    flagged, scores = read_decisions(table, decision, score, cut, roles if cases.has_outcomes else None)
    if scores is not None and rule.kind == "threshold" and threshold is None:
        source = f"{table.source}, {score}" if len(options.score) > 1 else table.source
        require_reach(scores, source, "Say who is flagged, with --capacity, --threshold or a --decision column")
    told_apart = [*filter(None, [roles.person, options.weight]), *roles.also_by, *options.similar]
    key = _row_keys(table, told_apart, 2 * cases.groups.codes + cases.outcome, scores) if told_apart and score else None
    cases = replace(cases, decision=flagged, score=scores, rule=rule, key=key)
    if cases.count is not None and scores is not None:
        cases = replace(cases, count=None)[one_row_each(cases.count, table.source)]
        if cases.key is not None:
            cases = replace(cases, key=_told_apart(pd.Series(cases.key)))
    return cases.under(rule) if rule.capacity else cases


def _reference(cases: Cases, wanted: str | None, policy: Policy) -> int:
    """With no outcome, the covered group that is flagged most often, as hiring audits have it. Else the largest."""
    if wanted is not None or (cases.has_outcomes and cases.count is None):
        return cases.groups.reference(wanted)
    tally = Tally.of(cases)
    rank = tally.people if cases.has_outcomes else tally.cells[:, 1] / tally.cells.sum(axis=1)
    is_known = np.array(cases.groups.names) != UNKNOWN
    return int(np.lexsort((-tally.people, -rank, tally.people < policy.min_group, ~is_known))[0])


def _consistency(table: Table, options: TableOptions, cases: Cases) -> float | None:
    if not options.similar:
        return None
    features = table.typed({name: inferred_kind(table, name) for name in options.similar})
    neighbours = Neighbourhoods.of(features, np.arange(len(table)) if cases.person is None else cases.person)
    return neighbours.consistency(cases.decision) if neighbours else None


def _row_keys(table: Table, names: list[str], *more: Array | None) -> Array:
    """Numbers that look random, but follow from what a row holds. Equal rows may swap, which changes nothing."""
    content = pd.DataFrame(dict(enumerate([*(table.column(name).array for name in names), *more])))
    return _told_apart(pd.util.hash_pandas_object(content, index=False))


def _told_apart(own: pd.Series) -> Array:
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
