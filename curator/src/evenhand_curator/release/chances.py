"""What a score means: how often the outcome followed it among the audit people."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
lazy from scipy.optimize import isotonic_regression

from evenhand_shared.records import Array

_LEAST_PEOPLE = 50


@dataclass(frozen=True)
class Chances:
    starts: Array
    """The lowest score of each bin."""
    rates: Array

    @classmethod
    def of(cls, score: Array, outcome: Array, person: Array) -> Self | None:
        """Bins of 50 people or more, joined until their rates rise (isotonic regression). None with fewer people."""
        codes = pd.factorize(person)[0]
        weight = 1 / np.bincount(codes)[codes]
        levels, level = np.unique(score, return_inverse=True)
        people, positives = np.bincount(level, weight), np.bincount(level, weight * outcome)
        below = np.append(0, people.cumsum()).round(6)
        if below[-1] < _LEAST_PEOPLE:
            return None
        firsts = [0]
        while (first := int(np.searchsorted(below, below[firsts[-1]] + _LEAST_PEOPLE))) < len(levels):
            if below[-1] - below[first] < _LEAST_PEOPLE:
                break
            firsts.append(first)
        people, positives = np.add.reduceat(people, firsts), np.add.reduceat(positives, firsts)
        return cls(levels[firsts], isotonic_regression(positives / people, weights=people).x.round(3))

    def at(self, score: Array) -> Array:
        return self.rates[np.searchsorted(self.starts[1:], score, side="right")]
