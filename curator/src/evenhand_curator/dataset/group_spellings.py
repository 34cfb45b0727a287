"""Groups in a later file must be the register's. Someone who is taken to have no group is not concealed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import UNKNOWN
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted


def respelt(table: Table, roles: Roles, same_groups: Mapping[str, str]) -> Table:
    """With each key of `same_groups` replaced by its value in the protected columns. `unknown` empties the cell."""
    columns = {}
    for name in filter(table.has, _named_groups(roles) if same_groups else []):
        cells = table.categories(name)
        levels = respelt_names(cells.categories, same_groups)
        columns[table.name(name)] = pd.array(np.array([*levels, ""], object)[cells.codes], "str")
    return replace(table, frame=with_columns(table.frame, columns)) if columns else table


def respelt_names(names: Sequence[str], same_groups: Mapping[str, str]) -> list[str]:
    meant = ["" if value.lower() == UNKNOWN else value for value in same_groups.values()]
    places = spelling.places(names, list(same_groups))
    return [name if place < 0 else meant[place] for name, place in zip(names, places, strict=True)]


def require_known_groups(table: Table, roles: Roles, register: pd.DataFrame) -> None:
    for name in filter(table.has, _named_groups(roles)):
        cells, known = table.categories(name), list(spelling.as_categories(register[name]).categories)
        strange = (spelling.places(cells.categories, known) < 0) & (spelling.keys(cells.categories) != UNKNOWN)
        if strange.any():
            values, rows = cells.categories[strange], int(np.append(strange, False)[cells.codes].sum())
            raise BadInput(
                f"{table.source}: {quoted([name])} is {quoted(values)} in {rows:,} row(s), but the register's groups "
                f"are {quoted(known, 10)}. Say which group each is, as in --same-group {values[0]}=GROUP, or under "
                f"`same_groups` in curator.toml. For a group that the register lacks, give {values[0]}={UNKNOWN}."
            )


def _named_groups(roles: Roles) -> list[str]:
    return [name for name in roles.protected if name not in roles.bands]
