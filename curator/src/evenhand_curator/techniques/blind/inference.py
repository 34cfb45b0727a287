"""Q(x) = P(outcome | x) · P(class | x, outcome): what a row says of its outcome and of its group.

The learners' opinions are weighed by logistic regressions on training rows that they had not seen, which
also calibrates Q.
"""

from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.side_by_side import side_by_side
from evenhand_curator.techniques.blind.calibration import Calibration
from evenhand_curator.techniques.blind.learner import OPINIONS, Learner, Question
from evenhand_shared.records import Array, Record

_FOLDS, _LARGE_TABLE_FOLDS = 5, 3
_LARGE_ROWS, _LARGE_VALUES = 20_000, 1_000_000
_PURPOSE = "inference"


class Panel(Record):
    """Learners that were fitted on the same rows."""

    outcome: Learner
    classes: list[Learner]
    """Each class but the first, against the rest."""

    def opinions(self, features: pd.DataFrame) -> Array:
        """By row, supposed outcome and opinion. Those on the outcome come first."""
        learners, shape = (self.outcome, *self.classes), (len(features), 2, OPINIONS)
        return np.concatenate([np.broadcast_to(one.opinions(features), shape) for one in learners], axis=2)


class Inference(Record):
    whole: Panel
    folds: list[Panel]
    """For training people alone: each has not seen one fold."""
    outcome: Calibration
    classes: Calibration
    """With a part for each outcome."""

    @classmethod
    def fit(cls, people: People, outcome: Array, member: Array, weight: Array) -> tuple[Self, Array]:
        """With Q for the training rows, out of fold. `member` is each row's class."""
        classes, everyone = member.max() + 1, np.ones(len(people), bool)
        seen = [*(everyone if rows.all() else ~rows for rows in folds_of(people)), everyone]
        questions = [Question(people.features, outcome, weight)]
        questions += [
            Question(people.features, (member == one).astype(np.int8), weight, outcome) for one in range(1, classes)
        ]
        firsts = side_by_side(lambda question: Learner.fit(question, seen[0]), questions)
        rounds = [first.booster.num_boosted_rounds() for first in firsts]
        tasks = [(question, rows, own) for rows in seen[1:] for question, own in zip(questions, rounds, strict=True)]
        learners = iter([*firsts, *side_by_side(lambda task: Learner.fit(*task), tasks)])
        *folds, whole = (Panel(outcome=next(learners), classes=list(islice(learners, classes - 1))) for _ in seen)
        opinions = _opinions_out_of_fold(folds, people)
        fitted = cls(
            whole=whole,
            folds=folds,
            outcome=Calibration.fit(opinions[:, 0, :OPINIONS], outcome, 2, weight, np.zeros_like(outcome)),
            classes=Calibration.fit(opinions[np.arange(len(people)), outcome], member, classes, weight, outcome),
        )
        return fitted, fitted._joint(opinions)

    def joint(self, features: pd.DataFrame) -> Array:
        """Q by row, class and outcome."""
        return self._joint(self.whole.opinions(features))

    def joint_out_of_fold(self, people: People) -> Array:
        return self._joint(_opinions_out_of_fold(self.folds, people))

    def _joint(self, opinions: Array) -> Array:
        classes = np.stack([self.classes.chances(opinions[:, y], y) for y in (0, 1)], axis=2)
        return classes * self.outcome.chances(opinions[:, 0, :OPINIONS])[:, None]


def folds_of(people: People) -> list[Array]:
    """Each fold's rows."""
    is_large = len(people) >= _LARGE_ROWS or people.features.size >= _LARGE_VALUES
    count = _LARGE_TABLE_FOLDS if is_large else _FOLDS
    fold = people.fold(_PURPOSE, count)
    return [fold == one for one in range(count)]


def _opinions_out_of_fold(folds: list[Panel], people: People) -> Array:
    fold, opinions = (
        people.fold(_PURPOSE, len(folds)),
        np.empty((len(people), 2, OPINIONS * (1 + len(folds[0].classes)))),
    )

    def fill(one: int) -> None:
        opinions[fold == one] = folds[one].opinions(people.features[fold == one])

    side_by_side(fill, np.unique(fold).tolist())
    return opinions
