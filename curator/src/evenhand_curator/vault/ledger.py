"""The ledger: every event, chained by hash and signed, with no personal data.

The file is JSON lines. Its last line is a seal over the whole, so that a shortened ledger is noticed.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared.envelope import sha256
from evenhand_shared.errors import Untrusted
from evenhand_shared.keys import Keyring, fingerprint
from evenhand_shared.signature import dsse_message, verify_message

Entry = dict[str, Any]
_PAYLOAD_TYPE = "application/vnd.evenhand.ledger+json"
_SEAL = "seal"
_NEW_KEY = "rotation"


@dataclass(frozen=True)
class Ledger:
    lines: tuple[bytes, ...] = ()
    entries: tuple[Entry, ...] = ()

    @classmethod
    def verified(cls, content: bytes, trusted: Keyring, source: str) -> Self:
        lines, entries, signer = content.splitlines(), [], None
        for number, line in enumerate(lines, 1):
            try:
                entry = json.loads(line)
                signature = bytes.fromhex(entry.pop("signature"))
                verify_message(_message(entry), signature, signer or entry["signer"], trusted, source)
                intact = entry["previous"] == (sha256(lines[number - 2]) if number > 1 else None)
            except (ValueError, LookupError, TypeError, AttributeError, Untrusted):
                intact = False
            if not intact:
                raise Untrusted(f"{source} was edited or reordered at line {number}. Restore it from a backup.")
            signer = entry["new_signer"] if entry["event"] == _NEW_KEY else entry["signer"]
            entries.append(entry)
        if len(entries) < 2 or entries[-1]["event"] != _SEAL:
            raise Untrusted(f"{source} was cut short: its seal is gone. Restore it from a backup.")
        return cls(tuple(lines[:-1]), tuple(entries[:-1]))

    @property
    def head(self) -> str | None:
        """The hash of the last entry, which vouches for all before it."""
        return sha256(self.lines[-1]) if self.lines else None

    @property
    def signer(self) -> str:
        """The fingerprint of the key now in use."""
        return self.entries[-1].get("new_signer") or self.entries[-1]["signer"]

    def events(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] in kinds]

    def added(self, event: str, key: Ed25519PrivateKey, **details: Any) -> "Ledger":
        entry = {
            "number": len(self.lines) + 1,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "event": event,
            **details,
            "previous": self.head,
            "signer": fingerprint(key.public_key()),
        }
        line = json.dumps(entry | {"signature": key.sign(_message(entry)).hex()}).encode()
        return Ledger((*self.lines, line), (*self.entries, entry))

    def handed_over(self, key: Ed25519PrivateKey, new_key: Ed25519PrivateKey) -> "Ledger":
        """The old key names its successor."""
        return self.added(_NEW_KEY, key, new_signer=fingerprint(new_key.public_key()))

    def sealed(self, key: Ed25519PrivateKey) -> bytes:
        return b"\n".join(self.added(_SEAL, key).lines) + b"\n"


def _message(entry: Entry) -> bytes:
    return dsse_message(_PAYLOAD_TYPE, json.dumps(entry, sort_keys=True, separators=(",", ":")).encode())
