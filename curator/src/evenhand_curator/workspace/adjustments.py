"""`adjust` in a folder: fit and judge thresholds on audit predictions, or apply them to a batch's."""

from dataclasses import dataclass
from pathlib import Path

from evenhand_curator.choices import DecimalMark, Goal, LanguageCode
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.delivery import Delivery, Release
from evenhand_curator.release.submission import Submission
from evenhand_curator.service import adjustment
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.settings import Source
from evenhand_curator.vault import events, history
from evenhand_curator.vault.releases import THRESHOLDS_FILE, Stored, stored_for
from evenhand_curator.workspace.audits import Audited, signing
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import (
    read_predictions_file,
)
from evenhand_curator.workspace.outputs import AUDIT_FILES, require_room, staged
from evenhand_curator.workspace.policies import policy_in_service, under
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file
from evenhand_shared.predictions import predictions_csv, predictions_table

ADJUSTED_FILE = "adjusted.csv"


@dataclass(frozen=True)
class Adjusted:
    file: Path
    audited: Audited | None
    """None for a batch, whose outcomes are not known."""


def adjust(
    folder: Folder,
    predictions: Path | str,
    *,
    goal: Goal = "equalised-odds",
    capacity: float | str | None = None,
    out: Path | str | None = None,
    language: LanguageCode | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
) -> Adjusted:
    table = read_predictions_file(predictions, Source(decimal=decimal, sheet=sheet, encoding=encoding, sql=sql))
    out = Path(out or folder)
    with working_in(folder) as vault:
        stored = stored_for(vault, table)
        delivery = under(stored.load(), policy_in_service(stored, capacity=capacity))
        before = Submission.of(table, delivery)
        if before.digest in history.adjusted(vault.ledger):
            raise BadInput(f"{table.source} is already adjusted. Give the vendor's own predictions.")
        require_room(out, [ADJUSTED_FILE, *(() if stored.batch else AUDIT_FILES)], [predictions], vault)
        if isinstance(delivery, Release):
            return Adjusted(out / ADJUSTED_FILE, _fit(stored, delivery, before, goal, out, language))
        _apply(stored, delivery, before, out)
        return Adjusted(out / ADJUSTED_FILE, None)


def _fit(
    stored: Stored, release: Release, before: Submission, goal: Goal, out: Path, language: LanguageCode | None
) -> Audited:
    secret = stored.vault.secret
    thresholds = adjustment.fit_thresholds(release, before, goal, secret)
    after = adjustment.adjusted(release, before, thresholds, secret)
    audit = adjustment.adjustment_audit(release, before, after, thresholds, secret)
    event = events.Adjusted(
        release=stored.release,
        verdict=audit.verdict,
        predictions=audit.digest,
        adjusted=after.digest,
        submission=audit.assessment.significance.submission,
        capacity=release.settings.policy.capacity,
    )
    with staged(out, _file_of(after), private=True), signing(stored, audit, event, out, language) as audited:
        write_file(stored.path / THRESHOLDS_FILE, thresholds.to_json(), private=True)
        stored.save_scores(after.by_source_row(), "adjusted")
    return audited


def _apply(stored: Stored, batch: Delivery, before: Submission, out: Path) -> None:
    if not (kept := stored.release_path / THRESHOLDS_FILE).exists():
        raise BadInput("This release has no thresholds yet. Run `curator adjust` on its audit predictions first.")
    thresholds = Thresholds.from_json(read_bytes(kept), str(kept))
    after = adjustment.adjusted(batch, before, thresholds, stored.vault.secret)
    with staged(out, _file_of(after), private=True):
        if not stored.has_scores("observed"):  # with these, `explain` can say what the thresholds did
            stored.save_scores(before.by_source_row(), "unadjusted")
            write_file(stored.path / THRESHOLDS_FILE, thresholds.to_json(), private=True)
        stored.vault.record(events.Scored(release=stored.release, batch=stored.batch, adjusted=after.digest))


def _file_of(adjusted: Submission) -> dict[str, bytes]:
    return {ADJUSTED_FILE: predictions_csv(predictions_table(adjusted.rows["row_id"], adjusted.score))}
