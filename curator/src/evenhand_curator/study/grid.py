"""A study's tasks, put together: out-of-fold scores for every technique and model, judged person by person.

One technique with one model is a pairing.
The folds overlap, so their spread understates the uncertainty. It is reported, and never tested.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.auc import auc_of
from evenhand_curator.auditing.change import change
from evenhand_curator.auditing.curves import score_curves, with_blurred_scores
from evenhand_curator.auditing.figures import Judgement, judgement
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.auditing.suppression import mask_for
from evenhand_curator.auditing.tally import CELLS, Cases
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.certificate.concealment import Concealment, ConcealmentFigures
from evenhand_curator.certificate.eligibility import breaches
from evenhand_curator.settings import Policy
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
from evenhand_curator.study.plan import BASELINE, DI_LEVELS, IN_PROCESSING, Material, Plan, Task
from evenhand_curator.study.reportable import Reportable
from evenhand_shared.progress import track
from evenhand_shared.records import Array
from evenhand_vendor.catalogue import DEFAULT_MODEL


@dataclass(frozen=True)
class Grid:
    material: Material
    plan: Plan
    fitted: Mapping[Task, Fitted]
    reportable: Reportable

    def results(self) -> dict[str, TechniqueResult]:
        results: dict[str, TechniqueResult] = {}
        baseline: dict[str, Assessment] = {}
        for technique in track(self.plan.techniques, "Judging the results"):
            assessments = {model: self._assessment(technique, model) for model in self.plan.models}
            pairings = {model: self._pairing(own) for model, own in assessments.items()}
            for model, old in baseline.items():
                before, after, new = results[BASELINE].models[model], pairings[model], assessments[model]
                moved = _change(before, after, old.at_share_of(new), new, self.plan.repeats)
                pairings[model] = after.model_copy(update={"change": moved})
            if technique == BASELINE:
                baseline = assessments
            fits = [self.fitted[task] for task in self._tasks(technique, None)]
            results[technique] = TechniqueResult(
                concealment=self._concealment(technique),
                conceals_by_construction=all(fit.traits.conceals_by_construction for fit in fits),
                fidelity=round(fmean(fit.fidelity for fit in fits if fit.fidelity is not None), 2),
                uses_group=any(fit.traits.uses_group for fit in fits),
                uses_chance=any(fit.traits.uses_chance for fit in fits),
                allowed=not any(breaches(fit.traits, self.material.setup.policy) for fit in fits),
                models=pairings,
                disagreement=_disagreement({model: own.cases.decision == 1 for model, own in assessments.items()}),
            )
        return results

    def in_processing(self) -> ModelResult | None:
        if not self.plan.in_processing:
            return None
        return self._pairing(self._assessment(IN_PROCESSING, DEFAULT_MODEL))

    def di_levels(self) -> list[DiLevel]:
        model = self.plan.main_model

        def at(level: float) -> DiLevel:
            pairing = self._pairing(self._assessment("di", model, level))
            ratios = {name: group.ratios for name, group in pairing.groups.items() if name != pairing.reference}
            return DiLevel(
                level=level, auc=pairing.auc, adversary_auc=self._concealment("di", level).auc, ratios=ratios
            )

        return [at(level) for level in DI_LEVELS if "di" in self.plan.techniques]

    def _tasks(self, technique: str, level: float | None) -> list[Task]:
        return [task for task in self.plan.tasks() if (task.technique, task.di_level) == (technique, level)]

    def _cases(self, technique: str, model: str, level: float | None = None) -> Cases:
        """Repeat after repeat. A person's decisions are rows of one person, so the repeats add no false certainty."""
        tasks = self._tasks(technique, level)
        scores = np.empty((tasks[-1].repeat + 1, len(self.material.outcome)))
        for task in tasks:
            scores[task.repeat, self.material.folds[task.repeat] == task.fold] = self.fitted[task].scores[model]
        shown = self.reportable
        rows, score = np.tile(np.arange(len(shown.rows)), len(scores)), scores[:, shown.rows].ravel()
        groups, outcome = shown.groups[rows], shown.outcome[rows]
        if technique == IN_PROCESSING:
            return Cases(groups, outcome, score.astype(np.int8), score, rows)
        return Cases.scored(groups, outcome, score, Rule.of(self.material.setup.policy), rows)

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

    def _assessment(self, technique: str, model: str, level: float | None = None) -> Assessment:
        cases, fit_variance = self._cases(technique, model, level), self._fit_variance(technique, model, level)
        significance = Significance(
            self.material.setup.policy, family=len(self.plan.techniques) * len(self.plan.models)
        )
        return Assessment(cases, self.reportable.reference, significance, fit_variance=fit_variance)

    def _pairing(self, assessment: Assessment) -> ModelResult:
        cases, policy = assessment.cases, self.material.setup.policy
        mask = with_blurred_scores(assessment, mask_for([assessment.tally], policy.min_cell))
        result = judgement(assessment, mask)
        return ModelResult(
            **dict(result),
            unequal=assessment.verdict_on(assessment.judged_rates) == "fail",
            cost=round(_cost(cases, policy), 1),
            balanced_accuracy=round(fmean((cases.decision[cases.outcome == y] == y).mean() for y in (0, 1)), 3),
            scores=score_curves(assessment, mask),
            spread_over_folds=self._spread(cases, result),
        )

    def _spread(self, cases: Cases, shown: Judgement) -> SpreadOverFolds:
        """The mean and standard deviation over the folds."""
        outcome, group = self.reportable.outcome, self.reportable.groups.codes
        values: dict[tuple[str, str], list[float]] = defaultdict(list)
        aucs = []
        scores, decisions = (np.reshape(one, (-1, len(outcome))) for one in (np.asarray(cases.score), cases.decision))
        for own, decision, folds in zip(scores, decisions, self.material.folds[:, self.reportable.rows], strict=False):
            for rows in (folds == fold for fold in range(self.plan.folds)):
                aucs.append(auc.value if (auc := auc_of(own[rows], outcome[rows])) else np.nan)
                wrong = decision[rows] != outcome[rows]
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


