"""Plain arrays, given in place of the names of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand_curator.reading.table import Table, with_columns
from evenhand_shared.errors import BadInput, quoted

Column = str | ArrayLike
Columns = Sequence[str] | Mapping[str, ArrayLike] | pd.DataFrame


@dataclass
class GivenColumns:
    """Collects the arrays among a function's arguments, and gives each a name. They are matched by position."""

    data: pd.DataFrame | Table | None
    arrays: dict[str, pd.Series] = field(default_factory=dict)
    _index: pd.Index | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.data, pd.DataFrame | Table | None):
            raise BadInput("The data must be a DataFrame. Give arrays by name: audit(outcome=…, protected=…, score=…).")
        self._index = self.data.index if isinstance(self.data, pd.DataFrame) else None

    def one(self, role: str, given: object) -> object:
        if len(names := self.several(role, given)) > 1:
            raise BadInput(f"`{role}` must be one column, but {len(names)} were given.")
        return names[0] if names else None

    def several(self, role: str, given: object) -> list[object]:
        if isinstance(given, Mapping | pd.DataFrame):
            return [self._added(str(name), values) for name, values in given.items()]
        if given is None or (isinstance(given, list | tuple) and not given):
            return []
        if not pd.api.types.is_list_like(given):
            if self.data is None:
                raise BadInput(f"`{role}` names the column {quoted([given])}, but no table was given. Give its values.")
            return [given]
        if self._names_columns(given):
            return list(np.asarray(given, object))
        if np.ndim(np.asarray(given, object)) != 1 and np.shape(np.asarray(given))[1:] != (1,):
            raise BadInput(f"`{role}` must have one value for each row. Give several as a dict of arrays, by name.")
        name = given.name if isinstance(given, pd.Series) and isinstance(given.name, str) else role
        return [self._added(name, given)]

    def table(self) -> Table:
        table = Table.of(pd.DataFrame(self.arrays) if self.data is None else self.data)
        if self.data is None or not self.arrays:
            return table
        arrays = {name: values.set_axis(table.frame.index) for name, values in self.arrays.items()}
        return replace(table, frame=with_columns(table.frame, arrays))

    def _names_columns(self, given: object) -> bool:
        if self.data is None or not isinstance(given, list | tuple | pd.Index):
            return False
        return len(given) != len(self.data) or all(Table.of(self.data).has(str(name)) for name in given)

    def _added(self, name: str, given: object) -> str:
        if isinstance(given, pd.Series):
            if self._index is not None and len(given) == len(self._index) and not given.index.equals(self._index):
                raise BadInput(f"{quoted([name])} has another index than the rest. Align them, or give .to_numpy().")
            self._index = given.index if self._index is None else self._index
        is_plain = isinstance(given, pd.Series | pd.Categorical | list | tuple) and np.ndim(given) == 1
        values = pd.Series(given if is_plain else np.ravel(np.asarray(given))).reset_index(drop=True)
        others = [self.data] if self.data is not None else list(self.arrays.values())
        if others and len(values) != len(others[0]):
            raise BadInput(f"{quoted([name])} has {len(values):,} values, but there are {len(others[0]):,} rows.")
        while name in self.arrays or (self.data is not None and Table.of(self.data).has(name)):
            name += " (given)"
        self.arrays[name] = values
        return name
