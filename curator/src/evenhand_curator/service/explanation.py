"""What one person may be told about their own data and score.

The vendor's model is secret, so its scores are imitated by a model of our own, and the person's row is
run through the release's technique and that imitation with one value changed at a time. The values
tried are common ones, so they tell nothing about anyone else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import xgboost

from evenhand_curator.dataset.people import People
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import floats, kind_of, typed
from evenhand_curator.release.delivery import Delivery, Sent, groups_of, tokens_of
from evenhand_curator.release.figures import Method
from evenhand_curator.release.linking import risk_score
from evenhand_curator.service.pooling import Scored
from evenhand_curator.settings import About
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.records import Array, Record
from evenhand_vendor.encoding import Encoding

_LEAST_SCORES, _MOST_SCORES = 50, 20_000
_LEAST_FIDELITY = 0.7
_MOST_VALUES_TRIED = 10
_MOST_NAMED = 6

Cell = bool | int | float | str | None


class OtherValue(Record):
    """One value that would have given the other decision."""

    column: str
    value: Cell
    risk_score: int


class WhatIf(Record):
    fidelity: float | None = None
    influences: dict[str, int] | None = None
    changes: list[OtherValue] | None = None
    group_matters: bool | None = None


class RowExplained(WhatIf):
    held: dict[str, Cell]
    outcome: bool | None
    use: str | None
    sent: dict[str, Cell]
    risk_score: int | None = None
    flagged: bool | None = None


class Explanation(RowExplained):
    """What `explanation.json` holds."""

    person: str
    date: str
    explained: Sent
    deliveries: list[Sent]
    outcome_column: str
    method: Method
    about: About


@dataclass(frozen=True)
class Imitation:
    sanitiser: Sanitiser
    encoding: Encoding
    trees: xgboost.Booster
    fidelity: float
    """The share of the variation in the vendor's scores that it reproduces, on scores that it did not see."""
    threshold: float

    @classmethod
    def fit(cls, scored: Sequence[Scored], sanitiser: Sanitiser, secret: Secret) -> Self | None:
        samples = [
            one.scores.sample(min(len(one.scores), _MOST_SCORES // len(scored) + 1), random_state=0) for one in scored
        ]
        if sum(map(len, samples)) < _LEAST_SCORES:
            return None
        parts = [
            people_of(one.delivery, own.index, sanitiser, secret) for one, own in zip(scored, samples, strict=True)
        ]
        released, scores = pd.concat(map(sanitiser.apply, parts), ignore_index=True), pd.concat(samples)
        score, unseen = scores["score"].to_numpy(), np.arange(len(scores)) % 5 == 0
        encoding = Encoding.fit(released[~unseen], score[~unseen])
        matrix = encoding.matrix(released, "compact")
        trees = xgboost.train({"max_depth": 6, "eta": 0.2}, xgboost.DMatrix(matrix[~unseen], score[~unseen]), 150)
        error = np.mean((trees.inplace_predict(matrix[unseen]) - score[unseen]) ** 2)
        flagged = scores["decision"].to_numpy() == 1
        threshold = (score[flagged].min(initial=1) + score[~flagged].max(initial=0)) / 2
        return cls(sanitiser, encoding, trees, float(1 - error / max(score.var(), 1e-12)), float(threshold))

    def score(self, people: People) -> Array:
        return self.trees.inplace_predict(self.encoding.matrix(self.sanitiser.apply(people), "compact"))


def explain_row(
    delivery: Delivery,
    source_row: int,
    scored: Sequence[Scored],
    population: pd.DataFrame,
    sanitiser: Sanitiser,
    secret: Secret,
) -> RowExplained:
    """`scored` is everything that the vendor has scored under this release, and `population` its register."""
    person = people_of(delivery, pd.Index([source_row]), sanitiser, secret)
    sent = delivery.rows.loc[delivery.rows["source_row"] == source_row, "split"]
    outcome = delivery.people.loc[source_row].get("outcome")
    result = RowExplained(
        held=_values(delivery.register.loc[[source_row]]),
        outcome=None if outcome is None else bool(outcome),
        use=sent.iloc[0] if len(sent) else None,
        sent=_values(sanitiser.apply(person)) if len(sent) else {},
    )
    own = next(
        (one.scores for one in scored if one.delivery.id == delivery.id and source_row in one.scores.index), None
    )
    if own is None:
        return result
    score, flagged = own.loc[source_row, "score"], bool(own.loc[source_row, "decision"])
    result = result.model_copy(update={"risk_score": int(risk_score(np.array(score))), "flagged": flagged})
    imitation = Imitation.fit(scored, sanitiser, secret)
    if imitation is None or imitation.fidelity < _LEAST_FIDELITY:
        return result
    min_cell = delivery.settings.policy.min_cell
    return result.model_copy(update=dict(_what_if(person, score, flagged, population, imitation, min_cell)))


def people_of(delivery: Delivery, source_rows: pd.Index, sanitiser: Sanitiser, secret: Secret) -> People:
    held, people = delivery.register.loc[source_rows].reset_index(drop=True), delivery.people.loc[source_rows]
    groups = groups_of(people)
    group = spelling.places(groups.names, sanitiser.group_names)[groups.codes]
    features, protected = held[list(delivery.settings.features)], held[list(sanitiser.protected)]
    return People(features, protected, group, sanitiser.group_names, tokens_of(people), secret)


def _what_if(
    person: People, score: float, flagged: bool, population: pd.DataFrame, imitation: Imitation, min_cell: int
) -> WhatIf:
    tried = {name: _common_values(population[name], min_cell) for name in person.features}
    owner = np.repeat(list(tried), [len(values) for values, _ in tried.values()])
    copies = person[np.zeros(len(owner), np.intp)]
    varied = {name: _with_values(column, owner == name, tried[name][0]) for name, column in copies.features.items()}
    baseline = imitation.score(person)[0]
    scores = score - baseline + imitation.score(replace(copies, features=pd.DataFrame(varied)))
    influences, changes = {}, []
    for name, (values, weights) in tried.items():
        if len(values):
            own = scores[owner == name]
            influences[name] = round(100 * (score - np.average(own, weights=weights)))
            if len(flips := np.flatnonzero((own >= imitation.threshold) != flagged)):
                best = flips[_distances(values, person.features[name])[flips].argmin()]
                changes.append(
                    OtherValue(
                        column=name,
                        value=_plain(values.iloc[best]),
                        risk_score=int(risk_score(own[best].clip(0, 1))),
                    )
                )
    strongest = sorted((name for name in influences if influences[name]), key=lambda name: -abs(influences[name]))
    groups = np.arange(len(person.group_names))
    regrouped = score - baseline + imitation.score(replace(person[np.zeros_like(groups)], group=groups))
    return WhatIf(
        fidelity=round(imitation.fidelity, 2),
        influences={name: influences[name] for name in strongest[:_MOST_NAMED]},
        changes=sorted(changes, key=lambda change: -abs(influences[change.column]))[:_MOST_NAMED],
        group_matters=bool(((regrouped >= imitation.threshold) != flagged).any()),
    )


def _common_values(column: pd.Series, min_cell: int) -> tuple[pd.Series, Array]:
    """Values that many people hold, or rounded deciles, with how common each is."""
    counts = column.value_counts().loc[lambda rows: rows >= max(min_cell, 1)]
    if kind_of(column) == "category" or column.nunique() <= _MOST_VALUES_TRIED:
        common = counts.iloc[:_MOST_VALUES_TRIED]
        return pd.Series(common.index), common.to_numpy()
    if column.count() < 4 * _MOST_VALUES_TRIED * min_cell:
        return column.iloc[:0], np.empty(0)
    deciles = np.nanquantile(floats(column), (np.arange(_MOST_VALUES_TRIED) + 0.5) / _MOST_VALUES_TRIED)
    values, weights = np.unique([float(f"{value:.3g}") for value in deciles], return_counts=True)
    return pd.Series(typed(values, kind_of(column))), weights


def _with_values(column: pd.Series, rows: Array, values: pd.Series) -> Any:
    if kind_of(column) == "category":
        texts = column.astype("str")
        texts[rows] = values.astype("str").to_numpy()
        return spelling.as_categories(texts)
    numbers = floats(column).copy()
    numbers[rows] = floats(values)
    return typed(numbers, kind_of(column))


def _distances(values: pd.Series, own: pd.Series) -> Array:
    """Categories have no distance, so the commonest comes first."""
    return (
        np.arange(len(values)) if kind_of(own) == "category" else np.nan_to_num(np.abs(floats(values) - floats(own)[0]))
    )


def _values(row: pd.DataFrame) -> dict[str, Cell]:
    return {name: _plain(column.iloc[0]) for name, column in row.items()}


def _plain(value: Any) -> Cell:
    return None if pd.isna(value) else value.item() if isinstance(value, np.generic) else value
