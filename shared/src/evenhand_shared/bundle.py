"""Bundles and batches: one ordinary Parquet file, with a manifest and a signature in its footer."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared.keys import Keyring
from evenhand_shared.manifest import Kind, Manifest
from evenhand_shared.signature import empty_slot, sign_slot, verify_slot, without_marker

RESERVED_COLUMNS = {"row_id": pa.string(), "split": pa.string(), "label": pa.int8()}
_MANIFEST_KEY = b"evenhand.manifest"
_SIGNATURE_KEY = b"evenhand.signature"
_ARROW_TYPES: dict[Kind, pa.DataType] = {
    "number": pa.float64(),
    "integer": pa.int64(),
    "boolean": pa.bool_(),
    "category": pa.string(),
}
_ROW_GROUP = 500_000


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    rows: pd.DataFrame


def pack(rows: pd.DataFrame, manifest: Manifest, key: Ed25519PrivateKey) -> bytes:
    """Write the reserved columns and the manifest's features, and nothing else that `rows` carries."""
    schema = pa.schema(RESERVED_COLUMNS | {name: _ARROW_TYPES[kind] for name, kind in manifest.features.items()})
    sink = pa.BufferOutputStream()
    # A stored Arrow schema would repeat the footer's metadata, signature slot included.
    with pq.ParquetWriter(sink, schema, store_schema=False, compression="zstd") as writer:
        for start in range(0, len(rows), _ROW_GROUP):
            part = rows.iloc[start : start + _ROW_GROUP]
            columns = [pa.array(part[field.name], from_pandas=True).cast(field.type) for field in schema]
            writer.write_table(pa.table(columns, schema=schema))
        writer.add_key_value_metadata(
            {_MANIFEST_KEY: without_marker(manifest.to_json()), _SIGNATURE_KEY: empty_slot(key)}
        )
    return sign_slot(sink.getvalue().to_pybytes(), key)


def verified_manifest(content: bytes, trusted: Keyring, source: str) -> Manifest:
    verify_slot(content, trusted, source)
    return Manifest.from_json(pq.read_metadata(pa.BufferReader(content)).metadata[_MANIFEST_KEY], source)


def unpack(content: bytes, trusted: Keyring, source: str) -> Bundle:
    manifest = verified_manifest(content, trusted, source)
    categories = [name for name, kind in manifest.features.items() if kind == "category"]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=["split", *categories]).read()
    flags = {pa.bool_(): pd.BooleanDtype()}
    return Bundle(manifest, table.to_pandas(types_mapper=flags.get, self_destruct=True, split_blocks=True))
