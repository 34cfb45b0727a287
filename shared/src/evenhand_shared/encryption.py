"""Files on their way to a vendor, encrypted in the age format if the vendor has given a key."""

from collections.abc import Sequence
from pathlib import Path

import pyrage
from pyrage import x25519

from evenhand_shared.errors import BadInput, Untrusted, quoted
from evenhand_shared.files import read_bytes

_AGE_HEADER = b"age-encryption.org/v1\n"


def recipients_from(keys: Sequence[str]) -> list[x25519.Recipient]:
    """Each is a public key that begins with age1, or a file of them."""
    texts = [text for key in keys for text in ([key] if key.startswith("age1") else _keys_in(Path(key)))]
    try:
        return [x25519.Recipient.from_str(text) for text in texts]
    except pyrage.RecipientError:
        raise BadInput(f"--encrypt-to {quoted(keys)} is not an age public key. Ask the vendor for it again.") from None


def identities_in(path: Path) -> list[x25519.Identity]:
    try:
        return [x25519.Identity.from_str(text) for text in _keys_in(path)]
    except pyrage.IdentityError:
        raise BadInput(f"{path} is not an age key file, such as `vendor keygen` or `age-keygen` writes.") from None


def new_identity() -> bytes:
    return f"{x25519.Identity.generate()}\n".encode()


def for_transport(name: str, content: bytes, recipients: list[x25519.Recipient]) -> dict[str, bytes]:
    return {f"{name}.age": pyrage.encrypt(content, recipients)} if recipients else {name: content}


def read_transported(path: Path, identity: Path) -> bytes:
    """The file's content, decrypted with the `identity` file if it is encrypted."""
    content = read_bytes(path)
    if not content.startswith(_AGE_HEADER):
        return content
    if not identity.exists():
        raise BadInput(f"{path} is encrypted, and there is no key in {identity}. Name your key file with --identity.")
    try:
        return pyrage.decrypt(content, identities_in(identity))
    except pyrage.DecryptError, OSError:
        raise Untrusted(
            f"{path} does not open with {identity}: it was altered, or encrypted to another key. Get a new copy "
            "from the curator."
        ) from None


def _keys_in(path: Path) -> list[str]:
    lines = (line.strip() for line in read_bytes(path).decode(errors="replace").splitlines())
    # An empty file must not mean "no encryption".
    return [line for line in lines if line and not line.startswith("#")] or [""]
