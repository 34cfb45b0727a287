"""Outcomes and decisions, counted by group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import Groups
from evenhand_curator.dataset.people import headcount
from evenhand_shared.records import Array

CELLS = ("tn", "fp", "fn", "tp")
"""In the order of 2 × outcome + decision."""

RATES = {
    "tpr": (["tp"], ["tp", "fn"]),
    "fnr": (["fn"], ["tp", "fn"]),
    "fpr": (["fp"], ["fp", "tn"]),
    "tnr": (["tn"], ["fp", "tn"]),
    "selection": (["tp", "fp"], CELLS),
    "precision": (["tp"], ["tp", "fp"]),
    "npv": (["tn"], ["tn", "fn"]),
    "accuracy": (["tp", "tn"], CELLS),
}
"""The cells in each rate's numerator and denominator."""

_HITS, _TRIALS = (
    np.array([[cell in rate[part] for rate in RATES.values()] for cell in CELLS], float) for part in (0, 1)
)


_PRIOR_PAIRS = 100
"""As if this many pairs of a person's rows had been seen to be copies."""


def rate_places(names: Sequence[str]) -> list[int]:
    return [list(RATES).index(name) for name in names]


@dataclass(frozen=True)
class Cases:
    """The rows to judge."""

    groups: Groups
    outcome: Array
    decision: Array
    score: Array | None = None
    person: Array | None = None
    """Numbers from 0; None where each row is its own person."""

    def __post_init__(self) -> None:
        if self.person is not None:
            person, distinct = pd.factorize(self.person)
            object.__setattr__(self, "person", person if len(distinct) < len(person) else None)

    def __getitem__(self, rows: Array) -> "Cases":
        score, person = (None if values is None else values[rows] for values in (self.score, self.person))
        return Cases(self.groups[rows], self.outcome[rows], self.decision[rows], score, person)

    @classmethod
    def joined(cls, parts: Sequence["Cases"]) -> "Cases":
        """Scored cases with the same group names, and no person in common."""
        own = [np.arange(len(part.outcome)) if part.person is None else part.person for part in parts]
        outcome, decision, score = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("outcome", "decision", "score")
        )
        return cls(
            Groups(parts[0].groups.names, np.concatenate([part.groups.codes for part in parts])),
            outcome,
            decision,
            score,
            np.concatenate([person * len(parts) + place for place, person in enumerate(own)]),
        )

    @cached_property
    def cell(self) -> Array:
        return (2 * self.outcome + self.decision).astype(np.int8, copy=False)

    def headcount(self, codes: Array, size: int) -> Array:
        return np.bincount(codes, minlength=size) if self.person is None else headcount(codes, self.person, size)

    @cached_property
    def follows_one_threshold(self) -> bool:
        if self.score is None:
            return True
        flagged = self.decision == 1
        return bool(self.score[~flagged].max(initial=-np.inf) < self.score[flagged].min(initial=np.inf))


@dataclass(frozen=True)
class Tally:
    cells: Array
    """Rows, by group and cell."""
    heads: Array
    """People, by group and cell."""
    people: Array
    design_effects: Array
    """By group and rate: how much a person's repeated rows inflate the variance. At least 1."""

    @classmethod
    def of(cls, cases: Cases) -> "Tally":
        groups = len(cases.groups.names)
        place = cases.groups.codes.astype(np.intp, copy=False) * 4 + cases.cell
        cells = np.bincount(place, minlength=4 * groups).reshape(groups, 4)
        if cases.person is None:
            return cls(cells, cells, cells.sum(axis=1), np.ones((groups, len(RATES))))
        unit, units = pd.factorize(cases.person.astype(np.int64) * groups + cases.groups.codes)
        own = np.bincount(unit * 4 + cases.cell, minlength=4 * len(units)).reshape(-1, 4)
        group = units % groups
        heads = np.column_stack([np.bincount(group, counts > 0, groups) for counts in own.T]).astype(int)
        moments = np.array([[np.bincount(group, one * other, groups) for one in own.T] for other in own.T])
        return cls(cells, heads, np.bincount(group, minlength=groups), _design_effects(cells, moments))

    def widened(self, variance: Array) -> "Tally":
        """With a further `variance`, by group, on every rate."""
        hits, trials = self.cells @ _HITS, self.cells @ _TRIALS
        rate = (hits + 0.5) / (trials + 1)
        return replace(self, design_effects=self.design_effects + variance[:, None] * trials / (rate * (1 - rate)))

    def effective(self, cells: Array | None = None) -> tuple[Array, Array]:
        """Hits and trials by group and rate, shrunk to the independent rows that they are worth.

        `cells` may stand in for the tally's own; a rate that needs a NaN cell is NaN.
        """
        cells = self.cells if cells is None else cells
        scale = np.where(np.isnan(cells) @ _TRIALS > 0, np.nan, self.design_effects)
        known = np.nan_to_num(cells)
        return known @ _HITS / scale, known @ _TRIALS / scale


@np.errstate(divide="ignore", invalid="ignore")
def _design_effects(cells: Array, moments: Array) -> Array:
    """The variance of each rate with people as the unit, over its variance with rows as the unit."""
    trials = cells @ _TRIALS
    rate = cells @ _HITS / trials
    residual = _HITS - rate[:, None, :] * _TRIALS
    measured = np.einsum("gar,abg,gbr->gr", residual, moments, residual) / (trials * rate * (1 - rate))
    as_copies = np.einsum("ar,abg,br->gr", _TRIALS, moments, _TRIALS) / trials
    # A rate of 0 or 1 says nothing about how alike a person's rows are, so take them to be copies.
    measured = np.nan_to_num(np.where((rate > 0) & (rate < 1), measured, as_copies), nan=1)
    as_copies = np.nan_to_num(as_copies, nan=1)
    # A few people often seem less alike by chance, so no group is trusted below the likeness of all together.
    likeness = (((measured - 1) * trials).sum(axis=0) + _PRIOR_PAIRS) / (
        ((as_copies - 1) * trials).sum(axis=0) + _PRIOR_PAIRS
    )
    return np.maximum(measured, 1 + likeness.clip(0, 1) * (as_copies - 1))
