"""Reports about nearly the same people can be subtracted, so each is compared with those already published.

Where a count would differ from a published one by fewer than `min_cell`, that one stands in for it: the count is
hidden, and its rates are made from the stand-in and marked approximate. The difference then comes to nothing. What
would give the true count away (totals, curves and tables by other attributes) is held back. Verdicts are untouched.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import ConfigDict

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.curves import Curve
from evenhand_curator.auditing.suppression import Mask, is_small
from evenhand_curator.auditing.tally import CELLS
from evenhand_shared.records import Array, Record


class _Read(Record):
    """Part of a published JSON file, of whichever version wrote it."""

    model_config = ConfigDict(extra="ignore")


class ShownCounts(_Read):
    n: int | None = None
    tn: int | None = None
    fp: int | None = None
    fn: int | None = None
    tp: int | None = None
    approximate_counts: dict[str, int] = {}

    @property
    def cells(self) -> Array:
        return np.array([self.approximate_counts.get(cell, getattr(self, cell)) for cell in CELLS], float)


class ShownTable(_Read):
    rows: int | None
    people: int | None
    groups: dict[str, ShownCounts]

    def cells(self, names: Sequence[str]) -> Array:
        """By group and cell. NaN was not shown."""
        return cells_among(self.groups, names)


class _ShownRelease(_Read):
    release: str
    rows: int | None


class ShownMonitoring(_Read):
    waiting: int | None
    treated: dict[str, ShownCounts] | None
    rows_in_use: int | None = None
    earlier: list[_ShownRelease] = []


class ShownAudit(ShownTable):
    other_attributes: dict[str, ShownTable] = {}
    scores: dict[str, Curve] = {}
    monitoring: ShownMonitoring | None = None

    @property
    def rows_judged(self) -> int | None:
        return self.monitoring.rows_in_use or self.rows if self.monitoring else self.rows


@dataclass(frozen=True)
class Earlier:
    """A published report about many of the same people."""

    shown: ShownAudit
    is_same_release: bool
    """Then the scores may be nearly the same, and a difference in any cell a set of people. Otherwise only one in a
    group's number with an outcome is."""
    is_about_others: bool = False
    """It monitors another release, of which a new report shows only the number of rows."""


def cells_among(groups: Mapping[str, ShownCounts], names: Sequence[str]) -> Array:
    return np.array([groups.get(name, ShownCounts()).cells for name in names]).reshape(-1, len(CELLS))


def beside_earlier(mask: Mask, assessment: Assessment, earlier: Sequence[Earlier]) -> Mask:
    """The mask with stand-ins where they are needed."""
    min_cell, rows = assessment.significance.policy.min_cell, int(assessment.tally.cells.sum())
    basis, people = mask.basis(assessment.tally.cells), _people(assessment)
    shift, is_near = np.zeros_like(basis), False
    for one in earlier:
        gap = np.nan_to_num(one.shown.cells(assessment.cases.groups.names) - basis - shift)
        if not one.is_same_release:
            gap = np.stack([gap[:, ::2] + gap[:, 1::2], np.zeros((len(gap), 2))], axis=-1).reshape(gap.shape)
        # One person who is forgotten may take many rows along.
        few_left = one.shown.people is not None and 0 < one.shown.people - people < min_cell
        shift += np.where(is_small(np.abs(gap), min_cell) | few_left, gap, 0)
        is_near |= few_left or is_near_any(rows, [one.shown.rows_judged], min_cell)
    # Groups that are hidden without rates add up to the totals less the rest, and that sum could be subtracted too.
    has_a_rest = not mask.is_whole and any(one.shown.rows_judged != rows for one in earlier)
    if not (shift.any() or is_near or has_a_rest):
        return mask
    shifted = (shift != 0).reshape(-1, 2, 2).any(axis=2)
    if shifted.any() and is_near:
        shifted = mask.has_rates  # or which counts are hidden would tell the group and outcome of the few
    return replace(
        mask,
        hidden=mask.hidden | shifted,
        hidden_sizes=mask.hidden_sizes | shifted.any(axis=1),
        hides_totals=True,
        shift=np.maximum(shift, -np.nan_to_num(basis)),
    )


def is_near_any(count: int | None, shown: Sequence[int | None], min_cell: int) -> bool:
    return count is not None and any(0 < abs(count - one) < min_cell for one in shown if one is not None)


def differs_by_few(cells: Array, shown: Sequence[Array], min_cell: int) -> bool:
    return any(is_small(np.abs(np.nan_to_num(cells - one)), min_cell).any() for one in shown)


def curves_differ_by_few(curves: Mapping[str, Curve], earlier: Sequence[Earlier], min_cell: int) -> bool:
    """Between any two thresholds that both have."""
    for one in (one for one in earlier if one.is_same_release):
        for name in curves.keys() & one.shown.scores.keys():
            own, theirs = (_at_or_above(curve) for curve in (curves[name], one.shown.scores[name]))
            gaps = np.array([own[start] - theirs[start] for start in sorted(own.keys() & theirs.keys())] + [[0, 0]])
            if is_small(np.abs(np.diff(gaps, axis=0)), min_cell).any():
                return True
    return False


def _at_or_above(curve: Curve) -> dict[float, Array]:
    counts = np.array([[one.negatives, one.positives] for one in curve.bins])[::-1].cumsum(axis=0)[::-1]
    return {one.threshold: own for one, own in zip(curve.bins, counts, strict=True)}


def _people(assessment: Assessment) -> int:
    person = assessment.cases.person
    return len(assessment.cases.outcome) if person is None else int(person.max()) + 1
