"""One row of plausible values for each segment, under the features' own names and types."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import as_numbers, categorical, kind_of, kinds_of, typed
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array, Record, StoredArray

_SIGNIFICANT_DIGITS = 5


class TypicalRows(Record):
    kinds: dict[str, Kind]
    levels: dict[str, list[str]]
    values: StoredArray
    """By segment and column: a number, or a place in the column's `levels`. NaN is missing."""

    @classmethod
    def of(cls, rows: pd.DataFrame | Mapping[str, pd.Series]) -> Self:
        """One segment for each of these rows."""
        columns = dict(rows.items())
        kinds = {name: kind_of(column) for name, column in columns.items()}
        levels = {name: list(columns[name].array.categories) for name in kinds if kinds[name] == "category"}
        return cls(kinds=kinds, levels=levels, values=np.column_stack(list(map(as_numbers, columns.values()))))

    @classmethod
    def fit(cls, features: pd.DataFrame, segment: Array, segments: int, min_cell: int) -> Self:
        """The value that most members have, or else their mean or commonest level. No two segments get the same row."""
        kinds = kinds_of(features)
        columns = [as_numbers(column) for _, column in features.items()]
        values = np.column_stack(
            [
                _typical(column, kind, segment, segments, min_cell)
                for column, kind in zip(columns, kinds.values(), strict=True)
            ]
        )
        taken: set[bytes] = set()
        for place, row in enumerate(values):
            if row.tobytes() in taken:
                others = _variations(row, columns, segment == place, min_cell)
                values[place] = next((other for other in others if other.tobytes() not in taken), row)
            taken.add(values[place].tobytes())
        return cls.of(features.iloc[:0]).model_copy(update={"values": values})

    def __len__(self) -> int:
        return len(self.values)

    def take(self, segment: Array) -> pd.DataFrame:
        return pd.DataFrame(self.columns(segment), copy=False)

    def columns(self, segment: Array) -> dict[str, pd.api.extensions.ExtensionArray | Array]:
        columns = {
            name: categorical(np.nan_to_num(values, nan=-1).astype(np.intp), self.levels[name])
            if kind == "category"
            else typed(values, kind)
            for (name, kind), values in zip(self.kinds.items(), self.values.T, strict=True)
        }
        return {name: column.take(segment) for name, column in columns.items()}


def _typical(column: Array, kind: Kind, segment: Array, segments: int, min_cell: int) -> Array:
    present = ~np.isnan(column)
    holders = np.bincount(segment[present], minlength=segments)
    if kind == "category":
        levels = int(np.max(column[present], initial=0)) + 1
        counts = np.bincount(segment[present] * levels + column[present].astype(np.intp), minlength=segments * levels)
        values = counts.reshape(segments, levels).argmax(axis=1).astype(float)
    else:
        means = np.bincount(segment[present], column[present], segments) / holders.clip(1)
        values = means.round() if kind != "number" else np.array([float(f"{m:.{_SIGNIFICANT_DIGITS}g}") for m in means])
        # A value that over half of the members have is their median.
        medians = pd.Series(column).groupby(segment).median().reindex(range(segments)).to_numpy()
        shared = np.bincount(segment, column == medians[segment], segments)
        values = np.where((2 * shared > holders) & (shared >= min_cell), medians, values)
    return np.where(2 * holders > np.bincount(segment, minlength=segments), values + 0.0, np.nan)


def _variations(row: Array, columns: list[Array], members: Array, min_cell: int) -> Iterator[Array]:
    """`row` with one value changed, beginning with the values that most set the members apart."""
    changes = []
    for place, column in enumerate(columns):
        values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        lift = np.bincount(which[members], minlength=len(values)) / max(members.sum(), 1) - counts / len(column)
        changes += [
            (-lift[one], place, values[one]) for one in np.flatnonzero((counts >= min_cell) & ~np.isnan(values))
        ]
    for _, place, value in sorted(changes):
        changed = row.copy()
        changed[place] = value
        yield changed
