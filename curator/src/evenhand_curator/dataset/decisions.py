"""Who was flagged: from a column of decisions, or from scores and a threshold."""

import numpy as np

from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Array


def read_decisions(
    table: Table, decision: str | None, score: str | None, threshold: float | None = None, roles: Roles | None = None
) -> tuple[Array, Array | None]:
    """The decisions, from their own column or else from the scores, and the scores if there are any."""
    scores = None if score is None else _complete(table, score, table.numbers(score))
    if decision is not None:
        return _complete(table, decision, table.flags(decision)).astype(np.int8), scores
    assert scores is not None
    if threshold is None and (scores.min() < 0 or scores.max() > 1):
        raise BadInput(
            f"{table.source}: the scores run from {scores.min():g} to {scores.max():g}, so the default "
            f"threshold of {THRESHOLD} does not suit them. Say where flagging begins, with --threshold."
        )
    return (scores >= (THRESHOLD if threshold is None else threshold)).astype(np.int8), scores


def _complete(table: Table, name: str, values: Array) -> Array:
    table.reject(name, np.isnan(values), "must have a value in every row", "Fill them in")
    return values