def _cost(cases: Cases, policy: Policy) -> float:
    """Without a capacity, at the best threshold, so that luck in placing it is no gain."""
    levels = cases.decision if policy.capacity else np.unique(np.asarray(cases.score), return_inverse=True)[1]
    counts = np.bincount(2 * levels + cases.outcome, minlength=2 * (levels.max() + 1)).reshape(-1, 2)
    cleared = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    costs = policy.miss_cost * cleared[:, 1] + cleared[-1, 0] - cleared[:, 0]
    return float(1000 * (costs[1] if policy.capacity else costs.min()) / len(levels))


def _mean_and_deviation(values: list[float]) -> Spread | None:
    known = np.array([value for value in values if np.isfinite(value)])
    return Spread(mean=known.mean().round(3), sd=known.std(ddof=1).round(3)) if len(known) > 1 else None


def _change(
    before: ModelResult, after: ModelResult, at_same_share: Assessment, judged: Assessment, repeats: int
) -> MeanChange:
    groups = {}
    for name, moved in change(before, after).groups.items():
        means = {cell: None if (count := getattr(moved, cell)) is None else round(count / repeats) for cell in CELLS}
        old, new = (one.scores[name].mean_score if name in one.scores else None for one in (before, after))
        in_score = {side: round(new[side] - old[side], 3) for side in new} if old and new else None
        groups[name] = MeanGroupChange(**dict(moved) | means, mean_score=in_score)
    alike = judgement(at_same_share, mask_for([at_same_share.tally], judged.significance.policy.min_cell))
    return MeanChange(groups=groups, beyond_chance=Shift.between(at_same_share, judged), before=alike)


def _disagreement(decisions: Mapping[str, Array]) -> Disagreement:
    stacked = np.array(list(decisions.values()))
    pairs = {
        f"{one} and {other}": (decisions[one] != decisions[other]).mean() for one, other in combinations(decisions, 2)
    }
    split = (stacked.any(axis=0) & ~stacked.all(axis=0)).mean()
    return Disagreement(any=round(split, 2), pairs={pair: round(share, 2) for pair, share in pairs.items()})
