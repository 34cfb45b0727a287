"""Disparate impact repair (Feldman et al. 2015): give each column the same distribution in every group.

A number goes to its quantile within its group, and from there to the median of the groups' quantile
functions. A category moves as few people as possible. Columns are repaired one at a time, so their
combinations can still give the group away; only a column that another determines follows that one.

All groups must share one set of output values, or a value would itself name the group. So ties are
broken by a random draw, and a partial `level` repairs that share of people in full rather than moving
everyone part of the way.
"""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand_curator.catalogue import Traits
from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import categorical, floats, kind_of, typed
from evenhand_curator.techniques.base import Setup, Technique, steering_groups
from evenhand_curator.techniques.derived import Derived, derived_columns
from evenhand_curator.techniques.ranks import edges_below
from evenhand_shared.records import Array, Record, StoredArray
from evenhand_vendor.encoding import distinct

_MOST_KNOTS = 512


class DiSettings(Record):
    level: float = Field(1.0, ge=0, le=1, description="The share of people repaired, from 0 to 1.")


class LevelRepair(Record):
    """Moves people between levels, numbered from 0, until each group has the median shares."""

    stay: StoredArray
    """By group and level: the chance of staying."""
    destinations: StoredArray
    """By group: the cumulative chances of where those who move go."""

    @classmethod
    def fit(cls, counts: Array, steering: Array) -> Self:
        """`counts` are by group and level."""
        counts = _with_everyone(counts)
        shares = counts / counts.sum(axis=1, keepdims=True)
        target = np.median(shares[:-1][steering], axis=0)
        target = target / target.sum() if target.any() else shares[-1]
        shortfall = (target - shares).clip(0) + 1e-12 * target
        return cls(
            stay=np.where(shares > 0, np.minimum(target / shares.clip(1e-300), 1), target > 0),
            destinations=shortfall.cumsum(axis=1) / shortfall.sum(axis=1, keepdims=True),
        )

    def apply(self, level: Array, group: Array, draw: Array) -> Array:
        stay = self.stay[group, level]
        result, moving = level.copy(), np.flatnonzero(draw >= stay)
        # What is left of the draw, stretched back to [0, 1), picks the destination.
        onward = (draw[moving] - stay[moving]) / (1 - stay[moving])
        for one in np.unique(group[moving]):
            own = group[moving] == one
            result[moving[own]] = np.searchsorted(self.destinations[one, :-1], onward[own], side="right")
        return result


class CategoryRepair(Record):
    kind: Literal["category"] = "category"
    levels: list[str]
    moves: LevelRepair
    """Level 0 is a missing value."""

    @classmethod
    def fit(cls, column: pd.Series, members: list[Array], steering: Array) -> Self:
        levels, level = list(column.array.categories), column.array.codes.astype(np.intp) + 1
        counts = np.array([np.bincount(level.take(rows), minlength=len(levels) + 1) for rows in members])
        return cls(levels=levels, moves=LevelRepair.fit(counts, steering))

    def apply(self, column: pd.Series, people: People, repaired: Array) -> pd.Categorical:
        level = np.append(spelling.places(column.array.categories, self.levels), -1)[column.array.codes] + 1
        moved = self.moves.apply(level, people.group, people.draw(f"di level {column.name}"))
        return categorical(np.where(repaired, moved, level) - 1, self.levels)


