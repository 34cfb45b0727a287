"""Ed25519 public keys as files, and the fingerprints by which people compare them."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file

PUBLIC_KEY_FILE = "curator.pub"

Keyring = Mapping[str, Ed25519PublicKey]
"""Trusted keys by fingerprint."""


def fingerprint(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:32]


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def read_public_key(path: Path) -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(read_bytes(path))
    except ValueError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise BadInput(f"{path} is not an Ed25519 public key. Use the curator.pub that `curator init` wrote.")
    return key


def read_keyring(folder: Path) -> Keyring:
    keys = (read_public_key(path) for path in sorted(folder.glob("*.pub")))
    return {fingerprint(key): key for key in keys}


def add_to_keyring(folder: Path, key: Ed25519PublicKey) -> None:
    write_file(folder / f"{fingerprint(key)}.pub", public_pem(key), private=True)
