"""What the curator keeps about rows sent to a vendor, in a bundle or in a batch."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import Groups
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.identity import person_column
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.release.row_ids import sorted_row_ids
from evenhand_curator.settings import Settings
from evenhand_shared.limits import LIMITS
from evenhand_shared.records import Array, Record
lazy from evenhand_curator.techniques.sanitiser import Released

SPLITS = ["train", "audit", "score"]
TOKENS, DRAW_TOKENS = ["token", "token_tail"], ["draw_token", "draw_token_tail"]
ERASED = -1
"""The `source_row` of a row whose person has been forgotten."""


class Sent(Record):
    """A file that the vendor was given."""

    kind: Literal["bundle", "batch"]
    id: str
    release: str
    date: str
    expired: bool
    """Its people can no longer be looked up."""


@dataclass(frozen=True, repr=False)
class Delivery:
    id: str
    settings: Settings
    rows: pd.DataFrame
    """One for each row sent, in the same order: `row_id`, `split`, `source_row`, `twin`."""
    people: pd.DataFrame
    """By `source_row`: token, `group` and any `person`.

    A release adds `outcome`, the scores `before` and `rehearsed`, and whether the row `stands_for_person` in audits.
    """
    register: pd.DataFrame
    """By `source_row`: the features and attributes as they were."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id})"


@dataclass(frozen=True, repr=False)
class Release(Delivery):
    technique: str
    submissions: list[str] = field(default_factory=list, kw_only=True)
    """Digests of the different predictions judged on these people so far, in order."""


def delivery_id(context: str, people: People, *facts: Array) -> str:
    """The same again for the same people and context. It is keyed, so it confirms no guess about them."""
    content = hashlib.sha256(context.encode())
    for values in (people.tokens, *facts):
        content.update(np.ascontiguousarray(values).data)
    for frame in (people.features, people.protected):
        content.update(pd.util.hash_pandas_object(frame, index=False).to_numpy())
    return people.secret.digest("delivery", content.digest()).hex()[:16]


def groups_of(people: pd.DataFrame) -> Groups:
    return Groups(list(people["group"].array.categories), people["group"].array.codes.astype(np.intp))


def tokens_of(people: pd.DataFrame) -> Array:
    """What their draws follow: their key, except under a release of format 1, which keeps its own."""
    return people[DRAW_TOKENS if DRAW_TOKENS[0] in people else TOKENS].to_numpy()


def is_true_row(rows: pd.DataFrame) -> Array:
    """Neither a twin made by `swap` nor the row of a forgotten person."""
    return (rows["twin"].to_numpy() == 0) & (rows["source_row"].to_numpy() != ERASED)


def outgoing(
    delivery: str, released: Released, secret: Secret, source_rows: Array, split: Array, outcome: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table for the vendor, and the curator's `rows`. `split` is each person's place in `SPLITS`.

    It takes the columns out of `released`, one by one, so that a large table is never held twice.
    """
    row_id, order = sorted_row_ids(len(released.origin), delivery, secret)
    origin, twin, columns = released.origin[order], released.twin[order], released.columns
    splits = categorical(split[origin].astype(np.int8), SPLITS)
    unlabelled = splits != "train"
    # Blanked as well as masked, so that no held-back outcome lingers in the array's memory.
    labels = np.where(unlabelled, 0, outcome[origin])
    reserved = {
        "row_id": row_id,
        "split": splits,
        "label": pd.arrays.IntegerArray(labels.astype(np.int8), unlabelled),
    }
    features = {name: columns.pop(name).array.take(order) for name in list(columns)}
    rows = {"row_id": row_id, "split": splits, "source_row": source_rows[origin], "twin": twin}
    return pd.DataFrame(reserved | features, copy=False), pd.DataFrame(rows, copy=False)


def who_is_who(table: Table, people: People, groups: pd.Categorical, settings: Settings, **more: Any) -> pd.DataFrame:
    columns = {"token": people.tokens[:, 0], "token_tail": people.tokens[:, 1], "group": groups, **more}
    if settings.roles.person:
        columns["person"] = person_column(table, settings.roles.person).array
    return pd.DataFrame(columns, copy=False).set_axis(table.frame.index.rename("source_row"))


def as_held(table: Table, people: People, settings: Settings) -> pd.DataFrame:
    """Features and protected columns, and the withheld ones that an audit could use. No names or free text."""
    withheld = [name for name in settings.withheld if table.can_use(name)]
    attributes = {
        name: table.numbers(name) if name in settings.roles.bands else table.categories(name)
        for name in withheld
        if name in settings.roles.bands or _is_attribute(table.column(name))
    }
    frame = with_columns(people.features, dict(people.protected.items()) | attributes)
    return frame.set_axis(table.frame.index.rename("source_row"))


def _is_attribute(column: pd.Series) -> bool:
    return column.nunique() <= min(LIMITS.groups, len(column) / 10)
