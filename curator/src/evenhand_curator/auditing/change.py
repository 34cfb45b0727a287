"""Before and after, in people. The counts come from the figures alone, so hidden counts stay hidden."""

from evenhand_curator.auditing.figures import GroupFigures, Judgement
from evenhand_curator.auditing.shift import Shift
from evenhand_shared.records import Record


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
    beyond_chance: Shift = Shift()
    places: int | None = None
    """How many are flagged, where that is the same before and after."""
    fewer_reached: int | None = None
    """How many fewer of those places reach someone with the outcome."""
    findings: list[str] = []


def change(before: Judgement, after: Judgement, shift: Shift | None = None) -> Change:
    """Without a `shift`, no change is claimed."""
    old, new = _places(before), _places(after)
    places, fewer = (new[0], round(old[1] - new[1])) if old and new and old[0] == new[0] else (None, None)
    return Change(
        groups={name: group_change(before.groups[name], group) for name, group in after.groups.items()},
        beyond_chance=shift or Shift(),
        places=places,
        fewer_reached=fewer,
    )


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


def _places(figures: Judgement) -> tuple[int, float] | None:
    """The flagged, and up to a constant the found: the right decisions are 2 × found + negatives − flagged."""
    if not figures.rows or figures.flagged_share is None or figures.accuracy is None:
        return None
    return round(figures.rows * figures.flagged_share), figures.rows * figures.accuracy / 2


def _difference[Number: (int, float)](before: Number | None, after: Number | None) -> Number | None:
    return None if before is None or after is None else after - before
