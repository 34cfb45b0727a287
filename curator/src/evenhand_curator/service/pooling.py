"""Scored batches joined to the outcomes that arrived later."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.dataset.outcomes import NOT_KNOWN, read_outcome
from evenhand_curator.identity.identity import person_column, person_tokens
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Delivery, is_true_row
from evenhand_curator.release.submission import row_ids_of
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted

TREATED = "treated"


@dataclass(frozen=True)
class Scored:
    delivery: Delivery
    scores: pd.DataFrame
    """`score` and `decision`, by `source_row`."""
    date: str


@dataclass(frozen=True)
class Pool:
    people: pd.DataFrame
    """A row for each scored person with an outcome: who they are, their score, and which `delivery` they were in."""
    register: pd.DataFrame
    dates: list[str]
    waiting: int
    """Scored rows that have no outcome."""
    unmatched: int
    """Rows of the outcomes file that name nobody who was scored."""
    trained_on: int = 0
    """Rows left out because the model was trained on them."""


def pooled(scored: Sequence[Scored], outcomes: Table, treated: str | None, secret: Secret) -> Pool:
    """`scored` is oldest first. Outcomes name a `row_id`, or else a person, whose latest score they then follow."""
    roles = scored[0].delivery.settings.roles
    people = pd.concat([_rows(one).assign(delivery=place) for place, one in enumerate(scored)], ignore_index=True)
    register = pd.concat([one.delivery.register.loc[one.scores.index] for one in scored], ignore_index=True)
    key, arrived = _arrived(outcomes, roles, treated, secret)
    open_rows = people["outcome"] == NOT_KNOWN
    matched = people.loc[open_rows, key].drop_duplicates(keep="last").loc[lambda keys: keys.isin(arrived.index)]
    if matched.empty:
        raise BadInput(
            f"Nobody in {outcomes.source} has both an outcome and a score from these batches. Check that the "
            "file is about the same people."
        )
    people.loc[matched.index, ["outcome", TREATED]] = arrived.loc[matched].to_numpy()
    known = (people["outcome"] != NOT_KNOWN).to_numpy()
    if people.loc[known, "outcome"].nunique() < 2:
        raise BadInput(
            f"{outcomes.source} gives the same outcome for all {int(known.sum()):,} scored people in it. List those "
            "who did not have the outcome as well as those who did."
        )
    return Pool(
        people[known],
        register[known],
        [one.date for one in scored],
        int((~known).sum()),
        int((~arrived.index.isin(people[key])).sum()),
    )


def _rows(scored: Scored) -> pd.DataFrame:
    rows = scored.delivery.rows
    row_ids = rows[is_true_row(rows)].set_index("source_row")["row_id"]
    people = scored.delivery.people.loc[scored.scores.index]
    return scored.scores.assign(
        row_id=row_ids,
        token=people["token"],
        group=people["group"].astype("str"),
        outcome=people.get("outcome", np.int8(NOT_KNOWN)),
        treated=np.int8(0),
    )


def _arrived(outcomes: Table, roles: Roles, treated: str | None, secret: Secret) -> tuple[str, pd.DataFrame]:
    """The column to join on, and the known outcomes indexed by it."""
    if outcomes.has("row_id"):
        key, column, keys = "row_id", "row_id", row_ids_of(outcomes)
    elif roles.person and outcomes.has(roles.person):
        key, column = "token", roles.person
        keys = person_tokens(person_column(outcomes, roles.person), secret)[:, 0]
    else:
        names = quoted(["row_id", *([roles.person] if roles.person else [])])
        raise BadInput(f"{outcomes.source} does not say whose outcomes it holds. It needs a column: {names}.")
    treated = treated or (TREATED if outcomes.has(TREATED) else None)
    arrived = pd.DataFrame(
        {
            "outcome": read_outcome(outcomes, roles, both_needed=False),
            TREATED: (outcomes.flags(treated) == 1).astype(np.int8) if treated else np.int8(0),
        },
        index=pd.Index(keys),
    )
    known = (arrived["outcome"] != NOT_KNOWN).to_numpy()
    repeated = np.zeros(len(arrived), bool)
    repeated[known] = arrived.index[known].duplicated()
    remedy = "Keep one row for each, or give the row_id from `curator link` to say which screening is meant"
    outcomes.reject(column, repeated, "must appear only once", remedy)
    return key, arrived[known]
