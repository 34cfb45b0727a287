"""`link` in a folder: from a bundle's, batch's or predictions' row ids to a list of people."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from evenhand_curator.dataset.reader import read_table
from evenhand_curator.release import linking
from evenhand_curator.release.submission import PREDICTION_COLUMNS, Submission
from evenhand_curator.report.spreadsheet import spreadsheet
from evenhand_curator.vault.shelf import stored_for
from evenhand_curator.workspace.folder import working_in
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_file
from evenhand_shared.limits import LIMITS


@dataclass(frozen=True)
class Linked:
    table: pd.DataFrame
    release: str
    file: Path


def link(folder: Path | str, file: Path | str, *, out: Path | str | None = None) -> Linked:
    """`out` ends in .csv or .xlsx."""
    path = Path(out or Path(folder, "linked.csv"))
    if path.resolve() == Path(file).resolve():
        raise BadInput(f"Writing to {path} would overwrite the input. Choose another --out.")
    table = read_table(file, PREDICTION_COLUMNS, limits=replace(LIMITS, workbooks=False))
    with working_in(folder) as vault:
        stored = stored_for(vault, table)
        delivery = stored.load()
        linked = linking.link(delivery, table)
        content = spreadsheet(linked, path.suffix)
        if linking.holds_predictions(table):
            submission = Submission.of(table, delivery)
            stored.save_scores(submission)
            vault.record("scores", release=stored.release, batch=stored.batch, predictions=submission.digest)
        write_file(path, content, private=True)
    return Linked(linked, stored.release, path)
