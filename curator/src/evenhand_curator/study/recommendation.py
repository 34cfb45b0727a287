"""What a study comes to: whether there is bias, and which technique and model to take."""

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.certificate.choice import RANKED, Candidate, Trial, decide
from evenhand_curator.language import Language
from evenhand_curator.study.plan import BASELINE

_SIMPLEST_FIRST = [*RANKED, *(name for name in TECHNIQUES if name not in RANKED and name != BASELINE)]


def recommend(results: dict[str, Figures], _: Language) -> Figures:
    """By the rule that `auto` follows, with each technique under its cheapest model that does not fail."""
    best = {name: _best_model(results[name]["models"]) for name in _SIMPLEST_FIRST if name in results}
    choice = decide([_trial(name, results[name], model) for name, model in best.items()])
    technique = choice.candidate.technique
    model = best.get(technique) if choice.reason != "nothing passes" else None
    if model is None:
        headline = _("No technique in this study both hides the group and keeps a model fair.")
        reason = _("Try optimized, which hides the group by construction, and read its certificate.")
    else:
        headline = _("Use {technique}; it did best with the model {model}.", technique=technique, model=model)
        reason = {
            "cheapest": _("Of the techniques that hid the group and were not found unfair, it cost least."),
            "simplest": _(
                "It hid the group, was not found unfair, cost nearly the least, and is the easiest to explain."
            ),
            "too small": _(
                "There are too few people to prove that any technique hides the group; this one does by construction."
            ),
        }[choice.reason]
    first = BASELINE if BASELINE in results else next(iter(results))
    unequal = [name for name, cell in results[first]["models"].items() if cell["unequal"]]
    findings = [headline, reason, _bias_sentence(first, results[first], unequal, _)]
    if model and technique != first:
        before, after = (results[name]["models"][model] for name in (first, technique))
        if before["auc"] and after["auc"]:
            findings.append(
                _(
                    "The model's AUC, where 0.5 is guessing and 1 is perfect, goes from {before:.3f} to {after:.3f}.",
                    before=before["auc"],
                    after=after["auc"],
                )
            )
        findings += [after["findings"][0], *(after["change"]["findings"] if after["change"] else [])]
    return {
        "findings": findings,
        "biased": bool(unequal),
        "recommendation": {"technique": technique if model else None, "model": model, "reason": reason},
    }


def _best_model(cells: dict[str, Figures]) -> str:
    return min(cells, key=lambda model: (cells[model]["verdict"] == "fail", cells[model]["cost"]))


def _trial(technique: str, result: Figures, model: str) -> Trial:
    return Trial(
        candidate=Candidate(technique=technique),
        concealment=result["concealment"]["verdict"],
        adversary_auc=result["concealment"]["auc"],
        fairness=result["models"][model]["verdict"],
        cost=result["models"][model]["cost"],
        conceals_by_construction=result["conceals_by_construction"],
    )


def _bias_sentence(technique: str, result: Figures, unequal: list[str], _: Language) -> str:
    if unequal:
        return _(
            "With the technique {technique}, these models treat the groups unequally: {models}.",
            technique=technique,
            models=unequal,
        )
    if all(cell["verdict"] == "pass" for cell in result["models"].values()):
        return _("With the technique {technique}, every model treats the groups alike.", technique=technique)
    return _(
        "With the technique {technique}, no model was shown to be biased, but it cannot be ruled out.",
        technique=technique,
    )
