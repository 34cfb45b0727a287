"""The people whom a study or description may report on: those in groups with no small count of either outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand_curator.certificate.view import one_row_each
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.dataset.people import People, headcount
from evenhand_curator.settings import Policy
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Reportable:
    rows: Array
    people: People
    outcome: Array
    groups: Groups
    reference: int
    left_out: list[str]
    """The groups that are named and nothing more. No total includes them, so none gives them away."""

    @classmethod
    def of(
        cls, people: People, outcome: Array, reference: str | None, policy: Policy, *, once_each: bool = False
    ) -> Self:
        names = people.group_names
        counted = one_row_each(people, outcome) if once_each else np.ones(len(people), bool)
        place = 2 * people.group.astype(np.intp) + outcome
        heads = headcount(place[counted], people.person[counted], 2 * len(names)).reshape(-1, 2)
        shown = heads.min(axis=1) >= policy.min_cell
        wanted = Groups(names, people.group).reference(reference)
        if shown.sum() < 2 or (reference and not shown[wanted]):
            raise BadInput(
                f"Two groups, the reference among them, need at least {policy.min_cell} people with each outcome. "
                "Collect more rows."
            )
        rows = np.flatnonzero(shown[people.group] & counted)
        groups = Groups(names, people.group[rows].astype(np.intp)).present()
        left_out = [name for name in names if name not in groups.names]
        return cls(rows, people[rows], outcome[rows], groups, groups.reference(reference), left_out)
