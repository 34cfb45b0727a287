"""The verdict in plain sentences."""

import math
from collections.abc import Iterator
from decimal import Decimal

from evenhand_curator.auditing.comparisons import SMALL_GROUPS, Pair
from evenhand_curator.auditing.figures import Judgement, Top
from evenhand_curator.language import Language, translatable
from evenhand_curator.report.words import GAP_NAMES, people

_MOST_GAPS = 3
_GAPS = {
    "fnr": translatable("Of those who {happened}, the model missed {rate} in {group} and {base} in {other}."),
    "tpr": translatable("Of those who {happened}, the model found {rate} in {group} and {base} in {other}."),
    "fpr": translatable(
        "Leaving aside those who {happened}, the model wrongly flagged {rate} in {group} and {base} in {other}."
    ),
    "tnr": translatable(
        "Leaving aside those who {happened}, the model rightly cleared {rate} in {group} and {base} in {other}."
    ),
    "selection": translatable("The model flagged {rate} of {group} and {base} of {other}."),
}
_ALIKE = {
    "error-rates": translatable("The predictions treat the groups alike, within the limits that the policy sets."),
    "equal-opportunity": translatable("The groups are missed equally often, within the limits that the policy sets."),
    "parity": translatable("The groups are flagged equally often, within the limits that the policy sets."),
}


def worded[Judged: Judgement](figures: Judged, _: Language) -> Judged:
    return figures.model_copy(update={"findings": findings(figures, _), "language": _.code})


def findings(figures: Judgement, _: Language) -> list[str]:
    """The first is the headline."""
    return [headline(figures, _), *evidence(figures, _), *terms(figures, _), *not_covered(figures, _)]


def headline(figures: Judgement, _: Language) -> str:
    if figures.usefulness == "fail":
        return _uselessness(figures, _)
    if figures.verdict == "fail":
        if _fails_as_decided(figures):
            return _("The predictions treat the groups unequally, by more than chance explains and the policy allows.")
        return _("At the top of the list, the predictions treat the groups unequally, by more than the policy allows.")
    if figures.verdict == "pass":
        return _(_ALIKE["equal-opportunity" if figures.rates_not_covered else figures.criterion])
    if sum(group.covered for group in figures.groups.values()) < 2:
        return _.ngettext(
            "Nothing can be compared yet: that takes two groups of {count} person or more.",
            "Nothing can be compared yet: that takes two groups of {count} people or more.",
            figures.min_group,
        )
    if figures.constant_decisions:
        return _("Nothing can be compared yet: everyone whose outcome is known got the same decision.")
    if figures.has_a_gap:
        return _("There is a gap between the groups, and it may be over the limit that the policy sets.")
    if not figures.one_threshold:
        return _("The decisions cannot pass, because they do not follow the scores.")
    if figures.equality == "pass":
        return _("The gaps between the groups are within the limits, but the predictions may be too weak to use.")
    return _("There are too few people to tell whether the groups are treated alike.")


def _fails_as_decided(figures: Judgement) -> bool:
    return figures.worst_pair is not None and figures.worst_pair.verdict == "fail"


def _uselessness(figures: Judgement, _: Language) -> str:
    if figures.constant_decisions:
        return _("The predictions are useless: everyone gets the same decision.")
    if figures.auc_interval and figures.auc_interval.high < 0.5:
        return _("The predictions are useless: they are worse than chance. The score or the outcome may be reversed.")
    if figures.least_auc > 0.5:
        return _(
            "The predictions are too weak: the policy asks for an AUC of {least:.2f} or more.", least=figures.least_auc
        )
    return _("The predictions are useless: they are hardly better than chance.")


def evidence(figures: Judgement, _: Language) -> Iterator[str]:
    """What stands behind the headline, and what would settle it."""
    if not figures.one_threshold:
        yield _(
            "Some people are flagged although others with the same or a higher score are not. Caseworkers see "
            "the scores, so the decisions must follow one threshold."
        )
    if figures.constant_decisions or (figures.usefulness == "fail" and figures.equality != "fail"):
        return
    pairs = [pair.against(figures.reference) for pair in figures.pairs if pair.verdict == figures.equality]
    yield from (_pair_sentence(pair, _) for pair in pairs[:_MOST_GAPS])
    if len(pairs) > _MOST_GAPS:
        yield _("The tables of ratios list more.")
    yield from at_the_top(figures, _)
    if figures.verdict == "inconclusive":
        yield from _what_is_open(figures, pairs, _)


def at_the_top(figures: Judgement, _: Language) -> Iterator[str]:
    def ratio(top: Top) -> float:
        value = top.worst_pair.value if top.worst_pair else None
        return 1 if value is None else value and min(value, 1 / value)

    failing = [top for top in figures.tops if top.fails and not _fails_as_decided(figures)]
    if failing and (top := min(failing, key=ratio)).worst_pair:
        opening = _("The gap is clear if only the top {share:.0%} are flagged.", share=top.share)
        rounded = "" if figures.is_exact else _("These figures come from rounded counts.")
        yield f"{opening} {rates_sentence(top.worst_pair, _, decimals=0)} {rounded}".strip()


