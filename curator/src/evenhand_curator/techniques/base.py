"""The one interface of all techniques: fit on training rows, then apply to any row, alone or in a batch."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from evenhand_curator.catalogue import TECHNIQUES, Traits
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.dataset.people import People
from evenhand_curator.settings import Policy, Settings, TechniqueKeys
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array, Record
from evenhand_vendor.catalogue import Device

_WITH_SETTINGS = [name for name, entry in TECHNIQUES.items() if entry.settings]


@dataclass(frozen=True)
class Setup:
    policy: Policy = field(default_factory=Policy)
    techniques: tuple[Record, ...] = ()
    """The settings of any of the techniques. The others have their defaults."""
    seed: int = 0
    device: Device = "auto"

    @classmethod
    def of(cls, settings: Settings) -> Self:
        techniques = tuple(technique_settings(settings.techniques).values())
        return cls(settings.policy, techniques, settings.release.seed, settings.release.device)

    def own[Own: Record](self, kind: type[Own]) -> Own:
        return next((one for one in self.techniques if isinstance(one, kind)), None) or kind()

    def with_own(self, own: Record) -> Self:
        return replace(self, techniques=(own, *(one for one in self.techniques if type(one) is not type(own))))

    def strata(self, outcome: Array) -> Array:
        """The parts within which the groups must look alike: each outcome, or under parity the whole."""
        return outcome.astype(np.intp) * CRITERIA[self.policy.criterion].is_given_outcome

    @property
    def stratum_outcomes(self) -> Array:
        """By stratum to be balanced and by outcome, whether that outcome is in it."""
        strata = self.strata(np.arange(2))
        return np.unique(strata)[:, None] == strata


def technique_settings(written: TechniqueKeys) -> dict[str, Record]:
    """The settings of every technique that has any, with defaults for what is not `written`."""
    every: TechniqueKeys = {name: {} for name in _WITH_SETTINGS}
    return {name: settings_of(name, keys, "curator.toml") for name, keys in (every | written).items()}


def settings_of(name: str, keys: Mapping[str, object], source: str) -> Record:
    """Loads that technique alone."""
    if name not in _WITH_SETTINGS:
        raise BadInput(
            f"{source}: {quoted([name])} has no settings. The techniques that do are {', '.join(_WITH_SETTINGS)}."
        )
    return TECHNIQUES[name].settings_class().checked(keys, f"{source}, [techniques.{name}]")


class Technique(Record):
    summary: ClassVar[str]
    """What it does, in a sentence that a citizen could follow."""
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

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        """As `apply`, where the rows marked in `trains` may have been fitted on."""
        return self.apply(people)

    def describe(self) -> str:
        return self.summary

    @property
    def own_choice(self) -> str | None:
        """Where it chose between fits of its own: which one, and why."""
        return None

    @classmethod
    def foreseen(cls, listed: Traits, setup: Setup) -> Traits:
        """The traits that the settings already decide, so that a breach of the policy is refused before the fit."""
        return listed

    def traits(self, listed: Traits) -> Traits:
        """Those `listed` in the table of techniques, unless this fit differs from them."""
        return listed

    @property
    def unsteered_groups(self) -> list[int]:
        """The groups that were too small to shape the result for the others."""
        return []

    @property
    def left_out(self) -> list[str]:
        """The features that are not released at all."""
        return []

    def keep_chances(self, people: People, outcome: Array) -> Array:
        """The chance that each training row is released."""
        return np.ones(len(people))

    def twins(self, people: People) -> list[pd.DataFrame]:
        """Further versions of every row, to be released beside it."""
        return []

    def segment_chances(self, people: People) -> Array | None:
        """Where the release is made of a few segments, each row's chance of ending in each."""
        return None


def person_weights(people: People) -> Array:
    """A weight for each row, by which every person counts once however many rows they have."""
    return 1 / np.bincount(people.person)[people.person]


def steering_groups(people: People, strata: Array, least: int) -> Array:
    """The groups that have `least` people in every stratum, or a tenth of all rows. Never none."""
    groups, parts = len(people.group_names), strata.max() + 1
    heads = people.headcount(people.group.astype(np.intp) * parts + strata, groups * parts).reshape(groups, parts)
    sizes = np.bincount(people.group, minlength=groups)
    return (heads >= least).all(axis=1) | (sizes >= min(0.1 * len(people), int(sizes.max())))
