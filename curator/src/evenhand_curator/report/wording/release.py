"""The certificate in plain words, and the datasheet in the reader's language."""

from collections.abc import Iterator

from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.certificate.figures import CertificateFigures, Rehearsed
from evenhand_curator.language import Language, translatable
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.report.wording.audit import without_outcome
from evenhand_curator.report.wording.change import worded_change
from evenhand_curator.report.wording.choice import why_chosen
from evenhand_curator.report.wording.verdict import at_the_top, worded
from evenhand_curator.report.words import speaking_of

_CONCEALMENT = {
    "pass": translatable("The bundle hides the group: no adversary did noticeably better than guessing."),
    "fail": translatable("The bundle does not hide the group: a vendor could work it out."),
    "inconclusive": translatable(
        "No adversary could clearly work out the group, but there are too few people to show that it is hidden."
    ),
}
_FAIRNESS = {
    "pass": translatable("A model trained on the bundle treats the groups alike."),
    "fail": translatable("A model trained on the bundle fails the fairness audit."),
    "inconclusive": translatable(
        "A model trained on the bundle shows no clear gap, but there are too few people to rule one out."
    ),
}


def worded_release(report: ReleaseFigures, _: Language) -> ReleaseFigures:
    _ = speaking_of(report, _.code)
    method = report.method
    withheld = {name: _.text(reason) for name, reason in report.datasheet.withheld.items()}
    report = report.model_copy(
        update={
            "certificate": _worded_certificate(report.certificate, _),
            "method": method.model_copy(
                update={"summary": _(method.summary), "own_choice": method.own_choice and _(method.own_choice)}
            ),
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


def _fairness_headline(after: Judgement) -> str:
    if after.verdict == "fail" and after.equality != "fail":
        return translatable("A model trained on the bundle is of too little use, so it fails the audit.")
    if after.verdict == "inconclusive" and after.has_a_gap:
        return translatable("A model trained on the bundle has a gap between the groups, which may be over the limit.")
    if after.verdict == "inconclusive" and after.equality == "pass":
        return translatable("A model trained on the bundle treats the groups alike, but is not yet shown to be of use.")
    return _FAIRNESS[after.verdict]


def _price(report: ReleaseFigures, _: Language) -> Iterator[str]:
    certificate, method = report.certificate, report.method
    if method.uses_group or method.uses_chance or certificate.changed_by_chance:
        yield _(
            "Of the model's decisions, {group:.1%} change with a person's group alone, and {chance:.1%} with chance "
            "alone.",
            group=certificate.changed_by_group,
            chance=certificate.changed_by_chance,
        )
    else:
        yield _("Neither a person's stated group nor chance affects their score.")
    if method.infers_group:
        yield _("The technique estimates the group from a person's other data, in order to cancel what they reveal.")
    if left_out := report.datasheet.left_out:
        yield _.ngettext(
            "{count} of the {total} columns is left out, since each one that is released reveals a little.",
            "{count} of the {total} columns are left out, since each one that is released reveals a little.",
            len(left_out),
            total=len(certificate.fidelity_by_column),
        )


def _findings(report: ReleaseFigures, _: Language) -> Iterator[str]:
    certificate = report.certificate
    concealment, fairness = certificate.concealment, certificate.fairness
    model = fairness.models[fairness.model]
    headlines = [_(_CONCEALMENT[concealment.verdict]), _(_fairness_headline(model.after))]
    if telling := report.datasheet.tell_the_outcome:
        yield _.ngettext(
            "This column gives the outcome away: {columns}. If it was recorded afterwards, the model will not "
            "work on new people: move it to [withheld] in curator.toml, and prepare again.",
            "These columns give the outcome away: {columns}. If they were recorded after it, the model will not"
            " work on new people: move them to [withheld] in curator.toml, and prepare again.",
            len(telling),
            columns=telling,
        )
    # The part that decides the verdict comes first.
    yield from headlines if concealment.verdict == certificate.verdict else reversed(headlines)
    yield from at_the_top(model.after, _)
    proxies = list(concealment.proxies)[:3]
    if proxies and concealment.verdict == "fail":
        yield _.ngettext(
            "The column that gives the group away most is {columns}.",
            "The columns that give the group away most are {columns}.",
            len(proxies),
            columns=proxies,
        )
    elif proxies:
        yield _.ngettext(
            "This column still tells a little about the group: {columns}.",
            "These columns still tell a little about the group: {columns}.",
            len(proxies),
            columns=proxies,
        )
    if (bound := certificate.any_model_bound) is not None and bound < 1:
        yield _(
            "Whatever model the vendor builds, its gap between {groups} is at most {points:.1f} percentage "
            "points, with {confidence:.0%} confidence.",
            groups=certificate.bound_covers,
            points=100 * bound,
            confidence=report.policy.confidence,
        )
    if report.technique != "none":
        if None not in (aucs := {"before": model.before.auc, "after": model.after.auc}).values():
            yield _(
                "The model's AUC, where 0.5 is guessing and 1 is perfect, goes from {before:.3f} to {after:.3f}.",
                **aucs,
            )
        yield from model.change.findings
    yield from _price(report, _)
    if report.choice:
        yield why_chosen(report.choice, _)
    if report.method.own_choice:
        yield report.method.own_choice
    if uncovered := [name for name, group in model.after.groups.items() if not group.covered]:
        yield _.ngettext(
            "Not covered by the certificate, with fewer than {least}: {groups}.",
            "Not covered by the certificate, with fewer than {least} each: {groups}.",
            len(uncovered),
            least=_.ngettext("{count:,} audit person", "{count:,} audit people", report.policy.min_group),
            groups=uncovered,
        )
    if unsteered := report.method.unsteered_groups:
        yield _(
            "Too small to shape the result for the others, and so perhaps less well hidden: {groups}.",
            groups=unsteered,
        )
    if (treated := report.datasheet.treated_labels) is None:
        yield _("A few training rows are of people who were treated.")
    elif treated:
        yield _(
            "Training rows of people who were treated: {count:,}. Where treatment prevented the outcome, the model "
            "learns too low a risk.",
            count=treated,
        )
    yield from without_outcome(report.datasheet.rows_without_outcome, _)
