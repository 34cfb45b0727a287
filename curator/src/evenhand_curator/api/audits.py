"""Audits that can show themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from evenhand_curator.api.arrays import Column, Columns, GivenColumns
from evenhand_curator.auditing.any_table import audit_table
from evenhand_curator.auditing.result import AuditFigures, AuditResult
from evenhand_curator.auditing.suppression import Published, publish
from evenhand_curator.auditing.table_figures import TableFigures
from evenhand_curator.auditing.table_options import NO_OUTCOME, TableOptions
from evenhand_curator.choices import LanguageCode
from evenhand_curator.dataset.outcomes import plain_yes
from evenhand_curator.language import Language
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Release
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of
from evenhand_curator.report.wording.audit import worded_audit
from evenhand_curator.report.wording.table import with_further_findings
from evenhand_curator.settings import About, Policy, Roles
from evenhand_shared.errors import BadInput
lazy from evenhand_curator.report.pages import framed, page


@dataclass(frozen=True, repr=False)
class Audit(AuditResult):
    """`to_dict` holds exact counts, for the curator's eyes. `published` and `to_html` hide small ones."""

    @classmethod
    def of(cls, result: AuditResult) -> Self:
        return cls(**vars(result))

    @property
    def rates(self) -> pd.DataFrame:
        """Exact counts and rates, a row for each group."""
        rows = {
            name: {key: getattr(group, key) for key in ("n", "tp", "fp", "fn", "tn")}
            | {rate: estimate.value for rate, estimate in group.rates.items()}
            for name, group in self.exact().groups.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    @property
    def template(self) -> str:
        return "audit" if self.assessment.cases.has_outcomes else "selection"

    def figures(self, language: LanguageCode = "en") -> AuditFigures:
        return _worded(self.exact(), language)

    def for_publishing(self, language: LanguageCode = "en") -> Published[AuditFigures]:
        return publish(_worded(self.suppressed(), language))

    def to_dict(self, language: LanguageCode = "en") -> dict[str, Any]:
        return self.figures(language).model_dump()

    def published(self, language: LanguageCode = "en") -> dict[str, Any]:
        return self.for_publishing(language).content.model_dump()

    def to_html(self, language: LanguageCode = "en") -> str:
        return page(f"{self.template}.html", self.for_publishing(language), language)

    def __repr__(self) -> str:
        return "\n".join([f"Audit: {self.verdict}", *self.figures().findings])

    def _repr_html_(self) -> str:
        return framed(self.to_html())


def audit(
    data: pd.DataFrame | Table | None = None,
    *,
    protected: Column | Columns,
    outcome: Column | None = None,
    positive: object = None,
    negative: object = None,
    reference: object = None,
    person: Column | None = None,
    also_by: Column | Columns | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    decision: Column | None = None,
    score: Column | Columns | None = None,
    threshold: float | None = None,
    capacity: float | str | None = None,
    within: Column | None = None,
    count: Column | None = None,
    weight: Column | None = None,
    similar: Column | Columns = (),
    policy: Policy | None = None,
    about: About | None = None,
) -> Audit:
    """Judge a `decision` column, or a `score` column flagged at or above `threshold` (default 0.5).

    With a `capacity` such as "10%", that share is flagged from the top. Several scores are set side by side. With no
    `outcome`, the share flagged is judged. `within` compares groups only inside its strata. A row is `count` people,
    or has the survey `weight`. The `similar` columns say which people are alike.

    Any column may be given as an array in place of a name, and several as a dict of arrays. Then `data` is optional.
    """
    columns = GivenColumns(data)
    one = {
        "outcome": outcome,
        "person": person,
        "decision": decision,
        "within": within,
        "count": count,
        "weight": weight,
    }
    several = {"protected": protected, "also_by": also_by, "score": score, "similar": similar}
    names = {role: columns.one(role, given) for role, given in one.items()}
    names |= {role: columns.several(role, given) for role, given in several.items()}
    table, policy = columns.table(), (policy or Policy()).overridden(capacity=capacity)
    if outcome is None:
        if positive is not None or negative:
            raise BadInput("--positive and --negative are values of the outcome. Name its column with --outcome.")
        names["outcome"], positive, policy = NO_OUTCOME, 1, policy.overridden(criterion="parity")
    elif positive is None:
        positive = plain_yes(table, str(names["outcome"]))
    options = TableOptions.given(
        threshold=threshold, **{key: names.pop(key) for key in TableOptions.model_fields if key in names}
    )
    roles = Roles.given(positive=positive, negative=negative, reference=reference, bands=bands, **names)
    if capacity is not None and (decision is not None or threshold is not None):
        raise BadInput("--capacity goes with --score alone, not with --decision or --threshold.")
    return Audit.of(audit_table(table, roles, options, policy, about or About()))


def _worded(figures: AuditFigures, language: LanguageCode) -> AuditFigures:
    figures = worded_audit(figures, Language(language))
    return with_further_findings(figures) if isinstance(figures, TableFigures) else figures


def verify(
    release: Release,
    predictions: pd.DataFrame | Table,
    *,
    also_by: str | Sequence[str] = (),
    capacity: float | str | None = None,
) -> Audit:
    """Audit `predictions`. The release counts each different submission or capacity, and raises the bar for it."""
    release = replace(release, settings=release.settings.overridden(capacity=capacity))
    submission = Submission.of(Table.of(predictions, "The predictions"), release)
    return Audit.of(audit_of(release, submission, [also_by] if isinstance(also_by, str) else also_by))
