"""The AIR features of each screening, from a log of aid loans. Nothing after its date reaches its row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.air.clusters import NO_AID, fit_modes, nearest_mode
from evenhand_shared.records import Array, VersionedRecord

SEQUENCE_LENGTH = 50
CLUSTERS = 20


class AidScheme(VersionedRecord):
    """What was learnt from a log. Kept, it gives new people the same columns and clusters."""

    aids: list[str]
    modes: list[list[int]]
    """Each cluster's typical sequence, as places in `aids`."""


@dataclass(frozen=True)
class Histories:
    """Every loan that had begun by the day of a screening of the same person, in order."""

    screening: Array
    aid: pd.Categorical
    days: Array
    """How long it had lasted by then."""
    screenings: int
    is_first: Array
    """By screening: whether it is that person's earliest."""

    @classmethod
    def of(cls, loans: pd.DataFrame, screenings: pd.DataFrame) -> Self:
        """`loans` has person, aid, lent and returned; `screenings` has person and date."""
        known = screenings[["person", "date"]].assign(screening=np.arange(len(screenings))).merge(loans, on="person")
        known = known[known["lent"] <= known["date"]].sort_values(["screening", "lent", "aid"])
        until = known["returned"].where(known["returned"] <= known["date"], known["date"])
        is_first = screenings["date"] == screenings.groupby("person")["date"].transform("min")
        aid = pd.Categorical(known["aid"]).remove_unused_categories()
        days = (until - known["lent"]).dt.days.to_numpy()
        return cls(known["screening"].to_numpy(), aid, days, len(screenings), is_first.to_numpy())

    def scheme(self, seed: int = 0) -> AidScheme:
        aids = sorted(self.aid.categories)
        # Each person's first screening only, so that nobody's later loans shape their earlier cluster.
        modes = fit_modes(self._sequences(aids)[self.is_first], CLUSTERS, seed)
        return AidScheme(aids=aids, modes=modes.tolist())

    def features(self, scheme: AidScheme) -> pd.DataFrame:
        loans = np.bincount(self.screening, minlength=self.screenings)
        has_aid = np.zeros((self.screenings, len(scheme.aids) + 1), np.int8, order="F")
        has_aid[self.screening, self._places(scheme.aids)] = 1
        cluster = nearest_mode(self._sequences(scheme.aids), np.array(scheme.modes))
        summary = {
            "NumberAts": loans,
            "LoanPeriod": (np.bincount(self.screening, self.days, self.screenings) / loans.clip(1)).round(1),
            "Cluster": pd.Categorical.from_codes(cluster, [f"C{number + 1:02}" for number in range(len(scheme.modes))]),
        }
        return pd.DataFrame(summary | {f"Ats_{aid}": has_aid[:, place] for place, aid in enumerate(scheme.aids)})

    def _places(self, aids: list[str]) -> Array:
        """An aid that the scheme does not know gets the place after the last."""
        places = pd.Index(aids).get_indexer(self.aid.categories)
        return np.where(places < 0, len(aids), places)[self.aid.codes]

    def _sequences(self, aids: list[str]) -> Array:
        position = np.arange(len(self.screening)) - np.searchsorted(self.screening, self.screening)
        sequences, early = (
            np.full((self.screenings, SEQUENCE_LENGTH), NO_AID, np.int32),
            position < SEQUENCE_LENGTH,
        )
        sequences[self.screening[early], position[early]] = self._places(aids)[early]
        return sequences
