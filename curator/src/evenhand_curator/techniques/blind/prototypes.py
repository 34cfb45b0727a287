"""Zemel's three aims, with the third as a constraint: resemble the person, predict the outcome, and use each
prototype alike in all groups. The solution has the form of attribute-blind post-processing (Xian and Zhao 2024).

It infers the group from the other columns in order to cancel it. Where the group is tied to risk but hard
to infer, little of the risk can be kept. Nor can it part people whose rows are equal.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand_curator.catalogue import Traits
from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.side_by_side import one_thread_each, side_by_side
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.blind.classes import Classes
from evenhand_curator.techniques.blind.geometry import Contrasts, Points, Sites
from evenhand_curator.techniques.blind.inference import Inference
from evenhand_curator.techniques.blind.joining import join_prototypes
from evenhand_curator.techniques.blind.likeness import Likeness
from evenhand_curator.techniques.lfr_settings import LfrSettings
from evenhand_curator.techniques.segments.typical import TypicalRows
from evenhand_shared.progress import step
from evenhand_shared.records import Array, Record, StoredArray
lazy from evenhand_curator.techniques.blind.annealing import fit_sites

_BATCH_ROWS = 25_000
_FEWEST, _MOST = 2, 128
_PEOPLE_A_PROTOTYPE = 30
"""With fewer, the rows of two releases could be matched too often."""
_RESEMBLANCE = 0.15
"""α for each standard deviation of the risk, so that it costs about as much accuracy on any table."""
_TOLERATED_DISTANCE = 0.02
"""χ², at which the best adversary has an AUC of about 0.54."""


class Space(Record):
    """Where a row lies, which owes nothing to its true group."""

    inference: Inference
    contrasts: Contrasts
    likeness: Likeness
    resemblance: float
    """α"""

    @classmethod
    def fit(cls, people: People, outcome: Array, classes: Classes) -> tuple[Self, Points]:
        """With the training rows' points, out of fold."""
        inference, joint = Inference.fit(people, outcome, classes.member, classes.weight)
        risk, importance = classes.contrasts.risk(joint)
        spread = np.sqrt(np.cov(risk, aweights=classes.weight * importance, ddof=0))
        space = cls(
            inference=inference,
            contrasts=classes.contrasts,
            likeness=Likeness.fit(people.features, joint.sum(axis=2), list(inference.whole.outcome.encoding.columns)),
            resemblance=_RESEMBLANCE * max(spread, 0.01),
        )
        return space, space._points(people.features, joint)

    def measured(self, measure: Callable[[Points], Array], people: People, *, trains: bool = False) -> Array:
        """What `measure` says of each row's point. The points of a large table would not fit in memory together."""

        def of_batch(start: int) -> Array:
            batch = people[start : start + _BATCH_ROWS]
            joint = self.inference.joint_out_of_fold(batch) if trains else self.inference.joint(batch.features)
            return measure(self._points(batch.features, joint))

        return np.concatenate(side_by_side(of_batch, range(0, len(people), _BATCH_ROWS)) or [np.empty(0, np.intp)])

    def _points(self, features: pd.DataFrame, joint: Array) -> Points:
        return self.contrasts.points(
            joint, np.sqrt(self.resemblance) * self.likeness.apply(features, joint.sum(axis=2))
        )


class BlindPrototypes(Technique):
    summary = translatable(
        "Your data is replaced by that of a typical person whom you resemble. Neither your group nor chance decides "
        "which. The group is guessed from your other data in order to cancel it, so that all groups use the types "
        "alike."
    )

    space: Space
    sites: Sites
    segment_of: StoredArray = Field(alias="cell_of")
    """By prototype, its place in `rows`."""
    rows: TypicalRows
    unsteered: list[int]
    covers_all_columns: bool

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        return cls.fit_and_rank(people, outcome, setup)[0]

    @classmethod
    def fit_and_rank(cls, people: People, outcome: Array, setup: Setup) -> tuple[Self, Array]:
        """With the risk of each training row's segment, which was not learnt from that row's outcome."""
        own, columns = setup.own(LfrSettings), people.features.shape[1]
        people = replace(people, features=people.features[own.covered(people.features)])
        classes = Classes.of(people, outcome, setup)
        with one_thread_each():
            with step("Inferring risk and group"):
                space, points = Space.fit(people, outcome, classes)
            sites, missed = fit_sites(points, classes, own.prototypes or _supported_count(classes), setup)
            nearest = sites.nearest(points)
            segment_of = _segments(space, sites, missed, nearest, people, classes, setup.policy.min_cell)
        segment = segment_of[nearest]
        fitted = cls(
            space=space,
            sites=sites,
            segment_of=segment_of,
            rows=TypicalRows.fit(people.features, segment, segment_of.max() + 1, setup.policy.min_cell),
            unsteered=classes.unsteered,
            covers_all_columns=people.features.shape[1] == columns,
        )
        risk = np.bincount(segment, points.importance * points.position[:, 0]) / np.bincount(segment, points.importance)
        return fitted, risk[segment]

    def apply(self, people: People) -> pd.DataFrame:
        return self._rows(people, self.segment(people))

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        segment = np.empty(len(people), np.intp)
        segment[trains], segment[~trains] = self.segment(people[trains], trains=True), self.segment(people[~trains])
        return self._rows(people, segment)

    def segment(self, people: People, *, trains: bool = False) -> Array:
        return self.segment_of[self.space.measured(self.sites.nearest, people, trains=trains)]

    def segment_chances(self, people: People) -> Array | None:
        return np.eye(len(self.rows), dtype=np.int8)[self.segment(people)] if self.covers_all_columns else None

    def traits(self, listed: Traits) -> Traits:
        return Traits(
            matchable=not self.covers_all_columns, conceals_by_construction=self.covers_all_columns, infers_group=True
        )

    @property
    def unsteered_groups(self) -> list[int]:
        return self.unsteered

    def _rows(self, people: People, segment: Array) -> pd.DataFrame:
        return pd.DataFrame(dict(people.features.items()) | dict(self.rows.take(segment).items()), copy=False)


def _supported_count(classes: Classes) -> int:
    """The any-model bound widens with √(K / people), so K grows more slowly than the table."""
    people = classes.weight.sum()
    count = min(2 * np.sqrt(classes.effective_people.min(initial=people / 4)), people / _PEOPLE_A_PROTOTYPE)
    return int(np.clip(count, _FEWEST, _MOST))


def _segments(
    space: Space, sites: Sites, missed: Array, nearest: Array, people: People, classes: Classes, min_cell: int
) -> Array:
    """Each prototype's segment. The balance is judged under the one function that will place new people."""

    def placed(points: Points) -> Array:
        return np.column_stack([sites.nearest(points), points.importance, points.tilt])

    found, totals = space.measured(placed, people), np.zeros((len(missed), 1 + missed.shape[1]))
    np.add.at(totals, found[:, 0].astype(np.intp), found[:, 1:] * (classes.weight / classes.weight.sum())[:, None])
    mass, gaps = totals[:, 0], totals[:, 1:] + missed
    # K / n is the distance that sampling noise alone would show.
    tolerance = np.maximum(_TOLERATED_DISTANCE, len(mass) / classes.effective_people)
    return join_prototypes(
        sites.centres,
        mass,
        gaps,
        tolerance,
        lambda segment: people.headcount(segment[nearest], segment.max() + 1) < min_cell,
    )
