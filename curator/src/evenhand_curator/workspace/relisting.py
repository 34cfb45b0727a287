"""A list may be corrected until it has outcomes. From then on it stays as caseworkers saw it."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from evenhand_curator.release.linking import SCREENED, Listing
from evenhand_curator.vault import history
from evenhand_curator.vault.releases import Stored
from evenhand_curator.vault.service_record import linked_batches
from evenhand_shared.errors import BadInput
from evenhand_shared.progress import notice


def as_first_listed(batch: Stored, listing: Listing) -> Listing:
    """Printed again under the same rule, it keeps its decisions: a forgotten person's place goes to nobody else."""
    linking, rule, earlier = history.lists(batch.vault.ledger).get(batch.id), listing.rule, batch.scores()
    if not linking or earlier is None or not batch.has_scores("observed") or rule.kind != "capacity":
        return listing
    if (linking.places, linking.capacity) != (rule.places, rule.capacity) or len(
        earlier.index.symmetric_difference(listing.scores.index)
    ):
        return listing
    kept = earlier.filter(["decision", "left_open"]).loc[listing.scores.index]
    return replace(listing, scores=listing.scores.assign(**kept))


def corrects_a_list(batch: Stored, listing: Listing) -> bool:
    """Whether it changes this batch's list, or an earlier one with the same people and days."""
    changes, now = {}, _by_screening(batch, listing.scores)
    if (earlier := batch.scores()) is not None:
        if not (change := _change(earlier, listing.scores, "outer")):
            return False
        changes[batch] = change
    passed_over = {batch.id, *history.screened_apart_from(batch.vault.ledger, batch.id)}
    for other in linked_batches(batch.vault):
        scores = other.scores() if other.id not in passed_over and other.release == batch.release else None
        if scores is not None and (change := _change(_by_screening(other, scores), now, "inner")):
            changes[other] = change
    for other, change in changes.items():
        if other.has_scores("observed"):
            raise BadInput(
                f"Batch {other.id} already has outcomes, so its list stays as caseworkers saw it. This would change "
                f"{change} of its screenings. Give the same predictions and places as before, or only new screenings."
            )
    for other, change in changes.items():
        notice(f"This corrects the list for batch {other.id}: {change} change.")
    return bool(changes)


def _change(earlier: pd.DataFrame, now: pd.DataFrame, how: Literal["inner", "outer"]) -> str:
    earlier, now = earlier.align(now, join=how, axis=0)
    scores, decisions = (int((earlier[name].round(9) != now[name].round(9)).sum()) for name in ("score", "decision"))
    return f"{scores:,} scores and {decisions:,} decisions" if scores or decisions else ""


def _by_screening(batch: Stored, scores: pd.DataFrame) -> pd.DataFrame:
    """Each named person's highest score on each day."""
    people = batch.table("people").loc[scores.index]
    known = scores[["score", "decision"]].assign(
        token=people["token"], day=people.get(SCREENED, pd.Timestamp(batch.date))
    )
    return known[: None if "person" in people else 0].groupby(["token", "day"]).max()
