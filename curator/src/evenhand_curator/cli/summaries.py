"""Results as short text for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from evenhand_curator.language import ENGLISH, Language
from evenhand_shared.terminal import finish, text_table
lazy from evenhand_curator.auditing.figures import Judgement
lazy from evenhand_curator.criteria import CRITERIA
lazy from evenhand_curator.release.figures import ReleaseFigures
lazy from evenhand_curator.report.wording.verdict import percent_format, rule_sentence
lazy from evenhand_curator.report.words import VERDICT_NAMES
lazy from evenhand_shared.records import Record

_WIDTH = 100
_EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for text in sentences)


def wrote(files: Iterable[Path], _: Language = ENGLISH) -> str:
    return _("Wrote {files}.", files=", ".join(map(str, files)))


def with_files(result: Record | Mapping[str, object], files: Iterable[Path]) -> dict[str, object]:
    """The document that `--json` prints."""
    document = result if isinstance(result, Mapping) else result.model_dump(mode="json")
    return {**document, "files": [str(file) for file in files]}


def shown(value: float | None, spec: str, _: Language = ENGLISH) -> str:
    return "-" if value is None else _.format_field(value, spec)


def audit_text(figures: Judgement, *further: str) -> str:
    """In the language of its findings."""
    _, groups = Language(figures.language), figures.groups.items()
    rates = {
        rate: _("Flagged") if rate == "selection" else rate.upper() for rate in CRITERIA[figures.criterion].judged_rates
    }
    cells = ["tp", "fn", "fp", "tn"] if figures.usefulness else []
    counts = [
        [name, *(shown(getattr(group, key), ",", _) for key in ("n", *cells))]
        + [shown(value := group.rates[rate].value, percent_format(value), _) for rate in rates]
        for name, group in groups
    ]
    ratios = [
        [
            name,
            label,
            shown(ratio.value, ".2f", _),
            _("{low} to {high}", low=shown(ratio.low, ".2f", _), high=shown(ratio.high, ".2f", _)),
            _(VERDICT_NAMES[ratio.verdict]).lower(),
        ]
        for name, group in groups
        for rate, label in rates.items()
        if (ratio := group.ratios[rate]).verdict
    ]
    to_reference = _("Ratio to {reference}", reference=figures.reference)
    headings = [_("Group"), _("Rate"), to_reference, _("Interval"), _("Verdict")]
    parts = [
        textwrap.fill(rule_sentence(figures, _), _WIDTH),
        text_table([[_("Group"), _("Rows"), *map(str.upper, cells), *rates.values()], *counts]),
        text_table([headings, *ratios], left=2) if ratios else "",
        *further,
        verdict_text(figures),
    ]
    return "\n\n".join(filter(None, parts))


def verdict_text(figures: Judgement) -> str:
    _, (headline, *others) = Language(figures.language), figures.findings
    auc = f" (AUC {shown(figures.auc, '.3f', _)})" if figures.usefulness else ""
    return f"{_(VERDICT_NAMES[figures.verdict]).upper()}{auc}. {headline}\n{bullets(others)}".rstrip()


def release_text(report: ReleaseFigures) -> str:
    certificate = report.certificate
    concealment, fairness = certificate.concealment, certificate.fairness
    _ = Language(report.language)
    lines = [
        _("Release {release}, made with {technique}.", release=report.release, technique=report.technique),
        _(
            "Certificate: {verdict} (concealment: {concealment}, best adversary's AUC {auc}; fairness: {fairness})",
            verdict=_(VERDICT_NAMES[certificate.verdict]).upper(),
            concealment=_(VERDICT_NAMES[concealment.verdict]).lower(),
            auc=shown(concealment.auc, ".2f", _),
            fairness=_(VERDICT_NAMES[fairness.verdict]).lower(),
        ),
        bullets(report.findings),
    ]
    return "\n".join(lines)


def finish_release(as_json: bool, report: ReleaseFigures, files: list[Path]) -> NoReturn:
    _, (bundle, page) = Language(report.language), map(str, files[:2])
    send = _(
        "send the vendor {bundle} and curator.pub (not the report), for `vendor trust` and `vendor train`",
        bundle=bundle,
    )
    if report.certificate.verdict == "fail":
        next_step = _(
            "read {page}. The certificate fails, so try another technique before you {send}", page=page, send=send
        )
    else:
        next_step = _("read {page}. Then {send}", page=page, send=send)
    finish(as_json, with_files(report, files), f"{release_text(report)}\n\n{wrote(files, _)}", next_step, 0, _("Next"))


def finish_audit(
    as_json: bool, figures: Judgement, files: list[Path], next_steps: dict[str, str], text: str = ""
) -> NoReturn:
    verdict, _ = figures.verdict, Language(figures.language)
    text = f"{text or audit_text(figures)}\n\n{wrote(files, _)}"
    next_step = _("read {file}; {step}", file=str(files[0]), step=_(next_steps[verdict]))
    finish(as_json, with_files(figures, files), text, next_step, _EXIT_CODES[verdict], _("Next"))
