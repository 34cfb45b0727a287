"""Results as short text for the terminal."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from evenhand_shared.terminal import finish, text_table

_WIDTH = 100
_EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}
_ERROR_RATES = ("tpr", "fnr", "fpr", "tnr")


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for text in sentences)


def wrote(files: Iterable[Path]) -> str:
    return f"Wrote {', '.join(map(str, files))}."


def with_files(document: dict[str, Any], files: Iterable[Path]) -> dict[str, Any]:
    return document | {"files": [str(file) for file in files]}


def shown(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def audit_text(figures: dict[str, Any]) -> str:
    rates = _ERROR_RATES if figures["criterion"] == "error-rates" else ("selection",)
    groups = figures["groups"].items()
    counts = [
        [name, *(f"{group[key]:,}" for key in ("n", "tp", "fn", "fp", "tn"))]
        + [shown(group["rates"][rate]["value"], ".1%") for rate in rates]
        for name, group in groups
    ]
    ratios = [
        [
            name,
            rate.upper(),
            shown(ratio["value"], ".2f"),
            f"{shown(ratio['low'], '.2f')} to {shown(ratio['high'], '.2f')}",
            ratio["verdict"],
        ]
        for name, group in groups
        for rate in rates
        if (ratio := group["ratios"][rate])["verdict"]
    ]
    headings = ["Group", "Rate", f"Ratio to {figures['reference']}", "Interval", "Verdict"]
    headline, *others = figures["findings"]
    parts = [
        text_table([["Group", "Rows", "TP", "FN", "FP", "TN", *map(str.upper, rates)], *counts]),
        text_table([headings, *ratios], left=2) if ratios else "",
        f"{figures['verdict'].upper()} (AUC {shown(figures['auc'], '.3f')}). {headline}\n{bullets(others)}".rstrip(),
    ]
    return "\n\n".join(filter(None, parts))


def release_text(report: dict[str, Any]) -> str:
    certificate = report["certificate"]
    concealment, findings = certificate["concealment"], bullets(report["findings"])
    return (
        f"Release {report['release']}, made with {report['technique']}.\n"
        f"Certificate: {certificate['verdict'].upper()} (concealment: {concealment['verdict']}, best adversary's AUC "
        f"{shown(concealment['auc'], '.2f')}; fairness: {certificate['fairness']['verdict']})\n{findings}"
    )


def finish_audit(as_json: bool, figures: dict[str, Any], files: list[Path], next_steps: dict[str, str]) -> NoReturn:
    verdict = figures["verdict"]
    text = f"{audit_text(figures)}\n\n{wrote(files)}"
    finish(
        as_json,
        with_files(figures, files),
        text,
        f"read {files[0]}; {next_steps[verdict]}",
        _EXIT_CODES[verdict],
    )
