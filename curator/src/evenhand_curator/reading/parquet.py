"""Parquet files."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand_curator.reading.arrow import as_series
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.header import column_names
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import Limits


def read_parquet(content: bytes, source: str, limits: Limits) -> Cells:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        parts = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
        limits.require_shape(sum(part.num_rows for part in parts), metadata.num_columns, source)
        limits.require_unpacked(sum(part.total_byte_size for part in parts), source)
        # As dictionaries, so that one long text repeated in every row is held once.
        texts = [it.path for it in metadata.schema if it.physical_type == "BYTE_ARRAY" and it.path == it.name]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
        table.validate(full=True)
        table = _with_range_index(table)
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        return Cells(column_names(names, len(names)), as_series(table.columns))
    except BadInput:
        raise
    except pa.ArrowException, OSError, ValueError, LookupError, OverflowError:
        raise BadInput(f"{source} is a damaged Parquet file. Get a new copy.") from None


def _with_range_index(table: pa.Table) -> pa.Table:
    """Of an index of evenly spaced numbers, pandas saves only the name, start, stop and step."""
    match table.schema.pandas_metadata:
        case {"index_columns": [{"name": str(name), "start": int(start), "stop": int(stop), "step": int(step)}]}:
            # Other programs keep this note when they filter the rows, and it then no longer describes them.
            if name not in table.column_names and len(range(start, stop, step)) == len(table):
                return table.append_column(name, pa.array(np.arange(start, stop, step)))
    return table
