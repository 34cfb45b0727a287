"""Individual fairness: do people who are alike get the same decision (Zemel et al. 2013)?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_shared.records import Array
from evenhand_vendor.encoding import Encoding

NEIGHBOURS = 5
_QUERIES = 1_000
_CANDIDATES = 10_000


@dataclass(frozen=True)
class Neighbourhoods:
    """For a sample of rows, the nearest rows of other people."""

    rows: Array
    nearest: Array

    @classmethod
    def of(cls, features: pd.DataFrame, person: Array) -> Neighbourhoods | None:
        order = np.random.default_rng(0).permutation(len(features))[:_CANDIDATES]
        chosen = order[~pd.Series(person[order]).duplicated().to_numpy()]
        if len(chosen) <= NEIGHBOURS:
            return None
        sample = features.iloc[chosen]
        # With no outcome to go by, categories count only as the same or different.
        matrix = Encoding.fit(sample, np.zeros(len(sample))).matrix(sample, "dense")
        # One product of matrices takes far less time than importing scikit-learn, which an audit does without.
        distances = matrix[:_QUERIES] @ (-2 * matrix.T)
        distances += (matrix**2).sum(axis=1)
        np.fill_diagonal(distances, np.inf)
        nearest = np.empty((len(distances), NEIGHBOURS), np.intp)
        for place in range(NEIGHBOURS):
            nearest[:, place] = distances.argmin(axis=1)
            distances[np.arange(len(distances)), nearest[:, place]] = np.inf
        return cls(chosen[:_QUERIES], chosen[nearest])

    def consistency(self, decision: Array) -> float:
        """The share of neighbours who get a person's own decision."""
        return float((decision[self.nearest] == decision[self.rows, None]).mean())
