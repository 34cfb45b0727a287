"""`link` in a folder: from a bundle's, batch's or predictions' row ids to a list of people."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from evenhand_curator.choices import DecimalMark
from evenhand_curator.passphrases import Folder
from evenhand_curator.release import linking
from evenhand_curator.release.submission import PREDICTION_COLUMNS, Submission
from evenhand_curator.report.spreadsheet import spreadsheet
from evenhand_curator.settings import Source
from evenhand_curator.vault import events, history
from evenhand_curator.vault.shelf import stored_for
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import (
    read_source,
)
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_file
from evenhand_shared.limits import LIMITS
from evenhand_shared.progress import notice

_WRITTEN_FILE = "lists.txt"


@dataclass(frozen=True)
class Linked:
    table: pd.DataFrame
    release: str
    file: Path


def link(
    folder: Folder,
    file: Path | str,
    *,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Linked:
    """`out` ends in .csv or .xlsx. It replaces only an earlier list that nobody has changed."""
    path = Path(out or Path(folder, "linked.csv"))
    table = read_source(
        file,
        PREDICTION_COLUMNS,
        Source(decimal=decimal, sheet=sheet, encoding=encoding),
        replace(LIMITS, workbooks=False),
    )
    with working_in(folder) as vault:
        stored, written = stored_for(vault, table), vault.path / _WRITTEN_FILE
        ours = written.read_text().split() if written.exists() else []
        if path.exists() and sha256(path.read_bytes()) not in ours:
            raise BadInput(f"{path} exists, and is not a list as `curator link` left it. Choose another --out.")
        delivery = stored.load()
        linked = linking.link(delivery, table)
        content = spreadsheet(linked, path.suffix)
        if linking.holds_predictions(table):
            submission = Submission.of(table, delivery)
            if submission.digest not in history.adjusted(vault.ledger) and history.has_thresholds(
                vault.ledger, stored.release
            ):
                notice("This release has group thresholds, but these scores are not adjusted. See `curator adjust`.")
            stored.save_scores(submission)
            vault.record(events.Scored(release=stored.release, batch=stored.batch, predictions=submission.digest))
        write_file(written, "\n".join([*ours, sha256(content)]).encode(), private=True)
        write_file(path, content, private=True)
    return Linked(linked, stored.release, path)
