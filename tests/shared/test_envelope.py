"""Envelopes as the DSSE specification allows other tools to write them."""

import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared.envelope import seal, unseal
from evenhand_shared.errors import Untrusted
from evenhand_shared.keys import fingerprint

KEY, STRANGER = (Ed25519PrivateKey.from_private_bytes(bytes([byte]) * 32) for byte in (0, 1))
SIGNER = fingerprint(KEY.public_key())
TRUSTED = {SIGNER: KEY.public_key()}
FACTS = {"release": "r", "date": "2027-01-01", "ledger": "l", "verdict": "pass", "later": {"key": "???>>>~~~"}}
OURS, THEIRS = (json.loads(seal({"audit.html": b""}, FACTS, key)) for key in (KEY, STRANGER))
[OUR], [THEIR] = OURS["signatures"], THEIRS["signatures"]


def url_safe(text):
    return base64.urlsafe_b64encode(base64.b64decode(text)).decode()


def opened(**changes):
    return unseal(json.dumps(OURS | changes).encode(), TRUSTED, "envelope")


ALLOWED = {
    "a URL-safe payload": {"payload": url_safe(OURS["payload"])},
    "a URL-safe signature": {"signatures": [OUR | {"sig": url_safe(OUR["sig"])}]},
    "no padding": {"signatures": [OUR | {"sig": OUR["sig"].rstrip("=")}]},
    "no key id": {"signatures": [{"sig": OUR["sig"]}]},
    "another tool's key id": {"signatures": [OUR | {"keyid": "the curator"}]},
    "second place": {"signatures": [THEIR, OUR]},
    "after a bad one": {"signatures": [OUR | {"sig": "AAAA"}, OUR]},
}
REFUSED = {
    "a stranger": ([THEIR], "not trusted here"),
    "a stranger under our id": ([THEIR | {"keyid": SIGNER}], "has changed"),
    "a stranger with no id": ([{"sig": THEIR["sig"]}], "no signature by a key that is trusted"),
    "no signature": ([], "no signature by a key that is trusted"),
    "no base64": ([OUR | {"sig": 5}], "not a DSSE envelope"),
}


@pytest.mark.parametrize("case", ALLOWED)
def test_what_the_specification_allows(case):
    assert OURS | ALLOWED[case] != OURS
    assert opened(**ALLOWED[case]).signer == SIGNER


@pytest.mark.parametrize("case", REFUSED)
def test_only_a_trusted_keys_own_signature_counts(case):
    signatures, message = REFUSED[case]
    with pytest.raises(Untrusted, match=message):
        opened(signatures=signatures)


def test_the_predicate_is_a_record_that_keeps_further_keys():
    predicate = opened().predicate
    assert (predicate.verdict, predicate.model_dump()) == ("pass", FACTS)
    assert json.loads(seal({"audit.html": b""}, predicate, KEY)) == OURS
