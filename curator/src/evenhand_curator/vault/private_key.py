"""The curator's signing key as a PKCS #8 file, with or without a passphrase."""

from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_curator.passphrases import PASSPHRASE, ask_passphrase
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file


def read_private_key(path: Path) -> tuple[Ed25519PrivateKey, str | None]:
    """The key, and the passphrase that opened it."""
    content = read_bytes(path)
    passphrase = ask_passphrase(PASSPHRASE, "the signing key") if b"ENCRYPTED" in content else None
    try:
        key = serialization.load_pem_private_key(content, None if passphrase is None else passphrase.encode())
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        cause = "is damaged; restore it from a backup" if passphrase is None else "does not open with that passphrase"
        raise BadInput(f"The signing key {path} {cause}.")
    return key, passphrase


def write_private_key(path: Path, key: Ed25519PrivateKey, passphrase: str | None) -> None:
    encryption = (
        serialization.BestAvailableEncryption(passphrase.encode()) if passphrase else serialization.NoEncryption()
    )
    content = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    write_file(path, content, private=True)
