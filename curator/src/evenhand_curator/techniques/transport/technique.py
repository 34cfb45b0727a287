"""Each person keeps a row of their own (after Johndrow and Lum 2019, extended to error rates).

A person gets a balanced risk level, as under `optimized`. Their columns are then carried, one by one, from
p(x_j | earlier x, group, risk) to p(x_j | earlier released x, the level's risk), which knows no group. What survives
is the person's place within those distributions. That is independent of group and risk only as far as the first
model is right, so there is no any-model bound: the certificate's adversaries are the proof.
"""

from dataclasses import replace
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax

from evenhand_curator.dataset.people import UNSEEN_GROUP, People
from evenhand_curator.language import translatable
from evenhand_curator.side_by_side import side_by_side
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.derived import Derived
from evenhand_curator.techniques.segments.balancing import Balancing, MoveLimits
from evenhand_curator.techniques.segments.risk import RiskSegments, fit_risk_segments
from evenhand_curator.techniques.transport.coupling import keep_level, keep_rank, keep_rank_or_absence
from evenhand_curator.techniques.transport.network import Context, Network
from evenhand_curator.techniques.transport.scale import Scale
from evenhand_curator.techniques.transport.selection import select_columns
from evenhand_shared.records import Array, Record, StoredArray
lazy from evenhand_curator.techniques.transport.learner import Column
lazy from evenhand_curator.techniques.transport.training import Rows, fit_network

_LIMITS = MoveLimits(max_move=0.5, distance_cost=0.5)
"""Short moves, since every step from a person's own risk changes their row."""
_PEOPLE_A_LEVEL, _LEAST_LEVELS, _MOST_LEVELS = 200, 8, 32
_BATCH_ROWS = 2_048


class TransportSettings(Record):
    risk_model: Literal["xgboost", "lr"] = Field(
        "xgboost", description='The model behind the balanced risk level: "xgboost", or "lr" for a linear one.'
    )


class Transport(Technique):
    summary = translatable(
        "You keep a row of your own, but your values are changed, partly by a random draw, as little as is needed "
        "for the row to fit every group equally well."
    )
    enough_rows = 300_000

    features: list[str]
    risk: RiskSegments
    balancing: Balancing
    level_segments: StoredArray = Field(alias="level_cells")
    """For each balanced level, the segment that has the same place in the ranking."""
    scales: dict[str, Scale]
    """In the order that the columns are carried."""
    derived: dict[str, Derived]
    blur: float
    context: Context
    network: Network

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        """x̃ⱼ = G⁻¹(F(xⱼ | x₁…xⱼ₋₁, g, i) | x̃₁…x̃ⱼ₋₁, k), for the risk segment i and its balanced level k.

        One network gives both distributions: F is told the group, and G is not.
        """
        risk, placement = fit_risk_segments(people, outcome, setup.own(TransportSettings).risk_model, setup.seed)
        first = np.unique(people.person, return_index=True)[1]
        levels = int(np.clip(len(first) // _PEOPLE_A_LEVEL, _LEAST_LEVELS, _MOST_LEVELS))
        balancing = Balancing.fit(people, placement, outcome, setup, replace(_LIMITS, segments=levels))
        each, segment = people[first], placement.segment[first]
        selection = select_columns(each, segment, setup.strata(outcome[first]))
        scales = {name: Scale.fit(each.features[name], setup.policy.min_cell) for name in selection.modelled}
        columns = [
            Column(scale.codes(people.features[name]), scale.exact_counts(each.features[name]), scale.ranges)
            for name, scale in scales.items()
        ]
        context = Context.fit(each, placement.segments)
        return cls(
            features=list(people.features),
            risk=risk,
            balancing=balancing,
            level_segments=_level_segments(balancing.chances[each.group, segment].mean(axis=0), segment),
            scales=scales,
            derived=selection.derived,
            blur=selection.blur,
            context=context,
            network=fit_network(Rows(columns, people.group, placement.segment, people.person), context, setup.seed),
        )

    def apply(self, people: People) -> pd.DataFrame:
        return self._rows(people, self.risk.segment(people))

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        return self._rows(people, self.risk.segment_in_release(people, trains))

    @property
    def left_out(self) -> list[str]:
        return [name for name in self.features if name not in self.scales and name not in self.derived]

    @property
    def unsteered_groups(self) -> list[int]:
        return self.balancing.unsteered

    def _rows(self, people: People, segment: Array) -> pd.DataFrame:
        people = replace(people, features=people.features[list(self.scales)])
        codes = np.empty((len(self.scales), len(people)), np.int16)

        def fill(start: int) -> None:
            batch = slice(start, start + _BATCH_ROWS)
            codes[:, batch] = self._carry(people[batch], segment[batch])

        side_by_side(fill, range(0, len(people), _BATCH_ROWS))
        columns = {name: scale.column(own) for (name, scale), own in zip(self.scales.items(), codes, strict=True)}
        columns |= {name: one.apply(columns[one.source]) for name, one in self.derived.items()}
        return pd.DataFrame({name: columns[name] for name in self.features if name in columns}, copy=False)

    def _carry(self, people: People, segment: Array) -> list[Array]:
        """The released codes by column. The sums are in double precision, so that no batch size tips a draw."""
        level = self.balancing.move(people, segment)
        own = self.context.of(people.group, segment)
        common = self.context.of(np.full(len(people), UNSEEN_GROUP), self.level_segments[level])
        true_state, released_state, carried = own @ self.network.start, common @ self.network.start, []
        for (name, scale), conditional in zip(self.scales.items(), self.network.conditionals, strict=True):
            true, draw = scale.codes(people.features[name]), partial(_draw, people, name)
            source = softmax(conditional.logits(true_state, own), axis=1)
            target = softmax(conditional.logits(released_state, common), axis=1)
            if scale.ranges <= 2:
                released = keep_level(true, source, target, draw("level"))
            elif scale.has_missing:
                released = keep_rank_or_absence(true, source, target, self.blur, draw)
            else:
                released = keep_rank(true, source, target, self.blur, draw)
            true_state += conditional.embedding[true]
            released_state += conditional.embedding[released]
            carried.append(released)
        return carried


def _level_segments(level_shares: Array, segment: Array) -> Array:
    shares = np.bincount(segment) / len(segment)
    return np.interp(level_shares.cumsum() - level_shares / 2, shares.cumsum() - shares / 2, np.arange(len(shares)))


def _draw(people: People, column: str, purpose: str) -> Array:
    return people.draw(f"transport {purpose} {column}")
