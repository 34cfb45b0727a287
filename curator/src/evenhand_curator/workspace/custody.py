"""Looking after the vault: its ledger, its key, and encrypted backups."""

import io
import os
import tarfile
from pathlib import Path

import pyrage

from evenhand_curator.choices import SETTINGS_FILE
from evenhand_curator.passphrases import Folder
from evenhand_curator.vault.ledger import Ledger
from evenhand_curator.vault.vault import LOCK_FILE, VAULT_FOLDER, Vault
from evenhand_curator.workspace.folder import AIDS_FILE, working_in
from evenhand_shared.errors import BadInput
from evenhand_shared.files import private_scratch, read_bytes, write_file
from evenhand_shared.keys import PUBLIC_KEY_FILE
from evenhand_shared.progress import step

_BESIDE_THE_VAULT = (SETTINGS_FILE, AIDS_FILE)


def log(folder: Folder) -> Ledger:
    """The ledger. Raises `Untrusted` if it has been tampered with."""
    with Vault.locked(folder) as vault:
        return vault.ledger


def rotate(folder: Folder) -> tuple[str, str]:
    """Start signing with a new key, and return the old fingerprint and the new."""
    with working_in(folder) as vault:
        old = vault.ledger.signer
        vault.rotate_key()
        write_file(Path(folder, PUBLIC_KEY_FILE), vault.public_key_file)
        return old, vault.ledger.signer


def set_passphrase(folder: Folder, passphrase: str | None) -> None:
    with working_in(folder) as vault:
        vault.protect_key(passphrase)


def backup(folder: Folder, file: Path | str, passphrase: str) -> None:
    """The vault and the settings, as a tar archive encrypted in the age format. It is read back before it counts."""
    if Path(file).exists():
        raise BadInput(f"{file} exists, and a backup is never overwritten. Choose another name.")
    with working_in(folder, signs=False) as vault, step("Backing up"):
        archive = io.BytesIO()
        # Links are followed: `.curator`, or a part of it, may lie on another disk.
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            lock = f"{VAULT_FOLDER}/{LOCK_FILE}"
            tar.add(vault.path, VAULT_FOLDER, filter=lambda member: None if member.name == lock else member)
            for path in filter(Path.exists, [Path(folder, name) for name in _BESIDE_THE_VAULT]):
                tar.add(path, path.name)
        write_file(Path(file), pyrage.passphrase.encrypt(archive.getvalue(), passphrase), private=True)
        del archive
        if not _holds(Path(file), passphrase, vault):
            Path(file).unlink()
            raise BadInput(f"{file} did not read back whole, so it was removed. Check the disk, or use another.")


def _holds(file: Path, passphrase: str, vault: Vault) -> bool:
    """Whether the backup has every file of the vault, byte for byte."""
    paths = [Path(root, name) for root, _, names in os.walk(vault.path, followlinks=True) for name in names]
    wanted = {path.relative_to(vault.path.parent).as_posix(): path for path in paths if path.name != LOCK_FILE}
    try:
        with _opened(file, passphrase) as tar:
            stored = {member.name: tar.extractfile(member) for member in tar}
            return all((copy := stored.get(name)) and copy.read() == path.read_bytes() for name, path in wanted.items())
    except pyrage.DecryptError, tarfile.TarError, OSError:
        return False


def _opened(file: Path, passphrase: str) -> tarfile.TarFile:
    return tarfile.open(fileobj=io.BytesIO(pyrage.passphrase.decrypt(file.read_bytes(), passphrase)), mode="r:")


def restore(folder: Folder, file: Path | str, passphrase: str) -> Ledger:
    folder = Path(folder)
    if taken := [name for name in (VAULT_FOLDER, *_BESIDE_THE_VAULT) if (folder / name).exists()]:
        raise BadInput(f"{folder.resolve()} already holds {taken[0]}, and nothing is overwritten. Use an empty folder.")
    with step("Restoring"), private_scratch(folder) as scratch:
        try:
            with _opened(Path(file), passphrase) as tar:
                tar.extractall(scratch, filter="data")
        except pyrage.DecryptError, tarfile.TarError:
            raise BadInput(f"{file} does not open: the passphrase is wrong, or it is not a whole backup.") from None
        for path in scratch.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        vault = Vault(scratch)
        ledger, public_key = vault.ledger, vault.public_key_file
        vault.path.rename(folder / VAULT_FOLDER)
        for path in filter(Path.exists, [scratch / name for name in _BESIDE_THE_VAULT]):
            write_file(folder / path.name, read_bytes(path))
        write_file(folder / PUBLIC_KEY_FILE, public_key)
        return ledger
