"""`auto`: choose a technique by validation inside the training rows. The audit rows play no part."""

from dataclasses import replace
from typing import Literal

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.rehearsal import rehearse
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.manifest import Verdict
from evenhand_shared.progress import track
from evenhand_shared.records import Array, Record

FALLBACK = "optimized"
_CLOSE_COST = 1.02
_ROWS, _VALUES = 60_000, 3_000_000
_LEAST_PEOPLE = 100
"""Of each outcome, in each half. With fewer, no interval is narrow enough to pass."""


class Candidate(Record):
    technique: str
    blind: bool = False

    def within(self, setup: Setup) -> Setup:
        return setup.with_own(setup.own(LfrSettings).model_copy(update={"balance": "blind"})) if self.blind else setup


RANKED = [name for _, name in sorted((entry.rank, name) for name, entry in TECHNIQUES.items() if entry.rank)]
CANDIDATES = [*(Candidate(technique=name) for name in RANKED), Candidate(technique="lfr", blind=True)]


class Trial(Record):
    candidate: Candidate
    concealment: Verdict
    adversary_auc: float | None
    fairness: Verdict
    cost: float
    """Per 1,000 people at the best threshold, in false alarms."""
    conceals_by_construction: bool

    @property
    def passes(self) -> bool:
        return self.concealment == "pass" and self.fairness != "fail"

    @property
    def is_eligible(self) -> bool:
        """What conceals by construction need only not be caught out; the rest must prove it."""
        trusted = self.conceals_by_construction and not self.candidate.blind
        return self.passes or (trusted and "fail" not in (self.concealment, self.fairness))


class Choice(Record):
    candidate: Candidate
    reason: Literal["cheapest", "simplest", "too small", "nothing passes"]
    trials: list[Trial]


def choose(people: People, outcome: Array, reference: int, setup: Setup, *, matchable: bool = True) -> Choice:
    """`matchable` is False where the vendor holds a release that some techniques could be matched with."""
    rows = people.sample("auto", min(_ROWS, max(_VALUES // people.features.shape[1], 10_000)))
    people, outcome = people[rows], outcome[rows]
    half = people.draw("auto validation") < 0.5
    if any((people[part].headcount(outcome[part], 2) < _LEAST_PEOPLE).any() for part in (half, ~half)):
        return decide([])
    folds = [Sides.split(people, outcome, part) for part in (half, ~half)]
    candidates = track(CANDIDATES, "Choosing a technique")
    trials = (_trial(candidate, folds, reference, setup, matchable) for candidate in candidates)
    return decide([trial for trial in trials if trial])


def _trial(candidate: Candidate, folds: list[Sides], reference: int, setup: Setup, matchable: bool) -> Trial | None:
    """Fairness is judged on both halves, each by a fit on the other, so that one fit's luck does not decide."""
    concealment, rehearsals = None, []
    for sides in folds:
        sanitiser = Sanitiser.fit(candidate.technique, sides.training, sides.training_outcome, candidate.within(setup))
        if sanitiser.traits.matchable and not matchable:
            return None
        views = sides.views(sanitiser)
        concealment = concealment or Concealment.measure(*views, setup)
        rehearsals.append(rehearse("xgboost", *views, sanitiser.group_names, reference, setup))
        if concealment.verdict == "fail":
            break
    assert concealment is not None
    pooled = Cases.joined([one.cases for one in rehearsals])
    return Trial(
        candidate=candidate,
        concealment=concealment.verdict,
        adversary_auc=concealment.estimate and round(concealment.estimate.value, 2),
        fairness=replace(rehearsals[0], cases=pooled).verdict,
        cost=round(float(np.mean([least_cost(one) for one in rehearsals])), 1),
        conceals_by_construction=sanitiser.traits.conceals_by_construction,
    )


def decide(trials: list[Trial]) -> Choice:
    fallback = Candidate(technique=FALLBACK)
    eligible = [trial for trial in trials if trial.is_eligible]
    if trials and not eligible:
        return Choice(candidate=fallback, reason="nothing passes", trials=trials)
    if not any(trial.passes for trial in trials):
        candidates = [trial.candidate for trial in eligible] or [fallback]
        return Choice(
            candidate=fallback if fallback in candidates else candidates[0], reason="too small", trials=trials
        )
    least = min(trial.cost for trial in eligible)
    best = next(trial for trial in eligible if trial.cost <= _CLOSE_COST * least)
    return Choice(candidate=best.candidate, reason="cheapest" if best.cost == least else "simplest", trials=trials)


def least_cost(assessment: Assessment) -> float:
    """Missed people and false alarms per 1,000 rows at the best threshold, so that luck in placing it is no gain."""
    cases = assessment.cases
    assert cases.score is not None
    levels = np.unique(cases.score, return_inverse=True)[1]
    counts = np.bincount(2 * levels + cases.outcome, minlength=2 * (levels.max() + 1)).reshape(-1, 2)
    cleared = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    costs = assessment.bar.policy.miss_cost * cleared[:, 1] + cleared[-1, 0] - cleared[:, 0]
    return float(1000 * costs.min() / len(levels))
