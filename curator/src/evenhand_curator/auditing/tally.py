"""Outcomes and decisions, counted by group."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.weighted_cut import top_by_weight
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

HITS, TRIALS = (np.array([[cell in rate[part] for rate in RATES.values()] for cell in CELLS], float) for part in (0, 1))

_BY_ROW = ("groups", "outcome", "decision", "score", "person", "tied", "key", "treated", "delivery")
_BY_ROW_IN_TABLES = ("stratum", "weight", "count")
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
    _: KW_ONLY
    rule: Rule | None = None
    """What made the decisions. None if they came as they are."""
    tied: Array | None = None
    key: Array | None = None
    """A number for each row that does not depend on the rows' order. It orders tied rows of one group and outcome."""
    treated: Array | None = None
    delivery: Array | None = None
    """Under monitoring, the list that each row was on. Each list had a cut of its own."""
    stratum: Groups | None = None
    """Groups are compared only within these."""
    weight: Array | None = None
    """Survey weights, with a mean of 1."""
    count: Array | None = None
    """How many people each row is. Only for decisions with no scores."""
    has_outcomes: bool = True
    """If not, `outcome` is all 0 and only the share flagged means anything."""

    def __post_init__(self) -> None:
        if self.person is not None:
            person, distinct = pd.factorize(self.person)
            object.__setattr__(self, "person", person if len(distinct) < len(person) else None)

    def __getitem__(self, rows: Array) -> Cases:
        columns = {name: getattr(self, name) for name in _BY_ROW + _BY_ROW_IN_TABLES}
        return replace(self, **{name: own[rows] for name, own in columns.items() if own is not None})

    @classmethod
    def scored(cls, groups: Groups, outcome: Array, score: Array, rule: Rule, person: Array | None = None) -> Cases:
        return cls(groups, outcome, np.zeros(len(score), np.int8), score, person).under(rule)

    def under(self, rule: Rule) -> Cases:
        """With the decisions that `rule` makes."""
        if self.score is None or rule.kind == "decisions":
            return replace(self, rule=rule)
        kind = 4 * self.groups.codes + 2 * self.outcome + (0 if self.treated is None else self.treated)
        if self.stratum is not None:
            kind = kind * len(self.stratum.names) + self.stratum.codes
        if self.weight is not None and rule.capacity:
            own = top_by_weight(self.score, self.weight, rule.capacity, kind, self.key)
            return replace(self, decision=own.flagged, rule=rule, tied=own.tied)
        flagged, tied = np.zeros(len(kind), np.int8), np.zeros(len(kind), bool)
        for rows in self._lists():
            own = rule.decide_evenly(self.score[rows], None, kind[rows], None if self.key is None else self.key[rows])
            flagged[rows], tied[rows] = own.flagged, own.tied
        return replace(self, decision=flagged, rule=rule, tied=tied)

    def at_share_of(self, other: Cases) -> Cases:
        """With as many flagged, from the top, as `other` flags of the same rows."""
        return self.under(Rule(kind="capacity", places=int(other.decision.sum())))

    def _lists(self) -> list[Array | slice]:
        if self.delivery is None:
            return [slice(None)]
        return list(pd.Series(self.delivery).groupby(self.delivery).indices.values())

    @classmethod
    def joined(cls, parts: Sequence[Cases]) -> Cases:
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
        # The curator's own draw may part people with the same score. A vendor's decisions may not.
        parts_ties = self.delivery is not None or (self.rule is not None and self.rule.kind == "capacity")
        for rows in self._lists():
            score, flagged = self.score[rows], self.decision[rows] == 1
            last_cleared, first_flagged = score[~flagged].max(initial=-np.inf), score[flagged].min(initial=np.inf)
            if last_cleared > first_flagged or (last_cleared == first_flagged and not parts_ties):
                return False
        return True


