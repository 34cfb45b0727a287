"""The content of `report.json`: the certificate in plain words, and the datasheet behind it."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.auditing.result import left_out_sentence
from evenhand_curator.auditing.suppression import publishable
from evenhand_curator.certificate.certificate import Certificate
from evenhand_curator.certificate.choice import Choice
from evenhand_curator.language import Language, translatable
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.techniques.base import technique_settings
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared import __version__

if TYPE_CHECKING:
    from evenhand_curator.release.preparation import Draft

_CONCEALMENT = {
    "pass": translatable("The bundle hides the group: no attack did noticeably better than guessing."),
    "fail": translatable("The bundle does not hide the group: a vendor could work it out."),
    "inconclusive": translatable("No attack clearly found the group, but there are too few people to rule it out."),
}
_FAIRNESS = {
    "pass": translatable("A model trained on the bundle treats the groups alike."),
    "fail": translatable("A model trained on the bundle fails the fairness audit."),
    "inconclusive": translatable(
        "A model trained on the bundle shows no bias, but there are too few people to rule it out."
    ),
}
_REASONS = {
    "cheapest": translatable(
        "{technique} was chosen because, of the techniques that hid the group in a trial on the training "
        "rows, it cost least in missed people and false alarms."
    ),
    "simplest": translatable(
        "{technique} was chosen because it hid the group in a trial on the training rows, cost nearly as "
        "little as the cheapest technique, and is easier to explain."
    ),
    "too small": translatable(
        "The table is too small to tell the techniques apart, so {technique} was chosen: it hides the group "
        "by construction."
    ),
    "nothing passes": translatable(
        "No technique passed the trial on the training rows. {technique} was chosen because it hides the "
        "group by construction; read the certificate before you send the bundle."
    ),
}


def release_report(
    draft: "Draft",
    sanitiser: Sanitiser,
    certificate: Certificate,
    choice: Choice | None,
    bundle: pd.DataFrame,
) -> Figures:
    settings, technique = draft.settings, sanitiser.technique
    _, min_cell = Language(settings.release.language), settings.policy.min_cell
    report = {
        "release": draft.id,
        "date": date.today().isoformat(),
        "expires": settings.release.expires and settings.release.expires.isoformat(),
        "version": __version__,
        "technique": sanitiser.name,
        "certificate": certificate.published(_),
        "choice": choice and choice.model_dump(),
        "method": {
            "summary": _(technique.describe()),
            **vars(sanitiser.traits),
            "settings": _own_settings(draft, sanitiser, choice),
            "unsteered_groups": [sanitiser.group_names[group] for group in technique.unsteered_groups],
        },
        "datasheet": {
            "outcome": settings.roles.outcome,
            "positive": settings.roles.positive,
            "protected": settings.roles.protected,
            "person": settings.roles.person,
            "training_rows": publishable(int((~draft.held_back).sum()), min_cell),
            "audit_rows": publishable(int(draft.held_back.sum()), min_cell),
            "features": kinds_of(bundle.iloc[:, 3:]),
            "withheld": {name: _(reason) for name, reason in settings.withheld.items()},
            "pooled": sanitiser.pooling.columns,
        },
        "policy": settings.policy.model_dump(),
        "about": settings.about.model_dump(),
        "earlier_releases": list(draft.history.releases),
        "superseded": list(draft.history.superseded),
    }
    findings = list(_findings(report, _))
    if left_out := draft.register.rows_without_outcome:
        findings.append(left_out_sentence(left_out, min_cell, _))
    return {"findings": findings} | report


def _own_settings(draft: "Draft", sanitiser: Sanitiser, choice: Choice | None) -> Figures:
    own = dict(technique_settings(draft.settings.techniques).get(sanitiser.name, {}))
    blind = {"balance": "blind"} if choice and choice.candidate.blind else {}
    return {"seed": draft.settings.release.seed} | own | blind


def _findings(report: Figures, _: Language) -> Iterator[str]:
    certificate = report["certificate"]
    concealment, fairness = certificate["concealment"], certificate["fairness"]
    model = fairness["models"][fairness["model"]]
    headlines = [_(_CONCEALMENT[concealment["verdict"]]), _(_FAIRNESS[fairness["verdict"]])]
    # The part that decides the verdict comes first.
    yield from headlines if concealment["verdict"] == certificate["verdict"] else reversed(headlines)
    if concealment["proxies"] and concealment["verdict"] == "fail":
        yield _(
            "The columns that give the group away most are {columns}.",
            columns=list(concealment["proxies"])[:3],
        )
    if (bound := certificate["any_model_bound"]) is not None and bound < 1:
        yield _(
            "Whatever model the vendor builds, its gap between two groups is at most {points:.1f} percentage "
            "points, with {confidence:.0%} confidence.",
            points=100 * bound + 0.05 - 1e-9,
            confidence=report["policy"]["confidence"],
        )
    if report["technique"] != "none":
        if None not in (aucs := {side: model[side]["auc"] for side in ("before", "after")}).values():
            yield _(
                "The model's AUC, where 0.5 is guessing and 1 is perfect, goes from {before:.3f} to {after:.3f}.",
                **aucs,
            )
        yield from model["change"]["findings"]
    if report["choice"]:
        yield _(_REASONS[report["choice"]["reason"]], technique=f"'{report['technique']}'")
    if uncovered := [name for name, group in model["after"]["groups"].items() if not group["covered"]]:
        yield _(
            "Not covered by the certificate, with fewer than {least} audit people each: {groups}.",
            least=report["policy"]["min_group"],
            groups=uncovered,
        )
    if unsteered := report["method"]["unsteered_groups"]:
        yield _(
            "Too small to shape the result for the others, and so perhaps less well hidden: {groups}.",
            groups=unsteered,
        )
