"""The ledger: every event, chained by hash and signed, with nothing about any citizen.

The file is JSON lines. Its last line is a seal over the whole, so that a shortened ledger is noticed.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_curator.vault.events import EVENTS, Event, Rotated, Sealed
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput, Untrusted
from evenhand_shared.keys import Keyring, fingerprint
from evenhand_shared.signature import dsse_message, verify_message

_PAYLOAD_TYPE = "application/vnd.evenhand.ledger+json"


@dataclass(frozen=True)
class Ledger:
    lines: tuple[bytes, ...] = ()
    entries: tuple[Event, ...] = ()

    @classmethod
    def verified(cls, content: bytes, trusted: Keyring, source: str) -> Self:
        lines, entries, signer = content.splitlines(), list[Event](), None
        for number, line in enumerate(lines, 1):
            try:
                keys = json.loads(line)
                signature = bytes.fromhex(keys.pop("signature"))
                verify_message(_message(keys), signature, signer or keys["signer"], trusted, source)
                intact = keys.get("previous") == (sha256(lines[number - 2]) if number > 1 else None)
            except ValueError, LookupError, TypeError, AttributeError, Untrusted:
                intact = False
            if not intact:
                raise Untrusted(f"{source} was edited or reordered at line {number}. Restore it from a backup.")
            entries.append(_event(keys, f"{source}, line {number},"))
            signer = _signer_after(entries[-1])
        if len(entries) < 2 or not isinstance(entries[-1], Sealed):
            raise Untrusted(f"{source} was cut short: its seal is gone. Restore it from a backup.")
        return cls(tuple(lines[:-1]), tuple(entries[:-1]))

    @property
    def head(self) -> str | None:
        """The hash of the last entry, which vouches for all before it."""
        return sha256(self.lines[-1]) if self.lines else None

    @property
    def signer(self) -> str:
        """The fingerprint of the key now in use."""
        return _signer_after(self.entries[-1])

    def events[Wanted: Event](self, kind: type[Wanted]) -> list[Wanted]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def added(self, event: Event, key: Ed25519PrivateKey, user: str | None = None) -> Ledger:
        stamp = {
            "number": len(self.lines) + 1,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "event": event.NAME,
            "user": user,
            "previous": self.head,
            "signer": fingerprint(key.public_key()),
        }
        entry = event.model_copy(update=stamp)
        keys = entry.model_dump(exclude_unset=True)
        line = json.dumps(keys | {"signature": key.sign(_message(keys)).hex()}).encode()
        return Ledger((*self.lines, line), (*self.entries, entry))

    def sealed(self, key: Ed25519PrivateKey) -> bytes:
        return b"\n".join(self.added(Sealed(), key).lines) + b"\n"


def _event(keys: Mapping[str, object], source: str) -> Event:
    """The line is rightly signed, so a kind or key that is unknown here is no sign of tampering."""
    try:
        return EVENTS[str(keys["event"])].model_validate(keys)
    except ValueError, LookupError:
        raise BadInput(f"{source} was written by a newer version of Evenhand. Upgrade this one.") from None


def _signer_after(entry: Event) -> str:
    return entry.new_signer if isinstance(entry, Rotated) else entry.signer


def _message(keys: Mapping[str, object]) -> bytes:
    return dsse_message(_PAYLOAD_TYPE, json.dumps(keys, sort_keys=True, separators=(",", ":")).encode())
