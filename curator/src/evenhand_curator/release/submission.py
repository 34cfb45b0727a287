"""A vendor's predictions, checked against the rows that were sent. The file is not trusted."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Delivery, is_true_row
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

PREDICTION_COLUMNS = ("row_id", "score")


@dataclass(frozen=True)
class Submission:
    rows: pd.DataFrame
    """The delivery's scored rows, in its own order."""
    score: Array
    decision: Array
    has_decisions: bool = True
    """False where `decision` is only the default threshold on the scores."""

    @classmethod
    def of(cls, predictions: Table, delivery: Delivery) -> Self:
        decision, score = read_predictions(predictions)
        rows = delivery.rows[delivery.rows["split"] != "train"]
        order = np.argsort(places_among(predictions, rows["row_id"], delivery.id, complete=True))
        return cls(rows, score[order], decision[order], predictions.has("decision"))

    @property
    def digest(self) -> str:
        """The same for the same predictions, however the file was ordered or saved."""
        content = hashlib.sha256(self.rows["row_id"].iloc[0].encode())
        content.update((self.score.round(9) + 0.0).astype("<f8").data)
        content.update(self.decision.data)
        return content.hexdigest()

    def by_source_row(self) -> pd.DataFrame:
        """`score` and `decision` for each person's true row."""
        scores = pd.DataFrame({"score": self.score, "decision": self.decision}, index=pd.Index(self.rows["source_row"]))
        return scores[is_true_row(self.rows)].sort_index()


def read_predictions(predictions: Table) -> tuple[Array, Array]:
    """Decisions and scores, in the file's order."""
    score = predictions.numbers("score")
    remedy = "Ask the vendor for scores from 0 to 1"
    predictions.reject("score", ~((score >= 0) & (score <= 1)), "must lie from 0 to 1", remedy)
    return read_decisions(predictions, "decision" if predictions.has("decision") else None, "score")[0], score


def row_ids_of(table: Table) -> pd.Series:
    return spelling.as_texts(table.column("row_id")).str.lower()


def places_among(table: Table, known: pd.Series, delivery: str, *, complete: bool) -> Array:
    """Where each of the table's ids stands among the `known`. With `complete`, each must come exactly once."""
    ids = row_ids_of(table)
    places = pc.index_in(pa.array(ids), pa.array(known)).fill_null(-1).to_numpy()
    counts = np.bincount(places + 1, minlength=len(known) + 1)[1:]
    problems = {"foreign": ids[places < 0]}
    if complete:
        problems |= {"missing": known[counts == 0], "repeated": known[counts > 1]}
    found = [
        f"{len(wrong):,} {kind} {'id' if len(wrong) == 1 else 'ids'} ({quoted(wrong, 3)})"
        for kind, wrong in problems.items()
        if len(wrong)
    ]
    if found:
        wanted = f"one row for each of the {len(known):,} rows to be scored" if complete else "only the rows"
        raise BadInput(f"{table.source} has {' and '.join(found)}. It must hold {wanted} in {delivery}.")
    return places
