"""The decision rule: who is flagged, given the scores. A threshold, the vendor's own decisions, or a capacity."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from evenhand_curator.settings import Policy
from evenhand_shared.errors import BadInput
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Array, Record


@dataclass(frozen=True)
class Decisions:
    flagged: Array
    tied: Array
    """Who has the score at the cut, where the places did not stretch to all of them."""
    cut: float | None = None
    """Under a capacity, the score at which the places ran out."""


class Rule(Record):
    kind: Literal["threshold", "decisions", "capacity"]
    threshold: float | None = None
    capacity: float | None = None
    places: int | None = None
    """A capacity as a number of people, in place of a share."""

    @classmethod
    def of(
        cls, policy: Policy, *, has_decisions: bool = False, threshold: float | None = None, places: int | None = None
    ) -> Self:
        """What the curator declares goes before the decisions that came with the scores."""
        if places is not None:
            return cls(kind="capacity", places=places)
        if threshold is not None:
            return cls(kind="threshold", threshold=threshold)
        if policy.capacity is not None:
            return cls.top(policy.capacity)
        return cls(kind="decisions") if has_decisions else cls(kind="threshold", threshold=THRESHOLD)

    @classmethod
    def top(cls, share: float) -> Self:
        return cls(kind="capacity", capacity=share)

    def places_among(self, rows: int) -> int:
        if self.places is not None:
            return min(self.places, rows)
        assert self.capacity is not None
        return min(max(round(self.capacity * rows), 1), rows)

    def decide(self, score: Array, decision: Array | None = None, draw: Array | None = None) -> Decisions:
        """Of those tied at the cut, the lowest `draw` goes first. With no draw they are marked, and none is chosen."""
        nobody = np.zeros(len(score), bool)
        if self.kind == "decisions":
            assert decision is not None
            return Decisions(decision.astype(np.int8), nobody)
        if self.kind == "threshold":
            return Decisions((score >= self.threshold).astype(np.int8), nobody)
        if not (places := self.places_among(len(score))):
            return Decisions(nobody.astype(np.int8), nobody)
        cut = float(np.partition(score, -places)[-places])
        flagged, at_cut = score > cut, score == cut
        if (left := places - flagged.sum()) == at_cut.sum():
            return Decisions((flagged | at_cut).astype(np.int8), nobody, cut)
        if draw is not None:
            flagged[np.flatnonzero(at_cut)[np.argsort(draw[at_cut], kind="stable")[:left]]] = True
        return Decisions(flagged.astype(np.int8), at_cut, cut)

    def decide_evenly(
        self, score: Array, decision: Array | None, kind_of_person: Array, key: Array | None = None
    ) -> Decisions:
        """For audits: the tied share the places left as a fair draw would on average, so no secret is needed.

        Each kind of person (a group and an outcome) gets its proportion, by Sainte-Laguë's method. Within a kind the
        lowest `key` goes first, which changes no count.
        """
        marked = self.decide(score, decision)
        if not marked.tied.any():
            return marked
        kinds = kind_of_person[marked.tied]
        order = pd.Series(np.zeros(len(kinds)) if key is None else key[marked.tied]).groupby(kinds)
        draw = np.zeros(len(score))
        draw[marked.tied] = (order.rank(method="first") - 0.5) / order.transform("size") + kinds * 1e-12
        return self.decide(score, decision, draw)


def require_reach(score: Array, source: str, remedy: str) -> None:
    """True risks of a rare outcome may all lie under the default threshold. That does not make them useless."""
    if score.min() < score.max() < THRESHOLD:
        raise BadInput(
            f"{source}: the highest score is {score.max():.3g}, so the default threshold of {THRESHOLD} would flag "
            f"nobody. {remedy}."
        )
