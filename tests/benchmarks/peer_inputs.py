"""The real tables as the peers need them: numbers only, and two groups."""

import logging
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tests.real_tables import TABLES

logging.disable(logging.WARNING)  # AIF360 lists every optional package that it lacks
warnings.simplefilter("ignore")

NUMBERS = "a dozen synthetic numbers"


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
        matrix = pd.get_dummies(self.features.drop(columns=numbers.columns).join(numbers), dtype=float)
        return matrix.set_axis(pd.Index(self.group, name="group"))


def plain(name):
    if name == NUMBERS:
        return _a_dozen_numbers(50_000)
    table = TABLES[name]
    source = pd.read_csv(table.path, sep=";" if name == "bank" else ",")
    group = source[table.protected] == source[table.protected].mode()[0]
    features = source.drop(columns=[table.outcome, table.protected, *table.more.get("exclude", [])])
    return Plain(features, (source[table.outcome].astype(str) == table.positive).to_numpy(int), group.to_numpy(int))


def _a_dozen_numbers(rows):
    random = np.random.default_rng(0)
    group = (random.random(rows) < 0.6).astype(int)
    numbers = random.normal(0.4 * np.outer(group, np.arange(12) % 3 == 0))
    outcome = random.logistic(numbers @ (1 / np.arange(1, 13)) - 1) > 0
    return Plain(pd.DataFrame((50 + 10 * numbers).round(1)).add_prefix("x"), outcome.astype(int), group)
