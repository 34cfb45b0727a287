"""`.curator/` itself: its keys, its lock and its ledger. What the ledger does not name does not exist."""

import getpass
import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from filelock import FileLock, Timeout

from evenhand_curator.passphrases import PASSPHRASE, Folder, passphrase_for
from evenhand_curator.vault.events import Event, Rotated, SetUp
from evenhand_curator.vault.ledger import Ledger
from evenhand_curator.vault.private_key import read_private_key, write_private_key
from evenhand_shared.errors import BadInput, Untrusted
from evenhand_shared.files import PARTIAL_SUFFIX, new_private_folder, read_bytes, write_file, write_files
from evenhand_shared.keys import Keyring, add_to_keyring, fingerprint, public_pem, read_keyring
from evenhand_shared.progress import step
from evenhand_shared.records import VersionedRecord
lazy from evenhand_curator.identity.keyed import Secret

VAULT_FOLDER = ".curator"
LOCK_FILE = "lock"
STUDIES_FOLDER = "studies"
_HEADER_FILE = "vault.json"
_LEDGER_FILE = "ledger.jsonl"
_LONGEST_WAIT = 3600


class Header(VersionedRecord):
    """Its format is that of the whole folder."""

    FORMAT = 2
    secret: str


class Vault:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.path = folder, Path(folder, VAULT_FOLDER)
        if not self.path.is_dir():
            raise BadInput(
                f"{Path(folder).resolve()} has no {VAULT_FOLDER} folder. Go to the folder where you ran "
                "`curator init`, or run it here first."
            )
        content = read_bytes(self.path / _HEADER_FILE)
        self._header = Header.from_json(content, str(self.path / _HEADER_FILE))
        self.is_format_1 = json.loads(content)["format"] == 1

    @classmethod
    def create(cls, folder: Folder, passphrase: str | None = None) -> Self:
        key = Ed25519PrivateKey.generate()
        with new_private_folder(Path(folder, VAULT_FOLDER)) as path:
            files = {
                ".gitignore": b"*\n",
                _HEADER_FILE: Header(secret=secrets.token_hex(32)).to_json(),
                _LEDGER_FILE: Ledger().added(SetUp(), key, _user()).sealed(key),
            }
            write_files(path, files, private=True)
            _store_key(path, key, passphrase)
        return cls(folder)

    @classmethod
    @contextmanager
    def locked(cls, folder: Folder) -> Iterator[Self]:
        """The vault, for this process alone, cleared of anything that a killed run left behind."""
        vault = cls(folder)
        lock = FileLock(vault.path / LOCK_FILE, mode=0o600)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            with step("Waiting for another curator command to finish"):
                lock.acquire(timeout=_LONGEST_WAIT)
        try:
            # A study writes its own folder without the lock, so what is unfinished there may be in use.
            for leftover in [
                path
                for path in vault.path.rglob(f".*{PARTIAL_SUFFIX}")
                if path.parent.parent != vault.path / STUDIES_FOLDER
            ]:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
            yield vault
        finally:
            lock.release()

    @cached_property
    def secret(self) -> Secret:
        return Secret(bytes.fromhex(self._header.secret))

    @property
    def keyring(self) -> Keyring:
        """Every key that this curator has used."""
        return read_keyring(self.path / "keys")

    @cached_property
    def ledger(self) -> Ledger:
        path = self.path / _LEDGER_FILE
        if not path.exists():
            raise Untrusted(f"{path} is gone. Restore it from a backup.")
        return Ledger.verified(read_bytes(path), self.keyring, str(path))

    @property
    def public_key_file(self) -> bytes:
        return public_pem(self.keyring[self.ledger.signer])

    @property
    def signing_key(self) -> Ed25519PrivateKey:
        return self._unlocked[0]

    def unlock(self) -> None:
        """Ask for any passphrase now, and not after the slow work."""
        _ = self._unlocked

    def record(self, event: Event) -> None:
        self._write(self.ledger.added(event, self.signing_key, _user()), self.signing_key)

    def mark_upgraded(self) -> None:
        write_file(self.path / _HEADER_FILE, self._header.to_json(), private=True)
        self.is_format_1 = False

    def protect_key(self, passphrase: str | None) -> None:
        _store_key(self.path, self.signing_key, passphrase)

    def rotate_key(self) -> None:
        """Sign with a new key, under the same passphrase. The old public key stays, to check the past."""
        (old, passphrase), new = self._unlocked, Ed25519PrivateKey.generate()
        _store_key(self.path, new, passphrase)
        self._write(self.ledger.added(Rotated(new_signer=fingerprint(new.public_key())), old, _user()), new)
        self._unlocked = new, passphrase
        for path in (self.path / "keys").glob("*.key"):
            if path.stem != self.ledger.signer:
                path.unlink()

    @cached_property
    def _unlocked(self) -> tuple[Ed25519PrivateKey, str | None]:
        return read_private_key(
            self.path / "keys" / f"{self.ledger.signer}.key",
            lambda: passphrase_for(self.folder, PASSPHRASE, "the signing key"),
        )

    def _write(self, ledger: Ledger, key: Ed25519PrivateKey) -> None:
        write_file(self.path / _LEDGER_FILE, ledger.sealed(key), private=True)
        self.ledger = ledger


def _user() -> str | None:
    try:
        return getpass.getuser()
    except OSError, KeyError, ImportError:  # an account with no name
        return None


def _store_key(vault: Path, key: Ed25519PrivateKey, passphrase: str | None) -> None:
    add_to_keyring(vault / "keys", key.public_key())
    write_private_key(vault / "keys" / f"{fingerprint(key.public_key())}.key", key, passphrase)
