"""Python's values, from a database or a statistics package, as the column that a CSV export would give."""

from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from types import NoneType

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand_curator.reading.arrow import as_series
from evenhand_curator.reading.numerals import without_mark

_NUMBERS = {int, float, Decimal, NoneType}
_LONGEST_NUMBER = 1e15
"""A whole number with more digits is a code, as it is in a CSV file."""


def as_part(values: Sequence[object]) -> pa.Array:
    """Some rows of a column, as floats or else as texts."""
    kinds = set(map(type, values))
    if kinds <= _NUMBERS:
        numbers = np.array(values, np.float64)
        if kinds <= {float, NoneType} or not (np.abs(numbers) >= _LONGEST_NUMBER).any():
            return pa.array(numbers, from_pandas=True)
    return pa.array(values if kinds <= {str, NoneType} else [_text(value) for value in values], pa.large_string())


def as_column(parts: list[pa.Array]) -> pd.Series:
    """Whole numbers become integers however they were stored, and all is text if any of it is."""
    if any(pa.types.is_large_string(part.type) for part in parts):
        column = pa.chunked_array(map(_as_texts, parts)).dictionary_encode()
    else:
        column = pa.chunked_array(parts, pa.float64())
        if pc.all(pc.and_(pc.equal(column, pc.floor(column)), pc.less_equal(pc.abs(column), 2.0**53))).as_py():
            column = column.cast(pa.int64())
    return as_series([column])[0]


def _as_texts(part: pa.Array) -> pa.Array:
    if pa.types.is_large_string(part.type):
        return part
    return pa.array([_text(value) for value in part.to_pylist()], pa.large_string())


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, float | Decimal) and np.isfinite(float(value)):
        return str(int(value) if value == int(value) else without_mark(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    return str(value)
