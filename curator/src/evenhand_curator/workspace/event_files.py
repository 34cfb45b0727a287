"""`verify --events`: files of dated events, added to those that the folder already has."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from evenhand_curator.choices import DateOrder
from evenhand_curator.release.delivery import Release
from evenhand_curator.service.dated_events import enter_events, long_silence, read_events
from evenhand_curator.service.record import ServiceRecord
from evenhand_curator.settings import Source
from evenhand_curator.vault.events import Monitored
from evenhand_curator.vault.service_record import load_events
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.inputs import read_source
from evenhand_shared.errors import BadInput
from evenhand_shared.progress import notice

_DAY = timedelta(1)


@dataclass(frozen=True)
class WithEvents:
    record: ServiceRecord
    events: pd.DataFrame
    cover: tuple[str, str]
    unmatched: int


@dataclass(frozen=True)
class EventFiles:
    files: Sequence[Path | str]
    queries: Sequence[str | None]
    column: str
    through: date
    order: DateOrder | None
    are_complete: bool
    """The user vouches for a file or a long time without events."""
    replace_earlier: bool

    def entered(self, vault: Vault, record: ServiceRecord, release: Release, saved_as: Source) -> WithEvents:
        if (horizon := release.settings.policy.horizon_days) is None:
            raise BadInput(
                "--events needs to know how many days count. Give --horizon, or `horizon_days` in curator.toml."
            )
        if self.through > date.today():
            raise BadInput(f"--through {self.through} has not come yet. Give the last day that the events cover.")
        person, scored = release.settings.roles.person, None if self.are_complete else record.entries["token"]
        tables = [
            read_source(file, [person or "row_id", self.column], saved_as.overridden(sql=query), may_be_empty=True)
            for file, query in zip(self.files, self.queries, strict=True)
        ]
        new = pd.concat(read_events(one, scored, person, self.column, self.order, vault.secret) for one in tables)
        earlier = None if self.replace_earlier else load_events(vault)
        events = pd.concat([earlier, new]).drop_duplicates().sort_values(["token", "day"])
        first, last = self._cover(vault, events["day"], record.entries["screened"].min().date() + _DAY)
        if not self.are_complete and (empty := [one.source for one in tables if not len(one)]):
            raise BadInput(
                f"{empty[0]} has column names but no events, as an export that went wrong may have. If there really "
                "was none, add --complete."
            )
        if kept := int(events["day"].between(new["day"].min(), new["day"].max()).sum()) - len(new.drop_duplicates()):
            notice(
                f"Events from these days that only earlier files had, and that still count: {kept:,}. If they were "
                "wrong, give all the right files with --replace-events."
            )
        unmatched = int((~new["token"].isin(record.entries["token"])).sum())
        return WithEvents(enter_events(record, events, horizon, last), events, (str(first), str(last)), unmatched)

    def _cover(self, vault: Vault, days: pd.Series, needed_from: date) -> tuple[date, date]:
        """The days for which the events are now complete. Those that are new are checked."""
        covers = [one.events_cover for one in vault.ledger.events(Monitored) if one.events_cover]
        first, last = needed_from, needed_from - _DAY
        if covers and not self.replace_earlier:
            first, last = map(date.fromisoformat, covers[-1])
        newly_covered = [(needed_from, first - _DAY), (max(last + _DAY, needed_from), self.through)]
        for start, end in filter(None, (long_silence(days, *period) for period in newly_covered)):
            if not self.are_complete:
                raise BadInput(
                    f"No event is known from {start} to {end}, so nobody would count as having had one then. Give the "
                    "missing file with a further --events, or correct --through. If there really was none, add "
                    "--complete."
                )
            notice(f"No event is known from {start} to {end}. With --complete, nobody counts as having had one then.")
        if self.through < last:
            notice(f"Earlier events were said to be complete to {last}, and that stands. --replace-events undoes it.")
        return min(first, needed_from), max(last, self.through)
