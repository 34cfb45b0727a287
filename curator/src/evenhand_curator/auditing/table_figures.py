"""What the audit of a table adds where it has strata, weights, counts, several models or no outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.comparisons import Comparer, Pair, Rate
from evenhand_curator.auditing.earlier import Earlier
from evenhand_curator.auditing.figures import GroupFigures, Judgement
from evenhand_curator.auditing.models import ModelFigures, side_by_side
from evenhand_curator.auditing.result import AuditFigures
from evenhand_curator.auditing.strata_figures import StrataFigures, strata_figures
from evenhand_curator.auditing.suppression import Mask, publishable
from evenhand_curator.auditing.tally import CELLS, RATES, rate_places
from evenhand_curator.criteria import CRITERIA
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class Reversal(Record):
    """A gap that runs one way with everyone counted together, and the other way within the strata."""

    without: Pair
    within: Pair


class Within(Record):
    column: str
    verdict_without: Verdict
    """With everyone counted together."""
    reversal: Reversal | None
    rows_alone: int | None
    """In strata that hold one group only. They are compared with nobody."""
    approximate: bool
    strata: StrataFigures | None


class TableFigures(AuditFigures):
    outcome: str | None  # type: ignore[assignment]
    positive: str | None  # type: ignore[assignment]
    has_outcomes: bool
    flagged: dict[str, int | None] | None
    """By group, where there is no outcome."""
    within: Within | None
    count: str | None
    weight: str | None
    rows_without_weight: int | None
    effective_people: int | None
    """How many unweighted people would say as much, to two digits."""
    score: str | None
    """Of several models, the one that the rest of the audit is about: the first with the worst verdict."""
    models: dict[str, ModelFigures] | None


@dataclass(frozen=True)
class TableSections:
    assessment: Assessment
    models: Mapping[str, Assessment]
    within: str | None
    count: str | None
    weight: str | None
    rows_without_weight: int

    def added_to(self, shown: AuditFigures, mask: Mask | None, _earlier: Sequence[Earlier]) -> AuditFigures:
        cases, tally = self.assessment.cases, self.assessment.tally
        min_cell = self.assessment.significance.policy.min_cell if mask else 1
        comparer = Comparer(self.assessment, mask or Mask.nothing(len(shown.groups)), min_cell=min_cell)
        effective = tally.effective()[1][:, rate_places(["selection"])].sum()
        figures = TableFigures(
            **dict(shown),
            has_outcomes=cases.has_outcomes,
            flagged=None if cases.has_outcomes else {name: group.fp for name, group in shown.groups.items()},
            within=_within(self.within, comparer) if self.within else None,
            count=self.count,
            weight=self.weight,
            rows_without_weight=publishable(self.rows_without_weight, min_cell),
            effective_people=round(float(f"{effective:.2g}")) if self.weight and shown.people else None,
            score=next((name for name, model in self.models.items() if model is self.assessment), None),
            models=side_by_side(self.models, mask) if self.models else None,
        )
        if cases.has_outcomes:
            return figures
        others = {name: _share_flagged_only(other) for name, other in figures.other_attributes.items()}
        return _share_flagged_only(figures).model_copy(
            update={"other_attributes": others, "outcome": None, "positive": None}
        )


def _within(column: str, comparer: Comparer) -> Within:
    within = comparer.assessment
    assert within.strata
    without = replace(within, cases=replace(within.cases, stratum=None))
    rows = within.strata.tally.rows.sum(axis=2)
    alone = int(rows[(rows > 0).sum(axis=1) == 1].sum())
    return Within(
        column=column,
        verdict_without=without.verdict,
        reversal=_reversal(replace(comparer, assessment=without), comparer),
        rows_alone=publishable(alone, comparer.min_cell),
        approximate=comparer.rounds_pooled_counts,
        strata=strata_figures(comparer),
    )


@np.errstate(divide="ignore", invalid="ignore")
def _reversal(without: Comparer, within: Comparer) -> Reversal | None:
    """The widest such gap, among those that are beyond chance on at least one of the two counts."""
    both, pairs = (without.assessment, within.assessment), within.assessment.pairs
    gaps = [a / b - c / d for a, b, c, d in (one.paired(pairs.first, pairs.second)[0] for one in both)]
    told = (
        np.isin(list(RATES), CRITERIA[within.assessment.significance.policy.criterion].told_rates)
        & pairs.can_block[:, None]
    )
    is_reversed = told & (gaps[0] * gaps[1] < -1e-12) & (both[0].tests.differs | both[1].tests.differs)
    if not is_reversed.any():
        return None
    pair, place = np.unravel_index(np.where(is_reversed, np.abs(gaps[0] - gaps[1]), 0).argmax(), is_reversed.shape)
    found = (one.described(np.array([pair]), np.array([place]), np.array([False]))[0] for one in (without, within))
    return Reversal(without=next(found), within=next(found))


def _share_flagged_only[AnyJudgement: Judgement](figures: AnyJudgement) -> AnyJudgement:
    def of_group(group: GroupFigures) -> GroupFigures:
        rates: dict[str, Rate] = {"selection": group.rates["selection"]}
        kept = {"rates": rates, "ratios": {"selection": group.ratios["selection"]}}
        return group.model_copy(update=dict.fromkeys(CELLS) | kept)

    return figures.model_copy(
        update={
            "usefulness": None,
            "accuracy": None,
            "baseline_accuracy": None,
            "criteria": {"statistical_parity": figures.criteria["statistical_parity"]},
            "groups": {name: of_group(group) for name, group in figures.groups.items()},
        }
    )
