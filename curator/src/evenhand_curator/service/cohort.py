"""One release's part of the service record, as it is to be judged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.dataset.group_spellings import respelt_names
from evenhand_curator.dataset.groups import UNKNOWN
from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.release.delivery import Release
from evenhand_curator.service.outcome_files import TREATED as TREATED
from evenhand_curator.service.record import ServiceRecord, trained_on


@dataclass(frozen=True)
class Cohort:
    people: pd.DataFrame
    """A row for each screening with an outcome: who they are, their score, and which `delivery` they were in."""
    register: pd.DataFrame
    dates: list[str]
    """Of each delivery's first screening, in order."""
    last_dates: list[str]
    awaited: pd.DataFrame
    """A row for each screening that will be judged once it has an outcome."""
    unmatched: int
    """Rows of the outcomes that name nobody who was scored."""
    trained_on: int
    """Screenings left out because the model learnt from them."""
    repeated: int
    """Rows left out because a later list has the same screening."""

    @property
    def waiting(self) -> int:
        return len(self.awaited)


def cohort_of(
    record: ServiceRecord, release: Release, secret: Secret, same_groups: Mapping[str, str], unmatched: int = 0
) -> Cohort:
    lists = [one for one in record.lists if one.release == release.id]
    entries = record.entries[record.entries["release"] == release.id].reset_index(drop=True)
    register = pd.concat([one.delivery.register.loc[one.scores.index] for one in lists], ignore_index=True)
    is_latest = ~entries["screening"].duplicated(keep="last").to_numpy() | entries["is_audit_row"].to_numpy()
    was_learnt = (
        np.concatenate([trained_on(release, one, secret) for one in lists]) & ~entries["is_audit_row"].to_numpy()
    )
    counted, is_known = is_latest & ~was_learnt, (entries["outcome"] != NOT_KNOWN).to_numpy()

    first_days = entries.groupby("list")["screened"].min().sort_values(kind="stable")
    people = entries.assign(
        delivery=first_days.index.get_indexer(entries["list"]),
        group=_groups(entries, release, same_groups),
        # Among those tied at the cut, the caseworker's choice shows in who was treated.
        decision=entries["decision"].mask(entries["left_open"], entries[TREATED]),
    )
    return Cohort(
        people[counted & is_known],
        register[counted & is_known],
        first_days.dt.strftime("%Y-%m-%d").tolist(),
        entries.groupby("list")["screened"].max()[first_days.index].dt.strftime("%Y-%m-%d").tolist(),
        awaited=entries[counted & ~is_known],
        unmatched=unmatched,
        trained_on=int((is_latest & was_learnt).sum()),
        repeated=int((~is_latest).sum()),
    )


def _groups(entries: pd.DataFrame, release: Release, same_groups: Mapping[str, str]) -> pd.Series:
    """The batch's group, or else the one that came with the outcome, as the register spells it."""
    lacked = entries["group"].str.contains(UNKNOWN, regex=False) & (entries["supplied_group"] != "")
    codes, names = pd.factorize(entries["group"].mask(lacked, entries["supplied_group"]))
    names, known = respelt_names(names, same_groups), list(release.people["group"].array.categories)
    places = spelling.places(names, known)
    spelt = [known[place] if place >= 0 else name or UNKNOWN for name, place in zip(names, places, strict=True)]
    return pd.Series(pd.array(spelt, "str").take(codes))
