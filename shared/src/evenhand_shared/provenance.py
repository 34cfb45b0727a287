"""Who signed a bundle, batch or audit, and whether it is unchanged. Behind both `check` commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand_shared.bundle import verified_manifest
from evenhand_shared.envelope import Predicate, sha256, unseal
from evenhand_shared.errors import Untrusted
from evenhand_shared.files import read_bytes
from evenhand_shared.keys import Keyring
from evenhand_shared.manifest import Manifest

ENVELOPE_SUFFIX = ".dsse.json"


@dataclass(frozen=True)
class Provenance:
    file: str
    kind: str
    signer: str
    details: Manifest | Predicate

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.details.model_dump(),
            "file": self.file,
            "kind": self.kind,
            "signer": self.signer,
            "unchanged": True,
        }

    def __str__(self) -> str:
        return (
            f"{self.file} is unchanged since the key {self.signer} signed it "
            f"({self.kind}, release {self.details.release}, {self.details.date})."
        )


def check_file(path: Path, content: bytes, trusted: Keyring) -> Provenance:
    if path.name.endswith(ENVELOPE_SUFFIX):
        return _check_envelope(path, content, trusted)
    if path.suffix.lower() in {".html", ".json"}:
        return _check_report(path, content, trusted)
    manifest = verified_manifest(content, trusted, str(path))
    return Provenance(str(path), manifest.kind, manifest.signer, manifest)


def _check_envelope(path: Path, content: bytes, trusted: Keyring) -> Provenance:
    statement = unseal(content, trusted, str(path))
    for name, digest in statement.digests.items():
        report = path.with_name(name)
        if report.exists():
            _require_listed(report, read_bytes(report), {name: digest}, path)
    return Provenance(str(path), "audit", statement.signer, statement.predicate)


def _check_report(path: Path, content: bytes, trusted: Keyring) -> Provenance:
    """An audit is signed by its envelope, and a release report through its bundle's manifest."""
    envelope, bundle = path.with_suffix(ENVELOPE_SUFFIX), path.with_name("bundle.parquet")
    if envelope.exists():
        statement = unseal(read_bytes(envelope), trusted, str(envelope))
        _require_listed(path, content, statement.digests, envelope)
        return Provenance(str(path), "audit", statement.signer, statement.predicate)
    if path.stem == "report" and bundle.exists():
        manifest = verified_manifest(read_bytes(bundle), trusted, str(bundle))
        _require_listed(path, content, manifest.reports, bundle)
        return Provenance(str(path), "report", manifest.signer, manifest)
    raise Untrusted(
        f"Nothing beside {path} signs it. An audit needs {envelope.name} in the same folder, and a "
        "release report needs bundle.parquet. Other pages, such as those from `curator audit`, are never signed."
    )


def _require_listed(path: Path, content: bytes, digests: dict[str, str], signed: Path) -> None:
    if sha256(content) not in digests.values():
        raise Untrusted(
            f"{path} is not the file that {signed} signs: it was changed or replaced. Get a new copy from the curator."
        )
