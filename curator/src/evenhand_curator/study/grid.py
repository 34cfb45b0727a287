"""A study's tasks, put together: out-of-fold scores for every technique and model, judged person by person.

The folds overlap, so their spread understates the uncertainty. It is reported, and never tested.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.auc import auc_of
from evenhand_curator.auditing.change import change
from evenhand_curator.auditing.curves import score_curves
from evenhand_curator.auditing.figures import Judgement, judgement
from evenhand_curator.auditing.suppression import mask_for
from evenhand_curator.auditing.tally import CELLS, Cases
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.certificate.choice import least_cost
from evenhand_curator.certificate.concealment import Concealment, ConcealmentFigures
from evenhand_curator.study.figures import (
    DiLevel,
    Disagreement,
    MeanChange,
    MeanGroupChange,
    ModelResult,
    Spread,
    SpreadOverFolds,
    TechniqueResult,
)
from evenhand_curator.study.fitting import Fitted
from evenhand_curator.study.plan import BASELINE, DI_LEVELS, Material, Plan, Task
from evenhand_curator.study.reportable import Reportable
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.progress import track
from evenhand_shared.records import Array


@dataclass(frozen=True)
class Grid:
    material: Material
    plan: Plan
    fitted: Mapping[Task, Fitted]
    reportable: Reportable

    def results(self) -> dict[str, TechniqueResult]:
        results: dict[str, TechniqueResult] = {}
        for technique in track(self.plan.techniques, "Judging the results"):
            scores = {model: self._scores(technique, model) for model in self.plan.models}
            cells = {model: self._cell(own, self._fit_variance(technique, model)) for model, own in scores.items()}
            for model, cell in cells.items() if BASELINE in results else ():
                moved = _change(results[BASELINE].models[model], cell, self.plan.repeats)
                cells[model] = cell.model_copy(update={"change": moved})
            fits = [self.fitted[task] for task in self._tasks(technique, None)]
            results[technique] = TechniqueResult(
                concealment=self._concealment(technique),
                conceals_by_construction=all(fit.conceals_by_construction for fit in fits),
                models=cells,
                disagreement=_disagreement({model: own >= THRESHOLD for model, own in scores.items()}),
            )
        return results

    def di_levels(self) -> list[DiLevel]:
        model = self.plan.main_model

        def at(level: float) -> DiLevel:
            cell = self._cell(self._scores("di", model, level), self._fit_variance("di", model, level))
            ratios = {name: group.ratios for name, group in cell.groups.items() if name != cell.reference}
            return DiLevel(level=level, auc=cell.auc, adversary_auc=self._concealment("di", level).auc, ratios=ratios)

        return [at(level) for level in DI_LEVELS if "di" in self.plan.techniques]

    def _tasks(self, technique: str, level: float | None) -> list[Task]:
        return [task for task in self.plan.tasks() if (task.technique, task.di_level) == (technique, level)]

    def _scores(self, technique: str, model: str, level: float | None = None) -> Array:
        """By repeat and reportable row."""
        tasks = self._tasks(technique, level)
        scores = np.empty((tasks[-1].repeat + 1, len(self.material.outcome)))
        for task in tasks:
            scores[task.repeat, self.material.folds[task.repeat] == task.fold] = self.fitted[task].scores[model]
        return scores[:, self.reportable.rows]

    def _fit_variance(self, technique: str, model: str, level: float | None = None) -> Array:
        """By group: how much its gap to the reference owes to the luck of the training sample, by the jackknife.

        A chance difference in outcomes teaches every fold's model the same gap, which no test of people can see.
        """
        groups = [self.material.people.group_names.index(name) for name in self.reportable.groups.names]
        flagged = np.array([self.fitted[task].flagged[model][groups] for task in self._tasks(technique, level)])
        gaps = (flagged - flagged[:, [self.reportable.reference]]).reshape(-1, self.plan.folds, len(groups))
        return (self.plan.folds - 1) * gaps.var(axis=1).mean(axis=0)

    def _concealment(self, technique: str, level: float | None = None) -> ConcealmentFigures:
        attacks = [self.fitted[task].attacks for task in self._tasks(technique, level) if task.repeat == 0]
        return Concealment.pooled(attacks, self.material.setup).figures(self.material.people.group_names)

    def _cell(self, scores: Array, fit_variance: Array) -> ModelResult:
        """A person's decisions in all repeats are rows of one person, so the repeats add no false certainty."""
        shown, policy = self.reportable, self.material.setup.policy
        rows = np.tile(np.arange(scores.shape[1]), len(scores))
        score = scores.ravel()
        cases = Cases(shown.groups[rows], shown.outcome[rows], score >= THRESHOLD, score, shown.people.person[rows])
        assessment = Assessment(
            cases,
            shown.reference,
            Bar(policy, family=len(self.plan.techniques) * len(self.plan.models)),
            fit_variance=fit_variance,
        )
        mask = mask_for([assessment.tally], policy.min_cell)
        result = judgement(assessment, mask)
        return ModelResult(
            **dict(result),
            unequal=assessment.verdict_on(assessment.judged_rates) == "fail",
            cost=round(least_cost(assessment), 1),
            scores=score_curves(assessment, mask),
            spread_over_folds=self._spread(scores, result),
        )

    def _spread(self, scores: Array, shown: Judgement) -> SpreadOverFolds:
        """The mean and standard deviation over the folds."""
        outcome, group = self.reportable.outcome, self.reportable.groups.codes
        values: dict[tuple[str, str], list[float]] = defaultdict(list)
        aucs = []
        for own, folds in zip(scores, self.material.folds[:, self.reportable.rows], strict=False):
            for rows in (folds == fold for fold in range(self.plan.folds)):
                aucs.append(auc.value if (auc := auc_of(own[rows], outcome[rows])) else np.nan)
                wrong = (own[rows] >= THRESHOLD) != outcome[rows]
                place, size = 2 * group[rows] + outcome[rows], 2 * len(shown.groups)
                with np.errstate(invalid="ignore"):
                    rates = (np.bincount(place, wrong, size) / np.bincount(place, minlength=size)).reshape(-1, 2)
                for name, (fpr, fnr) in zip(shown.groups, rates, strict=True):
                    values[name, "fpr"].append(fpr)
                    values[name, "fnr"].append(fnr)
        groups = {
            name: {rate: None if own.hidden else _mean_and_deviation(values[name, rate]) for rate in ("fnr", "fpr")}
            for name, own in shown.groups.items()
        }
        return SpreadOverFolds(auc=_mean_and_deviation(aucs), groups=groups)


def _mean_and_deviation(values: list[float]) -> Spread | None:
    known = np.array([value for value in values if np.isfinite(value)])
    return Spread(mean=known.mean().round(3), sd=known.std(ddof=1).round(3)) if len(known) > 1 else None


def _change(before: ModelResult, after: ModelResult, repeats: int) -> MeanChange:
    groups = {}
    for name, moved in change(before, after).groups.items():
        means = {cell: None if (count := getattr(moved, cell)) is None else round(count / repeats) for cell in CELLS}
        old, new = (one.scores[name].mean_score if name in one.scores else None for one in (before, after))
        in_score = {side: round(new[side] - old[side], 3) for side in new} if old and new else None
        groups[name] = MeanGroupChange(**dict(moved) | means, mean_score=in_score)
    return MeanChange(groups=groups)


def _disagreement(decisions: Mapping[str, Array]) -> Disagreement:
    stacked = np.array(list(decisions.values()))
    pairs = {
        f"{one} and {other}": (decisions[one] != decisions[other]).mean() for one, other in combinations(decisions, 2)
    }
    split = (stacked.any(axis=0) & ~stacked.all(axis=0)).mean()
    return Disagreement(any=round(split, 2), pairs={pair: round(share, 2) for pair, share in pairs.items()})
