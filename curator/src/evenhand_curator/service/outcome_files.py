"""A file of outcomes, entered into the service record. An outcome joins only the screening that it is about."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand_curator.choices import DateOrder
from evenhand_curator.dataset.days import required_dates
from evenhand_curator.dataset.groups import UNKNOWN, read_groups
from evenhand_curator.dataset.outcomes import NOT_KNOWN, read_outcome
from evenhand_curator.identity.identity import person_column, person_tokens
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_curator.release.linking import SCREENED
from evenhand_curator.release.submission import row_ids_of
from evenhand_curator.service.record import ServiceRecord
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

TREATED = "treated"
_NOBODY = -1
_TELLING_ROWS = 10
"""So many new outcomes that are all a yes are a list of those who had it, and not chance."""


@dataclass(frozen=True)
class OutcomeColumns:
    roles: Roles
    treated: str | None = None
    date: str | None = None
    dates: DateOrder | None = None
    day: datetime.date | None = None
    """The day of the screenings meant, for a file that does not say it."""


@dataclass(frozen=True)
class Entered:
    record: ServiceRecord
    unmatched: int = 0
    """Rows that name no scored screening."""


def enter_outcomes(record: ServiceRecord, table: Table, columns: OutcomeColumns, secret: Secret) -> Entered:
    """An empty cell leaves an entry as it is, and a filled one corrects it."""
    entries, (screening, named_by) = record.entries, _screenings(record, table, columns, secret)
    if (screening == _NOBODY).all():
        raise BadInput(
            f"Nobody in {table.source} has a score on a linked list. Check that the file is about the same people"
            f"{', and their days of screening' if columns.date else ''}."
        )
    told = _told(table, columns)
    used = (screening != _NOBODY) & told.notna().any(axis=1).to_numpy()
    remedy = "Keep one row for each screening, and say which is meant with its row_id or with --date-column"
    table.reject(
        named_by,
        used & pd.Series(np.where(used, screening, _NOBODY)).duplicated().to_numpy(),
        "must appear only once",
        remedy,
    )
    news = told[used].set_axis(screening[used]).reindex(entries["screening"]).set_axis(entries.index)
    news = news.mask(entries["is_audit_row"], axis=0)
    _require_both_outcomes(table, entries, news["outcome"])
    updated = {name: news[name].fillna(entries[name]).astype(entries[name].dtype) for name in news}
    horizon = entries["horizon"].mask(news["outcome"].notna(), 0)
    entered = replace(record, entries=entries.assign(**updated, horizon=horizon))
    return Entered(entered, int((screening == _NOBODY).sum()))


def require_horizon_passed(before: ServiceRecord, after: ServiceRecord, table: Table, horizon: int | None) -> None:
    """A no that is entered early would stand, and hide the event that may still come."""
    if horizon:
        is_open = after.entries["screened"] + pd.Timedelta(days=horizon) > pd.Timestamp.today()
        if early := int((is_open & (after.entries["outcome"] == 0) & (before.entries["outcome"] != 0)).sum()):
            raise BadInput(
                f"{table.source} says no for {early:,} screenings whose {horizon} days have not passed. Leave their "
                "outcome empty until then. If their batch has the wrong day, send it again with --date."
            )


def _told(table: Table, columns: OutcomeColumns) -> pd.DataFrame:
    """What each row says, NaN where it says nothing. A file may hold only who was treated, or only the groups."""
    roles, treated = columns.roles, columns.treated or (TREATED if table.has(TREATED) else None)
    told = pd.DataFrame({"outcome": np.nan, TREATED: table.flags(treated) if treated else np.nan}, range(len(table)))
    names_and_groups = filter(table.has, ["row_id", roles.person or "", columns.date or SCREENED, *roles.protected])
    holds_only_groups = all(map(table.has, roles.protected)) and len(list(names_and_groups)) == table.frame.shape[1]
    if table.has(roles.outcome) or not (treated or holds_only_groups):
        outcome = read_outcome(table, roles, both_needed=False)
        told["outcome"] = np.where(outcome == NOT_KNOWN, np.nan, outcome)
    if all(map(table.has, roles.protected)):
        groups = read_groups(table, roles.protected, roles.bands)
        names = pd.Series(groups.names, dtype="str")
        told["supplied_group"] = names.mask(names == UNKNOWN).array.take(groups.codes)
    return told


def _screenings(record: ServiceRecord, table: Table, columns: OutcomeColumns, secret: Secret) -> tuple[Array, str]:
    """Each row's screening, and the column that names it."""
    entries, person = record.entries[~record.entries["is_audit_row"]], columns.roles.person
    if table.has("row_id"):
        places = pd.Index(entries["row_id"]).get_indexer(row_ids_of(table))
        return np.append(entries["screening"], _NOBODY)[places], "row_id"
    if not (person and table.has(person)):
        names = quoted(["row_id", *([person] if person else [])])
        raise BadInput(f"{table.source} does not say whose outcomes it holds. It needs a column: {names}.")
    wanted = pd.DataFrame({"token": person_tokens(person_column(table, person), secret)[:, 0]})
    if date := columns.date or (SCREENED if table.has(SCREENED) else None):
        wanted["screened"] = required_dates(table, date, columns.dates).astype("datetime64[s]")
    elif columns.day:
        wanted["screened"] = np.full(len(table), columns.day, "datetime64[s]")
        # A wrong day would give this month's outcomes to last month's screenings of those who are on both lists.
        that_day = entries["token"][entries["screened"] == pd.Timestamp(columns.day)]
        table.reject(
            person,
            (wanted["token"].isin(entries["token"]) & ~wanted["token"].isin(that_day)).to_numpy(),
            f"must name someone who was screened on {columns.day}",
            "Give the same --date as to `curator transform`, or each row's day in --date-column COL",
        )
    is_dated = "screened" in wanted
    candidates = entries.groupby(list(wanted))["screening"].agg(["nunique", "last"])
    found = wanted.join(candidates, on=list(wanted))
    table.reject(
        person,
        (found["nunique"] > 1).to_numpy(),
        f"must name someone with only one screening{' that day' if is_dated else ''}",
        "Say which screening is meant, with the row_id from `curator link`"
        + ("" if is_dated else ", with its day in --date-column COL, or with --date if all were screened on one day"),
    )
    return found["last"].fillna(_NOBODY).to_numpy(np.intp), person


def _require_both_outcomes(table: Table, entries: pd.DataFrame, outcome: pd.Series) -> None:
    new = outcome[outcome.notna() & (entries["outcome"] == NOT_KNOWN)]
    if len(new) and (new == 1).all() and (len(new) >= _TELLING_ROWS or not (entries["outcome"] == 0).any()):
        raise BadInput(
            f"{table.source} gives the same outcome for all {len(new):,} scored people in it who had none. List those "
            "who did not have the outcome as well as those who did, or give a dated list with --events."
        )
