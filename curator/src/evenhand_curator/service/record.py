"""The service record: one entry for each scored person and screening, with what later happened to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.identity.person_key import person_key
from evenhand_curator.release.delivery import Delivery, Release, is_true_row
from evenhand_shared.records import Array

OBSERVED = {"outcome": np.int8(NOT_KNOWN), "treated": np.int8(0), "horizon": np.int32(0), "supplied_group": ""}
"""What is added to an entry later, and its value until then. `horizon` is 0 unless dated events gave the outcome."""


@dataclass(frozen=True)
class Scored:
    """A batch, or a release's audit rows, as it was linked."""

    delivery: Delivery
    release: str
    scores: pd.DataFrame
    """`score` and `decision`, by `source_row`. Those `left_open` were tied at the cut, for the caseworker to choose."""
    date: str
    observed: pd.DataFrame | None = None


@dataclass(frozen=True)
class ServiceRecord:
    lists: Sequence[Scored]
    entries: pd.DataFrame
    """A row for each scored row. A later list with the same person and day repeats or corrects that `screening`."""

    @classmethod
    def of(cls, lists: Sequence[Scored], secret: Secret) -> Self:
        """`lists` are in the order in which they were linked."""
        features = [set(one.delivery.settings.features) for one in lists]
        common = sorted(set.intersection(*features))
        entries = pd.concat(
            [_entries(one, common, secret).assign(list=place) for place, one in enumerate(lists)], ignore_index=True
        )
        entries["nth"] = entries.groupby(["list", "who", "screened"])["values"].rank(method="dense")
        entries["screening"] = entries.groupby(["who", "screened", "nth", "is_audit_row"], sort=False).ngroup()
        # A screening that is sent again keeps what is known about it.
        for name, unknown in OBSERVED.items():
            known = entries[name].where(entries[name] != unknown).groupby(entries["screening"]).transform("last")
            entries[name] = known.fillna(unknown).astype(entries[name].dtype)
        return cls(lists, entries.drop(columns=["who", "values", "nth"]))

    def observed_since(self, earlier: ServiceRecord) -> Mapping[str, pd.DataFrame]:
        """By batch, what is to be stored now: all that is observed about those with a change."""
        columns = list(OBSERVED)
        changed = (self.entries[columns] != earlier.entries[columns]).any(axis=1)
        by_list = self.entries.set_index("source_row").groupby("list")[columns]
        return {
            self.lists[place].delivery.id: by_list.get_group(place) for place in self.entries["list"][changed].unique()
        }


def trained_on(release: Release, scored: Scored, secret: Secret) -> Array:
    """Which scored rows the model learnt from: the same person with the same values."""
    features, rows = list(release.settings.features), release.rows
    people = scored.delivery.people.loc[scored.scores.index]
    training = release.people["token"].loc[rows.loc[is_true_row(rows) & (rows["split"] == "train"), "source_row"]]
    training = training[training.isin(people["token"])]
    known = person_and_values(release, training.index, features, secret)
    return np.isin(person_and_values(scored.delivery, people.index, features, secret), known)


def person_and_values(delivery: Delivery, source_rows: pd.Index, features: list[str], secret: Secret) -> Array:
    """A key for each row's person and values, whatever its day."""
    tokens = delivery.people["token"].loc[source_rows].to_numpy()
    return tokens ^ value_keys(delivery.register.loc[source_rows, features], secret)


def _entries(scored: Scored, features: list[str], secret: Secret) -> pd.DataFrame:
    delivery, index = scored.delivery, scored.scores.index
    people, rows = delivery.people.loc[index], delivery.rows[is_true_row(delivery.rows)]
    row_ids = rows.set_index("source_row")["row_id"].loc[index]
    entries = scored.scores[["score", "decision"]].assign(
        left_open=scored.scores.get("left_open", False),
        release=scored.release,
        row_id=row_ids,
        token=people["token"],
        # Without names, equal rows in two batches are two people.
        who=people["token"] if "person" in people else pd.util.hash_pandas_object(row_ids, index=False),
        screened=people.get("screened", np.datetime64(scored.date, "s")),
        values=value_keys(delivery.register.loc[index, features], secret),
        group=people["group"].astype("str"),
        is_audit_row=isinstance(delivery, Release),
        **OBSERVED | ({"outcome": people["outcome"]} if "outcome" in people else {}),
    )
    if scored.observed is not None:
        entries[list(OBSERVED)] = scored.observed.loc[index, list(OBSERVED)]
    return entries.reset_index()


def value_keys(features: pd.DataFrame, secret: Secret) -> Array:
    return secret.row_tokens(features, person_key)[:, 0]
