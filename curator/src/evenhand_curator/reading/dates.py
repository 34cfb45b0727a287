"""Dates, however they are spelt, unless day and month cannot be told apart."""

import numpy as np
import pandas as pd

from evenhand_curator.choices import DateOrder
from evenhand_curator.reading import spelling
from evenhand_curator.reading.numerals import MISSING_WORDS
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

_YEAR_LAST = r"^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_HAS_YEAR = r"\d{4}|[a-z]{3}\W+\d\d$"
_CLOCK = r"[ t]\d\d?[:.]\d\d.*$"
_LAST_TWO_DIGIT_YEAR = 68


def read_dates(table: Table, name: str, order: DateOrder | None) -> Array:
    """Whole days, NaT where the cell is empty."""
    codes, distinct = spelling.coded_texts(table.column(name))
    texts = distinct.to_pandas().str.strip().str.lower()
    parts = texts.str.extract(_YEAR_LAST)
    first, second, year = (pd.to_numeric(parts[place]) for place in (0, 2, 3))
    if order is None and (swappable := (first != second) & first.notna()).any():
        order = _proven_order(first, second, parts[1])
        if order is None:
            raise BadInput(
                f"{table.source}: in {quoted([name])}, {quoted(texts[swappable], 1)} may have the day or the month "
                "first. Give --dates day-first or --dates month-first."
            )
    month, day = (first, second) if order == "month-first" else (second, first)
    year = year.mask(year < 100, year + np.where(year <= _LAST_TWO_DIGIT_YEAR, 2000, 1900))
    numeric = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")
    others = texts.where(first.isna() & texts.str.contains(_HAS_YEAR)).str.replace(_CLOCK, "", regex=True)
    dates = numeric.to_numpy("datetime64[D]")
    dates = np.where(
        first.notna(), dates, pd.to_datetime(others, format="mixed", errors="coerce").to_numpy("datetime64[D]")
    )
    unreadable = np.isnat(dates) & ~texts.isin(MISSING_WORDS).to_numpy()
    table.reject(name, np.append(unreadable, False)[codes], "must hold dates", "Write them as 2027-01-31")
    return np.append(dates, np.datetime64("NaT", "D"))[codes]


def _proven_order(first: pd.Series, second: pd.Series, separator: pd.Series) -> DateOrder | None:
    # Nobody who writes dates with full stops puts the month first.
    if (first > 12).any() or (separator.dropna() == ".").all():
        return "day-first"
    return "month-first" if (second > 12).any() else None
