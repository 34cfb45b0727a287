"""The four types of feature, and the pandas type that carries each."""

import numpy as np
import pandas as pd

from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array

_KINDS: dict[str, Kind] = {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}


def kind_of(column: pd.Series) -> Kind:
    return _KINDS.get(column.dtype.kind, "category")


def kinds_of(features: pd.DataFrame) -> dict[str, Kind]:
    return {name: kind_of(column) for name, column in features.items()}


def floats(column: pd.Series) -> Array:
    return column.to_numpy(np.float64, na_value=np.nan)


def as_numbers(column: pd.Series) -> Array:
    """Numbers as they are, and categories as the places of their levels. NaN is missing."""
    if kind_of(column) == "category":
        return np.where(column.array.codes < 0, np.nan, column.array.codes)
    return floats(column)


def typed(values: Array, kind: Kind) -> pd.api.extensions.ExtensionArray | Array:
    """Numbers, NaN where missing, as a column of a kind other than category."""
    if kind == "number":
        return values
    missing = np.isnan(values)
    whole = np.where(missing, 0, values).round()
    if kind == "boolean":
        return pd.arrays.BooleanArray(whole > 0, missing)
    narrow = np.abs(whole).max(initial=0) < 2**31
    return pd.arrays.IntegerArray(whole.astype(np.int32 if narrow else np.int64), missing)


def categorical(codes: Array, levels: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, categories=pd.Index(levels, dtype="str"), validate=False)
