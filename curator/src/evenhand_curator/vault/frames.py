"""The vault's tables, as Parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand_shared.errors import BadInput
from evenhand_shared.files import replacing


def write_frame(path: Path, frame: pd.DataFrame, **metadata: str) -> None:
    write_frames({path: frame}, **metadata)


def write_frames(frames: Mapping[Path, pd.DataFrame], **metadata: str) -> None:
    """None takes its place until all are written."""
    with replacing(*frames, private=True) as files:
        for file, frame in zip(files, frames.values(), strict=True):
            table = pa.Table.from_pandas(frame, preserve_index=frame.index.name is not None)
            repetitive = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
            table = table.replace_schema_metadata(table.schema.metadata | metadata)
            pq.write_table(table, file, use_dictionary=repetitive, compression="zstd", write_statistics=False)


def read_frame(path: Path, **options: Any) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_pandas_metadata=True, **options)
        columns = table.schema.pandas_metadata["columns"]
        frame = table.to_pandas(self_destruct=True, split_blocks=True)
    except pa.ArrowInvalid:
        raise BadInput(f"{path} is damaged. Restore it from a backup.") from None
    for name in (one["name"] for one in columns if one["pandas_type"] == "categorical"):
        if name in frame and frame[name].dtype != "category":  # Parquet forgets the type of one with no values
            frame[name] = frame[name].astype("str").astype("category")
    return frame


def read_metadata(path: Path, key: str) -> bytes:
    return pq.read_schema(path).metadata[key.encode()]
