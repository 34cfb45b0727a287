"""The findings of a whole audit."""

from collections.abc import Iterator

from evenhand_curator.auditing.result import AuditFigures
from evenhand_curator.language import Language
from evenhand_curator.report.wording.change import worded_change
from evenhand_curator.report.wording.verdict import findings, worded
from evenhand_curator.service.adjustment import AdjustedFigures
from evenhand_curator.service.monitoring import MonitoredFigures


def worded_audit(audit: AuditFigures, _: Language) -> AuditFigures:
    return audit.model_copy(
        update={
            "findings": [*findings(audit, _), *_further_findings(audit, _)],
            "before": audit.before and worded(audit.before, _),
            "change": audit.before and audit.change and worded_change(audit.change, audit.before, audit, _),
            "other_attributes": {name: worded(other, _) for name, other in audit.other_attributes.items()},
        }
    )


def without_outcome(rows: int | None, _: Language) -> Iterator[str]:
    if rows is None:
        yield _("A few rows have no outcome and are left out.")
    elif rows:
        yield _("Rows left out because they have no outcome: {count:,}.", count=rows)


def _further_findings(audit: AuditFigures, _: Language) -> Iterator[str]:
    yield from without_outcome(audit.rows_without_outcome, _)
    if isinstance(audit, MonitoredFigures):
        if audit.monitoring.unmatched is None:
            yield _("A few rows of outcomes match nobody who was scored, and are left out.")
        elif audit.monitoring.unmatched:
            yield _(
                "Rows of outcomes left out because they match nobody who was scored: {count:,}.",
                count=audit.monitoring.unmatched,
            )
    if unequal := [name for name, other in audit.other_attributes.items() if other.verdict == "fail"]:
        yield _(
            "The predictions fail the same test by {attributes}, which the verdict does not cover.", attributes=unequal
        )
    if isinstance(audit, AdjustedFigures):
        before, after = audit.adjustment.per_1000["before"], audit.adjustment.per_1000["after"]
        if before and after:
            yield _(
                "Per 1,000 people, the thresholds change the number missed by {missed:+.1f} and the "
                "false alarms by {false_alarms:+.1f}.",
                missed=after.missed - before.missed,
                false_alarms=after.false_alarms - before.false_alarms,
            )
