"""Arrow's columns as pandas columns of numbers, flags, dates or text."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_LARGEST_EXACT_FLOAT = 2.0**53


def as_series(columns: list[pa.ChunkedArray]) -> list[pd.Series]:
    # Taken off the list one by one, so that each is freed as soon as it is converted.
    return [_series(columns.pop(0)) for _ in range(len(columns))]


def _series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type) and 2 * sum(len(part.dictionary) for part in column.chunks) > len(column):
        column = column.cast(column.type.value_type)  # values that hardly repeat gain nothing from a dictionary
    if _is_binary(column.type.value_type if pa.types.is_dictionary(column.type) else column.type):
        return column.to_pandas().astype(object).map(_bytes_as_text, na_action="ignore").astype("str")
    if pa.types.is_nested(column.type.storage_type if isinstance(column.type, pa.BaseExtensionType) else column.type):
        return column.to_pandas().astype(object).map(str, na_action="ignore").astype("str")
    if pa.types.is_decimal(column.type):
        column = _from_decimals(column)
    if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return column.to_pandas()


def _from_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Floats, unless they are whole numbers of which a float would lose digits."""
    floats = column.cast(pa.float64())
    if (pc.max(pc.abs(floats)).as_py() or 0) >= _LARGEST_EXACT_FLOAT:
        with suppress(pa.ArrowInvalid):  # some are not whole
            return column.cast(pa.decimal256(76, 0)).cast(pa.string())
    return floats


def _is_binary(kind: pa.DataType) -> bool:
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)


def _bytes_as_text(cell: bytes) -> str:
    return cell.decode(errors="backslashreplace")
