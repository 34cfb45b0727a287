"""The stored split: who is held back, and who has been forgotten. Both are keyed tokens, with no names."""

import numpy as np
import pandas as pd

from evenhand_curator.release.split import Roll, Split
from evenhand_curator.vault.frames import read_frame, read_metadata, write_frame
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array, VersionedRecord

_SIDES_FILE, _FORGOTTEN_FILE, _ROLLS_KEY = "sides.parquet", "forgotten.parquet", "evenhand.rolls"


class Rolls(VersionedRecord):
    rolls: tuple[Roll, ...]


def load_split(vault: Vault) -> Split:
    path = vault.path / _SIDES_FILE
    if not path.exists():
        if vault.ledger.events("release"):
            raise BadInput(f"{path} is gone, and with it who was held back. Restore it from a backup.")
        return Split()
    sides = read_frame(path)
    rolls = Rolls.from_json(read_metadata(path, _ROLLS_KEY), str(path)).rolls
    return Split(sides["token"].to_numpy(), sides["held_back"].to_numpy(), rolls)


def save_split(vault: Vault, split: Split) -> None:
    sides = pd.DataFrame({"token": split.tokens, "held_back": split.held_back}, copy=False)
    write_frame(vault.path / _SIDES_FILE, sides, **{_ROLLS_KEY: Rolls(rolls=split.rolls).model_dump_json()})


def load_forgotten(vault: Vault) -> Array:
    path = vault.path / _FORGOTTEN_FILE
    return read_frame(path)["token"].to_numpy() if path.exists() else np.empty(0, np.uint64)


def add_forgotten(vault: Vault, tokens: Array) -> None:
    write_frame(vault.path / _FORGOTTEN_FILE, pd.DataFrame({"token": np.union1d(load_forgotten(vault), tokens)}))
