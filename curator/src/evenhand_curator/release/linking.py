"""`link`: turn row ids back into people, and predictions into the list that caseworkers act on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.release.chances import Chances
from evenhand_curator.release.delivery import Delivery, is_true_row
from evenhand_curator.release.submission import Submission, places_among
from evenhand_curator.settings import Policy
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array

SCREENED = "screened"


@dataclass(frozen=True)
class Listing:
    """Who is flagged on one list."""

    scores: pd.DataFrame
    """By `source_row`, in the list's order: `rank`, `score`, `decision`, `tied` and `left_open`."""
    rule: Rule
    further_rows: int = 0
    """Left off the list, since a place goes to a person and not to a row."""

    @classmethod
    def of(cls, delivery: Delivery, submission: Submission, policy: Policy, places: int | None = None) -> Listing:
        if places is not None and places < 1:
            raise BadInput("--places must be 1 or more.")
        rule, every_row = (
            Rule.of(policy, has_decisions=submission.has_decisions, places=places),
            submission.by_source_row(),
        )
        scores = _latest_of_each(delivery, every_row) if rule.kind == "capacity" else every_row
        score, draw = scores["score"].to_numpy(), tie_draws(delivery.people.loc[scores.index])
        decided = rule.decide(score, scores["decision"].to_numpy(), draw if policy.chance_at_scoring else None)
        scores = scores.assign(
            decision=decided.flagged, tied=decided.tied, left_open=decided.tied & (not policy.chance_at_scoring)
        ).iloc[np.lexsort((draw, -score))]
        # Without chance, equal scores share a rank, and the order among them means nothing.
        rank = scores["score"].rank(method="first" if policy.chance_at_scoring else "min", ascending=False)
        return cls(scores.assign(rank=rank.astype(int)), rule, len(every_row) - len(scores))


def _latest_of_each(delivery: Delivery, scores: pd.DataFrame) -> pd.DataFrame:
    """A person's latest screening, and of several on that day the one with the highest score."""
    people = delivery.people.loc[scores.index].filter(["token", SCREENED]).assign(score=scores["score"])
    several = people[people["token"].duplicated(keep=False)].sort_values(list(people), kind="stable")
    return scores.drop(several.index[several["token"].duplicated(keep="last")])


def tie_draws(people: pd.DataFrame) -> Array:
    """From the half of a person's keyed token that nothing else reads, so they owe nothing to the sanitising draws."""
    return people["token_tail"].to_numpy() / 2.0**64


def holds_predictions(table: Table) -> bool:
    return table.has("score") and not (table.has("split") and table.has("label"))


def linked_rows(delivery: Delivery, table: Table) -> pd.DataFrame:
    """A bundle or batch in the register's order, with `source_row` and the person."""
    frame = _by_source_row(delivery, table).sort_index(kind="stable")
    return _joined(table, frame, {}, {"source_row": frame.index, **_person(delivery, frame.index)})


def caseworkers_list(delivery: Delivery, table: Table, listing: Listing, chances: Chances | None) -> pd.DataFrame:
    """The highest risk first. `chance` is empty until there is an audit to take it from."""
    scores = listing.scores
    frame, score = _by_source_row(delivery, table).loc[scores.index], scores["score"].to_numpy()
    first = {
        "rank": scores["rank"].to_numpy(),
        **_person(delivery, scores.index),
        "decision": pd.arrays.IntegerArray(scores["decision"].to_numpy(), scores["left_open"].to_numpy()),
        "chance": chances.at(score) if chances else np.full(len(score), np.nan),
    }
    if listing.rule.kind == "capacity":
        first["tied"] = scores["tied"].to_numpy(np.int8)
    if SCREENED in delivery.people:
        first[SCREENED] = delivery.people[SCREENED].loc[scores.index].dt.strftime("%Y-%m-%d").array
    frame = with_columns(frame, {table.name("score"): score})
    return _joined(table, frame, first, {"source_row": scores.index, "risk_score": risk_score(score)})


def risk_score(score: Array) -> Array:
    return (100 * score).round().astype(int)


def _by_source_row(delivery: Delivery, table: Table) -> pd.DataFrame:
    rows = delivery.rows.iloc[places_among(table, delivery.rows["row_id"], delivery.id, complete=False)]
    return table.frame.set_axis(pd.Index(rows["source_row"]))[is_true_row(rows)]


def _person(delivery: Delivery, source_rows: pd.Index) -> dict[str, object]:
    person = delivery.settings.roles.person
    return {person: delivery.people["person"].loc[source_rows].array} if person else {}


def _joined(table: Table, frame: pd.DataFrame, first: dict[str, object], last: dict[str, object]) -> pd.DataFrame:
    """An input column of the same name gives way: a vendor must not be able to name the person."""
    own = frame.drop(columns=[table.name(name) for name in first | last if table.has(name)]).reset_index(drop=True)
    return pd.DataFrame({**first, **dict(own.items()), **last}, index=own.index, copy=False)