def _what_is_open(figures: Judgement, pairs: list[Pair], _: Language) -> Iterator[str]:
    suggestive = any((pair.low or 0) > 1 or (pair.high or 1) < 1 for pair in pairs)
    if suggestive and figures.equality != "pass" and not figures.has_a_gap:
        yield _("There are signs of a gap, but with this many comparisons it could still be chance.")
    if figures.usefulness == "inconclusive" and figures.least_auc > 0.5:
        yield _("It is not yet clear that the AUC is {least:.2f} or more, as the policy asks.", least=figures.least_auc)
    elif figures.usefulness == "inconclusive":
        yield _("It is not yet clear that the predictions are better than chance.")
    if figures.more_people and figures.has_a_gap:
        yield _.ngettext(
            "If the rates stay as they are, about {count:,} more person would settle it, 4 times in 5.",
            "If the rates stay as they are, about {count:,} more people would settle it, 4 times in 5.",
            figures.more_people,
        )
    elif figures.more_people:
        yield _.ngettext(
            "If the groups are in truth treated alike, about {count:,} more person would settle it, 4 times in 5.",
            "If the groups are in truth treated alike, about {count:,} more people would settle it, 4 times in 5.",
            figures.more_people,
        )


def _pair_sentence(pair: Pair, _: Language) -> str:
    sentences = [rates_sentence(pair, _)]
    if None not in (pair.value, pair.low, pair.high):
        sentences.append(_("The ratio is {value:.2f}, and plausibly {low:.2f} to {high:.2f}.", **dict(pair)))
    if pair.verdict == "inconclusive" and pair.gap.low is not None and pair.gap.high is not None:
        ends = {"low": 100 * pair.gap.low, "high": 100 * pair.gap.high}
        what = _(GAP_NAMES[pair.rate])
        sentences.append(_("The gap in {what} is between {low:+.1f} and {high:+.1f} points.", what=what, **ends))
        if pair.gap.low * pair.gap.high > 0 and not pair.differs:
            sentences.append(_("Among so many comparisons, chance can explain that."))
    return " ".join(sentences)


def rates_sentence(pair: Pair, _: Language, decimals: int = 1) -> str:
    group, other = (
        _("the small groups together") if name == SMALL_GROUPS else _("the group {name}", name=name)
        for name in pair.groups
    )
    own, base = pair.rates
    if own is not None and base is not None:
        spec = percent_format(own, base, decimals=decimals)
        rate, base_rate = (_.format_field(value, spec) for value in (own, base))
        return _(_GAPS[pair.rate], rate=rate, base=base_rate, group=group, other=other)
    names = {"what": _(GAP_NAMES[pair.rate]), "group": group, "other": other}
    if pair.hidden:
        return _(
            "The gap in {what} between {group} and {other} is not shown: it could give a few people away.", **names
        )
    return _("The gap in {what} between {group} and {other} is unknown: one lacks one of the outcomes.", **names)


def percent_format(*shares: float | None, decimals: int = 1) -> str:
    """With decimals enough for small shares to give their ratio."""
    least = min(filter(None, shares), default=1)
    return f".{max(decimals, decimals - 1 - math.floor(math.log10(least) + 1))}%"


def terms(figures: Judgement, _: Language) -> Iterator[str]:
    """How this audit was counted, where that is not as usual."""
    if figures.tied is None and figures.beside_earlier:
        yield _("Some people had the same score at the cut. They are counted as a random draw would choose among them.")
    elif figures.tied is None:
        yield _(
            "A few people had the same score at the cut. They are counted as a random draw would choose among them."
        )
    elif figures.tied:
        yield _.ngettext(
            "{count:,} person had the score at the cut, and is counted as a random draw would choose.",
            "{count:,} people had the same score at the cut. They are counted as a random draw would choose "
            "among them.",
            figures.tied,
        )
    if figures.tolerance:
        yield _.ngettext(
            "Under this policy a gap that is surely under {count:g} percentage point passes, whatever the ratio.",
            "Under this policy a gap that is surely under {count:g} percentage points passes, whatever the ratio.",
            100 * figures.tolerance,
        )
    if not figures.look and (figures.submission or 1) > 1:
        yield _(
            "This is submission number {count} on these people. Each try must clear a higher bar: here, "
            "intervals of {confidence:.1%}.",
            count=figures.submission,
            confidence=figures.ratio_confidence,
        )


def not_covered(figures: Judgement, _: Language) -> Iterator[str]:
    if figures.rates_not_covered:
        yield _(
            "False alarms are not covered by the verdict, unless they clearly fail: nobody knows what would have "
            "happened to a treated person."
        )
    if uncovered := [name for name, group in figures.groups.items() if not group.covered]:
        least = people(figures.min_group, _)
        sentence = _.ngettext(
            "Not covered by the verdict, with fewer than {least}: {groups}.",
            "Not covered by the verdict, with fewer than {least} each: {groups}.",
            len(uncovered),
            least=least,
            groups=uncovered,
        )
        together = _("They are tested together, which can fail the audit but cannot clear them.")
        yield f"{sentence} {together}" if figures.small_groups_judged else sentence


def rule_sentence(figures: Judgement, _: Language) -> str:
    rule, sentences = figures.rule, []
    if rule and rule.capacity:
        share = Decimal(f"{rule.capacity:g}")  # shown with the decimals that it has
        sentences.append(_("The rule: the top {share:%} of the scores are flagged.", share=share))
    elif rule and rule.places:
        sentences.append(
            _.ngettext(
                "The rule: the highest score is flagged.",
                "The rule: the {count:,} highest scores are flagged.",
                rule.places,
            )
        )
    elif rule and rule.threshold is not None:
        sentences.append(_("The rule: a score of {threshold:g} or more is flagged.", threshold=rule.threshold))
    else:
        sentences.append(_("The rule: the decisions are judged as they were given."))
    if figures.flagged_share is not None:
        sentences.append(_("In all, {share:.1%} were flagged.", share=figures.flagged_share))
    if figures.tops:
        shares = [_.format_field(top.share, ".0%") for top in figures.tops]
        sentences.append(_("No capacity is stated, so the top {shares} were tested too.", shares=shares))
        if not any(top.fails for top in figures.tops):
            sentences.append(_("None of them clearly fails, but to pass at a share it must be stated as the capacity."))
    return " ".join(sentences)
