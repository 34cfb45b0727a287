"""The vendor's model is secret, so its scores are imitated by a model of our own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.release.delivery import Delivery, groups_of, tokens_of
from evenhand_curator.service.record import Scored
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.records import Array
from evenhand_vendor.boosting import xgboost
from evenhand_vendor.encoding import Encoding

_LEAST_SCORES, _MOST_SCORES = 50, 20_000
_LEAST_FIDELITY = 0.7
_SCORES_A_LEVEL = 4


@dataclass(frozen=True)
class Surrogate:
    sanitiser: Sanitiser
    encoding: Encoding
    trees: xgboost.Booster
    fidelity: float
    """The share of the variation in the vendor's scores that it reproduces, on scores that it did not see."""
    levels: Array | None
    """Where the vendor gives only a few different scores, these are they, and no other is predicted."""

    @classmethod
    def fit(cls, scored: Sequence[Scored], sanitiser: Sanitiser, secret: Secret) -> Self | None:
        """`scored` holds the vendor's own scores. None where they are too few, or cannot be imitated."""
        size = _MOST_SCORES // max(len(scored), 1) + 1
        samples = [one.scores["score"].sample(min(len(one.scores), size), random_state=0) for one in scored]
        if sum(map(len, samples)) < _LEAST_SCORES:
            return None
        parts = [
            people_of(one.delivery, own.index, sanitiser, secret) for one, own in zip(scored, samples, strict=True)
        ]
        released, score = pd.concat(map(sanitiser.apply, parts), ignore_index=True), pd.concat(samples).to_numpy()
        unseen = np.arange(len(score)) % 5 == 0
        encoding = Encoding.fit(released[~unseen], score[~unseen])
        matrix = encoding.matrix(released, "compact")
        trees = xgboost.train({"max_depth": 6, "eta": 0.2}, xgboost.DMatrix(matrix[~unseen], score[~unseen]), 150)
        error = np.mean((trees.inplace_predict(matrix[unseen]) - score[unseen]) ** 2)
        fidelity, levels = float(1 - error / max(score.var(), 1e-12)), np.unique(score)
        few = levels if _SCORES_A_LEVEL * len(levels) <= len(score) else None
        return cls(sanitiser, encoding, trees, fidelity, few) if fidelity >= _LEAST_FIDELITY else None

    def score(self, people: People) -> Array:
        score = self.trees.inplace_predict(self.encoding.matrix(self.sanitiser.apply(people), "compact")).astype(float)
        if self.levels is None:
            return score
        return self.levels[np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, score)]


def people_of(delivery: Delivery, source_rows: pd.Index, sanitiser: Sanitiser, secret: Secret) -> People:
    held, people = delivery.register.loc[source_rows].reset_index(drop=True), delivery.people.loc[source_rows]
    groups = groups_of(people)
    group = spelling.places(groups.names, sanitiser.group_names)[groups.codes]
    features, protected = held[list(delivery.settings.features)], held[list(sanitiser.protected)]
    return People(features, protected, group, sanitiser.group_names, tokens_of(people), secret)
