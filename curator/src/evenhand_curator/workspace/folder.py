"""A curator's folder: its settings file, and its vault opened for work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from evenhand_curator.dataset.people import person_column
from evenhand_curator.dataset.register import person_marks
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.reader import read_table
from evenhand_curator.reading.table import Table
from evenhand_curator.release.submission import PREDICTION_COLUMNS
from evenhand_curator.settings import Settings, Source
from evenhand_curator.vault.erasure import erase_expired
from evenhand_curator.vault.sides import load_forgotten
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import PREDICTION_LIMITS
from evenhand_shared.progress import notice
from evenhand_shared.records import Record

Report = TypeVar("Report", bound=Record)


@dataclass(frozen=True)
class Written(Generic[Report]):
    report: Report
    files: list[Path]


@contextmanager
def working_in(folder: Path | str) -> Iterator[Vault]:
    """Lock the vault and open its key. Expired releases are erased first, whatever the command."""
    with Vault.locked(Path(folder)) as vault:
        vault.unlock()
        for release in erase_expired(vault):
            notice(
                f"Release {release} has expired, and its personal data is erased here. Tell the vendor to "
                "delete its bundle and batches; `curator forget --expired` lists them."
            )
        yield vault


def read_source(path: Path, expected: Sequence[str], source: Source) -> Table:
    return read_table(path, expected, decimal=source.decimal, sheet=source.sheet)


def read_register_file(vault: Vault, settings: Settings) -> Table:
    """The register, without the people who have been forgotten."""
    table = read_source(vault.path.parent / settings.source.path, settings.roles.columns, settings.source)
    if not len(forgotten := load_forgotten(vault)):
        return table
    if not settings.roles.person:
        raise BadInput("People have been forgotten here, so `person` must stay in curator.toml to keep them out.")
    marks = person_marks(person_column(table, settings.roles.person), Secret(vault.secret_key))
    if not (gone := np.isin(marks, forgotten)).any():
        return table
    notice(f"{table.source} still holds people who have been forgotten. They are left out; remove them from it too.")
    return table.rows(~gone)


def read_predictions_file(path: Path | str) -> Table:
    return read_table(path, PREDICTION_COLUMNS, limits=PREDICTION_LIMITS)
