"""Project out the directions that predict the group (hard debiasing, in the least-squares form of LEACE).

With W whitening the features and U spanning the whitened differences between group means, the release
is x − W⁻¹UUᵀW(x − mean). That is a function of the features alone. No linear model then finds the
group, but a tree may. A category becomes one number, its outcome rate, under the same name.
"""

from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique, steering_groups
from evenhand_shared.records import Array, StoredArray
from evenhand_vendor.encoding import Encoding

_DECIMALS = 6


class Erase(Technique):
    summary = translatable(
        "Your data is turned into numbers, and the part of them that follows the group in a straight line is removed."
    )

    encoding: Encoding
    mean: StoredArray
    reading: StoredArray
    """WU: how far a row lies along each direction."""
    removal: StoredArray
    """UᵀW⁻¹: each direction in the features' own units."""
    unsteered: list[int]

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        encoding = Encoding.fit(people.features, outcome)
        matrix = _as_numbers(encoding, people)
        mean = np.nansum(matrix, axis=0) / (~np.isnan(matrix)).sum(axis=0).clip(1)
        centred = np.nan_to_num(matrix - mean)
        scale = np.where(centred.std(axis=0) > 1e-12, centred.std(axis=0), 1)
        centred /= scale
        variance, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        axes, spread = axes[:, variance > 1e-9], np.sqrt(variance[variance > 1e-9])

        strata = setup.strata(outcome)
        steering = steering_groups(people, strata, setup.policy.min_group)
        gaps = _mean_gaps(centred, people.group, strata, steering) @ axes / spread
        _, strength, directions = np.linalg.svd(gaps, full_matrices=False)
        # Beyond the first, a direction that chance could give would cost accuracy and hide nothing.
        real = max(np.count_nonzero(strength > np.sqrt(len(spread)) + np.sqrt(len(gaps))), int(strength.any()))
        directions = directions[: min(real, len(spread) - 1)]  # one must be left, or nothing would be released
        return cls(
            encoding=encoding,
            mean=mean,
            reading=axes / spread @ directions.T / scale[:, None],
            removal=directions * spread @ axes.T * scale,
            unsteered=np.flatnonzero(~steering).tolist(),
        )

    def apply(self, people: People) -> pd.DataFrame:
        centred = np.nan_to_num(_as_numbers(self.encoding, people) - self.mean)
        erased = self.mean + centred - centred @ self.reading @ self.removal
        return pd.DataFrame(erased.round(_DECIMALS), columns=list(self.encoding.columns))

    @property
    def unsteered_groups(self) -> list[int]:
        return self.unsteered


def _as_numbers(encoding: Encoding, people: People) -> Array:
    return np.column_stack([column.as_number(people.features[name]) for name, column in encoding.columns.items()])


def _mean_gaps(matrix: Array, group: Array, strata: Array, steering: Array) -> Array:
    """Each group's distance from its stratum's mean, scaled so that chance alone gives about 1 a feature."""
    gaps = []
    for stratum in np.unique(strata):
        here = (strata == stratum) & steering[group]
        for rows in (here & (group == one) for one in np.unique(group[here])):
            gaps.append((matrix[rows].mean(axis=0) - matrix[here].mean(axis=0)) * np.sqrt(rows.sum()))
    return np.array(gaps)
