"""A citizen's request to be forgotten."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand_curator.identity.identity import person_tokens
from evenhand_curator.passphrases import Folder
from evenhand_curator.reading import spelling
from evenhand_curator.release.delivery import Sent
from evenhand_curator.release.split import Split
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault.erasure import erase_rows, erase_unfinished_studies
from evenhand_curator.vault.events import Erased
from evenhand_curator.vault.look_up import key_of, not_found, rows_of
from evenhand_curator.vault.releases import everything_kept, everything_stored
from evenhand_curator.vault.service_record import keep_events_of, load_events
from evenhand_curator.vault.sides import add_forgotten, are_forgotten, load_split, save_split
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import read_whole_register
from evenhand_shared.errors import BadInput
from evenhand_shared.progress import notice


def forget(folder: Folder, person: str) -> list[Sent]:
    """Erase the person from the vault, and return the files that hold them or may, for the vendor to delete."""
    with working_in(folder) as vault:
        key, split = key_of(vault, person), load_split(vault)
        found, is_repeat = rows_of(vault, [key]), bool(are_forgotten(vault, pd.Series([person]))[0])
        is_known = bool(found) or is_repeat or split.knows(person, key, vault.secret)
        is_known |= (dated := load_events(vault)) is not None and key in dated["token"].to_numpy()
        if not is_known or not all(one.identity.person for one in split.registers):
            if (row_keys := _keys_in_the_register(vault, key, split)) is None and not is_known:
                raise not_found(vault, person)
            found = rows_of(vault, [key, *(row_keys or [])])
        nameless = [
            one.id for one in everything_kept(vault) if not one.record.settings.roles.person and one not in found
        ]
        if nameless:
            notice(f"Made without a person column, and may still hold them under other values: {', '.join(nameless)}.")
        # Whom an earlier erasure was for is not kept, so a repeated request lists the files of them all.
        earlier = {one for entry in vault.ledger.events(Erased) for one in entry.deliveries} if is_repeat else set()
        add_forgotten(vault, key)
        vault.record(Erased(deliveries=[stored.id for stored in found]))
        save_split(vault, replace(split, sides=split.sides.without(np.array([key]))))
        keep_events_of(vault, lambda tokens: tokens != key)
        erase_unfinished_studies(vault)
        for stored, rows in found.items():
            erase_rows(stored, rows)
        return [one.sent for one in everything_stored(vault) if one in found or one.is_expired or one.id in earlier]


def expired(folder: Folder) -> list[Sent]:
    """Erase what has expired, and return every expired file that the vendor must be told to delete."""
    with working_in(folder) as vault:
        return [stored.sent for stored in everything_stored(vault) if stored.is_expired]


def _keys_in_the_register(vault: Vault, key: np.uint64, split: Split) -> list[np.uint64] | None:
    """The person's rows as they were known before there was a person column. None if the register lacks them."""
    try:
        settings = read_settings_if_any(vault.folder)
        if not (settings and settings.roles.person):
            return None
        table = read_whole_register(vault, settings)
        own = person_tokens(spelling.as_texts(table.column(settings.roles.person)), vault.secret)[:, 0] == key
        nameless = [one for one in split.registers if not one.identity.person and one.identity.fits(table)]
        keys = [found for one in nameless for spelt in one.keys_in(table, vault.secret) for found in spelt[own]]
    except (BadInput, OSError) as error:  # the register's state must not stand in the way of an erasure
        notice(f"The register could not be searched: {error}")
        return None
    return keys if own.any() else None
