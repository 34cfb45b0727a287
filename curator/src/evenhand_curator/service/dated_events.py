"""Outcomes from a dated list of events, such as falls. A screening counts once its horizon has passed."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from evenhand_curator.choices import DateOrder
from evenhand_curator.dataset.days import required_dates
from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.identity.identity import person_column, person_tokens
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_curator.service.record import ServiceRecord
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.progress import notice

_DAY = pd.Timedelta(days=1)
_A_WEEK, _A_MONTH = 7, 28
_MANY_EVENTS = 15


def read_events(
    table: Table, scored: pd.Series | None, person: str | None, column: str, order: DateOrder | None, secret: Secret
) -> pd.DataFrame:
    """`token` and `day`, for each row. Some must be among the `scored` tokens, if those are given."""
    if not person:
        raise BadInput("--events needs a person column, and this release has none. Give --outcomes with row ids.")
    if not len(table):
        for name in (person, column):
            table.name(name)  # only the columns tell an empty list of events from some other file
        return pd.DataFrame({"token": np.empty(0, np.uint64), "day": np.empty(0, "datetime64[s]")})
    tokens = person_tokens(person_column(table, person), secret)[:, 0]
    if scored is not None and not np.isin(tokens, scored).any():
        raise BadInput(
            f"Nobody in {table.source} has a score on a linked list, so everyone would count as having had no "
            f"event. Check {quoted([person])}. If none of them had one, add --complete."
        )
    return pd.DataFrame({"token": tokens, "day": required_dates(table, column, order).astype("datetime64[s]")})


def long_silence(days: pd.Series, start: date, end: date) -> tuple[date, date] | None:
    """The first and last day of a time without events, from `start` to `end`, that looks like a missing file."""
    if start > end:
        return None
    first, last = pd.Timestamp(start), pd.Timestamp(end)
    inside = days[days.between(first, last)]
    marks = pd.concat([pd.Series([first - _DAY, last + _DAY]), inside]).sort_values(ignore_index=True)
    silences = (marks.diff() - _DAY).dt.days
    longest, expected = silences.max(), silences.max() * len(inside) / ((last - first).days + 1)
    if longest >= _A_MONTH or (longest >= _A_WEEK and expected >= _MANY_EVENTS):
        after = int(silences.to_numpy()[1:].argmax())
        return (marks[after] + _DAY).date(), (marks[after + 1] - _DAY).date()
    return None


def enter_events(record: ServiceRecord, events: pd.DataFrame, horizon: int, through: date) -> ServiceRecord:
    """`events` are all that are known, and they are complete up to the day `through`.

    An event on the day of a screening may be its cause, so it does not count. An outcome that a file stated stands.
    """
    entries = record.entries
    ends = entries["screened"] + pd.Timedelta(days=horizon)
    pairs = entries[["token", "screened"]].assign(end=ends).reset_index().merge(events, on="token")
    had_one = entries.index.isin(
        pairs.loc[(pairs["day"] > pairs["screened"]) & (pairs["day"] <= pairs["end"]), "index"]
    )
    is_stated = (entries["outcome"] != NOT_KNOWN) & (entries["horizon"] == 0)
    if denied := int((is_stated & had_one & (entries["outcome"] == 0)).sum()):
        notice(f"Screenings with an event, where a no from --outcomes stands: {denied:,}. Correct any that is wrong.")
    is_over = ends <= pd.Timestamp(through)
    outcome = np.where(is_stated, entries["outcome"], np.where(is_over, had_one, NOT_KNOWN))
    from_events = np.where(~is_stated & is_over, horizon, 0)
    return replace(
        record, entries=entries.assign(outcome=outcome.astype(np.int8), horizon=from_events.astype(np.int32))
    )
