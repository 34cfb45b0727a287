"""The tables that commands read. Each takes the same options."""

from collections.abc import Sequence
from pathlib import Path

from evenhand_curator.dataset.group_spellings import respelt
from evenhand_curator.identity.identity import person_column
from evenhand_curator.reading.addresses import with_path
from evenhand_curator.reading.reader import read_table
from evenhand_curator.reading.table import Table
from evenhand_curator.release.submission import PREDICTION_COLUMNS
from evenhand_curator.settings import Settings, Source
from evenhand_curator.vault.sides import are_forgotten, has_forgotten
from evenhand_curator.vault.vault import Vault
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import LIMITS, PREDICTION_LIMITS, Limits
from evenhand_shared.progress import notice


def read_source(
    path: Path | str, expected: Sequence[str], source: Source, limits: Limits = LIMITS, *, may_be_empty: bool = False
) -> Table:
    options = source.model_dump(include={"decimal", "sheet", "encoding", "sql"})
    return read_table(path, expected, limits=limits, may_be_empty=may_be_empty, **options)


def like_the_register(settings: Settings, given: Source) -> Source:
    """How a later file is read: as `given`, and else with the register's decimal mark and spellings."""
    decimal, same_groups = given.decimal or settings.source.decimal, settings.source.same_groups | given.same_groups
    return given.overridden(decimal=decimal, same_groups=same_groups)


def register_path(vault: Vault, settings: Settings) -> str:
    return with_path(settings.source.path, Path(vault.folder).joinpath)


def read_whole_register(vault: Vault, settings: Settings) -> Table:
    table = read_source(register_path(vault, settings), settings.roles.columns, settings.source)
    return respelt(table, settings.roles, settings.source.same_groups)


def read_register_file(vault: Vault, settings: Settings) -> Table:
    """The register, without the people who have been forgotten."""
    table = read_whole_register(vault, settings)
    if not has_forgotten(vault):
        return table
    if not settings.roles.person:
        raise BadInput("People have been forgotten here, so `person` must stay in curator.toml to keep them out.")
    if not (gone := are_forgotten(vault, person_column(table, settings.roles.person))).any():
        return table
    notice(
        f"{table.source} still holds {gone.sum():,} row(s) of people who have been forgotten. They are left out; "
        "remove them from it too."
    )
    return table.rows(~gone)


def read_predictions_file(path: Path | str, source: Source | None = None) -> Table:
    return read_source(path, PREDICTION_COLUMNS, source or Source(), PREDICTION_LIMITS)
