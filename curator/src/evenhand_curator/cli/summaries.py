"""Results as short text for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from evenhand_shared.terminal import finish, text_table

if TYPE_CHECKING:
    from evenhand_curator.auditing.figures import Judgement
    from evenhand_curator.release.figures import ReleaseFigures
    from evenhand_shared.records import Record

_WIDTH = 100
_EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}
_ERROR_RATES = ("tpr", "fnr", "fpr", "tnr")


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for text in sentences)


def wrote(files: Iterable[Path]) -> str:
    return f"Wrote {', '.join(map(str, files))}."


def with_files(result: "Record | Mapping[str, object]", files: Iterable[Path]) -> dict[str, object]:
    """The document that `--json` prints."""
    document = result if isinstance(result, Mapping) else result.model_dump(mode="json")
    return {**document, "files": [str(file) for file in files]}


def shown(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def audit_text(figures: "Judgement") -> str:
    rates = _ERROR_RATES if figures.criterion == "error-rates" else ("selection",)
    groups = figures.groups.items()
    counts = [
        [name, *(f"{getattr(group, key):,}" for key in ("n", "tp", "fn", "fp", "tn"))]
        + [shown(group.rates[rate].value, ".1%") for rate in rates]
        for name, group in groups
    ]
    ratios = [
        [
            name,
            rate.upper(),
            shown(ratio.value, ".2f"),
            f"{shown(ratio.low, '.2f')} to {shown(ratio.high, '.2f')}",
            str(ratio.verdict),
        ]
        for name, group in groups
        for rate in rates
        if (ratio := group.ratios[rate]).verdict
    ]
    headings = ["Group", "Rate", f"Ratio to {figures.reference}", "Interval", "Verdict"]
    headline, *others = figures.findings
    parts = [
        text_table([["Group", "Rows", "TP", "FN", "FP", "TN", *map(str.upper, rates)], *counts]),
        text_table([headings, *ratios], left=2) if ratios else "",
        f"{figures.verdict.upper()} (AUC {shown(figures.auc, '.3f')}). {headline}\n{bullets(others)}".rstrip(),
    ]
    return "\n\n".join(filter(None, parts))


def release_text(report: "ReleaseFigures") -> str:
    certificate = report.certificate
    concealment, findings = certificate.concealment, bullets(report.findings)
    return (
        f"Release {report.release}, made with {report.technique}.\n"
        f"Certificate: {certificate.verdict.upper()} (concealment: {concealment.verdict}, best adversary's AUC "
        f"{shown(concealment.auc, '.2f')}; fairness: {certificate.fairness.verdict})\n{findings}"
    )


def finish_audit(as_json: bool, figures: "Judgement", files: list[Path], next_steps: dict[str, str]) -> NoReturn:
    verdict = figures.verdict
    text = f"{audit_text(figures)}\n\n{wrote(files)}"
    finish(
        as_json,
        with_files(figures, files),
        text,
        f"read {files[0]}; {next_steps[verdict]}",
        _EXIT_CODES[verdict],
    )
