"""A curator's folder: its settings file, and its vault opened for work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evenhand_curator.dataset.reader import read_table
from evenhand_curator.dataset.table import Table
from evenhand_curator.release.submission import PREDICTION_COLUMNS
from evenhand_curator.settings import Settings, Source
from evenhand_curator.vault.erasure import erase_expired
from evenhand_curator.vault.vault import Vault
from evenhand_shared.limits import PREDICTION_LIMITS
from evenhand_shared.progress import notice

PUBLIC_KEY_FILE = "curator.pub"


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


def read_register_file(folder: Path | str, settings: Settings) -> Table:
    return read_source(Path(folder, settings.source.path), settings.roles.columns, settings.source)


def read_predictions_file(path: Path | str) -> Table:
    return read_table(path, PREDICTION_COLUMNS, limits=PREDICTION_LIMITS)