class NumberRepair(Record):
    kind: Literal["number"] = "number"
    knots: StoredArray
    """A value counts as the first knot at or above it."""
    below: StoredArray
    """By group: the share of values below each knot, and then 1."""
    steps: StoredArray
    values: StoredArray
    """The shared quantile function: `values[i]` up to the quantile `steps[i]`."""
    presence: LevelRepair

    @classmethod
    def fit(cls, column: pd.Series, members: list[Array], steering: Array) -> Self:
        numbers = floats(column)
        ordered = [np.sort(numbers.take(rows)) for rows in members]  # missing values come last
        knots = _knots([own[: own.searchsorted(np.nan)] for own in ordered])
        counts = np.diff([own.searchsorted(knots, side="right") for own in ordered], prepend=0)
        present = counts.sum(axis=1)
        presence = LevelRepair.fit(np.column_stack([list(map(len, members)) - present, present]), steering)
        if not present.any():
            counts += 1  # an empty column still needs a distribution, though nobody gets a value from it
        up_to = _with_everyone(counts).cumsum(axis=1)
        up_to = up_to / up_to[:, -1:]
        leading = up_to[:-1][steering]
        steps = np.unique(leading)
        values = np.median([knots[np.searchsorted(own, steps - 1e-13)] for own in leading], axis=0)
        below = np.pad(up_to, ((0, 0), (1, 0)))
        return cls(knots=knots, below=below, steps=steps[steps > 0], values=values[steps > 0], presence=presence)

    def apply(self, column: pd.Series, people: People, repaired: Array) -> Array:
        numbers, group = floats(column), people.group
        present = ~np.isnan(numbers)
        place = edges_below(self.knots[:-1], numbers)
        place += np.multiply(group, len(self.knots), dtype=np.intp)
        draw = people.draw(f"di quantile {column.name}")
        quantile = np.diff(self.below).take(place)
        quantile *= draw
        quantile += self.below[:, :-1].take(place)
        np.copyto(quantile, draw, where=~present)
        # A quantile that equals a step has passed it.
        values = self.values.take(edges_below(np.nextafter(self.steps[:-1], 0), quantile))
        if not (self.presence.stay[:, 1] == 1).all() or not present.all():
            kept = self.presence.apply(present.astype(np.intp), group, people.draw(f"di level {column.name}"))
            values = np.where(kept, values, np.nan)
        return typed(values if repaired.all() else np.where(repaired, values, numbers), kind_of(column))


class DisparateImpactRepair(Technique):
    summary = translatable(
        "Each of your values is replaced by the one that holds the same rank in all groups taken together."
    )
    depends_on_order = False

    level: float
    columns: dict[str, NumberRepair | CategoryRepair]
    derived: dict[str, Derived]
    unsteered: list[int]

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        """A number x in group g becomes F⁻¹(F_g(x)), where F⁻¹(u) is the median over the groups of F_g⁻¹(u)."""
        steering = steering_groups(people, np.zeros(len(people), np.intp), setup.policy.min_group)
        members = [np.flatnonzero(people.group == one) for one in range(len(steering))]
        derived = derived_columns(people.features)
        columns = {
            name: (CategoryRepair if kind_of(column) == "category" else NumberRepair).fit(column, members, steering)
            for name, column in people.features.items()
            if name not in derived
        }
        return cls(
            level=setup.own(DiSettings).level,
            columns=columns,
            derived=derived,
            unsteered=np.flatnonzero(~steering).tolist(),
        )

    def apply(self, people: People) -> pd.DataFrame:
        repaired = people.draw("di") < self.level
        columns = {name: repair.apply(people.features[name], people, repaired) for name, repair in self.columns.items()}
        for name, derived in self.derived.items():
            followed = derived.apply(pd.Series(columns[derived.source], copy=False))
            columns[name] = (
                followed if repaired.all() else followed.where(repaired, people.features[name].array)
            ).array
        return pd.DataFrame({name: columns[name] for name in people.features}, copy=False)

    @classmethod
    def foreseen(cls, listed: Traits, setup: Setup) -> Traits:
        return listed if setup.own(DiSettings).level > 0 else Traits()

    def traits(self, listed: Traits) -> Traits:
        return listed if self.level > 0 else Traits()

    @property
    def unsteered_groups(self) -> list[int]:
        return self.unsteered


def _knots(ordered: list[Array]) -> Array:
    """The distinct values of these sorted arrays, or evenly spaced quantiles if there are too many."""
    knots = np.unique(np.concatenate([distinct(own) for own in ordered]))
    if len(knots) > _MOST_KNOTS:
        up_to: Array = np.sum([own.searchsorted(knots, side="right") for own in ordered], axis=0)
        return knots[np.unique(np.searchsorted(up_to / up_to[-1], np.linspace(0, 1 - 1e-12, _MOST_KNOTS)))]
    return knots if len(knots) else np.zeros(1)


def _with_everyone(counts: Array) -> Array:
    """A last row for unseen groups, and any group without a row, get everyone's counts."""
    counts = np.vstack([counts, np.zeros_like(counts[0])])
    return np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
