"""A column cut into a few ranges or levels, for counting."""

import numpy as np
import pandas as pd

from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_shared.records import Array


def value_codes(column: pd.Series, bins: int = 64) -> Array:
    """A small number for each value, or for each of `bins` ranges where there are more values than that."""
    if kind_of(column) == "category":
        return column.array.codes.astype(np.intp) + 1
    values = floats(column)
    present = values[~np.isnan(values)]
    edges = np.unique(present)
    if len(edges) > bins:
        steps = np.quantile(present, np.linspace(0, 1, bins + 1), method="inverted_cdf")
        # A common value, such as 0, gets a range of its own.
        edges = np.union1d(steps, np.nextafter(steps[1:][np.diff(steps) == 0], np.inf))
    return np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values, side="right"))
