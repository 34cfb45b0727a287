"""Try techniques inside the training rows: fit on one half, and judge on the other. The audit rows play no part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Self

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.catalogue import TECHNIQUES, Traits
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.eligibility import Candidate, breaches, in_trial_order
from evenhand_curator.certificate.price import fidelity_by_column, overall
from evenhand_curator.certificate.rehearsal import Rehearsal
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.manifest import Verdict
from evenhand_shared.progress import track
from evenhand_shared.records import Array, Record
from evenhand_vendor.catalogue import DEFAULT_MODEL

CLOSE_AUC = 0.01
_NOTHING_HIDDEN = Candidate(technique="drop")
"""Its accuracy is the most that any other can hope for."""
_ROWS, _VALUES = 60_000, 3_000_000
_LEAST_PEOPLE = 100
"""Of each outcome, in each half. With fewer, a trial would choose by luck."""
_AMPLE_PEOPLE = 2_000
"""Of each outcome. With this many in one half, judging the other half too seldom changes the choice."""


class Trial(Record):
    candidate: Candidate
    concealment: Verdict
    adversary_auc: float | None
    fairness: Verdict | None
    """None, as are the next two, where it was dropped at the first attack that ruled it out."""
    auc: float | None
    """Of the reference model that was trained on its release."""
    fidelity: float | None
    uses_group: bool
    uses_chance: bool
    conceals_by_construction: bool

    @property
    def conceals(self) -> bool:
        """What conceals by construction need only not be caught out; the rest must prove it."""
        return self.concealment == "pass" or (self.conceals_by_construction and self.concealment != "fail")

    @property
    def is_eligible(self) -> bool:
        return self.conceals and self.fairness != "fail"

    @property
    def intrusion(self) -> int:
        return self.uses_group + self.uses_chance

    def is_close_to(self, auc: float) -> bool:
        return self.auc is not None and round(auc - self.auc, 6) <= CLOSE_AUC


@dataclass(frozen=True)
class _Run:
    """One candidate, judged on one half or on both."""

    candidate: Candidate
    traits: Traits
    concealment: Concealment
    fidelity: float | None = None
    rehearsals: Sequence[Assessment] = ()

    @classmethod
    def on(cls, sides: Sides, candidate: Candidate, reference: int, setup: Setup) -> Self:
        sanitiser = _fitted(candidate, sides, setup)
        training, judged = sides.views(sanitiser)
        # One that is built to conceal may be fallen back on, so it is judged in full.
        if TECHNIQUES[candidate.technique].is_built_to_conceal:
            concealment = Concealment.measure(training, judged, setup)
        else:
            concealment = Concealment.while_it_can_pass(training, judged, setup)
            if concealment.verdict != "pass" and candidate != _NOTHING_HIDDEN:
                return cls(candidate, sanitiser.traits, concealment)
        rehearsal = Rehearsal.of(DEFAULT_MODEL, training, judged, sanitiser.group_names, reference, setup)
        fidelity = overall(fidelity_by_column(sides.audit, judged))
        return cls(candidate, sanitiser.traits, concealment, fidelity, [rehearsal.assessment])

    def also_on(self, sides: Sides, reference: int, setup: Setup) -> Self:
        views, names = sides.views(_fitted(self.candidate, sides, setup)), sides.audit.group_names
        second = Rehearsal.of(DEFAULT_MODEL, *views, names, reference, setup).assessment
        return replace(self, rehearsals=[*self.rehearsals, second])

    @cached_property
    def trial(self) -> Trial:
        estimate, fairness, auc = self.concealment.estimate, None, None
        if self.rehearsals:
            first, cases = self.rehearsals[0], Cases.joined([one.cases for one in self.rehearsals])
            fairness = replace(first, cases=cases.under(Rule.of(first.significance.policy))).verdict
            auc = round(fmean(one.auc.value if one.auc else 0.5 for one in self.rehearsals), 3)
        return Trial(
            candidate=self.candidate,
            concealment=self.concealment.verdict,
            adversary_auc=estimate and round(estimate.value, 2),
            fairness=fairness,
            auc=auc,
            fidelity=self.fidelity,
            uses_group=self.traits.uses_group,
            uses_chance=self.traits.uses_chance,
            conceals_by_construction=self.traits.conceals_by_construction,
        )


def run_trials(
    candidates: Sequence[Candidate], people: People, outcome: Array, reference: int, setup: Setup
) -> list[Trial]:
    """Empty where the table is too small."""
    rows = people.sample("auto", min(_ROWS, max(_VALUES // people.features.shape[1], 10_000)))
    people, outcome = people[rows], outcome[rows]
    half = people.draw("auto validation") < 0.5
    fewest = min(people[part].headcount(outcome[part], 2).min() for part in (half, ~half))
    if fewest < _LEAST_PEOPLE:
        return []
    first, second = (Sides.split(people, outcome, part) for part in (half, ~half))
    runs: list[_Run] = []
    for candidate in track(in_trial_order(candidates, setup), "Choosing a technique"):
        ruled_out = [run.candidate.technique for run in runs if not run.trial.conceals]
        if TECHNIQUES[candidate.technique].hides_no_more_than in ruled_out:
            continue
        run = _Run.on(first, candidate, reference, setup)
        if not breaches(run.traits, setup.policy):
            runs.append(run)
            if _is_settled(trials := [run.trial for run in runs], fewest >= _AMPLE_PEOPLE):
                return trials
    # The other half is for those still in the running, where one fit's luck could decide between them.
    rivals = [place for place, run in enumerate(runs) if run.trial.conceals]
    if len(rivals) > 1 and (fewest < _AMPLE_PEOPLE or any(runs[one].trial.fairness == "fail" for one in rivals)):
        for place in track(rivals, "Trying the best again"):
            runs[place] = runs[place].also_on(second, reference, setup)
    return [run.trial for run in runs]


def _is_settled(trials: list[Trial], is_ample: bool) -> bool:
    """Whether one that needs neither group nor chance is already close to the best that a later one could reach.

    That is the accuracy with nothing hidden, until a balanced release that uses both has shown what hiding costs.
    With few people, one half can make it look close by luck, so it must be level.
    """
    balanced = [one for one in trials if one.is_eligible and one.conceals_by_construction and one.intrusion]
    if not (limits := balanced or [one for one in trials if one.candidate == _NOTHING_HIDDEN]):
        return False
    ceiling = max(one.auc or 0 for one in limits) + (0 if is_ample else CLOSE_AUC)
    return any(one.is_eligible and not one.intrusion and one.is_close_to(ceiling) for one in trials)


def _fitted(candidate: Candidate, sides: Sides, setup: Setup) -> Sanitiser:
    return Sanitiser.fit(candidate.technique, sides.training, sides.training_outcome, candidate.within(setup))
