"""The findings of a whole audit."""

from collections.abc import Iterator

from evenhand_curator.auditing.change import Change
from evenhand_curator.auditing.result import AuditFigures
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.language import Language
from evenhand_curator.report.wording import monitoring, verdict
from evenhand_curator.report.wording.change import cost_in_places, worded_change
from evenhand_curator.report.wording.yardstick import against_the_rehearsal
from evenhand_curator.report.words import speaking_of
from evenhand_curator.service.adjustment_figures import AdjustedFigures
from evenhand_curator.service.monitoring import MonitoredFigures


def worded_audit(audit: AuditFigures, _: Language) -> AuditFigures:
    _ = speaking_of(audit, _.code)
    return audit.model_copy(
        update={
            "language": _.code,
            "findings": list(_findings(audit, _)),
            "caveats": [] if _is_empty(audit) else [*verdict.at_the_top(audit, _), *_not_covered(audit, _)],
            "before": audit.before and verdict.worded(audit.before, _),
            "change": _change(audit, _),
            "other_attributes": {name: verdict.worded(other, _) for name, other in audit.other_attributes.items()},
        }
    )


def without_outcome(rows: int | None, _: Language) -> Iterator[str]:
    if rows is None:
        yield _("A few rows have no outcome and are left out.")
    elif rows:
        yield _("Rows left out because they have no outcome: {count:,}.", count=rows)


def _is_empty(audit: AuditFigures) -> bool:
    return isinstance(audit, MonitoredFigures) and audit.monitoring.rows_in_use == 0


def _findings(audit: AuditFigures, _: Language) -> Iterator[str]:
    monitored = audit if isinstance(audit, MonitoredFigures) else None
    if monitored and _is_empty(monitored):
        yield _("No outcome is known yet for the release in use, so it has no verdict of its own in service.")
        yield from monitoring.left_out(monitored, _)
        return
    yield verdict.headline(audit, _)
    yield from monitoring.who_got_the_places(monitored, _) if monitored else ()
    yield from verdict.evidence(audit, _)
    yield from monitoring.outlook(monitored, _) if monitored else ()
    if audit.verdict == "inconclusive":
        yield _(
            "This is not a pass. Meanwhile, use the scores only as advice that caseworkers may overrule, keep "
            "recording outcomes, and audit again."
        )
    yield from _cost_of_thresholds(audit, _) if isinstance(audit, AdjustedFigures) else ()
    yield from against_the_rehearsal(audit.yardstick, _)
    yield from verdict.terms(audit, _)
    yield from without_outcome(audit.rows_without_outcome, _)
    if audit.further_rows:
        yield _("Each person counts once, by one of their rows. Further rows: {count:,}.", count=audit.further_rows)
    elif audit.further_rows is None:
        yield _("Each person counts once, by one of their rows.")
    yield from monitoring.left_out(monitored, _) if monitored else ()
    yield from _not_covered(audit, _)


def _not_covered(audit: AuditFigures, _: Language) -> Iterator[str]:
    if unequal := [name for name, other in audit.other_attributes.items() if other.equality == "fail"]:
        yield _(
            "The predictions fail the same test by {attributes}, which the verdict does not cover.", attributes=unequal
        )
    yield from verdict.not_covered(audit, _)


def _change(audit: AuditFigures, _: Language) -> Change | None:
    if not audit.before or not audit.change:
        return None
    if audit.technique == "none" and not isinstance(audit, AdjustedFigures):
        sentence = _("The data was not sanitised, so no change is claimed: these are two models on the same data.")
        return audit.change.model_copy(update={"findings": [sentence], "beyond_chance": Shift()})
    return worded_change(audit.change, audit.before, audit, _)


def _cost_of_thresholds(audit: AdjustedFigures, _: Language) -> Iterator[str]:
    before, after = audit.adjustment.per_1000["before"], audit.adjustment.per_1000["after"]
    if before and after:
        yield _(
            "Per 1,000 people, and with as many flagged, the thresholds change the number missed by {missed:+.1f}.",
            missed=after.missed - before.missed,
        )
    yield from cost_in_places(audit.change, _) if audit.change else ()
