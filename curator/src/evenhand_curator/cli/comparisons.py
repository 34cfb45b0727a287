"""Strata, and models, side by side in the terminal."""

from evenhand_curator.cli.summaries import shown
from evenhand_curator.language import Language
from evenhand_shared.terminal import text_table
lazy from evenhand_curator.auditing.comparisons import Ratio
lazy from evenhand_curator.auditing.models import ModelFigures
lazy from evenhand_curator.auditing.strata_figures import StrataFigures
lazy from evenhand_curator.report.words import VERDICT_NAMES
lazy from evenhand_shared.manifest import Verdict


def strata_text(strata: StrataFigures | None, heading: str, _: Language) -> str:
    def interval(ratio: Ratio) -> str:
        value, low, high = (shown(figure, ".2f", _) for figure in (ratio.value, ratio.low, ratio.high))
        ends = _("{low} to {high}", low=low, high=high)
        return value if ratio.value is None else f"{value} ({ends})"

    if not strata:
        return ""
    rates = [_("Flagged") if rate == "selection" else rate.upper() for rate in strata.pooled]
    rows = [
        [heading, _("Verdict"), *(_("{rate}, ratio", rate=rate) for rate in rates)],
        *([name, _word(own.verdict, _), *map(interval, own.ratios.values())] for name, own in strata.each.items()),
        [_("All, pooled"), "", *map(interval, strata.pooled.values())],
    ]
    title = _("{first} against {second}", first=strata.groups[0], second=strata.groups[1])
    return f"{title}\n{text_table(rows, 2)}"


def models_text(models: dict[str, ModelFigures], _: Language) -> str:
    rows = [
        [
            name,
            _word(one.verdict, _),
            shown(one.accuracy, ".1%", _),
            shown(one.auc, ".3f", _),
            shown(one.flagged_share, ".1%", _),
            shown(one.worst_gap and 100 * one.worst_gap, ".1f", _),
        ]
        for name, one in models.items()
    ]
    headings = [_("Model"), _("Verdict"), _("Accuracy"), _("AUC"), _("Flagged"), _("Worst gap, in points")]
    return text_table([headings, *rows], left=2)


def _word(verdict: Verdict | None, _: Language) -> str:
    return (_(VERDICT_NAMES[verdict]) if verdict else _("Not covered")).lower()
