"""A signature over every byte of a file, kept in a fixed-length slot inside that file.

Nothing here parses the file: the slot is found by byte search, so a Parquet reader only ever sees
bytes that a trusted key has signed.
"""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared.errors import UnknownKey, Untrusted
from evenhand_shared.keys import Keyring, fingerprint

PAYLOAD_TYPE = "application/vnd.evenhand.file-sha256"
_MARKER = b"evenhand-ed25519-v1:"
# Lower case only: the signature's digits are outside the hash, so they must have a single spelling.
_SLOT = re.compile(re.escape(_MARKER) + rb"(?P<signer>[0-9a-f]{32}):(?P<signature>[0-9a-f]{128})")
_UNSIGNED = b"0" * 128
_PARQUET = b"PAR1"
"""A whole Parquet file both begins and ends with this."""


def dsse_message(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding, which keeps one kind of signature from passing as another."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def empty_slot(key: Ed25519PrivateKey) -> bytes:
    return b"%b%b:%b" % (_MARKER, fingerprint(key.public_key()).encode(), _UNSIGNED)


def without_marker(json_text: bytes) -> bytes:
    """The same JSON, spelt so that no text in it can be taken for the slot."""
    return json_text.replace(_MARKER, _MARKER.replace(b"-", b"\\u002d"))


def sign_slot(content: bytes, key: Ed25519PrivateKey) -> bytes:
    """Fill the `empty_slot` that is the last one in `content`."""
    slot = _find_slot(content, "The new file")
    signature = key.sign(_message(content, slot)).hex().encode()
    start, end = slot.span("signature")
    view = memoryview(content)
    return b"".join((view[:start], signature, view[end:]))


def verify_slot(content: bytes, trusted: Keyring, source: str) -> str:
    """Return the signer's fingerprint, or raise `Untrusted`."""
    slot = _find_slot(content, source)
    signer = slot["signer"].decode()
    verify_message(_message(content, slot), bytes.fromhex(slot["signature"].decode()), signer, trusted, source)
    return signer


def verify_message(message: bytes, signature: bytes, signer: str, trusted: Keyring, source: str) -> None:
    if signer not in trusted:
        raise _unknown_key(signer, source)
    try:
        trusted[signer].verify(signature, message)
    except InvalidSignature:
        raise _changed(source) from None


def signer_among(message: bytes, signatures: Sequence[tuple[bytes, str]], trusted: Keyring, source: str) -> str:
    """The trusted key that made any of the signatures. Their key ids are optional hints, and decide only the error."""
    for signature, _ in signatures:
        for signer, key in trusted.items():
            with suppress(InvalidSignature):
                key.verify(signature, message)
                return signer
    named = [key_id for _, key_id in signatures if key_id]
    if any(key_id in trusted for key_id in named):
        raise _changed(source)
    if named:
        raise _unknown_key(named[0], source)
    raise Untrusted(f"{source} holds no signature by a key that is trusted here. Ask the curator who signed it.")


def _changed(source: str) -> Untrusted:
    return Untrusted(f"{source} has changed since it was signed. Get a new copy from the curator.")


def _unknown_key(signer: str, source: str) -> Untrusted:
    return UnknownKey(
        f"{source} names a signing key that is not trusted here (fingerprint {signer[:32]}). If the "
        "curator confirms that fingerprint, pin their key with `vendor trust curator.pub`.",
        signer[:32],
    )


def _find_slot(content: bytes, source: str) -> re.Match[bytes]:
    # The last marker, since cells and column names come earlier in the file and may hold any text.
    start = content.rfind(_MARKER)
    if slot := _SLOT.match(content, max(start, 0)):
        return slot
    if start >= 0 or not content or (content.startswith(_PARQUET) and not content.endswith(_PARQUET)):
        raise Untrusted(f"{source} is cut short or damaged, and holds no signature. Get a new copy from the curator.")
    raise Untrusted(
        f"{source} was never signed by Evenhand, which signs only bundles, batches, their reports and audits. "
        "Name one of those as the curator wrote it: a copy that another program has saved has no signature."
    )


def _message(content: bytes, slot: re.Match[bytes]) -> bytes:
    start, end = slot.span("signature")
    view = memoryview(content)
    digest = hashlib.sha256(view[:start])
    digest.update(_UNSIGNED)
    digest.update(view[end:])
    return dsse_message(PAYLOAD_TYPE, digest.digest())
