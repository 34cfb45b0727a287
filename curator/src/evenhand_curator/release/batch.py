"""`transform`: sanitise new people with a release's fitted technique."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from evenhand_curator.dataset.group_spellings import require_known_groups
from evenhand_curator.dataset.groups import UNKNOWN, read_groups
from evenhand_curator.dataset.register import identity_of, read_people
from evenhand_curator.identity import format_1
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.release.delivery import (
    DRAW_TOKENS,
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
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.progress import step
from evenhand_shared.records import Array


@dataclass(frozen=True, repr=False)
class Batch(Delivery):
    release: str
    batch: pd.DataFrame
    """All that the vendor gets."""
    unseen: dict[str, Unseen]
    """By column: how many rows hold a category that the register never had, and which."""
    drift: dict[str, float]
    """By column: the share of people who would have to change value to match the register."""
    without_group: int


def transform(
    new: pd.DataFrame | Table,
    release: Release,
    sanitiser: Sanitiser,
    secret: Secret,
    *,
    screened: Array | date | None = None,
    era: str = "",
    draws_as_in_format_1: format_1.Form | None = None,
) -> Batch:
    """`screened` is the day of the screening, for all or for each row. The default is today."""
    table, settings, roles = Table.of(new, "The new people"), release.settings, release.settings.roles
    require_known_groups(table, roles, release.register)
    compared = [*settings.features, *filter(table.has, roles.protected)]
    if not sanitiser.traits.uses_group:
        absent = {name: np.nan for name in roles.protected if not table.has(name)}
        table = replace(table, frame=with_columns(table.frame, absent))
    groups = read_groups(table, roles.protected, roles.bands)
    if sanitiser.traits.uses_group and groups.names == [UNKNOWN] and len(table) >= settings.policy.min_cell:
        raise BadInput(
            f"{table.source}: {quoted(roles.protected)} is empty for everyone, and '{sanitiser.name}' needs each "
            "person's group in order to hide it. Fill it in."
        )
    places = spelling.places(groups.names, sanitiser.group_names)
    names = [
        name if place < 0 else sanitiser.group_names[place] for name, place in zip(groups.names, places, strict=True)
    ]
    days = np.broadcast_to(np.asarray(date.today() if screened is None else screened, "datetime64[D]"), len(table))
    with step("Sanitising"):
        people = drawn = read_people(table, settings, sanitiser.protected, sanitiser.group_names, secret)
        more = {"screened": days.astype("datetime64[s]")}
        if draws_as_in_format_1:
            identity = identity_of(settings, sanitiser.protected)
            drawn = replace(people, tokens=format_1.draw_tokens(identity, table, secret, draws_as_in_format_1))
            more |= dict(zip(DRAW_TOKENS, drawn.tokens.T, strict=True))
        source_rows = table.frame.index.to_numpy()
        batch_id = delivery_id(f"{release.id} {era}", drawn, source_rows, days.astype(np.int64))
        split, no_outcome = np.full(len(people), SPLITS.index("score")), np.zeros(len(people), np.int8)
        released = sanitiser.release(drawn, no_outcome, np.zeros(len(people), bool))
        batch, rows = outgoing(batch_id, released, secret, source_rows, split, no_outcome)
    register = as_held(table, people, settings)
    return Batch(
        id=batch_id,
        settings=settings,
        rows=rows,
        people=who_is_who(table, people, pd.Categorical(names)[groups.codes], settings, **more),
        register=register,
        release=release.id,
        batch=batch,
        unseen=unseen_values(release.register[compared], register[compared]),
        drift=drifted_columns(release.register[compared], register[compared]),
        without_group=int(((people.group < 0) | people.protected.isna().any(axis=1)).sum()),
    )
