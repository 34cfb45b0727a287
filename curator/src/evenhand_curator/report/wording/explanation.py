"""The first lines of a citizen's page: the decision, its rule, and what group and chance did."""

from collections.abc import Iterator

from evenhand_curator.language import Language
from evenhand_curator.service.explanation import Explanation


def worded_explanation(it: Explanation, _: Language) -> Explanation:
    method = it.method.model_copy(update={"summary": _(it.method.summary)})
    findings = (
        [*_without_score(it, _)] if it.risk_score is None else [*_decision(it, _), *_chance(it, _), *_group(it, _)]
    )
    return it.model_copy(update={"findings": findings, "method": method})


def _without_score(it: Explanation, _: Language) -> Iterator[str]:
    yield _("No score has been recorded for you.")
    if it.use == "train":
        yield _("Your data was used as an example for the model to learn from.")


def _decision(it: Explanation, _: Language) -> Iterator[str]:
    assert it.rule
    if it.left_open:
        yield _("You shared the score at which the places ran out, so the choice was left to a caseworker.")
    else:
        yield _("You were flagged for attention.") if it.flagged else _("You were not flagged.")
    if it.use == "audit":
        yield _("You were scored as part of a test of the model.")
    if it.rule.places:
        yield _.ngettext(
            "The person with the highest score on your list was flagged.",
            "The {count:,} people with the highest scores on your list were flagged.",
            it.rule.places,
        )
    elif it.rule.capacity:
        yield _("The {share:.1%} with the highest scores on your list were flagged.", share=it.rule.capacity)
    elif it.rule.threshold:
        yield _("People with a score of {score:.0f} or more were flagged.", score=100 * it.rule.threshold)
    else:
        yield _("People were flagged from a score that the vendor chose.")


def _chance(it: Explanation, _: Language) -> Iterator[str]:
    is_drawn = it.tied and not it.left_open
    if is_drawn:
        yield _("You shared the score at which the places ran out, and a random draw decided among you.")
    if it.method.uses_chance:
        yield _("A random draw, made once for you, played a part in your score.")
    elif it.draws_a_threshold:
        yield _("A random draw, made once for you, chose between your group's thresholds.")
    elif not is_drawn:
        yield _("Chance played no part.")
        return
    if it.flagged_alike is not None:
        yield _.ngettext(
            "We estimate that {count} of {draws} people with your data is flagged.",
            "We estimate that {count} of {draws} people with your data are flagged.",
            it.flagged_alike,
            draws=it.draws,
        )


def _group(it: Explanation, _: Language) -> Iterator[str]:
    if it.adjusted:
        yield _("Your group played a part: each group was given its own threshold, to even out the model's mistakes.")
        if it.flagged_unadjusted is not None and it.flagged_unadjusted != it.flagged:
            yield (
                _("Without that, you would not have been flagged.")
                if it.flagged
                else _("Without that, you would have been flagged.")
            )
    elif it.method.discloses_group:
        yield _("Your group played a part: the vendor's model was told it.")
    elif it.method.uses_group:
        yield _("Your group was used when your data was changed for the vendor.")
    else:
        yield _("Your group played no part.")
    if it.group_matters:
        for group, count in (it.flagged_in_group or {}).items():
            yield _.ngettext(
                "With the same data in the group {group}, we estimate that {count} of {draws} is flagged.",
                "With the same data in the group {group}, we estimate that {count} of {draws} are flagged.",
                count,
                group=group,
                draws=it.draws,
            )
    elif it.flagged_in_group:
        yield _("We estimate that the same data in another group would be flagged as often.")
