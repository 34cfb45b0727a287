"""Audits that can show themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from evenhand_curator.auditing.any_table import Judged, audit_table
from evenhand_curator.auditing.result import AuditFigures, AuditResult
from evenhand_curator.auditing.suppression import Published, publish
from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Release
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of
from evenhand_curator.report.wording.audit import worded_audit
from evenhand_curator.settings import About, Policy, Roles
from evenhand_shared.errors import BadInput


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

    def figures(self, language: LanguageCode = "en") -> AuditFigures:
        return worded_audit(self.exact(), Language(language))

    def for_publishing(self, language: LanguageCode = "en") -> Published[AuditFigures]:
        return publish(worded_audit(self.suppressed(), Language(language)))

    def to_dict(self, language: LanguageCode = "en") -> dict[str, Any]:
        return self.figures(language).model_dump()

    def published(self, language: LanguageCode = "en") -> dict[str, Any]:
        return self.for_publishing(language).content.model_dump()

    def to_html(self, language: LanguageCode = "en") -> str:
        from evenhand_curator.report.pages import page

        return page("audit.html", self.for_publishing(language), language)

    def __repr__(self) -> str:
        return "\n".join([f"Audit: {self.verdict}", *self.figures().findings])

    def _repr_html_(self) -> str:
        from evenhand_curator.report.pages import framed

        return framed(self.to_html())


def audit(
    data: pd.DataFrame | Table,
    *,
    outcome: str,
    positive: object,
    protected: str | Sequence[str],
    negative: object = None,
    reference: object = None,
    person: str | None = None,
    also_by: str | Sequence[str] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    decision: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    capacity: float | str | None = None,
    similar: str | Sequence[str] = (),
    policy: Policy | None = None,
    about: About | None = None,
) -> Audit:
    """Judge a `decision` column, or a `score` column flagged at or above `threshold` (default 0.5).

    With a `capacity` such as "10%", that share is flagged from the top.
    The `similar` columns say which people are alike, for the measure of individual fairness.
    """
    roles = Roles.given(
        outcome=outcome, positive=positive, protected=protected, negative=negative,
        reference=reference, person=person, also_by=also_by, bands=bands,
    )  # fmt: skip
    judged = Judged.given(decision=decision, score=score, threshold=threshold, similar=similar)
    if capacity is not None and (decision is not None or threshold is not None):
        raise BadInput("--capacity goes with --score alone, not with --decision or --threshold.")
    policy = (policy or Policy()).overridden(capacity=capacity)
    return Audit.of(audit_table(Table.of(data), roles, judged, policy, about or About()))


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
