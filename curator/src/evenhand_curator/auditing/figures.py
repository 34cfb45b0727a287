"""An assessment as the contract's JSON: exact for the terminal, or under a mask for publishing."""

import math
from typing import Any

import numpy as np

from evenhand_curator.auditing.assessment import Assessment, auc_of_cases
from evenhand_curator.auditing.findings import findings
from evenhand_curator.auditing.intervals import ratio_interval, wilson, z_score
from evenhand_curator.auditing.suppression import Mask, publishable
from evenhand_curator.auditing.tally import CELLS, RATES
from evenhand_curator.auditing.verdict import NAMED_CRITERIA
from evenhand_curator.language import ENGLISH, Language

Figures = dict[str, Any]


def figures(assessment: Assessment, mask: Mask | None = None, language: Language = ENGLISH) -> Figures:
    cases, cells, bar = assessment.cases, assessment.tally.cells, assessment.bar
    min_cell = bar.policy.min_cell if mask else 1
    mask = mask or Mask.nothing(len(cells))
    rows = int(cells.sum())
    auc = None if mask.hides_totals and _auc_is_a_count(assessment, mask) else assessment.auc
    estimate = auc and auc.estimate(bar.z)
    result = {
        "verdict": assessment.verdict,
        "rows": publishable(rows, min_cell),
        "people": publishable(rows if cases.person is None else int(cases.person.max()) + 1, min_cell),
        "auc": auc and auc.value,
        "auc_interval": estimate and {"low": estimate.low, "high": estimate.high},
        "accuracy": None if mask.hides_totals else float(cells[:, [0, 3]].sum() / rows),
        "reference": cases.groups.names[assessment.reference],
        "criterion": bar.policy.criterion,
        "band": bar.policy.band,
        "confidence": bar.policy.confidence,
        "ratio_confidence": round(1 - 2 * bar.pass_error, 10),
        "submission": bar.submission,
        "look": bar.look,
        "min_group": bar.policy.min_group,
        "min_cell": bar.policy.min_cell,
        "usefulness": assessment.usefulness,
        "constant_decisions": assessment.is_constant,
        "one_threshold": cases.follows_one_threshold,
        "contradicted": assessment.is_contradicted,
        "verdict_with_everyone": assessment.cross_check and assessment.cross_check.verdict,
        "more_people": assessment.more_people,
        "criteria": {name: assessment.verdict_on(rates) for name, rates in NAMED_CRITERIA.items()},
        "groups": _groups(assessment, mask),
    }
    return {"verdict": assessment.verdict, "findings": findings(result, language)} | result


def number(value: float) -> float | None:
    """Undefined is null, never NaN."""
    return float(value) if math.isfinite(value) else None


def _auc_is_a_count(assessment: Assessment, mask: Mask) -> bool:
    """Over a few score levels, or a few people, the AUC is a fraction that gives its counts away."""
    score = assessment.cases.score
    return score is None or bool(mask.hidden.all()) or len(np.unique(score)) <= 2


@np.errstate(divide="ignore", invalid="ignore")
def _groups(assessment: Assessment, mask: Mask) -> dict[str, Figures]:
    tally, reference = assessment.tally, assessment.reference
    basis, counts = mask.basis(tally.cells), mask.counts(tally.cells)
    hits, trials = tally.effective(basis)
    z = z_score((1 - assessment.bar.policy.confidence) / 2)
    rate = hits / trials
    rates = np.stack([rate, *wilson(hits, trials, z)], axis=-1)
    limits = ratio_interval(hits, trials, hits[[reference]], trials[[reference]], assessment.bar.z)
    ratios = np.stack([rate / rate[reference], *limits], axis=-1)
    ratios[reference] = ratios[reference, :, :1]

    groups = {}
    for group, name in enumerate(assessment.cases.groups.names):
        approximate = bool((mask.hidden[group] & mask.has_rates[group]).any())
        auc = assessment.group_aucs[group] if mask.has_rates[group].all() else None
        if auc and approximate:
            auc = auc_of_cases(mask.cases_of(assessment.cases, group), basis[group])
        verdicts = assessment.ratio_verdicts[group] if assessment.compared[group] else [None] * len(RATES)
        groups[name] = {
            "n": None if mask.hidden_sizes[group] else int(tally.cells[group].sum()),
            **{cell: None if np.isnan(count) else int(count) for cell, count in zip(CELLS, counts[group], strict=True)},
            "covered": bool(assessment.covered[group]),
            "hidden": bool(mask.hidden[group].any()),
            "approximate": approximate,
            "rates": {rate: _estimate(*values) for rate, values in zip(RATES, rates[group].tolist(), strict=True)}
            | {"auc": dict(vars(auc.estimate(z))) if auc else _estimate(np.nan, np.nan, np.nan)},
            "ratios": {
                rate: _estimate(*values) | {"verdict": verdict}
                for rate, values, verdict in zip(RATES, ratios[group].tolist(), verdicts, strict=True)
            },
        }
    return groups


def _estimate(value: float, low: float, high: float) -> Figures:
    return {"value": number(value), "low": number(low), "high": number(high)}
