"""The real tables as the peers need them: numbers only, and two groups."""

import logging
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tests.real_tables import TABLES

logging.disable(logging.WARNING)  # AIF360 lists every optional package that it lacks
warnings.simplefilter("ignore")


@dataclass(frozen=True)
class Plain:
    features: pd.DataFrame
    outcome: np.ndarray
    group: np.ndarray
    """1 for the largest group, 0 for everyone else."""

    @property
    def numeric(self):
        return self.features.select_dtypes("number").astype(float)

    @property
    def matrix(self):
        """Standardised numbers and one-hot categories, with the group in the index, as AIF360 wants it."""
        numbers = (self.numeric - self.numeric.mean()) / self.numeric.std()
        matrix = pd.get_dummies(self.features.drop(columns=numbers.columns), dtype=float).join(numbers)
        return matrix.set_axis(pd.Index(self.group, name="group"))


def plain(name):
    table = TABLES[name]
    source = pd.read_csv(table.path, sep=";" if name == "bank" else ",")
    group = source[table.protected] == source[table.protected].mode()[0]
    features = source.drop(columns=[table.outcome, table.protected, *table.more.get("exclude", [])])
    return Plain(features, (source[table.outcome].astype(str) == table.positive).to_numpy(int), group.to_numpy(int))
