"""A register that is made during service holds people whom the service has treated."""

from collections.abc import Sequence

import numpy as np

from evenhand_curator.dataset.register import Register
from evenhand_curator.language import translatable
from evenhand_curator.reading import spelling
from evenhand_curator.service.record import ServiceRecord, value_keys
from evenhand_curator.settings import Settings
from evenhand_shared.records import Array

_TREATMENT = translatable("It says who was treated, which follows from an earlier score and is not known beforehand.")


def without_treatment(settings: Settings, columns: Sequence[str]) -> Settings:
    """With the features of these names withheld."""
    names = list(settings.features)
    found = [
        name for name, is_one in zip(names, spelling.keys(names).isin(spelling.keys(columns)), strict=True) if is_one
    ]
    features = {name: kind for name, kind in settings.features.items() if name not in found}
    withheld = settings.withheld | dict.fromkeys(found, _TREATMENT)
    return Settings.checked(dict(settings) | {"features": features, "withheld": withheld}, "curator.toml")


def treated_rows(register: Register, columns: Sequence[str], record: ServiceRecord | None) -> Array:
    """By the register's own column, or else by the service record: the same person with the same values."""
    if column := next(filter(register.table.can_use, columns), None):
        return register.table.flags(column) == 1
    people, treated = register.people, np.zeros(len(register.people), bool)
    for place, scored in enumerate(record.lists if record else ()):
        assert record
        entries = record.entries[(record.entries["list"] == place) & (record.entries["treated"] == 1)]
        common = [name for name in people.features if name in scored.delivery.settings.features]
        known = entries["token"].to_numpy() ^ value_keys(
            scored.delivery.register.loc[entries["source_row"], common], people.secret
        )
        rows = np.flatnonzero(np.isin(people.tokens[:, 0], entries["token"]))
        treated[rows] |= np.isin(
            people.tokens[rows, 0] ^ value_keys(people.features[common].iloc[rows], people.secret), known
        )
    return treated
