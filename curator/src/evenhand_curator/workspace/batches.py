"""`transform` in a folder: sanitise new people, remember who they are, and sign the batch."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand_curator.choices import DateOrder, DecimalMark
from evenhand_curator.dataset.days import as_day, required_dates
from evenhand_curator.dataset.group_spellings import respelt
from evenhand_curator.passphrases import Folder
from evenhand_curator.release import batch as batches
from evenhand_curator.settings import Source
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import events, history
from evenhand_curator.vault.releases import Stored, everything_stored, release_named
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import (
    like_the_register,
    read_source,
)
from evenhand_curator.workspace.outputs import require_room, staged
from evenhand_shared.bundle import pack
from evenhand_shared.encryption import for_transport, recipients_from
from evenhand_shared.errors import BadInput, Refused

BATCH_FILE = "batch.parquet"


@dataclass(frozen=True)
class Transformed:
    batch: batches.Batch
    files: list[Path]


def transform(
    folder: Folder,
    new: Path | str,
    *,
    release: str | None = None,
    date: datetime.date | str | None = None,
    date_column: str | None = None,
    dates: DateOrder | None = None,
    same_groups: Mapping[str, str] | None = None,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
    encrypt_to: Sequence[str] = (),
) -> Transformed:
    """With the `release` whose id begins so, or else the one last written. The default `date` is today."""
    if date and date_column:
        raise BadInput("Give either --date or --date-column, not both.")
    recipients, out = recipients_from(encrypt_to), Path(out or folder)
    given = Source.given(decimal=decimal, sheet=sheet, encoding=encoding, sql=sql, same_groups=same_groups)
    with working_in(folder) as vault:
        require_room(out, for_transport(BATCH_FILE, b"", recipients), [new], vault)
        source = release_named(vault, release)
        _require_unmatchable(source)
        settings = source.record.settings
        saved_as = like_the_register(read_settings_if_any(folder) or settings, given)
        table = read_source(new, [*settings.roles.protected, *settings.features], saved_as)
        batch = batches.transform(
            respelt(table, settings.roles, saved_as.same_groups),
            source.load_release(),
            source.sanitiser(),
            vault.secret,
            screened=required_dates(table, date_column, dates) if date_column else as_day(date, "--date"),
            era=history.era(vault.ledger),
            draws_as_in_format_1=source.record.draws_as_in_format_1,
        )
        changes = {"kind": "batch", "date": datetime.date.today().isoformat(), "signer": vault.ledger.signer}
        content = pack(batch.batch, source.record.manifest.model_copy(update=changes), vault.signing_key)
        with staged(out, for_transport(BATCH_FILE, content, recipients)) as files:
            if (stored := Stored(vault, source.release, batch.id)) not in everything_stored(vault):
                stored.save(batch, {})
                first, last = (f"{day:%Y-%m-%d}" for day in batch.people["screened"].agg(["min", "max"]))
                vault.record(events.Batched(release=source.release, batch=batch.id, screened=(first, last)))
        return Transformed(batch, files)


def _require_unmatchable(release: Stored) -> None:
    ledger = release.vault.ledger
    held = history.held_and_matchable(ledger)
    if held and release.record.matchable and release.id not in history.answered(ledger):
        raise Refused(
            f"The vendor holds release {held[-1]}, and a batch for release {release.id} could be matched "
            f"with it, which would reveal the group. Use --release {held[-1]}."
        )
