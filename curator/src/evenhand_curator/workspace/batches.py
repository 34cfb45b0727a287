"""`transform` in a folder: sanitise new people, remember who they are, and sign the batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from evenhand_curator.choices import DecimalMark
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.reader import read_table
from evenhand_curator.release import batch as batches
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import history
from evenhand_curator.vault.shelf import Stored, everything_stored, release_named
from evenhand_curator.workspace.folder import working_in
from evenhand_shared.bundle import pack
from evenhand_shared.encryption import for_transport, recipients_from
from evenhand_shared.errors import Refused
from evenhand_shared.files import write_files

BATCH_FILE = "batch.parquet"


@dataclass(frozen=True)
class Transformed:
    batch: batches.Batch
    files: list[Path]


def transform(
    folder: Path | str,
    new: Path | str,
    *,
    release: str | None = None,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encrypt_to: Sequence[str] = (),
) -> Transformed:
    """With the `release` whose id begins so, or else the one last written."""
    recipients = recipients_from(encrypt_to)
    with working_in(folder) as vault:
        source = release_named(vault, release)
        settings, held = source.record.settings, history.held_and_matchable(vault.ledger)
        if held and source.record.matchable and source.release not in history.answered(vault.ledger):
            raise Refused(
                f"The vendor holds release {held[-1]}, and a batch for release {source.release} could be matched "
                f"with it, which would reveal the group. Use --release {held[-1]}."
            )
        decimal = decimal or (read_settings_if_any(folder) or settings).source.decimal
        table = read_table(new, [*settings.roles.protected, *settings.features], decimal=decimal, sheet=sheet)
        secret, era = Secret(vault.secret_key), history.era(vault.ledger)
        batch = batches.transform(table, source.load_release(), source.sanitiser(), secret, era)
        changes = {"kind": "batch", "date": date.today().isoformat(), "signer": vault.ledger.signer}
        content = pack(batch.batch, source.record.manifest.model_copy(update=changes), vault.signing_key)
        if (stored := Stored(vault, source.release, batch.id)) not in everything_stored(vault):
            stored.save(batch, {})
            vault.record("batch", release=source.release, batch=batch.id)
        return Transformed(batch, write_files(Path(out or folder), for_transport(BATCH_FILE, content, recipients)))
