"""What a study comes to: whether there is bias, and which technique and model to take."""

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.certificate.choice import decide
from evenhand_curator.certificate.eligibility import RANKED, Candidate, is_offered
from evenhand_curator.certificate.trial import Trial
from evenhand_curator.settings import Policy
from evenhand_curator.study.figures import ModelResult, Recommendation, TechniqueResult
from evenhand_curator.study.plan import BASELINE

_SIMPLEST_FIRST = [*RANKED, *(name for name in TECHNIQUES if name not in RANKED and name != BASELINE)]


def recommend(results: dict[str, TechniqueResult], policy: Policy) -> Recommendation:
    """By the rule that `auto` follows, with each technique under its most accurate model that does not fail."""
    names = [name for name in _SIMPLEST_FIRST if name in results and results[name].allowed and is_offered(name, policy)]
    best = {name: _best_model(results[name].models) for name in names}
    choice = decide([_trial(name, results[name], model) for name, model in best.items()])
    if choice is None or choice.reason in ("nothing passes", "too small"):
        return Recommendation(technique=None, model=None, ground="nothing passes")
    technique = choice.candidate.technique
    return Recommendation(technique=technique, model=best[technique], ground=choice.reason)


def unequal_models(results: dict[str, TechniqueResult]) -> list[str]:
    """Under the first technique, which is the baseline if the study has it."""
    return [name for name, pairing in next(iter(results.values())).models.items() if pairing.unequal]


def _best_model(pairings: dict[str, ModelResult]) -> str:
    return min(pairings, key=lambda model: (pairings[model].verdict == "fail", -(pairings[model].auc or 0.5)))


def _trial(technique: str, result: TechniqueResult, model: str) -> Trial:
    return Trial(
        candidate=Candidate(technique=technique),
        concealment=result.concealment.verdict,
        adversary_auc=result.concealment.auc,
        fairness=result.models[model].verdict,
        auc=round(result.models[model].auc or 0.5, 3),
        fidelity=result.fidelity,
        uses_group=result.uses_group,
        uses_chance=result.uses_chance,
        conceals_by_construction=result.conceals_by_construction,
    )
