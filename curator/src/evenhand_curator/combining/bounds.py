"""From a published audit back to counts: exact where they are shown, and between bounds where they are hidden."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand_curator.auditing.hidden_rows import SIDES
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.auditing.tally import CELLS, RATES, TRIALS
from evenhand_curator.combining.signed_audit import Group, RateInterval, SignedAudit, SignedCounts
from evenhand_shared.records import Array

_FLAGGED_SHARE = ("fpr", "tpr")
"""By outcome."""


@dataclass(frozen=True)
class Bounds:
    """All are by group first."""

    cells: Array
    """By reading and cell. The readings are a best guess, the fewest flagged and the most flagged."""
    treated: Array
    """The same, for the treated people's part. Their readings give the least and the most found."""
    design_effects: Array
    people: Array
    """0 for a small group whose counts are hidden: it says too little to count towards being covered."""
    shown: Array
    """By cell, NaN where it is hidden."""

    @classmethod
    def of(cls, audit: SignedAudit) -> Self:
        shown, effects = _shown(audit.groups.values()), _design_effects(audit)
        cells = np.array([_readings(audit, name, effects[place]) for place, name in enumerate(audit.groups)])
        treated = np.zeros(cells.shape)
        if audit.treated:
            treated_cells = [audit.treated[name] for name in audit.groups]
            if audit.leaves_the_treated_out:
                treated = np.array([_any_filling(own, audit) for own in treated_cells])
                cells, shown = cells + treated, shown + _shown(treated_cells)
            else:
                treated = np.array([_among(own, whole) for own, whole in zip(treated_cells, cells, strict=True)])
        people = [
            max(group.n or 0, audit.min_group)
            if group.covered
            else min(group.n or 0, audit.min_group - 1) * (not group.hidden)
            for group in audit.groups.values()
        ]
        return cls(cells, treated, effects, np.array(people), shown)


def trials_behind(estimate: RateInterval, confidence: float) -> float:
    """The independent trials for which this is the Wilson interval, or NaN. At a limit L, (p − L)² n = z² L (1 − L)."""
    if estimate.value is None or estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return np.nan
    limit = estimate.high if estimate.value < 0.5 else estimate.low
    return z_score((1 - confidence) / 2) ** 2 * limit * (1 - limit) / (estimate.value - limit) ** 2


def _shown(groups: Iterable[SignedCounts]) -> Array:
    return np.array([[getattr(group, cell) for cell in CELLS] for group in groups], float)


@np.errstate(invalid="ignore")
def _design_effects(audit: SignedAudit) -> Array:
    """Read off the intervals, which allow for repeated people and a capacity's cut. Else the audit's greatest."""
    shown = _shown(audit.groups.values())
    trials = np.where(np.isnan(shown) @ TRIALS > 0, np.nan, np.nan_to_num(shown) @ TRIALS)
    worth = [[trials_behind(group.rates[rate], audit.confidence) for rate in RATES] for group in audit.groups.values()]
    effects = (trials / worth).round(6)
    repeats = audit.rows_a_person if np.isnan(effects).all() else 1
    return np.nan_to_num(effects, nan=np.nanmax(effects, initial=repeats))


def _readings(audit: SignedAudit, name: str, effects: Array) -> Array:
    rows = _shown([audit.groups[name]]).reshape(2, 2)
    parts = [
        _hidden_row(audit, name, outcome, effects) if np.isnan(row).any() else np.array([row] * 3)
        for outcome, row in enumerate(rows)
    ]
    return np.hstack(parts)


def _hidden_row(audit: SignedAudit, name: str, outcome: int, effects: Array) -> Array:
    group, together = audit.groups[name], audit.hidden_rows.get(SIDES[outcome])
    rate = group.rates[_FLAGGED_SHARE[outcome]]
    if rate.value is not None:
        # A large row that hides a few people. Its published rate includes them, and is taken as it stands.
        size = trials_behind(rate, audit.confidence) * effects[list(RATES).index(_FLAGGED_SHARE[outcome])]
        return size * np.array([[1 - rate.value, rate.value]] * 3)
    other_row = _shown([group]).reshape(2, 2)[1 - outcome].sum()
    most = _most_rows(audit, group) - np.nan_to_num(other_row)
    least = most if group.n is not None and not np.isnan(other_row) else 0
    if not together:
        return np.array([[0, 0], [most, 0], [0, most]]).clip(0)
    size = together.flagged + together.not_flagged
    most = min(together.at_most.get(name, size), most if group.n is not None else size)
    if name in together.at_most:
        least = max(least, together.at_most[name] - audit.min_cell + 1)
    else:
        least = max(least, size - sum(together.at_most.values()), 1)
    fewest, guess = max(least - together.not_flagged, 0) / least, together.flagged / size
    return most * np.array([[1 - share, share] for share in (guess, fewest, min(together.flagged / least, 1))])


def _most_rows(audit: SignedAudit, group: Group) -> float:
    if group.n is not None:
        return group.n
    unplaced = audit.most_rows - sum(other.n or 0 for other in audit.groups.values())
    return unplaced if group.covered else min(unplaced, audit.min_group * audit.rows_a_person)


def _among(treated: SignedCounts, whole: Array) -> Array:
    """The treated people's part of a group's `whole`. Only those who had the outcome stand for others."""
    known = np.nan_to_num(_shown([treated]))[0]
    part = np.array([known] * 3)
    if treated.tp is None or treated.fn is None:
        most = np.inf if treated.n is None else treated.n - known.sum()
        part[1, 2], part[2, 3] = min(whole[1, 2], most), min(whole[2, 3], most)
    return part


def _any_filling(treated: SignedCounts, audit: SignedAudit) -> Array:
    """The treated people's counts where nothing else bounds them. With no `n`, the audit's rows are the limit."""
    cells = _shown([treated])[0]
    most = audit.most_rows if treated.n is None else treated.n - np.nansum(cells)
    return np.where(np.isnan(cells), most * np.array([[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]]), cells)
