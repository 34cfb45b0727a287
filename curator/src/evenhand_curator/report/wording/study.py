"""What a study and a description come to."""

from collections.abc import Iterator

from evenhand_curator.certificate.rehearsal import REFERENCE_MODELS
from evenhand_curator.language import Language
from evenhand_curator.report.wording.change import change_findings
from evenhand_curator.report.wording.choice import GROUNDS
from evenhand_curator.report.wording.verdict import worded
from evenhand_curator.report.words import speaking_of
from evenhand_curator.study.figures import Description, ModelResult, Recommendation, StudyFigures, TechniqueResult
from evenhand_curator.study.plan import BASELINE
from evenhand_curator.study.recommendation import unequal_models


def worded_study(study: StudyFigures, _: Language) -> StudyFigures:
    _, advice = speaking_of(study, _.code), study.recommendation
    results = {
        technique: result.model_copy(
            update={"models": {name: _worded_model(one, _) for name, one in result.models.items()}}
        )
        for technique, result in study.results.items()
    }
    study = study.model_copy(
        update={
            "results": results,
            "in_processing": study.in_processing and worded(study.in_processing, _),
            "recommendation": advice.model_copy(update={"reason": _reason(advice, _)}),
            "description": worded_description(study.description, _),
        }
    )
    return study.model_copy(update={"findings": list(_study_findings(study, _))})


def worded_description[Described: Description](described: Described, _: Language) -> Described:
    return described.model_copy(update={"findings": _description_findings(described, _)})


def _reason(advice: Recommendation, _: Language) -> str:
    if advice.technique is None:
        return _("`curator prepare` takes the likeliest technique that the policy allows; read its certificate.")
    return _(GROUNDS[advice.ground])


def _worded_model(result: ModelResult, _: Language) -> ModelResult:
    if moved := result.change:
        moved = moved.model_copy(update={"findings": change_findings(moved.before, result, _, moved.beyond_chance)})
    return worded(result, _).model_copy(update={"change": moved})


def _study_findings(study: StudyFigures, _: Language) -> Iterator[str]:
    results, technique, model = study.results, study.recommendation.technique, study.recommendation.model
    first = next(iter(results))
    if technique:
        yield _("Use {technique}; it did best with the model {model}.", technique=technique, model=model)
    else:
        yield _("No technique in this study both hides the group and keeps a model fair.")
    yield study.recommendation.reason
    if forbidden := [name for name, result in results.items() if not result.allowed and name != BASELINE]:
        yield _("The policy rules out {techniques}.", techniques=forbidden)
    yield _bias_sentence(first, results[first], unequal_models(results), _)
    if technique and model and technique != first:
        before, after = results[first].models[model], results[technique].models[model]
        yield _("With {technique} and {model}: {finding}", technique=technique, model=model, finding=after.findings[0])
        if before.auc and after.auc:
            yield _(
                "The model's AUC, where 0.5 is guessing and 1 is perfect, goes from {before:.3f} to {after:.3f}.",
                before=before.auc,
                after=after.auc,
            )
        yield from after.change.findings if after.change else ()
    if technique and model and study.in_processing:
        yield _(
            "A vendor who was trusted with the group would reach a balanced accuracy of {trusted:.1%}, against "
            "{own:.1%} with {technique}.",
            trusted=study.in_processing.balanced_accuracy,
            own=results[technique].models[model].balanced_accuracy,
            technique=technique,
        )
    if study.left_out:
        yield _("Too small to be described: {groups}.", groups=study.left_out)


def _bias_sentence(technique: str, result: TechniqueResult, unequal: list[str], _: Language) -> str:
    if unequal:
        return _.ngettext(
            "With the technique {technique}, this model treats the groups unequally: {models}.",
            "With the technique {technique}, these models treat the groups unequally: {models}.",
            len(unequal),
            technique=technique,
            models=unequal,
        )
    if all(pairing.verdict == "pass" for pairing in result.models.values()):
        return _("With the technique {technique}, every model treats the groups alike.", technique=technique)
    return _(
        "With the technique {technique}, no model was shown to be biased, but it cannot be ruled out.",
        technique=technique,
    )


def _description_findings(result: Description, _: Language) -> list[str]:
    shares = [_("{share:.1%} of {group}", share=own.outcome_share, group=name) for name, own in result.groups.items()]
    drivers, proxies = list(result.shap[REFERENCE_MODELS[0]].importance)[:3], list(result.proxies)[:3]
    findings = [
        _("The outcome occurs in {shares}.", shares=shares),
        _.ngettext(
            "The column that drives a model's score most is {columns}.",
            "The columns that drive a model's score most are {columns}.",
            len(drivers),
            columns=drivers,
        ),
        _.ngettext(
            "The column that gives the group away most is {columns}.",
            "The columns that give the group away most are {columns}.",
            len(proxies),
            columns=proxies,
        )
        if result.proxies
        else _("No single column clearly gives the group away."),
    ]
    if result.left_out:
        findings.append(_("Too small to be described: {groups}.", groups=result.left_out))
    return findings
