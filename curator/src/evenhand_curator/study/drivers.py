"""Which columns drive the reference models' scores, and which drive the gap between groups, by SHAP values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

import evenhand_vendor
from evenhand_curator.study.reportable import Reportable
from evenhand_shared.records import Array, Record

_EXPLAINED_ROWS = 3_000


class Shap(Record):
    importance: dict[str, float]
    gap: dict[str, dict[str, float]]
    """By group and column."""


@dataclass(frozen=True)
class Drivers:
    score: Array
    """For every row, from the model that did not see it."""
    contributions: pd.DataFrame
    """In log-odds, for a sample of the rows, indexed by row."""

    @classmethod
    def of(cls, model: str, features: pd.DataFrame, outcome: Array, half: Array, seed: int) -> Self:
        score, parts = np.empty(len(outcome)), []
        for rows in (half, ~half):
            classifier = evenhand_vendor.fit(features[~rows], outcome[~rows], model, seed=seed)
            score[rows] = classifier.score(features[rows])
            parts.append(
                classifier.contributions(features[rows].sample(min(rows.sum(), _EXPLAINED_ROWS), random_state=0))
            )
        return cls(score, pd.concat(parts))

    @property
    def importance(self) -> pd.Series:
        return self.contributions.abs().mean().sort_values(ascending=False, kind="stable")

    def figures(self, shown: Reportable, groups: list[int]) -> Shap:
        """A group's `gap` sums to the difference between its mean log-odds and the reference's."""
        group = shown.groups.codes[self.contributions.index]
        base = self.contributions[group == shown.reference].mean()
        gaps = {
            shown.groups.names[one]: (self.contributions[group == one].mean() - base).sort_values(
                key=abs, ascending=False
            )
            for one in groups
            if one != shown.reference and (group == one).any()
        }
        return Shap(importance=_rounded(self.importance), gap={name: _rounded(gap) for name, gap in gaps.items()})


def _rounded(values: pd.Series) -> dict[str, float]:
    return (values.astype(float).fillna(0).round(4) + 0.0).to_dict()
