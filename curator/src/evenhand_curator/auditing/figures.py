"""An assessment as the contract's JSON: exact for the terminal, or under a mask for publishing."""

import math

import numpy as np

from evenhand_curator.auditing.assessment import Assessment, auc_of_cases
from evenhand_curator.auditing.intervals import ratio_interval, wilson, z_score
from evenhand_curator.auditing.suppression import Counted, Mask, publishable
from evenhand_curator.auditing.tally import CELLS, RATES
from evenhand_curator.auditing.verdict import NAMED_CRITERIA
from evenhand_curator.choices import Criterion
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class Interval(Record):
    low: float
    high: float


class Rate(Record):
    """None is undefined or hidden."""

    value: float | None
    low: float | None
    high: float | None


class Ratio(Rate):
    verdict: Verdict | None
    """None for the reference, and for a group that is not covered."""


class Counts(Record):
    n: int | None
    tn: int | None
    fp: int | None
    fn: int | None
    tp: int | None


class GroupFigures(Counts):
    covered: bool
    hidden: bool
    approximate: bool
    rates: dict[str, Rate]
    ratios: dict[str, Ratio]


class Judgement(Counted):
    """The verdict on one set of decisions, and the figures behind it."""

    verdict: Verdict
    findings: list[str] = []
    """Filled in by `report`, with the headline first."""
    rows: int | None
    people: int | None
    auc: float | None
    auc_interval: Interval | None
    accuracy: float | None
    reference: str
    criterion: Criterion
    band: float
    confidence: float
    ratio_confidence: float
    submission: int | None
    look: int | None
    min_group: int
    min_cell: int
    usefulness: Verdict
    constant_decisions: bool
    one_threshold: bool
    contradicted: bool
    verdict_with_everyone: Verdict | None
    more_people: int | None
    criteria: dict[str, Verdict]
    groups: dict[str, GroupFigures]


def judgement(assessment: Assessment, mask: Mask | None = None) -> Judgement:
    cases, cells, bar = assessment.cases, assessment.tally.cells, assessment.bar
    is_exact, min_cell = mask is None, bar.policy.min_cell if mask else 1
    mask = mask or Mask.nothing(len(cells))
    rows = int(cells.sum())
    auc = None if mask.hides_totals and _auc_is_a_count(assessment, mask) else assessment.auc
    estimate = auc.estimate(bar.z) if auc else None
    return Judgement(
        is_exact=is_exact,
        verdict=assessment.verdict,
        rows=publishable(rows, min_cell),
        people=publishable(rows if cases.person is None else int(cases.person.max()) + 1, min_cell),
        auc=auc.value if auc else None,
        auc_interval=Interval(low=estimate.low, high=estimate.high) if estimate else None,
        accuracy=None if mask.hides_totals else float(cells[:, [0, 3]].sum() / rows),
        reference=cases.groups.names[assessment.reference],
        criterion=bar.policy.criterion,
        band=bar.policy.band,
        confidence=bar.policy.confidence,
        ratio_confidence=round(1 - 2 * bar.pass_error, 10),
        submission=bar.submission,
        look=bar.look,
        min_group=bar.policy.min_group,
        min_cell=bar.policy.min_cell,
        usefulness=assessment.usefulness,
        constant_decisions=assessment.is_constant,
        one_threshold=cases.follows_one_threshold,
        contradicted=assessment.is_contradicted,
        verdict_with_everyone=assessment.cross_check.verdict if assessment.cross_check else None,
        more_people=assessment.more_people,
        criteria={name: assessment.verdict_on(rates) for name, rates in NAMED_CRITERIA.items()},
        groups=_groups(assessment, mask),
    )


def number(value: float) -> float | None:
    """Undefined is null, never NaN."""
    return float(value) if math.isfinite(value) else None


def _auc_is_a_count(assessment: Assessment, mask: Mask) -> bool:
    """Over a few score levels, or a few people, the AUC is a fraction that gives its counts away."""
    score = assessment.cases.score
    return score is None or bool(mask.hidden.all()) or len(np.unique(score)) <= 2


@np.errstate(divide="ignore", invalid="ignore")
def _groups(assessment: Assessment, mask: Mask) -> dict[str, GroupFigures]:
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
        with_auc = {"auc": vars(auc.estimate(z)).values() if auc else [np.nan] * 3}
        groups[name] = GroupFigures(
            n=None if mask.hidden_sizes[group] else int(tally.cells[group].sum()),
            **{cell: None if np.isnan(count) else int(count) for cell, count in zip(CELLS, counts[group], strict=True)},
            covered=bool(assessment.covered[group]),
            hidden=bool(mask.hidden[group].any()),
            approximate=approximate,
            rates={
                rate: Rate(**_estimate(*values))
                for rate, values in (dict(zip(RATES, rates[group].tolist(), strict=True)) | with_auc).items()
            },
            ratios={
                rate: Ratio(**_estimate(*values), verdict=verdict)
                for rate, values, verdict in zip(RATES, ratios[group].tolist(), verdicts, strict=True)
            },
        )
    return groups


def _estimate(value: float, low: float, high: float) -> dict[str, float | None]:
    return {"value": number(value), "low": number(low), "high": number(high)}
