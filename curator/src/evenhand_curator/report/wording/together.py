"""The findings of audits within strata, and of several curators' audits together."""

from collections.abc import Iterator

from evenhand_curator.auditing.comparisons import SMALL_GROUPS
from evenhand_curator.auditing.strata_figures import StrataFigures
from evenhand_curator.choices import LanguageCode
from evenhand_curator.combining.figures import CombinedFigures
from evenhand_curator.language import Language, translatable
from evenhand_curator.report.wording import verdict
from evenhand_curator.report.words import GAP_NAMES, speaking_of

_MOST_FAILURES = 3
_OBSTACLES = {
    "useless": translatable("{name} found the predictions too weak to use, which blocks a joint pass."),
    "top": translatable("{name} found a gap at the top of the list, which blocks a joint pass."),
    "threshold": translatable("{name} found decisions that do not follow the scores, which blocks a joint pass."),
    "hidden": translatable(
        "{name} found a gap that rests on hidden counts. It cannot be tested again, and blocks a joint pass."
    ),
}


def worded_combination(figures: CombinedFigures, language: LanguageCode) -> CombinedFigures:
    _, audits = speaking_of(figures, language), figures.audits
    obstacles = [_(_OBSTACLES[one.obstacle], name=name) for name, one in audits.items() if one.obstacle]
    blocks = [*own_failures(figures.strata, _), *obstacles]
    # Each curator's own threshold is spoken for among the obstacles, and the tries in other words below.
    plain = figures.model_copy(update={"one_threshold": True, "submission": None})
    headline = verdict.headline(plain, _)
    if figures.verdict == "pass":
        headline = _("On average over {count} audits: {finding}", count=len(audits), finding=headline)
    elif figures.verdict == "inconclusive" and blocks:
        headline = _("The service cannot pass, because it falls short in at least one place.")
    caveats = [*blocks, *_limits(figures, _), *verdict.not_covered(figures, _)]
    findings = [headline, *blocks, *verdict.evidence(plain, _), *caveats[len(blocks) :], *_terms(figures, _)]
    findings += verdict.terms(plain, _)
    return figures.model_copy(update={"language": language, "findings": findings, "caveats": caveats})


def own_failures(strata: StrataFigures | None, _: Language, column: str = "") -> Iterator[str]:
    each = strata.each.items() if strata else ()
    failures = {f"{column} = {name}" if column else name: own.fails_on for name, own in each if own.fails_on}
    for name, failure in list(failures.items())[:_MOST_FAILURES]:
        first, second = (_("Small groups together") if one == SMALL_GROUPS else one for one in failure.groups)
        yield _(
            "{name} fails on its own, even allowing for the number tested: the gap in {what} between {first} and "
            "{second} is over the limit.",
            name=name, what=_(GAP_NAMES[failure.rate]), first=first, second=second,
        )  # fmt: skip
    if len(failures) > _MOST_FAILURES:
        yield _("In all, {count} fail on their own. The table lists them.", count=len(failures))


def _limits(figures: CombinedFigures, _: Language) -> Iterator[str]:
    if figures.verdict == "pass":
        yield _("A joint pass is an average. It does not show that the groups are treated alike in each place.")
    if figures.verdict == "inconclusive":
        yield _("This is not a pass. Meanwhile, use the scores only as advice that caseworkers may overrule.")
    if figures.strata and figures.strata.disagree:
        yield _("The audits disagree by more than chance explains, so the average fits some of them badly.")


def _terms(figures: CombinedFigures, _: Language) -> Iterator[str]:
    each = figures.strata.each if figures.strata else {}
    cleared = [
        name
        for name, one in figures.audits.items()
        if one.signed_verdict == "fail" and not one.obstacle and name in each and not each[name].fails_on
    ]
    if cleared:
        yield _(
            "Signed as a fail, but not beyond chance once all {count} audits are allowed for: {names}.",
            count=len(figures.audits),
            names=cleared,
        )
    if bounded := [name for name, one in figures.audits.items() if one.bounded]:
        yield _.ngettext(
            "Some counts are hidden in the audit from {names}. The intervals hold for any values that they can have.",
            "Some counts are hidden in the audits from {names}. The intervals hold for any values that they can have.",
            len(bounded),
            names=bounded,
        )
    if (figures.submission or 1) > 1:
        yield _(
            "With the vendor's earlier submissions, this counts as try number {count}, and must clear a higher bar.",
            count=figures.submission,
        )
