"""The service record as it is stored: each batch's scores and outcomes, and one table of dated events."""

from collections.abc import Callable, Mapping

import pandas as pd

from evenhand_curator.service.record import Scored
from evenhand_curator.vault import history
from evenhand_curator.vault.frames import read_frame, write_frame, write_frames
from evenhand_curator.vault.releases import Stored, everything_kept
from evenhand_curator.vault.vault import Vault
from evenhand_shared.records import Array

_EVENTS_FILE = "events.parquet"


def batches_in_force(vault: Vault) -> list[Stored]:
    withdrawn = history.withdrawn(vault.ledger)
    return [one for one in everything_kept(vault) if one.batch and one.id not in withdrawn]


def linked_batches(vault: Vault) -> list[Stored]:
    """In the order in which they were last linked. Format 1 could store scores with no entry in the ledger."""
    order = {batch: place for place, batch in enumerate(history.lists(vault.ledger))}
    batches = [one for one in batches_in_force(vault) if one.has_scores()]
    return sorted(batches, key=lambda one: order.get(one.id, -1))


def as_scored(stored: Stored, scores: pd.DataFrame | None = None) -> Scored:
    scores = stored.scores() if scores is None else scores
    return Scored(stored.load(), stored.release, scores, stored.date, stored.scores("observed"))


def load_events(vault: Vault) -> pd.DataFrame | None:
    return read_frame(vault.path / _EVENTS_FILE) if (vault.path / _EVENTS_FILE).exists() else None


def save_observed(vault: Vault, by_batch: Mapping[str, pd.DataFrame], events: pd.DataFrame | None) -> None:
    frames = {one.path / "observed.parquet": by_batch[one.id] for one in everything_kept(vault) if one.id in by_batch}
    write_frames(frames | ({} if events is None else {vault.path / _EVENTS_FILE: events}))


def keep_events_of(vault: Vault, is_kept: Callable[[Array], Array]) -> None:
    """Erase the dated events of everyone else. `is_kept` is given their keys."""
    if (events := load_events(vault)) is not None:
        write_frame(vault.path / _EVENTS_FILE, events[is_kept(events["token"].to_numpy())])
