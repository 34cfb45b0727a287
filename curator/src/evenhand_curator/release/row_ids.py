"""Row ids: `r`, the start of the release's or batch's id, and a keyed pseudonym that is new each time."""

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand_curator.identity.keyed import Secret
from evenhand_shared.records import Array

_PREFIX_DIGITS = 8
_PSEUDONYM_BYTES = 9


def prefix_of(delivery: str) -> str:
    return "r" + delivery[:_PREFIX_DIGITS]


def prefixes(row_ids: pd.Series) -> pd.Series:
    return row_ids.str.slice(0, 1 + _PREFIX_DIGITS)


def sorted_row_ids(count: int, delivery: str, secret: Secret) -> tuple[pd.Series, Array]:
    """Ids for `count` rows in rising order, and the row that gets each. The order tells nothing."""
    places = np.column_stack([np.arange(count), np.zeros(count, np.int64)])
    pseudonyms = secret.scramble(f"row ids {delivery}", places).view(np.uint8)[:, :_PSEUDONYM_BYTES]
    order = np.argsort(np.ascontiguousarray(pseudonyms[:, :8]).view(">u8").ravel().astype(np.uint64))
    digits = np.frombuffer(pseudonyms[order].tobytes().hex().encode(), np.uint8).reshape(count, 2 * _PSEUDONYM_BYTES)
    prefix = np.frombuffer(prefix_of(delivery).encode(), np.uint8)
    texts = np.hstack([np.broadcast_to(prefix, (count, len(prefix))), digits])
    ids = pa.FixedSizeBinaryArray.from_buffers(pa.binary(texts.shape[1]), count, [None, pa.py_buffer(texts)])
    return ids.cast(pa.large_binary()).cast(pa.large_string()).to_pandas(), order
