"""An assessment as the contract's JSON: exact for the terminal, or under a mask for publishing."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from evenhand_curator.auditing.assessment import Assessment, auc_of_cases
from evenhand_curator.auditing.auc import Auc
from evenhand_curator.auditing.comparisons import Comparer, Pair, Rate, Ratio, number
from evenhand_curator.auditing.intervals import Estimate, wilson, z_score
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.suppression import Counted, Mask, publishable
from evenhand_curator.auditing.tally import CELLS, RATES
from evenhand_curator.auditing.verdict import NAMED_CRITERIA
from evenhand_curator.choices import CriterionName, LanguageCode
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record

__all__ = ["Counts", "GroupFigures", "Interval", "Judgement", "Rate", "Ratio", "Top", "judgement", "number"]


class Interval(Record):
    low: float
    high: float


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
    approximate_counts: dict[str, int] = {}
    """For cells that are hidden, what the approximate rates are made from."""
    rates: dict[str, Rate]
    ratios: dict[str, Ratio]


class Top(Record):
    """The same scores, were only this share flagged."""

    share: float
    fails: bool
    worst_pair: Pair | None
    """Only where it fails."""


class Judgement(Counted):
    """The verdict on one set of decisions, and the figures behind it."""

    verdict: Verdict
    findings: list[str] = []
    """Filled in by `report`, with the headline first."""
    language: LanguageCode = Field("en", exclude=True)
    """That of the findings."""
    rows: int | None
    people: int | None
    beside_earlier: bool = False
    """Figures are held back, since they differ little from those of an earlier report."""
    rule: Rule | None = None
    flagged_share: float | None = None
    tied: int | None = 0
    """How many shared the cut."""
    auc: float | None
    auc_interval: Interval | None
    accuracy: float | None
    baseline_accuracy: float | None = None
    """With one decision for everyone."""
    reference: str
    criterion: CriterionName
    band: float
    tolerance: float = 0
    least_auc: float = 0.5
    confidence: float
    ratio_confidence: float
    submission: int | None
    look: int | None
    min_group: int
    min_cell: int
    equality: Verdict = "inconclusive"
    """The verdict on the ratios alone."""
    usefulness: Verdict | None
    """None where no outcome is known."""
    constant_decisions: bool
    one_threshold: bool
    rates_not_covered: list[str] = []
    verdict_with_everyone: Verdict | None
    """Where some were treated, the verdict on the outcomes as they were recorded."""
    has_a_gap: bool = False
    more_people: int | None
    worst_pair: Pair | None = None
    pairs: list[Pair] = []
    """The worst few."""
    small_groups_judged: bool = False
    tops: list[Top] = []
    criteria: dict[str, Verdict]
    groups: dict[str, GroupFigures]


def judgement(assessment: Assessment, mask: Mask | None = None) -> Judgement:
    cases, cells, significance = assessment.cases, assessment.tally.cells, assessment.significance
    is_exact, min_cell = mask is None, significance.policy.min_cell if mask else 1
    mask = mask or Mask.nothing(len(cells))
    rows, totals = int(assessment.tally.rows.sum()), cells.sum(axis=0)
    blurred = assessment if mask.scores is None else replace(assessment, cases=replace(cases, score=mask.scores))
    auc = None if mask.hides_totals and _auc_is_a_count(assessment, mask) else blurred.auc
    estimate = _rounded(assessment.auc_estimate(auc), is_exact) if auc else None
    comparer = Comparer(assessment, mask, min_cell=min_cell)
    pairs = comparer.notable_pairs()

    def headcount(count: int) -> int | None:
        return publishable(count, min_cell) if mask.shift is None or not count else None

    def share(count: float) -> float | None:
        return None if mask.hides_totals or not rows else float(count / totals.sum())

    return Judgement(
        is_exact=is_exact,
        verdict=assessment.verdict,
        rows=headcount(rows),
        people=headcount(rows if cases.person is None else int(cases.person.max()) + 1),
        beside_earlier=mask.shift is not None,
        rule=None if cases.rule and cases.rule.places and mask.hides_totals else cases.rule,
        flagged_share=share(totals[1::2].sum()),
        tied=0 if cases.tied is None else headcount(int(cases.tied.sum())),
        auc=estimate.value if estimate else None,
        auc_interval=Interval(low=estimate.low, high=estimate.high) if estimate else None,
        accuracy=share(totals[[0, 3]].sum()),
        baseline_accuracy=share(max(totals[:2].sum(), totals[2:].sum())),
        reference=cases.groups.names[assessment.reference],
        criterion=significance.policy.criterion,
        band=significance.policy.band,
        tolerance=significance.policy.tolerance,
        least_auc=significance.policy.least_auc,
        confidence=significance.policy.confidence,
        ratio_confidence=round(1 - 2 * significance.pass_error, 10),
        submission=significance.submission,
        look=significance.look,
        min_group=significance.policy.min_group,
        min_cell=significance.policy.min_cell,
        equality=assessment.equality,
        usefulness=assessment.usefulness,
        constant_decisions=assessment.is_constant,
        one_threshold=cases.follows_one_threshold,
        rates_not_covered=[rate for rate in assessment.judged_rates if rate in assessment.loose_rates],
        verdict_with_everyone=assessment.treated and replace(assessment, cases=replace(cases, treated=None)).verdict,
        has_a_gap=assessment.has_a_gap,
        more_people=assessment.more_people,
        worst_pair=pairs[0] if pairs else None,
        pairs=pairs,
        small_groups_judged=not assessment.pairs.can_block.all(),
        tops=[_top(top, mask, min_cell) for top in assessment.tops],
        criteria={name: assessment.verdict_on(rates) for name, rates in NAMED_CRITERIA.items()},
        groups=_groups(comparer, blurred, is_exact),
    )


def _top(top: Assessment, mask: Mask, min_cell: int) -> Top:
    assert top.cases.rule and top.cases.rule.capacity
    # From rounded counts, or they could be subtracted from those at another cut.
    pairs = Comparer(top, mask, min_cell).notable_pairs() if top.equality == "fail" else []
    # At the top, who is reached says more than the few false alarms.
    pair = min((one for one in pairs if one.verdict == "fail"), key=lambda one: one.rate != "tpr", default=None)
    return Top(share=top.cases.rule.capacity, fails=pair is not None, worst_pair=pair)


def _auc_is_a_count(assessment: Assessment, mask: Mask) -> bool:
    """Over a few score levels, or a few people, the AUC is a fraction that gives its counts away."""
    score = assessment.cases.score
    return score is None or bool(mask.hidden.all()) or len(np.unique(score)) <= 2


def _rounded(auc: Estimate, is_exact: bool) -> Estimate:
    """At full precision an AUC counts pairs of people exactly."""
    return auc if is_exact else Estimate(*(round(value, 3) for value in vars(auc).values()))


@np.errstate(divide="ignore", invalid="ignore")
def _groups(comparer: Comparer, blurred: Assessment, is_exact: bool) -> dict[str, GroupFigures]:
    assessment, mask = comparer.assessment, comparer.mask
    tally, ratios = assessment.tally, comparer.ratios()
    basis, counts = mask.basis(tally.cells), mask.counts(tally.rows)
    hits, trials = tally.effective(basis)
    z = z_score((1 - assessment.significance.policy.confidence) / 2)
    rates = np.stack([hits / trials, *wilson(hits, trials, z)], axis=-1)

    groups = {}
    for group, name in enumerate(assessment.cases.groups.names):
        approximate = bool((mask.hidden[group] & mask.has_rates[group]).any())
        auc: Auc | None = blurred.group_aucs[group] if mask.has_rates[group].all() else None
        if auc and approximate:
            auc = auc_of_cases(mask.cases_of(blurred.cases, group), basis[group])
        with_auc = list(vars(_rounded(auc.estimate(z), is_exact)).values()) if auc else [np.nan] * 3
        groups[name] = GroupFigures(
            n=None if mask.hidden_sizes[group] else int(tally.rows[group].sum()),
            **{cell: None if np.isnan(count) else int(count) for cell, count in zip(CELLS, counts[group], strict=True)},
            covered=bool(assessment.covered[group]),
            hidden=bool(mask.hidden[group].any()),
            approximate=approximate,
            approximate_counts={
                cell: int(basis[group, place])
                for place, cell in enumerate(CELLS)
                if np.isnan(counts[group, place]) and not np.isnan(basis[group, place])
            },
            rates={rate: Rate.of(rates[group, place]) for place, rate in enumerate(RATES)} | {"auc": Rate.of(with_auc)},
            ratios=ratios[group],
        )
    return groups
