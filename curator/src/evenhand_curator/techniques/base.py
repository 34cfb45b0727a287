"""The one interface of all techniques: fit on training rows, then apply to any row, alone or in a batch."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.settings import Policy, Settings, TechniqueSettings
from evenhand_shared.records import Array, Record
from evenhand_vendor.catalogue import Device


@dataclass(frozen=True)
class Setup:
    policy: Policy = field(default_factory=Policy)
    techniques: TechniqueSettings = field(default_factory=TechniqueSettings)
    seed: int = 0
    device: Device = "auto"

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.policy, settings.techniques, settings.release.seed, settings.release.device)

    def strata(self, outcome: Array) -> Array:
        """The parts within which the groups must look alike: each outcome, or under parity the whole."""
        return outcome.astype(np.intp) * (self.policy.criterion == "error-rates")


class Traits(Record):
    """What matters legally, and for a second release."""

    uses_group: bool = False
    """Scoring a new person needs their group."""
    discloses_group: bool = False
    uses_chance: bool = False
    """What is released about a person depends on a random draw."""
    matchable: bool = True
    """Rows keep enough of themselves to be matched with another such release."""


class Technique(Record):
    summary: ClassVar[str]
    """What it does, in a sentence that a citizen could follow."""
    conceals_by_construction: ClassVar[bool] = False
    depends_on_order: ClassVar[bool] = True
    """If so, it is given its rows in keyed order."""
    enough_rows: ClassVar[int] = 500_000
    """It is fitted on a sample of this size, since more rows would add time and little else."""

    @classmethod
    @abstractmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self: ...

    @abstractmethod
    def apply(self, people: People) -> pd.DataFrame:
        """What the vendor gets for each row."""

    def describe(self) -> str:
        return self.summary

    @property
    def traits(self) -> Traits:
        return Traits()

    @property
    def unsteered_groups(self) -> list[int]:
        """The groups that were too small to shape the result for the others."""
        return []

    def keep_chances(self, people: People, outcome: Array) -> Array:
        """The chance that each training row is released."""
        return np.ones(len(people))

    def twins(self, people: People) -> list[pd.DataFrame]:
        """Further versions of every row, to be released beside it."""
        return []

    def cell_chances(self, people: People) -> Array | None:
        """Where the release is made of a few cells, each row's chance of ending in each."""
        return None


def steering_groups(people: People, strata: Array, least: int) -> Array:
    """The groups that have `least` people in every stratum, or a tenth of all rows. Never none."""
    groups, parts = len(people.group_names), strata.max() + 1
    heads = people.headcount(people.group.astype(np.intp) * parts + strata, groups * parts).reshape(groups, parts)
    sizes = np.bincount(people.group, minlength=groups)
    return (heads >= least).all(axis=1) | (sizes >= min(0.1 * len(people), sizes.max()))
