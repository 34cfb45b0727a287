"""Columns that cannot be trusted. Each is an error only for a command that uses it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.errors import quoted
from evenhand_shared.records import Array

# In English and in Danish. #N/A is how a spreadsheet says that a value is missing, and is not among them.
_SPREADSHEET_ERRORS = """
    #REF! #DIV/0! #VALUE! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN! #PYTHON!
    #GETTING_DATA #ERROR! #REFERENCE! #DIVISION/0! #VÆRDI! #NAVN? #NUMMER! #NUL! #OVERLØB! #BEREGN!
"""


def column_flaws(cells: Cells, keep: Array) -> dict[str, str]:
    """What is wrong in the rows to `keep`, by the name of the column, or of the first of several so named."""
    flaws: dict[str, str] = {}
    first_named: dict[str, int] = {}
    for place, key in enumerate(spelling.keys(cells.names)):
        first = first_named.setdefault(key, place)
        name, column = cells.names[first], cells.columns[place]
        if first == place:
            if len(rows := np.flatnonzero(_is_error(column) & keep)):
                examples = ", ".join(f"{cells.address(row, place)} has {column.iloc[row]}" for row in rows[:3].tolist())
                flaws[name] = (
                    f"{quoted([name])} holds a spreadsheet's error in {len(rows):,} cell(s): {examples}. Correct or "
                    "empty them."
                )
        elif len(rows := np.flatnonzero(_differ(cells.columns[first], column) & keep)):
            flaws[name] = (
                f"there is more than one column named {quoted([name])}, and they differ, first in "
                f"{cells.address(int(rows[0]), place)}. Rename or remove one."
            )
    return flaws


def _is_error(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return np.zeros(len(column), bool)
    codes, texts = spelling.coded_texts(column)
    found = pc.is_in(texts, pa.array(_SPREADSHEET_ERRORS.split(), texts.type))
    return np.append(found.to_numpy(zero_copy_only=False), False)[codes]


def _differ(first: pd.Series, second: pd.Series) -> Array:
    return spelling.keys(spelling.as_texts(first)) != spelling.keys(spelling.as_texts(second))
