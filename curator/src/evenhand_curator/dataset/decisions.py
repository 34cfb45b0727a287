"""Who was flagged: from a column of decisions, or from scores and a threshold."""

import numpy as np
import pyarrow as pa

from evenhand_curator.dataset.outcome_cut import OutcomeCut
from evenhand_curator.reading import spelling
from evenhand_curator.reading.answers import yes_or_no
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.progress import notice
from evenhand_shared.records import Array


def read_decisions(
    table: Table, decision: str | None, score: str | None, threshold: float | None = None, roles: Roles | None = None
) -> tuple[Array, Array | None]:
    """The decisions, from their own column or else from the scores, and the scores if there are any."""
    scores = None if score is None else _complete(table, score, table.numbers(score))
    if scores is not None and _is_single_precision(scores):
        scores = _as_written(scores)
        if threshold is not None and _is_single_precision(np.array([threshold])):
            threshold = _as_written(np.array([threshold]))[0]
    elif isinstance(threshold, np.float32):
        threshold = float(str(threshold))
    if decision is not None:
        own = None if roles is None else _in_outcome_values(table, decision, roles)
        return _complete(table, decision, table.flags(decision) if own is None else own).astype(np.int8), scores
    assert scores is not None
    if threshold is None and (scores.min() < 0 or scores.max() > 1):
        raise BadInput(
            f"{table.source}: the scores run from {scores.min():g} to {scores.max():g}, so the default "
            f"threshold of {THRESHOLD} does not suit them. Say where flagging begins, with --threshold."
        )
    return (scores >= (THRESHOLD if threshold is None else threshold)).astype(np.int8), scores


def _in_outcome_values(table: Table, name: str, roles: Roles) -> Array | None:
    """Decisions that predict the outcome in its own values, such as good and bad. None if they are not such."""
    outcomes = table.categories(roles.outcome).categories
    if roles.positive == "1" and list(outcomes[:3]) == ["0", "1"]:
        return None  # both readings agree, and the plain one is quicker
    cells = table.categories(name)
    places, answers = spelling.places(cells.categories, outcomes), yes_or_no(cells.categories)
    if cut := OutcomeCut.stated(table, roles):
        if (places < 0).any() or not np.isnan(answers).any():
            return None
        notice(f"{quoted([name])} holds the outcome's own values, so {quoted([roles.positive])} counts as flagged.")
        return cut.is_met(table, name, roles.negative)
    flagged = places == spelling.places([roles.positive], outcomes)[0]
    are_answers = not np.isnan(answers).any()
    # Beside an outcome of 0, 1 or 2 in which 2 is positive, decisions of 0 and 1 are a plain no and yes.
    if (places < 0).any() or (are_answers and not flagged.any() and len(outcomes) > 2):
        return None
    if are_answers and (answers != flagged).any():
        notice(f"{quoted([name])} holds the outcome's own values, so {quoted([roles.positive])} counts as flagged.")
    return np.append(flagged, np.nan)[cells.codes]


def _is_single_precision(values: Array) -> bool:
    with np.errstate(over="ignore"):
        return bool((values.astype(np.float32) == values).all())


def _as_written(values: Array) -> Array:
    """In single precision 0.7 is 0.69999999, which would fall short of a threshold of 0.7."""
    return pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy().copy()


def _complete(table: Table, name: str, values: Array) -> Array:
    table.reject(name, np.isnan(values), "must have a value in every row", "Fill them in")
    return values
