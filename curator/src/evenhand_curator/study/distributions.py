"""How each column is spread within each group and outcome. No share rests on fewer than `min_cell` people."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from evenhand_curator.auditing.figures import number
from evenhand_curator.auditing.suppression import is_small
from evenhand_curator.dataset.people import headcount
from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_curator.techniques.lumping import OTHER
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array, Record

OUTCOMES = ("negative", "positive")
_BINS = 12
_MOST_LEVELS = 8

Shares = dict[str, dict[str, list[float]]]
"""By group and outcome."""


class Distribution(Record):
    kind: Kind
    labels: list[str]
    shares: Shares


class Correlations(Record):
    with_outcome: dict[str, dict[str, float | None]]
    """By column and group."""
    pairs: dict[str, dict[str, dict[str, float | None]]]
    """By pair of columns, group and outcome."""


@dataclass(frozen=True)
class Parts:
    """The rows, by group and outcome."""

    groups: list[str]
    part: Array
    """2 × group + outcome."""
    person: Array
    min_cell: int

    def is_safe(self, codes: Array) -> bool:
        size = (int(codes.max()) + 1) * 2 * len(self.groups)
        return not is_small(headcount(codes * 2 * len(self.groups) + self.part, self.person, size), self.min_cell).any()

    def shares(self, codes: Array, size: int) -> Shares:
        counts = np.bincount(self.part * size + codes, minlength=2 * len(self.groups) * size).reshape(-1, 2, size)
        shares = (counts / counts.sum(axis=2, keepdims=True).clip(1)).round(4).tolist()
        return {group: dict(zip(OUTCOMES, own, strict=True)) for group, own in zip(self.groups, shares, strict=True)}


def is_yes_no(column: pd.Series) -> bool:
    return kind_of(column) != "category" and bool(column.dropna().isin([0, 1]).all())


def common_items(features: pd.DataFrame, parts: Parts, most: int) -> dict[str, dict[str, dict[str, float]]]:
    """The yes/no columns that most people have, with the share who do."""
    has = {name: (floats(column) == 1).astype(np.intp) for name, column in features.items() if is_yes_no(column)}
    items: dict[str, dict[str, dict[str, float]]] = {}
    for name in sorted(has, key=lambda name: -has[name].sum()):
        if len(items) < most and parts.is_safe(has[name]):
            shares = parts.shares(has[name], 2)
            items[name] = {group: {outcome: own[outcome][1] for outcome in OUTCOMES} for group, own in shares.items()}
    return items


def distribution(column: pd.Series, parts: Parts) -> Distribution | None:
    """Shares by range or by level. None where not even two can be told apart safely."""
    labels, codes = _levels(column, parts) if kind_of(column) == "category" else _ranges(column, parts)
    if len(labels) < 2:
        return None
    return Distribution(kind=kind_of(column), labels=labels, shares=parts.shares(codes, len(labels)))


def correlations(numbers: pd.DataFrame, parts: Parts) -> Correlations:
    """Each column with the outcome, by group; and each pair of columns, by group and outcome."""
    values = {name: floats(column) for name, column in numbers.items()}
    outcome, group = (parts.part % 2).astype(float), parts.part // 2

    def correlation(one: Array, other: Array, rows: Array) -> float | None:
        known = rows & ~np.isnan(one) & ~np.isnan(other)
        if known.sum() < 4 * parts.min_cell or not (one[known].std() and other[known].std()):
            return None
        return number(round(np.corrcoef(one[known], other[known])[0, 1], 2))

    places = list(enumerate(parts.groups))
    return Correlations(
        with_outcome={
            name: {own: correlation(one, outcome, group == g) for g, own in places} for name, one in values.items()
        },
        pairs={
            f"{one} ~ {other}": {
                own: {
                    side: correlation(values[one], values[other], parts.part == 2 * g + y)
                    for y, side in enumerate(OUTCOMES)
                }
                for g, own in places
            }
            for one, other in combinations(values, 2)
        },
    )


def _levels(column: pd.Series, parts: Parts) -> tuple[list[str], Array]:
    own, levels = column.array.codes.astype(np.intp), column.array.categories
    labels, codes = [OTHER], np.zeros(len(own), np.intp)
    for level in np.argsort(-np.bincount(own[own >= 0], minlength=len(levels)), kind="stable")[:_MOST_LEVELS]:
        if (own == level).any() and parts.is_safe(finer := np.where(own == level, len(labels), codes)):
            labels, codes = [*labels, levels[level]], finer
    return ([*labels[1:], OTHER], (codes - 1) % len(labels)) if (codes == 0).any() else (labels[1:], codes - 1)


def _ranges(column: pd.Series, parts: Parts) -> tuple[list[str], Array]:
    """Ranges with round limits. Missing values get their own if they are many, and else join the lowest."""
    values = floats(column)
    if (missing := np.isnan(values)).all():
        return [], np.zeros(len(values), np.intp)
    apart = missing.any() and parts.is_safe(missing.astype(np.intp))
    filled, starts = np.where(missing, -np.inf, values), list[float]()

    def binned(limits: list[float]) -> Array:
        return np.where(missing & apart, len(limits) + 1, np.searchsorted(limits, filled, side="right"))

    steps = np.nanquantile(values, np.arange(1, _BINS) / _BINS, method="lower")
    for start in sorted({float(f"{step:.3g}") for step in steps}):
        in_last_range = values[values >= max(starts, default=-np.inf)]
        if in_last_range.min() < start <= in_last_range.max() and parts.is_safe(binned([*starts, start])):
            starts.append(start)
    labels = [f"<{starts[0]:g}", *(f"{start:g}–" for start in starts)] if starts else ["(any)"]
    return [*labels, *["(missing)"] * bool(apart)], binned(starts)
