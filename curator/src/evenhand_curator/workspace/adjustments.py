"""`adjust` in a folder: fit and judge thresholds on audit predictions, or apply them to a batch's."""

from dataclasses import dataclass
from pathlib import Path

from evenhand_curator.choices import Goal, LanguageCode
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.release.submission import Submission
from evenhand_curator.service import adjustment
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.vault import history
from evenhand_curator.vault.shelf import stored_for
from evenhand_curator.workspace.audits import Audited, sign_and_write
from evenhand_curator.workspace.folder import read_predictions_file, working_in
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file
from evenhand_shared.predictions import predictions_csv, predictions_table

ADJUSTED_FILE = "adjusted.csv"
_THRESHOLDS_FILE = "thresholds.json"


@dataclass(frozen=True)
class Adjusted:
    file: Path
    audited: Audited | None
    """None for a batch, whose outcomes are not known."""


def adjust(
    folder: Path | str,
    predictions: Path | str,
    *,
    goal: Goal = "equalised-odds",
    out: Path | str | None = None,
    language: LanguageCode | None = None,
) -> Adjusted:
    table, out = read_predictions_file(predictions), Path(out or folder)
    with working_in(folder) as vault:
        stored, secret = stored_for(vault, table), Secret(vault.secret_key)
        kept, audited = stored.release_path / _THRESHOLDS_FILE, None
        delivery = stored.load()
        before = Submission.of(table, delivery)
        if before.digest in history.adjusted(vault.ledger):
            raise BadInput(f"{table.source} is already adjusted. Give the vendor's own predictions.")
        if stored.batch:
            if not kept.exists():
                raise BadInput(
                    "This release has no thresholds yet. Run `curator adjust` on its audit predictions first."
                )
            after = adjustment.adjusted(delivery, before, Thresholds.from_json(read_bytes(kept), str(kept)), secret)
            vault.record("scores", release=stored.release, batch=stored.batch, adjusted=after.digest)
        else:
            release = stored.load_release()
            thresholds = adjustment.fit_thresholds(release, before, goal, secret)
            after = adjustment.adjusted(release, before, thresholds, secret)
            audit = adjustment.adjustment_audit(release, before, after, thresholds, secret)
            details = {
                "predictions": after.digest,
                "adjusted": after.digest,
                "submission": audit.assessment.bar.submission,
            }
            audited = sign_and_write(stored, audit, "adjustment", details, out, language)
            write_file(kept, thresholds.to_json(), private=True)
        write_file(
            out / ADJUSTED_FILE, predictions_csv(predictions_table(after.rows["row_id"], after.score)), private=True
        )
    return Adjusted(out / ADJUSTED_FILE, audited)
