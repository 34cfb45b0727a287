"""Columns that say how much each row counts: a number of people, or a survey weight."""

import numpy as np

from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

_MOST_PEOPLE, _MOST_SCORED_PEOPLE = 10**12, 20_000_000


def read_weights(table: Table, name: str) -> Array:
    values = table.numbers(name)
    table.reject(name, ~(values >= 0), "must hold a number of 0 or more in every row", "Correct them")
    if not values.any():
        raise BadInput(f"{table.source}: {quoted([name])} is 0 in every row, so there is nobody to audit.")
    return values


def read_counts(table: Table, name: str) -> Array:
    values = read_weights(table, name)
    remedy = "Correct them, or give the column as --weight if it holds survey weights"
    table.reject(name, values != values.round(), "must hold whole numbers of people", remedy)
    if values.sum() > _MOST_PEOPLE:
        raise BadInput(f"{table.source}: {quoted([name])} adds up to {values.sum():.3g} people. Check the column.")
    return values.astype(np.int64)


def one_row_each(count: Array, source: str) -> Array:
    """Each row's place, as often as it has people. A cut on the scores may part the people of one row."""
    if count.sum() > _MOST_SCORED_PEOPLE:
        raise BadInput(
            f"{source} counts {count.sum():,} people, and the limit with --score is {_MOST_SCORED_PEOPLE:,}. Add a "
            "column that says who is flagged, and give that alone as --decision."
        )
    return np.repeat(np.arange(len(count)), count)
