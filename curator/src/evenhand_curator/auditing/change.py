"""Before and after, in people. Made from the figures alone, so hidden counts stay hidden."""

from typing import TypeVar

from evenhand_curator.auditing.figures import GroupFigures, Judgement
from evenhand_shared.records import Record

Number = TypeVar("Number", int, float)


class GroupChange(Record):
    tn: int | None
    fp: int | None
    fn: int | None
    tp: int | None
    missed_per_1000_before: float | None
    missed_per_1000_after: float | None
    extra_missed_per_1000: float | None


class Change(Record):
    groups: dict[str, GroupChange]
    findings: list[str] = []


def change(before: Judgement, after: Judgement) -> Change:
    return Change(groups={name: group_change(before.groups[name], group) for name, group in after.groups.items()})


def group_change(before: GroupFigures, after: GroupFigures) -> GroupChange:
    old, new = (None if one.fn is None or not one.n else 1000 * one.fn / one.n for one in (before, after))
    return GroupChange(
        tn=_difference(before.tn, after.tn),
        fp=_difference(before.fp, after.fp),
        fn=_difference(before.fn, after.fn),
        tp=_difference(before.tp, after.tp),
        missed_per_1000_before=old,
        missed_per_1000_after=new,
        extra_missed_per_1000=_difference(old, new),
    )


def _difference(before: Number | None, after: Number | None) -> Number | None:
    return None if before is None or after is None else after - before
