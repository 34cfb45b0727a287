"""Each row's group: a value of the protected column, a bracket of it, or a combination of several."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evenhand_curator.reading import spelling
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.limits import LIMITS
from evenhand_shared.records import Array

UNKNOWN = "unknown"
_MOST_VALUES_WITHOUT_BRACKETS = 20


@dataclass(frozen=True)
class Groups:
    names: list[str]
    codes: Array

    def __getitem__(self, rows: Array) -> Groups:
        return Groups(self.names, self.codes[rows])

    def sizes(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.names))

    def present(self) -> Groups:
        """Without the groups that have no row."""
        used = self.sizes() > 0
        if used.all():
            return self
        names = [name for name, is_used in zip(self.names, used, strict=True) if is_used]
        return Groups(names, (used.cumsum() - 1)[self.codes])

    def reference(self, wanted: str | None) -> int:
        """The place of the group named `wanted`, or else of the largest known group."""
        if wanted is None:
            return int(np.where(np.array(self.names) == UNKNOWN, 0, self.sizes()).argmax())
        if (place := spelling.places([wanted], self.names)[0]) < 0:
            raise BadInput(f"The reference {quoted([wanted])} is not one of the groups: {quoted(self.names, 20)}.")
        return int(place)


def read_groups(table: Table, columns: Sequence[str], brackets: Mapping[str, list[float]]) -> Groups:
    groups, *others = (_one_column(table, name, brackets.get(name)) for name in columns)
    for other in others:
        names = [f"{first} / {second}" for first in groups.names for second in other.names]
        groups = Groups(names, groups.codes * len(other.names) + other.codes).present()
        _require_few(len(groups.names), table, columns)
    return groups


def require_two(groups: Groups, table: Table, columns: Sequence[str]) -> Groups:
    if len(set(groups.names) - {UNKNOWN}) < 2:
        raise BadInput(
            f"{table.source}: {quoted(columns)} holds only {quoted(groups.names)}, but two groups are needed "
            "for a comparison. Check the column, and that the file is not filtered."
        )
    return groups


def roles_in(table: Table, roles: Roles, unbracketed: Collection[str] = ()) -> Roles:
    """The roles under the table's own spellings, with brackets for numeric protected columns."""
    protected = [table.name(name) for name in roles.protected]
    also_by = [table.name(name) for name in roles.also_by]
    bracketed = [name for name in protected + also_by if name not in unbracketed]
    own_names = {
        "outcome": table.name(roles.outcome),
        "protected": protected,
        "person": roles.person and table.name(roles.person),
        "also_by": also_by,
        "bands": with_default_brackets(table, bracketed, roles.bands),
    }
    return roles.model_copy(update=own_names)


def with_default_brackets(
    table: Table, columns: Sequence[str], brackets: Mapping[str, list[float]]
) -> dict[str, list[float]]:
    """Add brackets at the quartiles for each column that holds many different numbers and has none."""
    result = {table.name(name): starts for name, starts in brackets.items()}
    for name in map(table.name, columns):
        many = len(table.categories(name).categories) > _MOST_VALUES_WITHOUT_BRACKETS
        if many and name not in result and inferred_kind(table, name) != "category":
            values = table.numbers(name)
            quartiles = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="inverted_cdf"))
            above_least = values[values > np.nanmin(values)].min()
            result[name] = np.unique(quartiles.clip(above_least)).tolist()
    return result


def _one_column(table: Table, name: str, starts: list[float] | None) -> Groups:
    if starts:
        values = table.numbers(name)
        edges = [np.format_float_positional(start, trim="-") for start in starts]
        between = [f"{low}–<{high}" for low, high in pairwise(edges)]
        names = [f"<{edges[0]}", *between, f"{edges[-1]}+"]
        codes = np.where(np.isnan(values), -1, np.digitize(values, starts))
    else:
        cells = table.categories(name)
        _require_few(len(cells.categories), table, [name])
        names, codes = list(cells.categories), cells.codes.astype(np.intp)
    if (is_empty := codes < 0).any():
        if (unknown := spelling.places([UNKNOWN], names)[0]) < 0:
            names, unknown = [*names, UNKNOWN], len(names)
        codes = np.where(is_empty, unknown, codes)
    return Groups(names, codes).present()


def _require_few(count: int, table: Table, columns: Sequence[str]) -> None:
    if count > LIMITS.groups:
        raise BadInput(
            f"{table.source}: {quoted(columns)} gives {count:,} groups; the limit is {LIMITS.groups}. Choose "
            "a column with fewer values, or cut numbers into brackets with --bands."
        )
