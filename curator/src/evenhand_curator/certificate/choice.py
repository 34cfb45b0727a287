"""The rule by which `auto` chooses a technique, and a study recommends one.

Of those that hide the group and are not found unfair, the close ones are within 0.01 AUC of the best. AUC judges the
whole ranking, whereas the costs at one threshold all tie where it is cheapest to flag everyone. Among the close ones it
prefers no group and no chance at scoring, then the higher fidelity, then the earlier in the list.
"""

from collections.abc import Sequence
from typing import Literal

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.certificate.eligibility import Candidate
from evenhand_curator.certificate.trial import Trial
from evenhand_shared.records import Record

Reason = Literal["only one", "most accurate", "least intrusive", "most faithful", "too small", "nothing passes"]


class Choice(Record):
    candidate: Candidate
    reason: Reason
    trials: list[Trial]


def decide(trials: list[Trial], untried: Sequence[Candidate] = ()) -> Choice | None:
    """With no trials, it takes the first of the `untried` that is built to conceal. None if there is no such thing."""
    if eligible := [trial for trial in trials if trial.is_eligible]:
        top = max(eligible, key=lambda trial: trial.auc or 0)
        close = [trial for trial in eligible if trial.is_close_to(top.auc or 0)]
        best = min(close, key=lambda trial: (trial.intrusion, -(trial.fidelity or 0)))
        reason = "only one" if len(eligible) == 1 else _why(best, top)
        return Choice(candidate=best.candidate, reason=reason, trials=trials)
    if built := [trial for trial in trials if _is_built_to_conceal(trial.candidate)]:
        best = min(built, key=lambda trial: (not trial.conceals, trial.adversary_auc or 0.5))
        return Choice(candidate=best.candidate, reason="nothing passes", trials=trials)
    first = next(filter(_is_built_to_conceal, untried), None)
    return Choice(candidate=first, reason="too small", trials=[]) if first and not trials else None


def _why(best: Trial, top: Trial) -> Reason:
    if best.auc == top.auc:
        return "most accurate"
    if best.intrusion < top.intrusion:
        return "least intrusive"
    return "most faithful"


def _is_built_to_conceal(candidate: Candidate) -> bool:
    return TECHNIQUES[candidate.technique].is_built_to_conceal
