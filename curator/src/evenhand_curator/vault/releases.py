"""Releases and batches as they lie in the vault, each in a folder of its own."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd

from evenhand_curator.identity.format_1 import Form
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Delivery, Release, Sent
from evenhand_curator.release.row_ids import prefix_of, prefixes
from evenhand_curator.release.submission import row_ids_of
from evenhand_curator.settings import Settings
from evenhand_curator.vault import history
from evenhand_curator.vault.events import Batched, Event, Released
from evenhand_curator.vault.frames import read_frame, write_frame
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.files import new_private_folder, read_bytes, write_files
from evenhand_shared.manifest import Manifest
from evenhand_shared.records import VersionedRecord
lazy from evenhand_curator.techniques.sanitiser import Sanitiser

PERSONAL_TABLES = ("rows", "people", "register")
ScoresKind = Literal["scores", "adjusted", "unadjusted", "observed"]
"""Tables by `source_row`. `scores` are a batch's as linked, or a release's as last audited. A release may also have
them `adjusted`, and a batch as they were `unadjusted`, and what was later `observed`."""
THRESHOLDS_FILE = "thresholds.json"
BUNDLE_FILE = "bundle.parquet"
SANITISER_FILE = "sanitiser.json"
RELEASE_FILE = "release.json"


class ReleaseRecord(VersionedRecord):
    FORMAT = 2
    settings: Settings
    manifest: Manifest
    matchable: bool
    draws_as_in_format_1: Form | None = None
    """A release keeps the draws that it was made with, so that its people keep their scores."""


@dataclass(frozen=True)
class Stored:
    """A release, or one of its batches."""

    vault: Vault
    release: str
    batch: str | None = None

    @property
    def id(self) -> str:
        return self.batch or self.release

    @property
    def release_path(self) -> Path:
        return self.vault.path / "releases" / self.release

    @property
    def path(self) -> Path:
        return self.release_path / "batches" / self.batch if self.batch else self.release_path

    @property
    def date(self) -> str:
        """When it was first written."""
        return next(
            entry.date for entry in self.vault.ledger.entries if _stored_by(entry) == (self.release, self.batch)
        )

    @property
    def is_expired(self) -> bool:
        return self.release in history.expired(self.vault.ledger)

    @property
    def sent(self) -> Sent:
        kind: Literal["batch", "bundle"] = "batch" if self.batch else "bundle"
        return Sent(kind=kind, id=self.id, release=self.release, date=self.date, expired=self.is_expired)

    @cached_property
    def record(self) -> ReleaseRecord:
        path = self.release_path / RELEASE_FILE
        return ReleaseRecord.from_json(read_bytes(path), str(path))

    def save(self, delivery: Delivery, files: Mapping[str, bytes]) -> None:
        # A folder that the ledger does not name yet was left by a run that was killed.
        shutil.rmtree(self.path, ignore_errors=True)
        with new_private_folder(self.path) as folder:
            write_files(folder, files, private=True)
            for name in PERSONAL_TABLES:
                write_frame(folder / f"{name}.parquet", getattr(delivery, name))

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        self._require_unexpired()
        return read_frame(self.path / f"{name}.parquet", columns=columns)

    def load(self) -> Delivery:
        if self.batch is None:
            return self.load_release()
        return Delivery(self.id, self.record.settings, *map(self.table, PERSONAL_TABLES))

    def load_release(self) -> Release:
        rows, people, register = map(Stored(self.vault, self.release).table, PERSONAL_TABLES)
        technique, submissions = self.record.manifest.technique, history.submissions(self.vault.ledger)
        return Release(self.release, self.record.settings, rows, people, register, technique, submissions=submissions)

    def sanitiser(self) -> Sanitiser:
        self._require_unexpired()
        path = self.release_path / SANITISER_FILE
        return Sanitiser.from_json(read_bytes(path), str(path))

    def save_scores(self, scores: pd.DataFrame, kind: ScoresKind = "scores") -> None:
        write_frame(self.path / f"{kind}.parquet", scores)

    def has_scores(self, kind: ScoresKind = "scores") -> bool:
        return (self.path / f"{kind}.parquet").exists()

    def scores(self, kind: ScoresKind = "scores") -> pd.DataFrame | None:
        return read_frame(self.path / f"{kind}.parquet") if self.has_scores(kind) else None

    def keep_audit(self, files: Mapping[str, bytes]) -> None:
        """Call it just before the ledger records the audit."""
        write_files(self.release_path / "audits" / str(len(self.vault.ledger.entries) + 1), files, private=True)

    def audit_path(self, entry: Event) -> Path:
        return self.release_path / "audits" / str(entry.number)

    def _require_unexpired(self) -> None:
        if self.is_expired:
            raise BadInput(
                f"Release {self.release} expired on {self.record.manifest.expires}, and its personal data has "
                "been erased. Make a new release with `curator prepare`."
            )


def everything_stored(vault: Vault) -> list[Stored]:
    """Releases and batches, oldest first."""
    return [Stored(vault, *key) for key in dict.fromkeys(map(_stored_by, vault.ledger.entries)) if key]


def everything_kept(vault: Vault) -> list[Stored]:
    """Those that have not expired."""
    return [stored for stored in everything_stored(vault) if not stored.is_expired]


def _stored_by(entry: Event) -> tuple[str, str | None] | None:
    if isinstance(entry, Batched):
        return entry.release, entry.batch
    return (entry.release, None) if isinstance(entry, Released) else None


def stored_for(vault: Vault, table: Table) -> Stored:
    """The release or batch that most of the table's row ids belong to."""
    ids = row_ids_of(table)
    by_prefix = {prefix_of(stored.id): stored for stored in everything_stored(vault)}
    for prefix in prefixes(ids).value_counts().index:
        if prefix in by_prefix:
            return by_prefix[prefix]
    raise BadInput(
        f"{table.source} has {len(ids):,} foreign ids ({quoted(ids, 3)}): none belongs to a release or batch "
        "made in this folder. Check that it answers a bundle from here, and that its row_id column is untouched."
    )


def release_named(vault: Vault, wanted: str | None) -> Stored:
    """The release whose id begins with `wanted`, or else the one last written."""
    known = history.releases(vault.ledger)
    if not known:
        raise BadInput("There is no release yet. Run `curator prepare` first.")
    matching = known[-1:] if wanted is None else [release for release in known if release.startswith(wanted)]
    if len(matching) != 1:
        raise BadInput(f"{quoted([wanted])} does not name one release. They are {quoted(known, 20)}.")
    return Stored(vault, matching[0])
