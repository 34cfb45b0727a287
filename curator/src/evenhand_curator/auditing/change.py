"""Before and after, in people. Made from the figures alone, so hidden counts stay hidden."""

from typing import Any

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.auditing.tally import CELLS
from evenhand_curator.auditing.verdict import JUDGED_RATES
from evenhand_curator.language import Language, translatable

_NOTICEABLE = 0.01
_GAPS = {
    "fnr": translatable("missed people"),
    "fpr": translatable("false alarms"),
    "selection": translatable("the share flagged"),
}


def change(before: Figures, after: Figures, _: Language) -> Figures:
    groups = {name: _group_change(before["groups"][name], group) for name, group in after["groups"].items()}
    rates = [rate for rate in JUDGED_RATES[after["criterion"]] if rate in _GAPS]
    sentences = [sentence for rate in rates for sentence in _gap_sentences(before, after, rate, _)]
    return {"groups": groups, "findings": sentences}


def _group_change(before: Figures, after: Figures) -> Figures:
    def missed(group: Figures) -> float | None:
        return None if group["fn"] is None or not group["n"] else 1000 * group["fn"] / group["n"]

    return {cell: _difference(before[cell], after[cell]) for cell in CELLS} | {
        "missed_per_1000_before": missed(before),
        "missed_per_1000_after": missed(after),
        "extra_missed_per_1000": _difference(missed(before), missed(after)),
    }


def _difference(before: Any, after: Any) -> Any:
    return None if before is None or after is None else after - before


def _gap_sentences(before: Figures, after: Figures, rate: str, _: Language) -> list[str]:
    def values(figures: Figures) -> dict[str, float]:
        found = {name: group["rates"][rate]["value"] for name, group in figures["groups"].items() if group["covered"]}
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
