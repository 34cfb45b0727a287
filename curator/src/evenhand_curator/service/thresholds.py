"""Group thresholds for equalised odds or equal opportunity (Hardt, Price and Srebro 2016).

A group's rates under a random draw between thresholds are the same mixture of its ROC points, so the
cheapest draws that make the rates equal are a linear programme. A capacity is one more equation in it.
"""

from typing import Self

import numpy as np
from scipy.sparse import block_diag, coo_array, eye_array, hstack, vstack

from evenhand_curator.auditing.tally import Cases
from evenhand_curator.choices import Goal
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.linear_programme import cheapest
from evenhand_curator.reading import spelling
from evenhand_curator.settings import Policy
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Array, Record, VersionedRecord

_CANDIDATES = 100
_NOBODY = 1 + 1e-6
_LEAST_OF_EACH_OUTCOME = 15
_CLOSE_ENOUGH = 0.015
"""Where no draw is allowed, one threshold serves if its rates are this near the common ones."""
_SPREAD_COST = 1e-4
"""Of equally cheap mixtures, take the one between the closest thresholds, which disturbs the ranking least."""


class RandomisedThreshold(Record):
    thresholds: list[float]
    chances: list[float]


class Thresholds(VersionedRecord):
    goal: Goal
    groups: dict[str, RandomisedThreshold]
    others: RandomisedThreshold
    """For groups with too few people for thresholds of their own."""

    @classmethod
    def fit(cls, cases: Cases, goal: Goal, policy: Policy) -> Self:
        names, codes = cases.groups.names, cases.groups.codes
        heads = cases.headcount(2 * codes + cases.outcome, 2 * len(names)).reshape(-1, 2)
        fitted = np.flatnonzero((heads.min(axis=1) >= _LEAST_OF_EACH_OUTCOME) & (heads.sum(axis=1) >= policy.min_group))
        if len(fitted) < 2:
            raise BadInput(
                f"Too few people to fit thresholds: two groups need {_LEAST_OF_EACH_OUTCOME} of each outcome in the "
                "half of the audit people that is used for fitting."
            )
        candidates, rates, costs = zip(*(_roc(cases[codes == group], policy) for group in fitted), strict=True)
        equal = 2 if goal == "equalised-odds" else 1
        reached = block_diag([coo_array(own[:equal]) for own in rates])
        sums = block_diag([coo_array(np.ones((1, len(own)))) for own in candidates])
        rows = [
            hstack([reached, -vstack([eye_array(equal)] * len(fitted))]),
            hstack([sums, np.zeros((len(fitted), equal))]),
        ]
        targets = np.append(np.zeros(reached.shape[0]), np.ones(len(fitted)))
        if policy.capacity is not None:
            sizes = np.bincount(2 * codes + cases.outcome, minlength=2 * len(names)).reshape(-1, 2)[fitted, ::-1]
            flagged = [own_sizes @ own / sizes.sum() for own_sizes, own in zip(sizes, rates, strict=True)]
            rows.append(np.concatenate([*flagged, np.zeros(equal)])[None])
            targets = np.append(targets, policy.capacity)
        solution = cheapest(np.concatenate([*costs, np.zeros(equal)]), vstack(rows), targets)
        chances = np.split(solution[:-equal], np.cumsum([len(own) for own in candidates])[:-1])
        mixtures = {}
        for group, own, chance, own_rates in zip(fitted, candidates, chances, rates, strict=True):
            misses = np.abs(own_rates[:equal] - solution[-equal:, None]).max(axis=0)
            if not policy.chance_at_scoring and misses.min() <= _CLOSE_ENOUGH:
                chance = np.eye(len(own))[misses.argmin()]
            mixtures[names[group]] = RandomisedThreshold(
                thresholds=own[chance > 1e-9].tolist(), chances=chance[chance > 1e-9].tolist()
            )
        common, common_rates, _ = _roc(cases, policy)
        closest = common[np.abs(common_rates[0] - solution[-equal]).argmin()]
        return cls(goal=goal, groups=mixtures, others=RandomisedThreshold(thresholds=[closest], chances=[1]))

    def require_allowed_by(self, policy: Policy) -> None:
        drawn = [name for name, own in self.groups.items() if len(own.thresholds) > 1]
        if drawn and not policy.chance_at_scoring:
            other_goal = "Try --goal equal-opportunity, or make" if self.goal == "equalised-odds" else "Make"
            raise BadInput(
                f"Equal rates need a random draw between thresholds for {quoted(drawn)}, but this release's policy "
                f"says that equal data must give an equal score (chance_at_scoring = false). {other_goal} a new "
                "release with another technique."
            )

    def adjusted(self, score: Array, groups: Groups, draw: Array) -> Array:
        """Scores stretched so that each person's own threshold lands on 0.5. Under one threshold, order is kept."""
        mixtures, threshold = [*self.groups.values(), self.others], np.empty(len(score))
        for group, place in enumerate(spelling.places(groups.names, list(self.groups))):
            rows, mixture = groups.codes == group, mixtures[place]
            threshold[rows] = np.array(mixture.thresholds)[np.searchsorted(np.cumsum(mixture.chances)[:-1], draw[rows])]
        below = np.minimum(THRESHOLD * score / threshold.clip(1e-12), THRESHOLD - 1e-6)
        above = THRESHOLD + (1 - THRESHOLD) * (score - threshold) / (1 - threshold).clip(1e-12)
        return np.where(score < threshold, below, above)


def _roc(cases: Cases, policy: Policy) -> tuple[Array, Array, Array]:
    """Candidate thresholds, their TPR and FPR, and their cost in false alarms."""
    assert cases.score is not None
    by_outcome = [np.sort(cases.score[cases.outcome == outcome]) for outcome in (1, 0)]
    steps = np.linspace(0, 1, _CANDIDATES // 2)
    thresholds = np.unique(
        [0, _NOBODY, *(value for own in by_outcome for value in np.quantile(own, steps, method="lower"))]
    )
    found, false_alarms = (len(own) - np.searchsorted(own, thresholds) for own in by_outcome)
    cost = policy.miss_cost * (len(by_outcome[0]) - found) + false_alarms
    spread = _SPREAD_COST * (found + false_alarms) ** 2 / len(cases.score)
    return thresholds, np.array([found / len(by_outcome[0]), false_alarms / len(by_outcome[1])]), cost + spread