@dataclass(frozen=True)
class Tally:
    cells: Array
    """Rows, by group and cell."""
    heads: Array
    """People, by group and cell."""
    people: Array
    design_effects: Array
    """By group and rate: how much the variance exceeds that of independent rows."""
    unweighted: Array | None = None
    """Where `cells` are sums of weights, the rows themselves."""

    @property
    def rows(self) -> Array:
        return self.cells if self.unweighted is None else self.unweighted

    @classmethod
    def of(cls, cases: Cases) -> Tally:
        groups = len(cases.groups.names)
        place = cases.groups.codes.astype(np.intp, copy=False) * 4 + cases.cell
        if cases.weight is not None:
            sums, squares = (np.bincount(place, cases.weight**power, 4 * groups).reshape(-1, 4) for power in (1, 2))
            plain = cls.of(replace(cases, weight=None))
            effects = plain.design_effects * _effects_of_weights(sums, squares)
            return cls(sums, plain.heads, plain.people, effects, plain.cells)
        cells = np.bincount(place, cases.count, 4 * groups).astype(np.int64, copy=False).reshape(groups, 4)
        if cases.person is None:
            return cls(cells, cells, cells.sum(axis=1), np.ones((groups, len(RATES))))
        unit, units = pd.factorize(cases.person.astype(np.int64) * groups + cases.groups.codes)
        own = np.bincount(unit * 4 + cases.cell, minlength=4 * len(units)).reshape(-1, 4)
        group = units % groups
        heads = np.column_stack([np.bincount(group, counts > 0, groups) for counts in own.T]).astype(int)
        moments = np.array([[np.bincount(group, one * other, groups) for one in own.T] for other in own.T])
        return cls(cells, heads, np.bincount(group, minlength=groups), _design_effects(cells, moments))

    def widened(self, variance: Array) -> Tally:
        """With a further `variance`, by group, on every rate."""
        hits, trials = self.cells @ HITS, self.cells @ TRIALS
        rate = (hits + 0.5) / (trials + 1)
        return replace(self, design_effects=self.design_effects + variance[:, None] * trials / (rate * (1 - rate)))

    def effective(self, cells: Array | None = None) -> tuple[Array, Array]:
        """Hits and trials by group and rate, shrunk to the independent rows that they are worth.

        `cells` may stand in for the tally's own; a rate that needs a NaN cell is NaN.
        """
        cells = self.cells if cells is None else cells
        scale = np.where(np.isnan(cells) @ TRIALS > 0, np.nan, self.design_effects)
        known = np.nan_to_num(cells)
        return known @ HITS / scale, known @ TRIALS / scale


@np.errstate(divide="ignore", invalid="ignore")
def _effects_of_weights(sums: Array, squares: Array) -> Array:
    """The linearised variance of each weighted rate over the binomial one, or Kish's Σw² / Σw if that is more.

    The first is right on average, but too small whenever the few heavy rows happen to be alike.
    """
    trials = sums @ TRIALS
    rate = sums @ HITS / trials
    linearised = (squares[..., None] * (HITS - rate[:, None, :] * TRIALS) ** 2).sum(axis=1) / (
        trials * rate * (1 - rate)
    )
    linearised = np.where((rate > 0) & (rate < 1), linearised, 0)
    return np.nan_to_num(np.maximum(linearised, squares @ TRIALS / trials), nan=1)


@np.errstate(divide="ignore", invalid="ignore")
def _design_effects(cells: Array, moments: Array) -> Array:
    """The variance of each rate with people as the unit, over its variance with rows as the unit."""
    trials = cells @ TRIALS
    rate = cells @ HITS / trials
    residual = HITS - rate[:, None, :] * TRIALS
    measured = np.einsum("gar,abg,gbr->gr", residual, moments, residual) / (trials * rate * (1 - rate))
    as_copies = np.einsum("ar,abg,br->gr", TRIALS, moments, TRIALS) / trials
    # A rate of 0 or 1 says nothing about how alike a person's rows are, so take them to be copies.
    measured = np.nan_to_num(np.where((rate > 0) & (rate < 1), measured, as_copies), nan=1)
    as_copies = np.nan_to_num(as_copies, nan=1)
    # A few people often seem less alike by chance, so no group is trusted below the likeness of all together.
    likeness = (((measured - 1) * trials).sum(axis=0) + _PRIOR_PAIRS) / (
        ((as_copies - 1) * trials).sum(axis=0) + _PRIOR_PAIRS
    )
    return np.maximum(measured, 1 + likeness.clip(0, 1) * (as_copies - 1))
