"""Detached signatures: a DSSE envelope around an in-toto statement that lists files by SHA-256."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import ConfigDict

from evenhand_shared.errors import Untrusted
from evenhand_shared.keys import Keyring, fingerprint
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record, json_bytes
from evenhand_shared.signature import dsse_message, signer_among

PAYLOAD_TYPE = "application/vnd.in-toto+json"
PREDICATE_TYPE = "urn:evenhand:audit:1"


class Predicate(Record):
    """What the curator states about an audit. Further keys are kept as they are."""

    model_config = ConfigDict(extra="allow")

    release: str
    date: str
    ledger: str
    """The ledger's head when the audit was signed."""
    verdict: Verdict


@dataclass(frozen=True)
class Statement:
    signer: str
    digests: dict[str, str]
    predicate: Predicate


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def seal(files: Mapping[str, bytes], predicate: Record | Mapping[str, Any], key: Ed25519PrivateKey) -> bytes:
    payload = json_bytes(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": name, "digest": {"sha256": sha256(data)}} for name, data in files.items()],
            "predicateType": PREDICATE_TYPE,
            "predicate": predicate.model_dump(mode="json") if isinstance(predicate, Record) else predicate,
        }
    )
    signature = key.sign(dsse_message(PAYLOAD_TYPE, payload))
    return json_bytes(
        {
            "payloadType": PAYLOAD_TYPE,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"keyid": fingerprint(key.public_key()), "sig": base64.b64encode(signature).decode()}],
        }
    )


def unseal(content: bytes, trusted: Keyring, source: str) -> Statement:
    """Return what a trusted key has stated, or raise `Untrusted`."""
    try:
        envelope = json.loads(content)
        payload = _from_base64(envelope["payload"])
        message = dsse_message(str(envelope["payloadType"]), payload)
        signatures = [(_from_base64(one["sig"]), str(one.get("keyid") or "")) for one in envelope["signatures"]]
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise Untrusted(f"{source} is not a DSSE envelope. Get a new copy from the curator.") from None
    signer = signer_among(message, signatures, trusted, source)
    if envelope["payloadType"] != PAYLOAD_TYPE:
        raise Untrusted(f"{source} is signed, but not as an audit. Get a new copy from the curator.")
    statement = json.loads(payload)
    if statement["predicateType"] != PREDICATE_TYPE:
        raise Untrusted(
            f"{source} has the format {statement['predicateType']}, but this Evenhand reads "
            f"{PREDICATE_TYPE}. Upgrade Evenhand."
        )
    digests = {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}
    return Statement(signer, digests, Predicate.checked(statement["predicate"], source))


def _from_base64(text: str) -> bytes:
    """DSSE allows both the standard and the URL-safe alphabet, and the latter often comes without padding."""
    return base64.b64decode(text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4), validate=True)
