"""`auto`: choose a technique by validation inside the training rows. The audit rows play no part."""

from dataclasses import replace
from typing import Literal

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.rehearsal import rehearse
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser, technique_named
from evenhand_shared.manifest import Verdict
from evenhand_shared.progress import track
from evenhand_shared.records import Array, Record

FALLBACK = "optimized"
_CLOSE_COST = 1.02
_ROWS, _VALUES = 60_000, 3_000_000
_VALIDATION_SHARE = 0.4
_LEAST_PEOPLE = 100
"""Of each outcome, in validation. With fewer, no interval is narrow enough to pass."""


class Candidate(Record):
    technique: str
    blind: bool = False

    def within(self, setup: Setup) -> Setup:
        if not self.blind:
            return setup
        lfr = setup.techniques.lfr.model_copy(update={"balance": "blind"})
        return replace(setup, techniques=setup.techniques.model_copy(update={"lfr": lfr}))


CANDIDATES = [
    Candidate(technique="drop"),
    Candidate(technique="reweigh"),
    Candidate(technique="erase"),
    Candidate(technique="di"),
    Candidate(technique="lfr", blind=True),
    Candidate(technique="optimized"),
    Candidate(technique="lfr"),
]
"""The easiest to explain and defend come first. `swap` hides no more than `drop`, and costs more."""


class Trial(Record):
    candidate: Candidate
    concealment: Verdict
    adversary_auc: float | None
    fairness: Verdict
    cost: float
    """Per 1,000 people at the best threshold, in false alarms."""

    @property
    def passes(self) -> bool:
        return self.concealment == "pass" and self.fairness != "fail"

    @property
    def is_eligible(self) -> bool:
        """What conceals by construction need only not be caught out; the rest must prove it."""
        trusted = technique_named(self.candidate.technique).conceals_by_construction and not self.candidate.blind
        return self.passes or (trusted and "fail" not in (self.concealment, self.fairness))


class Choice(Record):
    candidate: Candidate
    reason: Literal["cheapest", "simplest", "too small", "nothing passes"]
    trials: list[Trial]


def choose(people: People, outcome: Array, reference: int, setup: Setup, *, matchable: bool = True) -> Choice:
    """`matchable` is False where the vendor holds a release that some techniques could be matched with."""
    rows = people.sample("auto", min(_ROWS, max(_VALUES // people.features.shape[1], 10_000)))
    people, outcome = people[rows], outcome[rows]
    held_out = people.draw("auto validation") < _VALIDATION_SHARE
    if (people[held_out].headcount(outcome[held_out], 2) < _LEAST_PEOPLE).any():
        return decide([])
    sides, trials = Sides.split(people, outcome, held_out), []
    for candidate in track(CANDIDATES, "Choosing a technique"):
        sanitiser = Sanitiser.fit(candidate.technique, sides.training, sides.training_outcome, candidate.within(setup))
        if sanitiser.technique.traits.matchable and not matchable:
            continue
        views = sides.views(sanitiser)
        concealment = Concealment.measure(*views, setup)
        assessment = rehearse("xgboost", *views, people.group_names, reference, setup)
        trials.append(
            Trial(
                candidate=candidate,
                concealment=concealment.verdict,
                adversary_auc=concealment.estimate and round(concealment.estimate.value, 2),
                fairness=assessment.verdict,
                cost=round(least_cost(assessment), 1),
            )
        )
    return decide(trials)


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
