"""The prototypes of Zemel et al. (2013), released as the paper's blend or balanced by group.

The paper releases x̂, a blend of prototypes. It is smooth in x, so a tree model reads the group back out
of it. Otherwise each person is given their nearest prototype, and is then moved between prototypes by
their group and a random draw, which hides the group from every model.
"""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax

from evenhand_curator.catalogue import Traits
from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique, steering_groups
from evenhand_curator.techniques.lfr_settings import LfrSettings
from evenhand_curator.techniques.segments.balanced import BalancedSegments
from evenhand_curator.techniques.segments.balancing import MoveLimits
from evenhand_curator.techniques.segments.shares import Placement
from evenhand_shared.records import Array, StoredArray
from evenhand_vendor.encoding import Encoding, NumberColumn
lazy from evenhand_curator.techniques.prototypes import fit_prototypes

_BATCH_VALUES = 5_000_000
_DECIMALS = 6
_SOFT_SUMMARY = translatable("Your data is replaced by a blend of the typical people whom you resemble.")


class PaperPrototypes(Technique):
    summary = translatable(
        "Your data is replaced by that of the typical person whom you resemble most, with some people moved "
        "between types by a random draw so that the types say nothing about the group."
    )

    encoding: Encoding
    prototypes: StoredArray
    alpha: StoredArray
    segments: BalancedSegments | None = Field(alias="cells")
    """None for the soft release."""
    blind: bool = False
    """Only in format 1: everyone moves by the same chances, whatever their group."""
    covers_all_columns: bool

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        own = setup.own(LfrSettings)
        covered = own.covered(people.features)
        encoding = Encoding.fit(people.features[covered], outcome)
        # The rows come in keyed order, so the first ones are a random sample.
        sample = slice(min(60_000, 10 * _BATCH_VALUES // encoding.width("dense")))
        strata = setup.strata(outcome)
        steering = np.flatnonzero(steering_groups(people, strata, setup.policy.min_group))
        member = (strata[sample, None, None] == np.unique(strata)[:, None]) & (
            people.group[sample, None, None] == steering
        )
        matrix = encoding.matrix(people.features[sample], "dense")
        prototypes, _, alpha = fit_prototypes(matrix, outcome[sample], member, own, setup.seed, setup.device)
        fitted = cls(
            encoding=encoding,
            prototypes=prototypes,
            alpha=alpha,
            segments=None,
            covers_all_columns=len(covered) == people.features.shape[1],
        )
        if own.release == "soft":
            return fitted
        segments = BalancedSegments.fit(
            people, Placement(fitted.nearest(people), len(prototypes)), outcome, setup, MoveLimits()
        )
        return fitted.model_copy(update={"segments": segments})

    def apply(self, people: People) -> pd.DataFrame:
        changed = self.segments.apply(people, self.nearest(people)) if self.segments else self._blend(people)
        columns = {
            name: changed[name] if name in self.encoding.columns else own for name, own in people.features.items()
        }
        return pd.DataFrame(columns, copy=False)

    def describe(self) -> str:
        return self.summary if self.segments else _SOFT_SUMMARY

    def nearest(self, people: People) -> Array:
        return self._closeness(people).argmax(axis=1)

    def segment_chances(self, people: People) -> Array | None:
        if self.segments is None or not self.covers_all_columns:
            return None
        return self.segments.chances(people, self.nearest(people))

    def traits(self, listed: Traits) -> Traits:
        balanced = self.segments is not None
        return Traits(
            uses_group=balanced and not self.blind,
            uses_chance=balanced,
            matchable=not (balanced and self.covers_all_columns),
            conceals_by_construction=balanced and self.covers_all_columns,
        )

    @property
    def unsteered_groups(self) -> list[int]:
        return self.segments.balancing.unsteered if self.segments else []

    def _closeness(self, people: People) -> Array:
        weighted = self.prototypes * self.alpha
        size = _BATCH_VALUES // len(self.alpha) + 1
        batches = (people.features[start : start + size] for start in range(0, max(len(people), 1), size))
        products = np.concatenate(
            [self.encoding.matrix(batch, "dense").astype(float) @ weighted.T for batch in batches]
        )
        return 2 * products - (weighted * self.prototypes).sum(axis=1)

    def _blend(self, people: People) -> pd.DataFrame:
        """x̂. A number is in its own units, and a category becomes a measure of its outcome rate."""
        memberships, columns = softmax(self._closeness(people), axis=1), {}
        for name, span in self.encoding.spans("dense").items():
            values, column = memberships @ self.prototypes[:, span.start], self.encoding.columns[name]
            columns[name] = column.mean + column.scale * values if isinstance(column, NumberColumn) else values
        return pd.DataFrame(columns).round(_DECIMALS)
