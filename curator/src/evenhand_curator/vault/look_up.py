"""Finding one person in what is stored."""

import numpy as np
import pandas as pd

from evenhand_curator.identity.identity import person_tokens
from evenhand_curator.vault.releases import Stored, everything_kept, everything_stored
from evenhand_curator.vault.sides import are_forgotten
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput, quoted


def key_of(vault: Vault, person: str) -> np.uint64:
    return person_tokens(pd.Series([str(person)]), vault.secret)[0, 0]


def rows_of(vault: Vault, keys: list[np.uint64]) -> dict[Stored, pd.Index]:
    everyone = {stored: stored.table("people", ["token"])["token"] for stored in everything_kept(vault)}
    rows = {stored: own.index[np.isin(own, keys)] for stored, own in everyone.items()}
    return {stored: own for stored, own in rows.items() if len(own)}


def not_found(vault: Vault, person: str) -> BadInput:
    if are_forgotten(vault, pd.Series([str(person)]))[0]:
        return BadInput(f"{quoted([person])} has been forgotten.")
    if (kept := everything_kept(vault)) and not any(stored.record.settings.roles.person for stored in kept):
        return BadInput("These releases have no person column, so nobody can be looked up. Name one in curator.toml.")
    message = f"{quoted([person])} is in no release or batch here. Check the spelling."
    if len(kept) < len(everything_stored(vault)):
        message += (
            " Expired ones cannot be searched, and the vendor may hold them still: see `curator forget --expired`."
        )
    return BadInput(message)
