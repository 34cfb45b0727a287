"""When two cells are the same value: letter case, stray spaces and a trailing .0 make no difference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand_shared.records import Array

_SAMPLE = 1_000


def tidy(texts: pa.Array) -> pa.Array:
    """How a value is shown."""
    composed = _normalised(texts, "NFC")
    if not pc.any(pc.match_substring_regex(composed, r"[\s\p{Zs}]|[.,]00?$")).as_py():
        return composed
    spaced = pc.replace_substring_regex(pc.utf8_trim_whitespace(composed), r"[\s\p{Zs}]+", " ")
    return pc.replace_substring_regex(spaced, r"^(-?\d+)[.,]00?$", r"\1")


def keys(texts: Sequence[str] | pd.Index | pd.Series) -> pd.Index:
    """How values are compared."""
    return pd.Index(_key(tidy(_as_arrow(texts))), dtype="str")


def name_keys(names: Sequence[str] | pd.Index) -> pd.Index:
    """How column names are compared as a last resort: `row_id` is also `Row Id`."""
    return keys(names).str.replace(r"[ _-]", "", regex=True)


def places(texts: Sequence[str] | pd.Index, among: Sequence[str] | pd.Index) -> Array:
    """Where each text stands in `among`, or -1. A code such as 1 is also 01, unless `among` tells them apart."""
    if len(texts) == len(among) < 1000 and list(texts) == list(among):
        return np.arange(len(texts))
    known, wanted = keys(among), keys(texts)
    found = known.get_indexer(wanted)
    if (lost := found < 0).any():
        codes = _without_leading_zeros(known)
        alone = np.flatnonzero(~codes.duplicated(keep=False))
        found[lost] = np.append(alone, -1)[codes[alone].get_indexer(_without_leading_zeros(wanted[lost]))]
    return found


def coded_texts(column: pd.Series) -> tuple[Array, pa.Array]:
    """The column as codes into an array of texts, so that work on a value is done once. A missing cell is -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    elif column.dtype == "str" and len(column) > _SAMPLE and column[:_SAMPLE].is_unique:
        codes, values = np.where(column.isna(), -1, np.arange(len(column))), column.fillna("")
    else:
        codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    return codes, _as_arrow(values.astype("str"))


def as_texts(column: pd.Series) -> pd.Series:
    """Each row's own tidy spelling, empty where it is missing. For columns whose values hardly repeat."""
    codes, texts = coded_texts(column)
    return tidy(texts).take(pa.array(codes, mask=codes < 0)).fill_null("").to_pandas()


def as_categories(column: pd.Series) -> pd.Categorical:
    """Each value under its most common spelling, in sorted order. An empty cell is missing."""
    codes, texts = coded_texts(column)
    spelt = tidy(texts).dictionary_encode()
    shown, spelling_of = spelt.dictionary, spelt.indices.to_numpy()
    rows = np.bincount(spelling_of, np.bincount(codes.astype(np.intp) + 1, minlength=len(texts) + 1)[1:], len(shown))
    spellings = pa.record_batch({"key": (key := _key(shown)), "rows": rows, "shown": shown})
    used = spellings.filter((rows > 0) & (pc.binary_length(key).to_numpy() > 0))
    ranked = used.take(pc.sort_indices(used, [("key", "ascending"), ("rows", "descending"), ("shown", "ascending")]))
    level_keys = ranked["key"].unique()
    levels = ranked["shown"].take(pc.index_in(level_keys, ranked["key"]))
    level_of = pc.index_in(key, level_keys).fill_null(-1).to_numpy()[spelling_of]
    dtype = pd.CategoricalDtype(pd.Index(levels, dtype="str"))
    return pd.Categorical.from_codes(np.append(level_of, np.int32(-1))[codes], dtype=dtype, validate=False)


def _without_leading_zeros(texts: pd.Index) -> pd.Index:
    """Also in each part of a combination, such as the group `01 / 02`."""
    # Twice, since neighbouring parts share the ` / ` between them.
    for _ in range(2):
        texts = texts.str.replace(r"(^| / )0+(\d+)($| / )", r"\1\2\3", regex=True)
    return texts


def _as_arrow(texts: Sequence[str] | pd.Index | pd.Series) -> pa.Array:
    array = pa.array(texts, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _key(shown: pa.Array) -> pa.Array:
    return pc.utf8_lower(_normalised(shown, "NFKC"))


def _normalised(texts: pa.Array, form: str) -> pa.Array:
    # Normalising is slow, and changes nothing in ASCII.
    return texts if pc.all(pc.string_is_ascii(texts)).as_py() else pc.utf8_normalize(texts, form)
