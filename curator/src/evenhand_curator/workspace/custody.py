"""Looking after the vault: its ledger, its key, and encrypted backups."""

import io
import tarfile
from pathlib import Path

import pyrage

from evenhand_curator.settings_file import SETTINGS_FILE
from evenhand_curator.vault.ledger import Ledger
from evenhand_curator.vault.vault import LOCK_FILE, VAULT_FOLDER, Vault
from evenhand_shared.errors import BadInput
from evenhand_shared.files import private_scratch, read_bytes, write_file
from evenhand_shared.keys import PUBLIC_KEY_FILE
from evenhand_shared.progress import step


def log(folder: Path | str) -> Ledger:
    """The ledger. Raises `Untrusted` if it has been tampered with."""
    with Vault.locked(Path(folder)) as vault:
        return vault.ledger


def rotate(folder: Path | str) -> tuple[str, str]:
    """Start signing with a new key, and return the old fingerprint and the new."""
    with Vault.locked(Path(folder)) as vault:
        old = vault.ledger.signer
        vault.rotate_key()
        write_file(Path(folder, PUBLIC_KEY_FILE), vault.public_key_file)
        return old, vault.ledger.signer


def set_passphrase(folder: Path | str, passphrase: str | None) -> None:
    with Vault.locked(Path(folder)) as vault:
        vault.protect_key(passphrase)


def backup(folder: Path | str, file: Path | str, passphrase: str) -> None:
    """The vault and the settings, as a tar archive encrypted in the age format."""
    if Path(file).exists():
        raise BadInput(f"{file} exists, and a backup is never overwritten. Choose another name.")
    archive = io.BytesIO()
    with Vault.locked(Path(folder)) as vault, step("Backing up"):
        _ = vault.ledger  # a backup of a broken ledger could not be restored
        with tarfile.open(fileobj=archive, mode="w") as tar:
            lock = f"{VAULT_FOLDER}/{LOCK_FILE}"
            tar.add(vault.path, VAULT_FOLDER, filter=lambda member: None if member.name == lock else member)
            if (settings := Path(folder, SETTINGS_FILE)).exists():
                tar.add(settings, SETTINGS_FILE)
        write_file(Path(file), pyrage.passphrase.encrypt(archive.getvalue(), passphrase), private=True)


def restore(folder: Path | str, file: Path | str, passphrase: str) -> Ledger:
    folder = Path(folder)
    if taken := [name for name in (VAULT_FOLDER, SETTINGS_FILE) if (folder / name).exists()]:
        raise BadInput(f"{folder.resolve()} already holds {taken[0]}, and nothing is overwritten. Use an empty folder.")
    with step("Restoring"), private_scratch(folder) as scratch:
        try:
            content = pyrage.passphrase.decrypt(Path(file).read_bytes(), passphrase)
            with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
                tar.extractall(scratch, filter="data")
        except (pyrage.DecryptError, tarfile.TarError):
            raise BadInput(f"{file} does not open: the passphrase is wrong, or it is not a whole backup.") from None
        for path in scratch.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        vault = Vault(scratch)
        ledger, public_key = vault.ledger, vault.public_key_file
        vault.path.rename(folder / VAULT_FOLDER)
        if (settings := scratch / SETTINGS_FILE).exists():
            write_file(folder / SETTINGS_FILE, read_bytes(settings))
        write_file(folder / PUBLIC_KEY_FILE, public_key)
        return ledger
