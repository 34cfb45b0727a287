"""`init`: write the settings and make the keys, without ever destroying either."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from evenhand_curator.choices import DecimalMark
from evenhand_curator.passphrases import PASSPHRASE, ask_passphrase
from evenhand_curator.proposing.proposal import propose_settings
from evenhand_curator.settings import Roles, Settings, Source
from evenhand_curator.settings_file import SETTINGS_FILE, settings_as_toml
from evenhand_curator.vault.vault import VAULT_FOLDER, Vault
from evenhand_curator.workspace.folder import read_source
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_files
from evenhand_shared.keys import PUBLIC_KEY_FILE


@dataclass(frozen=True)
class SetUp:
    settings: Settings
    rows: int
    signer: str
    files: list[Path]


def init(
    folder: Path | str,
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
    passphrase: bool = False,
    replace: bool = False,
) -> SetUp:
    """With `replace`, different earlier settings are moved to a numbered .bak file; without it they are an error."""
    folder, source = (
        Path(folder),
        Source(path=_as_seen_from(Path(folder), Path(data)), decimal=decimal, sheet=sheet),
    )
    roles = Roles.given(
        outcome=outcome, positive=positive, protected=protected, negative=negative,
        reference=reference, person=person, also_by=also_by, bands=bands,
    )  # fmt: skip
    table = read_source(Path(data), roles.columns, source)
    settings = propose_settings(table, exclude=exclude, categorical=categorical, **dict(roles))
    signer, files = set_up(
        folder, settings.model_copy(update={"source": source}), passphrase=passphrase, replace=replace
    )
    return SetUp(settings, len(table), signer, files)


def set_up(
    folder: Path, settings: Settings, *, passphrase: bool = False, replace: bool = False
) -> tuple[str, list[Path]]:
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
        Vault.create(folder, ask_passphrase(PASSPHRASE, "the signing key", new=True) if passphrase else None)
    elif passphrase:
        raise BadInput("The keys here exist already. Set their passphrase with `curator passphrase`.")
    with Vault.locked(folder) as vault:
        return vault.ledger.signer, write_files(folder, files | {PUBLIC_KEY_FILE: vault.public_key_file})


def _as_seen_from(folder: Path, data: Path) -> str:
    """Relative where it was given so, since the folder and its register are often moved together."""
    return (data if data.is_absolute() else Path(os.path.relpath(data.resolve(), folder.resolve()))).as_posix()
