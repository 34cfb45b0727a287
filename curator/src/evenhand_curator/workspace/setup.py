"""`init`: write the settings and make the keys, without ever destroying either."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand_curator.choices import SETTINGS_FILE, DecimalMark
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.passphrases import PASSPHRASE, Folder, passphrase_for
from evenhand_curator.proposing.hindsight import columns_that_tell_the_outcome
from evenhand_curator.proposing.proposal import propose_settings
from evenhand_curator.reading.addresses import with_path
from evenhand_curator.reading.table import Table
from evenhand_curator.service.outcome_files import TREATED
from evenhand_curator.service.retraining import without_treatment
from evenhand_curator.settings import Policy, Roles, Settings, Source
from evenhand_curator.settings_file import settings_as_toml
from evenhand_curator.vault import history
from evenhand_curator.vault.vault import VAULT_FOLDER, Vault
from evenhand_curator.workspace.inputs import (
    read_source,
)
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_files
from evenhand_shared.keys import PUBLIC_KEY_FILE
from evenhand_shared.records import Array

_JUDGED_ROWS = 100_000


@dataclass(frozen=True)
class SetUp:
    settings: Settings
    rows: int
    signer: str
    files: list[Path]
    tell_the_outcome: list[str]
    """Features that together nearly give the outcome away."""


def init(
    folder: Folder,
    data: Path | str,
    *,
    outcome: str,
    positive: object,
    protected: str | Sequence[str],
    negative: object = None,
    reference: object = None,
    person: str | None = None,
    also_by: str | Sequence[str] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
    policy: Policy | None = None,
    passphrase: bool = False,
    replace: bool = False,
) -> SetUp:
    """With `replace`, different earlier settings are moved to a numbered .bak file; without it they are an error."""
    place = with_path(data, lambda path: _as_seen_from(Path(folder), path))
    source = Source(path=place, sql=sql, decimal=decimal, sheet=sheet, encoding=encoding)
    roles = Roles.given(
        outcome=outcome, positive=positive, protected=protected, negative=negative,
        reference=reference, person=person, also_by=also_by, bands=bands,
    )  # fmt: skip
    table = read_source(data, roles.columns, source)
    settings = propose_settings(table, exclude=exclude, categorical=categorical, **dict(roles))
    settings = settings.model_copy(update={"source": source, "policy": policy or Policy()})
    treatments = history.treatment_columns(Vault(folder).ledger) if Path(folder, VAULT_FOLDER).exists() else []
    settings = without_treatment(settings, [TREATED, *treatments])
    telling = columns_that_tell_the_outcome(*_sample(table, settings))
    return SetUp(settings, len(table), *set_up(folder, settings, passphrase=passphrase, replace=replace), telling)


def _sample(table: Table, settings: Settings) -> tuple[pd.DataFrame, Array, Array]:
    table, outcome = with_known_outcome(table, settings.roles)
    rows = np.random.default_rng(0).random(len(table)) * len(table) < _JUDGED_ROWS
    table = table if rows.all() else table.rows(rows)
    return table.typed(settings.features), outcome[rows], person_codes(table, settings.roles.person)


def set_up(
    place: Folder, settings: Settings, *, passphrase: bool = False, replace: bool = False
) -> tuple[str, list[Path]]:
    folder = Path(place)
    files, existing = {SETTINGS_FILE: settings_as_toml(settings)}, folder / SETTINGS_FILE
    if existing.exists() and (earlier := existing.read_bytes()) != files[SETTINGS_FILE]:
        if not replace:
            raise BadInput(
                f"{existing} already holds other settings, and nothing was changed. Edit it, or add --replace to "
                "start afresh and keep a copy of it."
            )
        names = (f"{SETTINGS_FILE}.{number}.bak" for number in count(1))
        files = {next(name for name in names if not (folder / name).exists()): earlier} | files
    if not (folder / VAULT_FOLDER).exists():
        Vault.create(folder, passphrase_for(place, PASSPHRASE, "the signing key", new=True) if passphrase else None)
    elif passphrase:
        raise BadInput("The keys here exist already. Set their passphrase with `curator passphrase`.")
    with Vault.locked(folder) as vault:
        return vault.ledger.signer, write_files(folder, files | {PUBLIC_KEY_FILE: vault.public_key_file})


def _as_seen_from(folder: Path, data: Path) -> str:
    """Relative where it was given so, since the folder and its register are often moved together."""
    if data.is_absolute():
        return data.as_posix()
    try:
        return Path(os.path.relpath(data.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return data.resolve().as_posix()
