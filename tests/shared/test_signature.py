import io
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared import bundle
from evenhand_shared.errors import BadInput, Untrusted
from evenhand_shared.keys import fingerprint
from evenhand_shared.manifest import CertificateSummary, Manifest
from evenhand_shared.signature import dsse_message, empty_slot

KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
TRUSTED = {fingerprint(KEY.public_key()): KEY.public_key()}


def signed(text="cane", key=KEY, **changes):
    rows = pd.DataFrame(
        {"row_id": ["r1", "r2"], "split": ["train", "audit"], "label": pd.array([1, None]), text: [text, None]}
    )
    summary = CertificateSummary(
        verdict="pass", concealment="pass", fairness="pass", concealment_auc=0.5, any_model_bound=None
    )
    fields = {
        "kind": "bundle",
        "release": "0",
        "date": "2027-01-01",
        "expires": None,
        "signer": "",
        "technique": "drop",
    }
    manifest = Manifest(**fields, purpose=text, features={text: "category"}, reports={}, certificate=summary)
    return bundle.pack(rows, manifest.model_copy(update=changes), key)


def test_a_bundle_is_ordinary_parquet():
    assert list(pd.read_parquet(io.BytesIO(signed()))["row_id"]) == ["r1", "r2"]
    assert bundle.unpack(signed(), TRUSTED, "bundle").manifest.technique == "drop"


def test_every_changed_byte_and_every_cut_is_refused_before_parsing(monkeypatch):
    content = signed()
    for name in ("read_metadata", "ParquetFile"):
        monkeypatch.setattr(pq, name, lambda *_, **__: pytest.fail("parsed before it was verified"))
    flipped = (
        content[:at] + bytes([content[at] ^ bit]) + content[at + 1 :] for at in range(len(content)) for bit in (1, 32)
    )
    for damaged in [*flipped, *(content[:end] for end in range(len(content))), content + b"\0", content + content]:
        with pytest.raises(Untrusted):
            bundle.unpack(damaged, TRUSTED, "bundle")


def test_an_unknown_key_is_refused_by_its_fingerprint():
    stranger = Ed25519PrivateKey.generate()
    with pytest.raises(Untrusted, match=f"{fingerprint(stranger.public_key())}.*vendor trust"):
        bundle.unpack(signed(key=stranger), TRUSTED, "bundle")


def test_text_that_looks_like_the_slot_is_only_text():
    lookalike = empty_slot(KEY).decode()
    assert bundle.unpack(signed(lookalike), TRUSTED, "bundle").rows[lookalike][0] == lookalike


def test_fuzzed_slots_give_only_clear_errors():
    content, generator = signed(), random.Random(0)
    slot = content.rfind(empty_slot(KEY)[:20])
    for _ in range(3000):
        start = slot + generator.randrange(-10, 190)
        damaged = (
            content[:start]
            + generator.randbytes(generator.randrange(5))
            + content[start + generator.randrange(1, 40) :]
        )
        if damaged != content:
            with pytest.raises(Untrusted):
                bundle.unpack(damaged, TRUSTED, "bundle")


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(BadInput, match="format version 99"):
        bundle.unpack(signed(format=99), TRUSTED, "bundle")


def test_the_message_is_encoded_as_dsse_specifies():
    expected = b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"
    assert dsse_message("http://example.com/HelloWorld", b"hello world") == expected
