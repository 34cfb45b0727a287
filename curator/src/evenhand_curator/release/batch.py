"""`transform`: sanitise new people with a release's fitted technique."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import read_groups
from evenhand_curator.dataset.register import read_people
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import (
    SPLITS,
    Delivery,
    Release,
    as_held,
    delivery_id,
    outgoing,
    who_is_who,
)
from evenhand_curator.release.drift import Unseen, drifted_columns, unseen_values
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.progress import step


@dataclass(frozen=True, repr=False)
class Batch(Delivery):
    release: str
    batch: pd.DataFrame
    """All that the vendor gets."""
    unseen: dict[str, Unseen]
    """By column: how many rows hold a category that the register never had, and which."""
    drift: dict[str, float]
    """By column: the share of people who would have to change value to match the register."""


def transform(
    new: pd.DataFrame | Table, release: Release, sanitiser: Sanitiser, secret: Secret, era: str = ""
) -> Batch:
    table, settings = Table.of(new, "The new people"), release.settings
    with step("Sanitising"):
        people = read_people(table, settings, sanitiser.protected, sanitiser.group_names, secret)
        source_rows = table.frame.index.to_numpy()
        batch_id = delivery_id(f"{release.id} {era}", people, source_rows)
        split = np.full(len(people), SPLITS.index("score"))
        no_outcome = np.zeros(len(people), np.int8)
        batch, rows = outgoing(batch_id, sanitiser, people, source_rows, split, no_outcome)
    groups = read_groups(table, settings.roles.protected, settings.roles.bands)
    register = as_held(table, people, settings)
    compared = [*settings.features, *settings.roles.protected]
    return Batch(
        id=batch_id,
        settings=settings,
        rows=rows,
        people=who_is_who(table, people, categorical(groups.codes, groups.names), settings),
        register=register,
        release=release.id,
        batch=batch,
        unseen=unseen_values(release.register[compared], register[compared]),
        drift=drifted_columns(release.register[compared], register[compared]),
    )
