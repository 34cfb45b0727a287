"""What changed between before and after. A change is claimed only beyond chance."""

from collections.abc import Iterator

from evenhand_curator.auditing.change import Change
from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language, translatable
from evenhand_curator.report.words import GAP_NAMES

_GAP_CHANGES = {
    "grew": translatable("The gap in {what} got worse: it grew from {old:.1f} to {new:.1f} percentage points."),
    "shrank": translatable("The gap in {what} shrank from {old:.1f} to {new:.1f} percentage points."),
    None: translatable(
        "The gap in {what} was {old:.1f} percentage points before and {new:.1f} after. Chance can explain that change."
    ),
}


def worded_change(moved: Change, before: Judgement, after: Judgement, _: Language) -> Change:
    findings = [*change_findings(before, after, _, moved.beyond_chance), *cost_in_places(moved, _)]
    return moved.model_copy(update={"findings": findings})


def change_findings(before: Judgement, after: Judgement, _: Language, shift: Shift) -> list[str]:
    rates = CRITERIA[after.criterion].told_rates
    return [*_gap_sentences(before, after, rate, shift, _) for rate in rates]


def cost_in_places(moved: Change, _: Language) -> Iterator[str]:
    if not moved.places or moved.fewer_reached is None:
        return
    places, count = (
        _.ngettext("the one place on the list", "the {count:,} places on the list", moved.places),
        abs(moved.fewer_reached),
    )
    if not moved.fewer_reached:
        yield _("Of {places}, as many as before reach people who {happened}.", places=places)
        return
    if moved.fewer_reached > 0:
        sentence = _.ngettext(
            "Of {places}, {count:,} fewer reaches people who {happened}.",
            "Of {places}, {count:,} fewer reach people who {happened}.",
            count,
            places=places,
        )
    else:
        sentence = _.ngettext(
            "Of {places}, {count:,} more reaches people who {happened}.",
            "Of {places}, {count:,} more reach people who {happened}.",
            count,
            places=places,
        )
    yield sentence if moved.beyond_chance.reached else sentence + " " + _("Chance can explain that difference.")


def _gap_sentences(before: Judgement, after: Judgement, rate: str, shift: Shift, _: Language) -> Iterator[str]:
    def values(figures: Judgement) -> dict[str, float | None]:
        return {name: group.rates[rate].value for name, group in figures.groups.items() if group.covered}

    old, new = ({name: own for name, own in values(one).items() if own is not None} for one in (before, after))
    if len(new) < 2 or old.keys() != new.keys():
        return
    gaps = {name: 100 * (max(found.values()) - min(found.values())) for name, found in (("old", old), ("new", new))}
    moved = shift.gaps.get(rate)
    if moved and (moved == "grew") != (gaps["new"] > gaps["old"]):
        return  # it is a hidden group's gap that moved
    yield _(_GAP_CHANGES[moved], what=_(GAP_NAMES[rate]), **gaps)
    nobody_gained = new.keys() == values(after).keys() and all(new[name] >= old[name] for name in new)
    if moved == "shrank" and rate != "selection" and nobody_gained and (worse := shift.rose.get(rate)):
        yield _("It shrank only because things got worse for {groups}; no group gained.", groups=worse)
