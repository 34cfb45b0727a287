"""Writing a command's files. None takes the place of a file that Evenhand could not make again."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from evenhand_curator.reading.addresses import is_url
from evenhand_shared.errors import BadInput, Untrusted
from evenhand_shared.files import replacing
from evenhand_shared.signature import verify_slot
lazy from evenhand_curator.vault.vault import Vault

AUDIT_ENVELOPE = "audit.dsse.json"
AUDIT_FILES = (AUDIT_ENVELOPE, "audit.html", "audit.json")
_AS_EVENHAND_WRITES_IT = {
    ".html": rb"<!doctype html>.*<p>Evenhand [\d.]+</p>\n</footer>\n</body>\n</html>\Z",
    ".json": rb'\{(\n  ".*)?\n  "(findings|explained)": ',
    ".age": rb"age-encryption.org/v1\n-> X25519",
    # A spreadsheet that saves one of these again changes its quotation marks or its line ends.
    ".csv": rb'row_id,score,decision\n|\xef\xbb\xbf"[^\n]*"NumberAts","LoanPeriod","Cluster"(,"Ats_[^"]*")*\n',
}


def require_room(
    folder: Path, names: Iterable[str], inputs: Iterable[Path | str | None] = (), vault: Vault | None = None
) -> None:
    """Call it before the work. A signed file gives way only to the `vault` that keeps a copy of it."""
    read = [path for path in inputs if path and not is_url(path) and Path(path).exists()]
    for path in (folder / name for name in names):
        if not path.exists():
            continue
        if any(map(path.samefile, read)):
            raise BadInput(f"{path} is read by this command, and would be overwritten. Rename it, or use --out.")
        if path.name == AUDIT_ENVELOPE and not _is_kept(path, vault):
            raise BadInput(f"{folder.resolve()} holds a signed audit, which would be lost. Write elsewhere with --out.")
        if path.name != AUDIT_ENVELOPE and not _can_be_made_again(path, vault):
            raise BadInput(
                f"{path} exists, and is not as Evenhand wrote it here. Move it, or write elsewhere with --out."
            )


@contextmanager
def staged(folder: Path, contents: Mapping[str, bytes], *, private: bool = False) -> Iterator[list[Path]]:
    """Yield the files' paths, for the vault to be changed meanwhile.

    Where they cannot be written the vault is left alone, and they appear only once it has recorded them.
    """
    paths = [folder / name for name in contents]
    with replacing(*paths, private=private) as files:
        for file, content in zip(files, contents.values(), strict=True):
            file.write(content)
            file.flush()
        yield paths


def _is_kept(envelope: Path, vault: Vault | None) -> bool:
    copies = vault.path.glob(f"releases/*/audits/*/{AUDIT_ENVELOPE}") if vault else []
    return envelope.read_bytes() in map(Path.read_bytes, copies)


def _can_be_made_again(path: Path, vault: Vault | None) -> bool:
    if path.suffix != ".parquet":
        return bool(re.match(_AS_EVENHAND_WRITES_IT[path.suffix], path.read_bytes(), re.DOTALL))
    try:
        verify_slot(path.read_bytes(), vault.keyring if vault else {}, str(path))
    except Untrusted:
        return False
    return True
