"""`prepare` in a folder: make the release, keep it, sign it, and write it out."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from evenhand_curator.auditing.suppression import publish
from evenhand_curator.choices import Criterion, LanguageCode
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.release.preparation import Draft, History
from evenhand_curator.release.prepared import Prepared
from evenhand_curator.report.files import report_files
from evenhand_curator.report.wording.release import worded_release
from evenhand_curator.settings import Settings
from evenhand_curator.settings_file import read_settings
from evenhand_curator.vault import history
from evenhand_curator.vault.shelf import BUNDLE_FILE, RELEASE_FILE, SANITISER_FILE, ReleaseRecord, Stored
from evenhand_curator.vault.sides import load_split, save_split
from evenhand_curator.workspace.folder import Written, read_register_file, working_in
from evenhand_shared.bundle import pack, unpack
from evenhand_shared.encryption import for_transport, recipients_from
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_files
from evenhand_shared.manifest import Manifest
from evenhand_shared.progress import step
from evenhand_vendor.catalogue import Device

_FIGURES_FILE = "figures.json"


def prepare(
    folder: Path | str,
    *,
    out: Path | str | None = None,
    technique: str | None = None,
    criterion: Criterion | None = None,
    seed: int | None = None,
    expires: date | str | None = None,
    language: LanguageCode | None = None,
    device: Device | None = None,
    supersede: bool = False,
    encrypt_to: Sequence[str] = (),
) -> Written[ReleaseFigures]:
    """The arguments from `technique` to `device` override `curator.toml` for this run."""
    settings = read_settings(folder).overridden(
        technique=technique, criterion=criterion, seed=seed, expires=expires, language=language, device=device
    )
    recipients = recipients_from(encrypt_to)
    if settings.release.expires and settings.release.expires <= date.today():
        raise BadInput(f"The release would expire on {settings.release.expires}, which is not in the future.")
    with working_in(folder) as vault:
        held = history.held_and_matchable(vault.ledger)
        past = History(
            split=load_split(vault),
            releases=history.releases(vault.ledger),
            held_and_matchable=[] if supersede else held,
            superseded=held if supersede else [],
            era=history.era(vault.ledger),
        )
        draft = Draft.of(
            read_register_file(vault, settings),
            settings,
            Secret(vault.secret_key),
            past,
        )
        stored = Stored(vault, draft.id)
        if draft.id in past.releases:
            past.allow(draft.id, stored.record.manifest.technique, stored.record.matchable)
            report, files = _issued_again(stored, settings)
        else:
            prepared = draft.finish()
            save_split(vault, draft.split)
            report, files = _keep(stored, prepared)
        manifest = stored.record.manifest
        # Recorded before it is written, so that no bundle can leave that the vault does not know.
        vault.record(
            "release",
            release=stored.id,
            technique=manifest.technique,
            verdict=manifest.certificate.verdict,
            matchable=stored.record.matchable,
            expires=manifest.expires,
            supersedes=[release for release in past.superseded if release != stored.id],
        )
        bundle = for_transport(BUNDLE_FILE, files.pop(BUNDLE_FILE), recipients)
        return Written(report, write_files(Path(out or folder), bundle | files))


def _keep(stored: Stored, prepared: Prepared) -> tuple[ReleaseFigures, dict[str, bytes]]:
    figures = prepared.figures
    report, files = _reported(figures, prepared.settings)
    manifest = Manifest(
        kind="bundle",
        release=prepared.id,
        date=figures.date,
        expires=figures.expires,
        signer=stored.vault.ledger.signer,
        purpose=figures.about.purpose,
        technique=prepared.technique,
        features=figures.datasheet.features,
        reports={name: sha256(content) for name, content in files.items()},
        certificate=prepared.summary,
    )
    record = ReleaseRecord(settings=prepared.settings, manifest=manifest, matchable=figures.method.matchable)
    with step("Signing and storing the bundle"):
        files[BUNDLE_FILE] = pack(prepared.bundle, manifest, stored.vault.signing_key)
        kept = {
            SANITISER_FILE: prepared.sanitiser.to_json(),
            RELEASE_FILE: record.to_json(),
            _FIGURES_FILE: figures.model_dump_json().encode(),
        }
        stored.save(prepared, files | kept)
    return report, files


def _issued_again(stored: Stored, settings: Settings) -> tuple[ReleaseFigures, dict[str, bytes]]:
    """The same rows under the same ids. A report in other words needs the bundle signed anew, to cover it."""
    figures = ReleaseFigures.model_validate_json(read_bytes(stored.path / _FIGURES_FILE))
    report, files = _reported(figures, settings)
    bundle, manifest = read_bytes(stored.path / BUNDLE_FILE), stored.record.manifest
    if (digests := {name: sha256(content) for name, content in files.items()}) != manifest.reports:
        earlier = {f"first {name}": digest for name, digest in manifest.reports.items()}
        manifest = manifest.model_copy(update={"reports": digests | earlier, "purpose": settings.about.purpose})
        bundle = pack(unpack(bundle, stored.vault.keyring, str(stored.path)).rows, manifest, stored.vault.signing_key)
    return report, files | {BUNDLE_FILE: bundle}


def _reported(figures: ReleaseFigures, settings: Settings) -> tuple[ReleaseFigures, dict[str, bytes]]:
    language = settings.release.language
    report = worded_release(figures.model_copy(update={"about": settings.about}), Language(language))
    return report, report_files("report", publish(report), language, "release")
