"""What changed between before and after."""

from evenhand_curator.auditing.change import Change
from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.auditing.verdict import JUDGED_RATES
from evenhand_curator.language import Language, translatable

_NOTICEABLE = 0.01
_GAPS = {
    "fnr": translatable("missed people"),
    "fpr": translatable("false alarms"),
    "selection": translatable("the share flagged"),
}


def change_findings(before: Judgement, after: Judgement, _: Language) -> list[str]:
    rates = [rate for rate in JUDGED_RATES[after.criterion] if rate in _GAPS]
    return [sentence for rate in rates for sentence in _gap_sentences(before, after, rate, _)]


def worded_change(moved: Change, before: Judgement, after: Judgement, _: Language) -> Change:
    return moved.model_copy(update={"findings": change_findings(before, after, _)})


def _gap_sentences(before: Judgement, after: Judgement, rate: str, _: Language) -> list[str]:
    def values(figures: Judgement) -> dict[str, float]:
        found = {name: group.rates[rate].value for name, group in figures.groups.items() if group.covered}
        return {name: value for name, value in found.items() if value is not None}

    old, new = values(before), values(after)
    if len(new) < 2 or old.keys() != new.keys():
        return []
    gaps = {name: 100 * (max(found.values()) - min(found.values())) for name, found in (("old", old), ("new", new))}
    what = _(_GAPS[rate])
    moved = (gaps["new"] - gaps["old"]) / 100
    if moved > _NOTICEABLE:
        return [
            _(
                "The gap in {what} got worse: it grew from {old:.1f} to {new:.1f} percentage points.",
                what=what,
                **gaps,
            )
        ]
    if moved > -_NOTICEABLE:
        return [
            _(
                "The gap in {what} hardly changed: from {old:.1f} to {new:.1f} percentage points.",
                what=what,
                **gaps,
            )
        ]
    sentences = [_("The gap in {what} shrank from {old:.1f} to {new:.1f} percentage points.", what=what, **gaps)]
    if rate != "selection" and all(new[name] > old[name] - _NOTICEABLE / 2 for name in new):
        worse = [name for name in new if new[name] > old[name] + _NOTICEABLE / 2]
        sentences.append(
            _(
                "It shrank only because things got worse for {groups}; no group gained.",
                groups=worse,
            )
        )
    return sentences
