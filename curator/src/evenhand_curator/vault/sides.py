"""The stored split: who is held back, and who has been forgotten. Both are keys, with no names."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenhand_curator.identity import format_1
from evenhand_curator.identity.identity import person_tokens
from evenhand_curator.release.split import EarlierRegister, KeyedSides, Split
from evenhand_curator.vault.events import Released
from evenhand_curator.vault.frames import read_frame, read_metadata, write_frame
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array, VersionedRecord

_SIDES_FILE, _FORGOTTEN_FILE, _REGISTERS_KEY = "sides.parquet", "forgotten.parquet", "evenhand.rolls"


class _Registers(VersionedRecord):
    FORMAT = 2
    rolls: tuple[EarlierRegister, ...]


def load_split(vault: Vault) -> Split:
    path = vault.path / _SIDES_FILE
    if not path.exists():
        if vault.ledger.events(Released):
            raise BadInput(f"{path} is gone, and with it who was held back. Restore it from a backup.")
        return Split()
    registers = _Registers.from_json(read_metadata(path, _REGISTERS_KEY), str(path)).rolls
    current, earlier = (KeyedSides(one["token"].to_numpy(), one["held_back"].to_numpy()) for one in _by_format(path))
    return Split(current, earlier, registers)


def save_split(vault: Vault, split: Split) -> None:
    parts = [
        pd.DataFrame({"token": sides.keys, "held_back": sides.held_back, "in_format_1": is_earlier}, copy=False)
        for sides, is_earlier in ((split.sides, False), (split.sides_in_format_1, True))
    ]
    registers = _Registers(rolls=split.registers).model_dump_json()
    write_frame(vault.path / _SIDES_FILE, pd.concat(parts, ignore_index=True), **{_REGISTERS_KEY: registers})


def has_forgotten(vault: Vault) -> bool:
    return (vault.path / _FORGOTTEN_FILE).exists()


def are_forgotten(vault: Vault, names: pd.Series) -> Array:
    if not has_forgotten(vault):
        return np.zeros(len(names), bool)
    current, earlier = (one["token"].to_numpy() for one in _by_format(vault.path / _FORGOTTEN_FILE))
    found = np.isin(person_tokens(names, vault.secret)[:, 0], current)
    if len(earlier):
        found |= np.isin(format_1.remembered_names(names, vault.secret), earlier).any(axis=0)
    return found


def add_forgotten(vault: Vault, key: np.uint64) -> None:
    path = vault.path / _FORGOTTEN_FILE
    parts = [*(_by_format(path) if path.exists() else ()), pd.DataFrame({"token": [key], "in_format_1": False})]
    write_frame(path, pd.concat(parts).drop_duplicates().sort_values("token"))


def _by_format(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with today's keys, and those with keys of format 1."""
    rows = read_frame(path)
    rows = rows if "in_format_1" in rows else rows.assign(in_format_1=True)
    return rows[~rows["in_format_1"]], rows[rows["in_format_1"]]
