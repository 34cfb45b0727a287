"""The certificate in plain words, and the datasheet in the reader's language."""

from collections.abc import Iterator

from evenhand_curator.certificate.figures import CertificateFigures, Rehearsed
from evenhand_curator.language import Language, translatable
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.report.wording.audit import without_outcome
from evenhand_curator.report.wording.change import worded_change
from evenhand_curator.report.wording.verdict import worded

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


def worded_release(report: ReleaseFigures, _: Language) -> ReleaseFigures:
    withheld = {name: _(reason) for name, reason in report.datasheet.withheld.items()}
    report = report.model_copy(
        update={
            "certificate": _worded_certificate(report.certificate, _),
            "method": report.method.model_copy(update={"summary": _(report.method.summary)}),
            "datasheet": report.datasheet.model_copy(update={"withheld": withheld}),
        }
    )
    return report.model_copy(update={"findings": list(_findings(report, _))})


def _worded_certificate(certificate: CertificateFigures, _: Language) -> CertificateFigures:
    models = {
        name: Rehearsed(
            before=worded(one.before, _),
            after=worded(one.after, _),
            change=worded_change(one.change, one.before, one.after, _),
            measures=one.measures,
        )
        for name, one in certificate.fairness.models.items()
    }
    return certificate.model_copy(update={"fairness": certificate.fairness.model_copy(update={"models": models})})


def _findings(report: ReleaseFigures, _: Language) -> Iterator[str]:
    certificate = report.certificate
    concealment, fairness = certificate.concealment, certificate.fairness
    model = fairness.models[fairness.model]
    headlines = [_(_CONCEALMENT[concealment.verdict]), _(_FAIRNESS[fairness.verdict])]
    # The part that decides the verdict comes first.
    yield from headlines if concealment.verdict == certificate.verdict else reversed(headlines)
    if concealment.proxies and concealment.verdict == "fail":
        yield _(
            "The columns that give the group away most are {columns}.",
            columns=list(concealment.proxies)[:3],
        )
    if (bound := certificate.any_model_bound) is not None and bound < 1:
        yield _(
            "Whatever model the vendor builds, its gap between two groups is at most {points:.1f} percentage "
            "points, with {confidence:.0%} confidence.",
            points=100 * bound + 0.05 - 1e-9,
            confidence=report.policy.confidence,
        )
    if report.technique != "none":
        if None not in (aucs := {"before": model.before.auc, "after": model.after.auc}).values():
            yield _(
                "The model's AUC, where 0.5 is guessing and 1 is perfect, goes from {before:.3f} to {after:.3f}.",
                **aucs,
            )
        yield from model.change.findings
    if report.choice:
        yield _(_REASONS[report.choice.reason], technique=f"'{report.technique}'")
    if uncovered := [name for name, group in model.after.groups.items() if not group.covered]:
        yield _(
            "Not covered by the certificate, with fewer than {least} audit people each: {groups}.",
            least=report.policy.min_group,
            groups=uncovered,
        )
    if unsteered := report.method.unsteered_groups:
        yield _(
            "Too small to shape the result for the others, and so perhaps less well hidden: {groups}.",
            groups=unsteered,
        )
    yield from without_outcome(report.datasheet.rows_without_outcome, _)
