"""The verdict in plain sentences."""

import math
from collections.abc import Iterator
from typing import TypeVar

from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.auditing.verdict import JUDGED_RATES
from evenhand_curator.language import Language, translatable

_MOST_GAPS = 3
_GAPS = {
    "fnr": translatable(
        "Of the people who had the outcome, the model missed {rate:.1%} in the group {group} and "
        "{base:.1%} in the group {reference}."
    ),
    "fpr": translatable(
        "Of the people who did not have the outcome, the model wrongly flagged {rate:.1%} in the group {group} "
        "and {base:.1%} in the group {reference}."
    ),
    "tpr": translatable(
        "Of the people who had the outcome, the model found {rate:.1%} in the group {group} and "
        "{base:.1%} in the group {reference}."
    ),
    "tnr": translatable(
        "Of the people who did not have the outcome, the model rightly cleared {rate:.1%} in the group {group} "
        "and {base:.1%} in the group {reference}."
    ),
    "selection": translatable(
        "The model flagged {rate:.1%} of the group {group} and {base:.1%} of the group {reference}."
    ),
}
_WITH_EVERYONE = {
    "pass": translatable("With everyone counted as recorded, the predictions would pass."),
    "fail": translatable("With everyone counted as recorded, the predictions would fail."),
    "inconclusive": translatable("With everyone counted as recorded, the verdict would be inconclusive."),
}
_COMPLEMENTS = {"tpr": "fnr", "tnr": "fpr"}


Judged = TypeVar("Judged", bound=Judgement)


def worded(figures: Judged, _: Language) -> Judged:
    return figures.model_copy(update={"findings": findings(figures, _)})


def findings(figures: Judgement, _: Language) -> list[str]:
    """The first is the headline."""
    if figures.contradicted:
        return [*_contradiction(figures, _), *_caveats(figures, _)]
    return [_headline(figures, _), *_obstacles(figures, _), *_gaps(figures, _), *_caveats(figures, _)]


def _contradiction(figures: Judgement, _: Language) -> Iterator[str]:
    yield _("No verdict can be given: it depends on whether the people who were treated are counted.")
    if figures.constant_decisions:
        yield _("Everyone who was flagged was treated, so nothing shows whether the flags were right.")
    assert figures.verdict_with_everyone
    yield _(_WITH_EVERYONE[figures.verdict_with_everyone])


def _ratios(figures: Judgement, verdict: str) -> list[tuple[str, str]]:
    """The judged (group, rate) pairs with this verdict, each test once."""
    found = [
        (name, rate)
        for name, group in figures.groups.items()
        for rate in JUDGED_RATES[figures.criterion]
        if group.ratios[rate].verdict == verdict
    ]
    return [(name, rate) for name, rate in found if (name, _COMPLEMENTS.get(rate)) not in found]


def _headline(figures: Judgement, _: Language) -> str:
    if figures.constant_decisions:
        return _("The predictions are useless: everyone gets the same decision.")
    if figures.auc_interval and figures.auc_interval.high < 0.5:
        return _("The predictions are useless: they are worse than chance. The score or the outcome may be reversed.")
    if figures.usefulness == "fail":
        return _("The predictions are useless: they are hardly better than chance.")
    if figures.verdict == "fail":
        return _("The predictions treat the groups unequally, by more than chance explains and the policy allows.")
    if figures.verdict == "pass":
        return _("The predictions treat the groups alike, within the limits that the policy sets.")
    if not figures.one_threshold:
        return _("No bias found in the decisions, but they cannot pass, because they do not follow the scores.")
    return _("No bias found, but too few people to rule it out.")


def _gaps(figures: Judgement, _: Language) -> Iterator[str]:
    ratios = _ratios(figures, "fail") or _ratios(figures, figures.verdict)
    reference = figures.reference
    ratios.sort(key=lambda pair: _widest_first(figures.groups[pair[0]].ratios[pair[1]].value))
    for name, rate in ratios[:_MOST_GAPS]:
        group, ratio = figures.groups[name], figures.groups[name].ratios[rate]
        own, base = (figures.groups[one].rates[rate].value for one in (name, reference))
        if own is not None and base is not None:
            sentence = _(_GAPS[rate], rate=own, base=base, group=name, reference=reference)
            if None not in (ratio.value, ratio.low, ratio.high):
                sentence += " " + _("The ratio is {value:.2f}, and plausibly {low:.2f} to {high:.2f}.", **dict(ratio))
            yield sentence
        elif group.hidden or figures.groups[reference].hidden:
            yield _(
                "The {rate} ratio of the group {group} rests on too few people to be shown.",
                rate=rate.upper(),
                group=name,
            )
        else:
            yield _(
                "The group {group} cannot be compared with {reference}: one of them lacks one of the outcomes.",
                group=name,
                reference=reference,
            )
    if len(ratios) > _MOST_GAPS:
        yield _("The table of ratios lists the rest.")


def _widest_first(ratio: float | None) -> float:
    return math.inf if ratio is None else min(ratio, 1 / ratio) if ratio else 0


def _obstacles(figures: Judgement, _: Language) -> Iterator[str]:
    if not figures.one_threshold:
        yield _(
            "Some people are flagged although others with the same or a higher score are not. Caseworkers see "
            "the scores, so the decisions must follow one threshold."
        )
    if figures.verdict != "inconclusive":
        return
    ratios = (figures.groups[name].ratios[rate] for name, rate in _ratios(figures, "inconclusive"))
    if any((ratio.low or 0) > 1 or (ratio.high or 1) < 1 for ratio in ratios):
        yield _("There are signs of a gap, but it is not yet certain that it is both real and larger than allowed.")
    if figures.usefulness == "inconclusive":
        yield _("It is not yet clear that the predictions are better than chance.")
    if figures.more_people:
        yield _(
            "If the groups are in truth treated alike, about {count:,} more people would settle it, 4 times in 5.",
            count=figures.more_people,
        )


def _caveats(figures: Judgement, _: Language) -> Iterator[str]:
    if uncovered := [name for name, group in figures.groups.items() if not group.covered]:
        yield _(
            "Not covered by the verdict, with fewer than {least} people each: {groups}.",
            least=figures.min_group,
            groups=uncovered,
        )
    if figures.look:
        yield _(
            "This is look number {count} at a growing pool. The intervals are widened so that all looks "
            "together keep the stated confidence.",
            count=figures.look,
        )
    elif (figures.submission or 1) > 1:
        yield _(
            "This is submission number {count} on these people. Each try must clear a higher bar: here, "
            "intervals of {confidence:.1%}.",
            count=figures.submission,
            confidence=figures.ratio_confidence,
        )
