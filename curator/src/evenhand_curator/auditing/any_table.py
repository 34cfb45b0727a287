"""The audit of any table of outcomes and decisions or scores, with no set-up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.auditing.result import Audit
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.dataset.groups import read_groups, require_two, roles_in
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.dataset.people import person_codes
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import About, Policy, Roles
from evenhand_shared.errors import BadInput


def audit(
    data: pd.DataFrame | Table,
    *,
    decision: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    similar: Sequence[str] = (),
    policy: Policy | None = None,
    about: About | None = None,
    **roles: Any,
) -> Audit:
    """Judge a `decision` column, or a `score` column flagged at or above `threshold` (default 0.5).

    `roles` are `outcome`, `positive` and `protected`, and the rest of `Roles`. The `similar` columns
    say which people are alike, for the measure of individual fairness.
    """
    if decision is None and score is None:
        raise BadInput("Name the column to judge, with --decision or --score.")
    if threshold is not None and (decision is not None or not np.isfinite(threshold)):
        raise BadInput("--threshold takes a number, and goes with --score alone, not with --decision.")
    whole = Table.of(data)
    chosen = roles_in(whole, Roles.checked(roles, "The options"))
    table, outcome = with_known_outcome(whole, chosen)
    groups = require_two(read_groups(table, chosen.protected, chosen.bands), table, chosen.protected)
    flagged, scores = read_decisions(table, decision, score, threshold, chosen)
    person = person_codes(table, chosen.person) if chosen.person else None
    neighbours = None
    if similar:
        features = table.typed({name: inferred_kind(table, name) for name in similar})
        neighbours = Neighbourhoods.of(features, np.arange(len(table)) if person is None else person)
    cases = Cases(groups, outcome, flagged, scores, person)
    assessment = Assessment(cases, groups.reference(chosen.reference), Bar(policy or Policy()))
    return Audit(
        assessment,
        chosen,
        about or About(),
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
