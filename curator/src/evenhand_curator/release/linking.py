"""`link`: turn row ids back into people."""

import numpy as np
import pandas as pd

from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.release.delivery import Delivery, is_true_row
from evenhand_curator.release.submission import Submission, places_among, read_predictions
from evenhand_shared.records import Array


def link(delivery: Delivery, data: pd.DataFrame | Table) -> pd.DataFrame:
    """The input's columns, plus `source_row`, the person, and for predictions `risk_score` (0 to 100).

    Predictions come with the highest risk first, and a bundle in the register's order.
    """
    table = Table.of(data)
    rows = delivery.rows.iloc[places_among(table, delivery.rows["row_id"], delivery.id, complete=False)]
    source_rows = rows["source_row"].to_numpy()
    added = {"source_row": source_rows}
    if person := delivery.settings.roles.person:
        added[person] = delivery.people["person"].reindex(source_rows).array
    linked, order = table.frame, np.argsort(source_rows, kind="stable")
    if holds_predictions(table):
        # A caseworker's list must not lack anyone, or name anyone twice.
        Submission.of(table, delivery)
        decision, score = read_predictions(table)
        parsed = {"score": score, "decision": decision}
        linked = with_columns(linked, {table.name(name): values for name, values in parsed.items() if table.has(name)})
        added["risk_score"] = risk_score(score)
        order = np.lexsort((source_rows, -score))
    # An input column of the same name gives way: a vendor must not be able to name the person.
    linked = with_columns(linked.drop(columns=[table.name(name) for name in added if table.has(name)]), added)
    return linked.iloc[order[is_true_row(rows)[order]]].reset_index(drop=True)


def holds_predictions(table: Table) -> bool:
    return table.has("score") and not (table.has("split") and table.has("label"))


def risk_score(score: Array) -> Array:
    return (100 * score).round().astype(int)
