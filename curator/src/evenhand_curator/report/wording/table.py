"""The further findings of a table with strata, weights, several models or no outcome."""

from collections.abc import Iterator

from evenhand_curator.auditing.table_figures import TableFigures, Within
from evenhand_curator.language import Language
from evenhand_curator.report.wording import verdict
from evenhand_curator.report.wording.together import own_failures
from evenhand_curator.report.words import VERDICT_NAMES, speaking_of


def with_further_findings(audit: TableFigures) -> TableFigures:
    """`audit` has the findings of any audit already."""
    _, (headline, *others), within = speaking_of(audit, audit.language), audit.findings, audit.within
    if audit.constant_decisions and not audit.has_outcomes:
        headline = _("Nothing can be compared: everyone got the same decision.")
    if within and audit.verdict == "inconclusive" and any(own_failures(within.strata, _)):
        headline = _("The predictions cannot pass: in at least one place they treat the groups unequally.")
    elif within:
        headline = _("Compared within each {column}: {finding}", column=within.column, finding=headline)
    if audit.models:
        headline = _("The model “{name}”: {finding}", name=audit.score, finding=headline)
    first = [*_models(audit, _), *(own_failures(within.strata, _, within.column) if within else ())]
    caveats = [*(_strata(audit, within, _) if within else ()), *_no_outcome(audit, _)]
    findings = [headline, *first, *others, *caveats, *_counting(audit, _)]
    return audit.model_copy(update={"findings": findings, "caveats": [*first, *caveats, *audit.caveats]})


def _models(audit: TableFigures, _: Language) -> Iterator[str]:
    if audit.models:
        verdicts = [f"“{name}” ({_(VERDICT_NAMES[one.verdict]).lower()})" for name, one in audit.models.items()]
        yield _(
            "The models are {verdicts}. None has a worse verdict than “{name}”, which the rest of this audit is about.",
            verdicts=verdicts,
            name=audit.score,
        )


def _strata(audit: TableFigures, within: Within, _: Language) -> Iterator[str]:
    if within.reversal:
        pairs = (one.against(audit.reference) for one in (within.reversal.without, within.reversal.within))
        without, inside = (verdict.rates_sentence(pair, _) for pair in pairs)
        yield _(
            "Pooling reverses the comparison. With everyone counted together: {without} Within each {column}: {inside}",
            without=without, column=within.column, inside=inside,
        )  # fmt: skip
    if within.verdict_without != audit.verdict:
        yield _(
            "With no regard to {column}, the verdict would be: {verdict}. Comparing within it is right only if it is "
            "a fair reason for a difference.",
            column=within.column,
            verdict=_(VERDICT_NAMES[within.verdict_without]).lower(),
        )
    if audit.verdict == "pass":
        yield _("This pass is an average. It does not show that it holds in every {column}.", column=within.column)
    if within.strata and within.strata.disagree:
        yield _("The gap depends on {column}, by more than chance explains.", column=within.column)
    if within.rows_alone is None:
        yield _("A few rows have no other group in their {column}, and are compared with nobody.", column=within.column)
    elif within.rows_alone:
        yield _(
            "Rows compared with nobody, since their {column} holds no other group: {count:,}.",
            column=within.column,
            count=within.rows_alone,
        )


def _no_outcome(audit: TableFigures, _: Language) -> Iterator[str]:
    if not audit.has_outcomes:
        yield _(
            "No outcome is known, so only the share flagged is judged. That says nothing about whether the right "
            "people were flagged, or whether the groups differ in need or merit."
        )


def _counting(audit: TableFigures, _: Language) -> Iterator[str]:
    if audit.effective_people:
        yield _.ngettext(
            "Rates are weighted by {column}, and counts are not. The rows say as much as about {count:,} "
            "unweighted person would.",
            "Rates are weighted by {column}, and counts are not. The rows say as much as about {count:,} "
            "unweighted people would.",
            audit.effective_people,
            column=audit.weight,
        )
    if audit.rows_without_weight is None:
        yield _("A few rows have a weight of 0 and are left out.")
    elif audit.rows_without_weight:
        yield _("Rows left out because their weight is 0: {count:,}.", count=audit.rows_without_weight)
