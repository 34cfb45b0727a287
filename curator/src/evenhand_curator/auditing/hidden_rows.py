"""What a signed audit says about its hidden counts, so that it can be combined with others.

It adds nothing on any cell. A reader is taken to know each cell's total, and so the hidden rows' sum.
"""

import math

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.suppression import Mask
from evenhand_shared.records import Record

SIDES = ("negative", "positive")


class HiddenRows(Record):
    """The hidden groups' rows with one outcome, all together."""

    not_flagged: int
    flagged: int
    at_most: dict[str, int]
    """How many of them each group has, rounded up to a multiple of `min_cell`. The largest is left out."""


def hidden_rows(assessment: Assessment, mask: Mask) -> dict[str, HiddenRows]:
    cells, unit, found = assessment.tally.rows.reshape(-1, 2, 2), assessment.significance.policy.min_cell, {}
    heads = assessment.tally.heads.reshape(-1, 2, 2)
    for outcome, side in enumerate(SIDES):
        groups = np.flatnonzero(mask.hidden[:, outcome])
        if mask.hides_totals or len(groups) < 2 or (heads[groups, outcome].sum(axis=0) < unit).any():
            continue
        sizes, (not_flagged, flagged) = cells[:, outcome].sum(axis=1), cells[groups, outcome].sum(axis=0).tolist()
        smaller = sorted(groups, key=lambda group: sizes[group])[:-1]
        at_most = {
            assessment.cases.groups.names[group]: unit * math.ceil(sizes[group] / unit) for group in sorted(smaller)
        }
        found[side] = HiddenRows(not_flagged=not_flagged, flagged=flagged, at_most=at_most)
    return found
