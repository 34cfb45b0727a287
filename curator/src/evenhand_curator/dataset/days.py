"""Days that must be given: in a column, or as an option."""

from datetime import date

import numpy as np

from evenhand_curator.choices import DateOrder
from evenhand_curator.reading.dates import read_dates
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array


def required_dates(table: Table, name: str, order: DateOrder | None) -> Array:
    days = read_dates(table, name, order)
    table.reject(name, np.isnat(days), "must have a date in every row", "Fill them in or remove those rows")
    return days


def as_day(day: date | str | None, option: str) -> date | None:
    try:
        return date.fromisoformat(day) if isinstance(day, str) else day
    except ValueError:
        raise BadInput(f"{option} {quoted([day])} is not a date. Write it as 2027-01-31.") from None
