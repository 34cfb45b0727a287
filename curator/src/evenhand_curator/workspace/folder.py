"""A curator's folder, with its vault opened for work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evenhand_curator.passphrases import Folder
from evenhand_curator.vault import history
from evenhand_curator.vault.vault import Vault
from evenhand_shared.progress import notice
from evenhand_shared.records import Record
lazy from evenhand_curator.vault.erasure import erase_release
lazy from evenhand_curator.vault.releases import Stored
lazy from evenhand_curator.vault.upgrade import upgrade

AIDS_FILE = "aids.json"


@dataclass(frozen=True)
class Written[Report: Record]:
    report: Report
    files: list[Path]


@contextmanager
def working_in(folder: Folder, *, signs: bool = True) -> Iterator[Vault]:
    """Lock the vault, and open its key if the command `signs`. Expired releases are erased first, whatever it is."""
    with Vault.locked(folder) as vault:
        if signs:
            vault.unlock()
        if vault.is_format_1 or history.due_to_expire(vault.ledger):
            _bring_up_to_date(vault)
        yield vault


def _bring_up_to_date(vault: Vault) -> None:
    for release in history.due_to_expire(vault.ledger):
        vault.unlock()
        erase_release(Stored(vault, release))
        notice(
            f"Release {release} has expired, and its personal data is erased here. Tell the vendor to "
            "delete its bundle and batches; `curator forget --expired` lists them."
        )
    if vault.is_format_1:
        upgrade(vault)
