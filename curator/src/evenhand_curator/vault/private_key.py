"""The curator's signing key as a PKCS #8 file. Under a passphrase it is encrypted by age, as a backup is."""

from collections.abc import Callable
from pathlib import Path

import pyrage
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file

_AGE = b"age-encryption.org/"
_ENCRYPTED_IN_FORMAT_1 = b"-----BEGIN ENCRYPTED"


def read_private_key(path: Path, ask: Callable[[], str]) -> tuple[Ed25519PrivateKey, str | None]:
    """The key, and the passphrase that opened it. One that format 1 protected weakly is encrypted anew."""
    content = read_bytes(path)
    passphrase = ask() if content.startswith((_AGE, _ENCRYPTED_IN_FORMAT_1)) else None
    try:
        if content.startswith(_AGE):
            key = serialization.load_pem_private_key(pyrage.passphrase.decrypt(content, passphrase), None)
        else:
            key = serialization.load_pem_private_key(content, None if passphrase is None else passphrase.encode())
    except ValueError, TypeError, pyrage.DecryptError:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        cause = "is damaged; restore it from a backup" if passphrase is None else "does not open with that passphrase"
        raise BadInput(f"The signing key {path} {cause}.")
    if content.startswith(_ENCRYPTED_IN_FORMAT_1):
        write_private_key(path, key, passphrase)
    return key, passphrase


def write_private_key(path: Path, key: Ed25519PrivateKey, passphrase: str | None) -> None:
    content = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_file(path, pyrage.passphrase.encrypt(content, passphrase) if passphrase else content, private=True)
