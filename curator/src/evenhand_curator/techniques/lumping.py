"""Rare values point at a few people, so they are lumped before any technique sees them."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand_curator.dataset.people import People
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import categorical, floats, kind_of, typed
from evenhand_shared.records import Record

OTHER = "(other)"


class Levels(Record):
    kept: list[str]
    fallback: int
    """Where rare and unseen values go: the lump, or the commonest level if the lump would be rare too."""
    lumped: int = Field(alias="pooled")

    @classmethod
    def fit(cls, column: pd.Series, people: People, min_cell: int) -> Self:
        levels, codes = column.array.categories, column.array.codes.astype(np.intp)
        heads = people.headcount(codes + 1, len(levels) + 1)[1:]
        common = (heads >= min_cell) & (spelling.keys(levels) != OTHER)
        is_lumped = spelling.places(levels, levels[common]) < 0  # a rare 01 joins a common 1
        in_lump = people.headcount(np.append(is_lumped, False)[codes].astype(np.intp), 2)[1]
        lumped = np.count_nonzero(heads[~common])
        if in_lump >= min_cell or not common.any():
            return cls(kept=[*levels[common], OTHER], fallback=common.sum(), lumped=lumped)
        return cls(kept=list(levels[common]), fallback=heads[common].argmax(), lumped=lumped)

    def apply(self, column: pd.Series) -> pd.Categorical:
        if column.array.categories.tolist() == self.kept:
            return column.array
        places = spelling.places(column.array.categories, self.kept)
        return categorical(np.append(np.where(places < 0, self.fallback, places), -1)[column.array.codes], self.kept)


class Lumping(Record):
    categories: dict[str, Levels]
    constants: dict[str, float]
    """Yes/no columns in which one answer is rare, and the answer that everyone gets."""

    @classmethod
    def fit(cls, people: People, min_cell: int) -> Self:
        categories, constants = {}, {}
        for name, column in [*people.features.items(), *people.protected.items()]:
            if kind_of(column) == "category":
                categories[name] = Levels.fit(column, people, min_cell)
            elif (constant := _only_common_answer(column, people, min_cell)) is not None:
                constants[name] = constant
        return cls(categories=categories, constants=constants)

    def apply(self, columns: pd.DataFrame) -> pd.DataFrame:
        if not any(name in self.constants or name in self.categories for name in columns):
            return columns.reset_index(drop=True)

        def lumped(name: str, column: pd.Series) -> object:
            if name in self.constants:
                return typed(np.where(column.isna(), np.nan, self.constants[name]), kind_of(column))
            return self.categories[name].apply(column) if name in self.categories else column.array

        return pd.DataFrame({name: lumped(name, column) for name, column in columns.items()}, copy=False)

    @property
    def columns(self) -> list[str]:
        return [*(name for name, levels in self.categories.items() if levels.lumped), *self.constants]


def _only_common_answer(column: pd.Series, people: People, min_cell: int) -> float | None:
    values = floats(column)
    if len(np.unique(values[:: len(values) // 100 + 1])) > 3:
        return None
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    answer = (values == low) + 2 * ((values == high) & (low != high))
    if np.isnan(low) or np.count_nonzero(answer) < np.count_nonzero(~np.isnan(values)):
        return None
    heads = people.headcount(answer, 3)[1:]
    return float([low, high][heads.argmax()]) if heads.min() < min_cell else None
