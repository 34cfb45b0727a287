"""A table under its settings: typed features, groups, outcomes and who is who."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import Groups, read_groups, require_two
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.identity import Identity
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Settings
from evenhand_shared.bundle import RESERVED_COLUMNS
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Register:
    table: Table
    """Only the rows whose outcome is known."""
    people: People
    outcome: Array
    identity: Identity
    rows_without_outcome: int

    @property
    def groups(self) -> Groups:
        return Groups(self.people.group_names, self.people.group)


def read_register(data: pd.DataFrame | Table, settings: Settings, secret: Secret) -> Register:
    roles, whole = settings.roles, Table.of(data)
    if reserved := [name for name in [*settings.features, *roles.protected] if name in RESERVED_COLUMNS]:
        raise BadInput(f"The bundle uses the name {quoted(reserved)} itself. Rename that column.")
    table, outcome = with_known_outcome(whole, roles)
    groups = require_two(read_groups(table, roles.protected, roles.bands), table, roles.protected)
    groups.reference(roles.reference)
    kinds = {
        name: inferred_kind(table, name) if name in roles.bands else _as_held(table, name) for name in roles.protected
    }
    people = read_people(table, settings, kinds, groups.names, secret)
    identity = identity_of(settings, kinds_of(people.protected))
    return Register(table, people, outcome, identity, len(whole) - len(table))


def read_people(
    table: Table, settings: Settings, protected: dict[str, Kind], group_names: list[str], secret: Secret
) -> People:
    groups = read_groups(table, settings.roles.protected, settings.roles.bands)
    return People(
        features=table.typed(settings.features),
        protected=table.typed(protected),
        group=spelling.places(groups.names, group_names).astype(np.int16)[groups.codes],
        group_names=group_names,
        tokens=identity_of(settings, protected).tokens(table, secret),
        secret=secret,
    )


def identity_of(settings: Settings, protected: dict[str, Kind]) -> Identity:
    person = settings.roles.person
    return Identity(person=person, columns={} if person else settings.features | protected)


def _as_held(table: Table, name: str) -> Kind:
    """Groups coded as numbers stay numbers. Any text among them makes the column a category."""
    _, numerals = table.numerals(name)
    return "category" if numerals.words.any() else inferred_kind(table, name)
