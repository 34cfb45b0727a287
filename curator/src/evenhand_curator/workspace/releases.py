"""`prepare` in a folder: make the release, keep it, sign it, and write it out."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from evenhand_curator.auditing.suppression import publish, publishable
from evenhand_curator.choices import CriterionName, DecimalMark, LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.release.preparation import Draft, History
from evenhand_curator.release.prepared import Prepared
from evenhand_curator.report.files import report_files
from evenhand_curator.report.wording.release import worded_release
from evenhand_curator.service.record import ServiceRecord
from evenhand_curator.service.retraining import treated_rows, without_treatment
from evenhand_curator.settings import Settings
from evenhand_curator.settings_file import read_settings
from evenhand_curator.vault import events, history
from evenhand_curator.vault.published import published_before
from evenhand_curator.vault.releases import BUNDLE_FILE, RELEASE_FILE, SANITISER_FILE, ReleaseRecord, Stored
from evenhand_curator.vault.service_record import as_scored, linked_batches
from evenhand_curator.vault.sides import load_split, save_split
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.folder import Written, working_in
from evenhand_curator.workspace.inputs import (
    read_register_file,
    register_path,
)
from evenhand_curator.workspace.outputs import require_room, staged
from evenhand_shared.bundle import pack, unpack
from evenhand_shared.encryption import for_transport, recipients_from
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes
from evenhand_shared.manifest import Manifest
from evenhand_shared.progress import step
from evenhand_vendor.catalogue import Device

_FIGURES_FILE = "figures.json"


def prepare(
    folder: Folder,
    *,
    out: Path | str | None = None,
    technique: str | None = None,
    criterion: CriterionName | None = None,
    group_at_scoring: bool | None = None,
    chance_at_scoring: bool | None = None,
    own_rows: bool | None = None,
    capacity: float | str | None = None,
    seed: int | None = None,
    expires: date | str | None = None,
    language: LanguageCode | None = None,
    device: Device | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
    supersede: bool = False,
    encrypt_to: Sequence[str] = (),
) -> Written[ReleaseFigures]:
    """The arguments from `technique` to `sql` override `curator.toml` for this run."""
    settings = read_settings(folder).overridden(
        technique=technique, criterion=criterion, seed=seed, expires=expires, language=language, device=device,
        group_at_scoring=group_at_scoring, chance_at_scoring=chance_at_scoring, own_rows=own_rows, capacity=capacity,
        decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
    )  # fmt: skip
    recipients, out = recipients_from(encrypt_to), Path(out or folder)
    if settings.release.expires and settings.release.expires <= date.today():
        raise BadInput(f"The release would expire on {settings.release.expires}, which is not in the future.")
    with working_in(folder) as vault:
        names = [*for_transport(BUNDLE_FILE, b"", recipients), "report.html", "report.json"]
        require_room(out, names, [register_path(vault, settings)], vault)
        settings = without_treatment(settings, history.treatment_columns(vault.ledger))
        held = history.held_and_matchable(vault.ledger)
        past = History(
            split=load_split(vault),
            releases=history.releases(vault.ledger),
            held_and_matchable=[] if supersede else held,
            superseded=held if supersede else [],
            published=published_before(vault, None),
            era=history.era(vault.ledger),
        )
        draft = Draft.of(
            read_register_file(vault, settings),
            settings,
            vault.secret,
            past,
        )
        stored = Stored(vault, draft.id)
        prepared = None
        if draft.id in past.releases:
            past.allow(draft.id, stored.record.manifest.technique, stored.record.matchable)
            record, (report, files) = stored.record, _issued_again(stored, settings)
        else:
            prepared = _with_treated_labels(draft.finish(), draft, vault)
            record, report, files = _signed(prepared, vault)
        reports = {name: content for name, content in files.items() if name != BUNDLE_FILE}
        with staged(out, for_transport(BUNDLE_FILE, files[BUNDLE_FILE], recipients) | reports) as paths:
            if prepared:
                save_split(vault, draft.split)
                _keep(stored, prepared, record, files)
            vault.record(
                events.Released(
                    release=stored.id,
                    technique=record.manifest.technique,
                    verdict=record.manifest.certificate.verdict,
                    matchable=record.matchable,
                    expires=record.manifest.expires,
                    supersedes=[release for release in past.superseded if release != stored.id],
                )
            )
        return Written(report, paths)


def _with_treated_labels(prepared: Prepared, draft: Draft, vault: Vault) -> Prepared:
    if not (columns := history.treatment_columns(vault.ledger)):
        return prepared
    lists = [as_scored(batch) for batch in linked_batches(vault)]
    treated = treated_rows(draft.register, columns, ServiceRecord.of(lists, vault.secret) if lists else None)
    count = publishable(int((treated & ~draft.held_back).sum()), draft.settings.policy.min_cell)
    datasheet = prepared.figures.datasheet.model_copy(update={"treated_labels": count})
    return replace(prepared, figures=prepared.figures.model_copy(update={"datasheet": datasheet}))


def _signed(prepared: Prepared, vault: Vault) -> tuple[ReleaseRecord, ReleaseFigures, dict[str, bytes]]:
    figures = prepared.figures
    report, files = _reported(figures, prepared.settings)
    manifest = Manifest(
        kind="bundle",
        release=prepared.id,
        date=figures.date,
        expires=figures.expires,
        signer=vault.ledger.signer,
        purpose=figures.about.purpose,
        technique=prepared.technique,
        features=figures.datasheet.features,
        reports={name: sha256(content) for name, content in files.items()},
        certificate=prepared.summary,
    )
    record = ReleaseRecord(settings=prepared.settings, manifest=manifest, matchable=figures.method.matchable)
    with step("Signing the bundle"):
        return record, report, files | {BUNDLE_FILE: pack(prepared.bundle, manifest, vault.signing_key)}


def _keep(stored: Stored, prepared: Prepared, record: ReleaseRecord, files: dict[str, bytes]) -> None:
    kept = {
        SANITISER_FILE: prepared.sanitiser.to_json(),
        RELEASE_FILE: record.to_json(),
        _FIGURES_FILE: prepared.figures.model_dump_json().encode(),
    }
    with step("Storing the release"):
        stored.save(prepared, files | kept)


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
