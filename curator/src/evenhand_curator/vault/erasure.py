"""Removing personal data from the vault: one person's, or all of an expired release's."""

import shutil
from typing import get_args

import numpy as np
import pandas as pd

from evenhand_curator.release.delivery import ERASED
from evenhand_curator.vault.events import Expired
from evenhand_curator.vault.frames import write_frame
from evenhand_curator.vault.releases import BUNDLE_FILE, SANITISER_FILE, ScoresKind, Stored, everything_kept
from evenhand_curator.vault.service_record import keep_events_of
from evenhand_curator.vault.vault import STUDIES_FOLDER, Vault


def erase_rows(stored: Stored, source_rows: pd.Index) -> None:
    """The row ids stay, unlinked, so that predictions which still name them are accepted."""
    (stored.path / BUNDLE_FILE).unlink(missing_ok=True)
    rows = stored.table("rows")
    rows["source_row"] = rows["source_row"].mask(rows["source_row"].isin(source_rows), ERASED)
    write_frame(stored.path / "rows.parquet", rows)
    for kind in get_args(ScoresKind):
        if (scores := stored.scores(kind)) is not None:
            stored.save_scores(scores.drop(source_rows, errors="ignore"), kind)
    # `people` goes last: it is how a run that was killed midway finds the person again.
    for name in ("register", "people"):
        kept = stored.table(name).drop(source_rows, errors="ignore")
        for column in kept.select_dtypes("category"):
            kept[column] = kept[column].cat.remove_unused_categories()
        write_frame(stored.path / f"{name}.parquet", kept)


def erase_unfinished_studies(vault: Vault) -> None:
    if (vault.path / STUDIES_FOLDER).exists():
        shutil.rmtree(vault.path / STUDIES_FOLDER)


def erase_release(stored: Stored) -> None:
    """All its personal data. Reports stay."""
    if (stored.path / "batches").exists():
        shutil.rmtree(stored.path / "batches")
    for path in [*stored.path.glob("*.parquet"), stored.path / SANITISER_FILE]:
        path.unlink(missing_ok=True)
    others = [one for one in everything_kept(stored.vault) if one.batch and one.release != stored.release]
    screened = [one.table("people", ["token"])["token"].to_numpy() for one in others if one.path.exists()]
    keep_events_of(stored.vault, lambda tokens: np.isin(tokens, np.concatenate([tokens[:0], *screened])))
    stored.vault.record(Expired(release=stored.release))
