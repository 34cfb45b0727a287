"""The predictions that a vendor returns: `row_id`, `score` and `decision`."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from evenhand_shared.records import Array

THRESHOLD = 0.5
"""Without a `decision` column, a score at or above this flags the person."""
_AS_WRITTEN = re.compile(rb"row_id,score,decision\n(?:\w+,[0-9.e-]{1,8},[01]\n)*+")


def predictions_table(row_ids: pd.Series, scores: Array) -> pd.DataFrame:
    # Rounded first, so that the decisions follow the scores exactly as the file shows them.
    rounded = scores.astype(float).round(6)
    decisions = (rounded >= THRESHOLD).astype("int8")
    return pd.DataFrame({"row_id": row_ids.array, "score": rounded, "decision": decisions})


def is_as_written(content: bytes) -> bool:
    """Whether it has the very form of `predictions_csv`, which other tools' files and edited ones seldom have."""
    return _AS_WRITTEN.fullmatch(content) is not None


def predictions_csv(predictions: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    sink.write(",".join(predictions.columns).encode() + b"\n")
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(predictions, preserve_index=False), sink, options)
    return sink.getvalue().to_pybytes()
