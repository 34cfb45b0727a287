"""What a study comes to: whether there is bias, and which technique and model to take."""

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.certificate.choice import RANKED, Candidate, Trial, decide
from evenhand_curator.study.figures import ModelResult, Recommendation, TechniqueResult
from evenhand_curator.study.plan import BASELINE

_SIMPLEST_FIRST = [*RANKED, *(name for name in TECHNIQUES if name not in RANKED and name != BASELINE)]


def recommend(results: dict[str, TechniqueResult]) -> Recommendation:
    """By the rule that `auto` follows, with each technique under its cheapest model that does not fail."""
    best = {name: _best_model(results[name].models) for name in _SIMPLEST_FIRST if name in results}
    choice = decide([_trial(name, results[name], model) for name, model in best.items()])
    technique = choice.candidate.technique
    if choice.reason == "nothing passes" or technique not in best:
        return Recommendation(technique=None, model=None, ground="nothing passes")
    return Recommendation(technique=technique, model=best[technique], ground=choice.reason)


def unequal_models(results: dict[str, TechniqueResult]) -> list[str]:
    """Under the first technique, which is the baseline if the study has it."""
    return [name for name, cell in next(iter(results.values())).models.items() if cell.unequal]


def _best_model(cells: dict[str, ModelResult]) -> str:
    return min(cells, key=lambda model: (cells[model].verdict == "fail", cells[model].cost))


def _trial(technique: str, result: TechniqueResult, model: str) -> Trial:
    return Trial(
        candidate=Candidate(technique=technique),
        concealment=result.concealment.verdict,
        adversary_auc=result.concealment.auc,
        fairness=result.models[model].verdict,
        cost=result.models[model].cost,
        conceals_by_construction=result.conceals_by_construction,
    )
