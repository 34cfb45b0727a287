"""`prepare` in a folder: make the release, keep it, sign it, and write it out."""

import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.release.preparation import Draft, History
from evenhand_curator.release.prepared import Prepared
from evenhand_curator.settings_file import read_settings
from evenhand_curator.vault import history
from evenhand_curator.vault.shelf import BUNDLE_FILE, RELEASE_FILE, SANITISER_FILE, ReleaseRecord, Stored
from evenhand_curator.vault.sides import load_split, save_split
from evenhand_curator.workspace.folder import Written, read_register_file, working_in
from evenhand_shared.bundle import RESERVED_COLUMNS, pack
from evenhand_shared.encryption import for_transport, recipients_from
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_files
from evenhand_shared.manifest import Manifest
from evenhand_shared.progress import step
from evenhand_shared.records import json_bytes

REPORT_PAGE, REPORT_JSON = "report.html", "report.json"


def prepare(
    folder: Path | str,
    *,
    out: Path | str | None = None,
    supersede: bool = False,
    encrypt_to: Sequence[str] = (),
    **options: Any,
) -> Written:
    """`options` override keys of the policy and release settings for this run."""
    settings, recipients = read_settings(folder).overridden(**options), recipients_from(encrypt_to)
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
        else:
            prepared = draft.finish()
            save_split(vault, draft.split)
            _keep(stored, prepared)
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
        reports = {name: read_bytes(stored.path / name) for name in (REPORT_PAGE, REPORT_JSON)}
        bundle = for_transport(BUNDLE_FILE, read_bytes(stored.path / BUNDLE_FILE), recipients)
        return Written(json.loads(reports[REPORT_JSON]), write_files(Path(out or folder), bundle | reports))


def _keep(stored: Stored, prepared: Prepared) -> None:
    with step("Writing the report"):
        reports = {REPORT_PAGE: prepared.to_html().encode(), REPORT_JSON: json_bytes(prepared.report)}
    manifest = Manifest(
        kind="bundle",
        release=prepared.id,
        date=prepared.report["date"],
        expires=prepared.report["expires"],
        signer=stored.vault.ledger.signer,
        purpose=prepared.settings.about.purpose,
        technique=prepared.technique,
        features=kinds_of(prepared.bundle.drop(columns=list(RESERVED_COLUMNS))),
        reports={name: sha256(content) for name, content in reports.items()},
        certificate=prepared.summary,
    )
    matchable = prepared.sanitiser.traits.matchable
    with step("Signing and storing the bundle"):
        files = {
            BUNDLE_FILE: pack(prepared.bundle, manifest, stored.vault.signing_key),
            SANITISER_FILE: prepared.sanitiser.to_json(),
            RELEASE_FILE: ReleaseRecord(settings=prepared.settings, manifest=manifest, matchable=matchable).to_json(),
        }
        stored.save(prepared, reports | files)
