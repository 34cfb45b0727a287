"""How well the best adversary recovers the group from all that the vendor gets.

Adversaries learn from the training rows, with the true groups, and are scored on the audit rows.
Training rows carry labels, so under `error-rates` each outcome is attacked on its own. Each person counts once.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from operator import call
from statistics import fmean
from typing import Self

import numpy as np

from evenhand_curator.auditing.auc import Auc
from evenhand_curator.auditing.intervals import Estimate, z_score
from evenhand_curator.certificate.adversaries import ADVERSARIES, quick_trees
from evenhand_curator.certificate.attacks import Attack, Target, targets_in
from evenhand_curator.certificate.view import View
from evenhand_curator.side_by_side import side_by_side
from evenhand_curator.techniques.base import Setup
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record

CONCEALED_AUC = 0.55
_NOTICEABLE_GAIN = 0.01


class BestAttack(Record):
    auc: float | None = None
    low: float | None = None
    high: float | None = None
    balanced_error_rate: float | None = None
    adversary: str | None = None
    group: str | None = None


class ConcealmentFigures(BestAttack):
    verdict: Verdict
    complete: bool
    adversaries: dict[str, BestAttack]


@dataclass(frozen=True)
class Concealment:
    attacks: list[Attack]
    is_complete: bool
    """Every covered group had enough people to be attacked, in every stratum."""
    error: float

    @classmethod
    def measure(cls, training: View, audit: View, setup: Setup, folds: int = 1) -> Self:
        """With `folds`, the audit rows are one of that many parts that will be pooled.

        The adversaries first learn from a sample. That can settle a fail, but for anything else they get every row.
        """
        targets, is_complete = targets_in(training, audit, setup, folds)

        def against(targets: list[Target]) -> list[Attack]:
            planned = [partial(one.attack, *adversary) for adversary in ADVERSARIES.items() for one in targets]
            return side_by_side(call, planned, "Attacking the release")

        error = 1 - setup.policy.confidence
        if any(len(one.known) > 2 * one.first_rows for one in targets):
            first = cls(against([one.sampled() for one in targets]), is_complete, error)
            if first.verdict == "fail":
                return first
        return cls(against(targets), is_complete, error)

    @classmethod
    def while_it_can_pass(cls, training: View, audit: View, setup: Setup) -> Self:
        """As `measure`, but it stops at the first attack that rules out a pass. Most releases fail a quick one."""
        targets, is_complete = targets_in(training, audit, setup, 1)
        so_far = cls([], is_complete, 1 - setup.policy.confidence)
        quick = replace(so_far, attacks=side_by_side(lambda one: one.attack("trees", quick_trees), targets[:2]))
        if quick.verdict == "fail":
            return quick
        for adversary, target in product(ADVERSARIES.items(), targets):
            so_far = replace(so_far, attacks=[*so_far.attacks, target.attack(*adversary)])
            if so_far.verdict != "pass":
                break
        return so_far

    @classmethod
    def pooled(cls, folds: list[list[Attack]], setup: Setup) -> Self:
        """The same attacks on folds that share nobody, averaged."""
        alike: dict[tuple[str, int, int], list[Attack]] = defaultdict(list)
        for attack in chain(*folds):
            alike[attack.adversary, attack.group, attack.stratum].append(attack)
        attacks = [
            Attack(
                *which,
                Auc(fmean(one.auc.value for one in own), sum(one.auc.trials for one in own)),
                fmean(one.balanced_error for one in own),
            )
            for which, own in alike.items()
        ]
        wanted = len(ADVERSARIES) * len({attack.group for attack in attacks}) * len(set(setup.strata(np.arange(2))))
        return cls(attacks, len(attacks) == wanted, 1 - setup.policy.confidence)

    @property
    def estimate(self) -> Estimate | None:
        return _best(self.attacks, self.error)

    @property
    def verdict(self) -> Verdict:
        if self.estimate and self.estimate.low > CONCEALED_AUC:
            return "fail"
        return "pass" if self.estimate and self.is_complete and self.estimate.high <= CONCEALED_AUC else "inconclusive"

    def reveals_more_than(self, other: Concealment) -> bool:
        own, theirs = self._best_by_target(), other._best_by_target()
        z = z_score(self.error / 2 / max(len(own), 1))
        pairs = [(auc, theirs[target]) for target, auc in own.items() if target in theirs]
        return any(
            one.value - base.value > max(z * np.sqrt(one.variance + base.variance), _NOTICEABLE_GAIN)
            for one, base in pairs
        )

    def figures(self, group_names: list[str]) -> ConcealmentFigures:
        def summary(attacks: list[Attack]) -> BestAttack:
            if (estimate := _best(attacks, self.error)) is None:
                return BestAttack()
            best = max(attacks, key=lambda attack: attack.auc.value)
            # Rounded, since an exact AUC is a fraction that could give counts away.
            return BestAttack(
                auc=round(estimate.value, 3),
                low=round(estimate.low, 3),
                high=round(estimate.high, 3),
                balanced_error_rate=round(min(attack.balanced_error for attack in attacks), 3),
                adversary=best.adversary,
                group=group_names[best.group],
            )

        return ConcealmentFigures(
            **dict(summary(self.attacks)),
            verdict=self.verdict,
            complete=self.is_complete,
            adversaries={name: summary([one for one in self.attacks if one.adversary == name]) for name in ADVERSARIES},
        )

    def _best_by_target(self) -> dict[tuple[int, int], Auc]:
        ranked = sorted(self.attacks, key=lambda attack: attack.auc.value)
        return {(attack.group, attack.stratum): attack.auc for attack in ranked}


def _best(attacks: list[Attack], error: float) -> Estimate | None:
    """The best attack. Any one could be high by luck, so only the lower limit shares out the error."""
    if not attacks:
        return None
    return Estimate(
        max(attack.auc.value for attack in attacks),
        max(attack.auc.estimate(z_score(error / 2 / len(attacks))).low for attack in attacks),
        max(attack.auc.estimate(z_score(error / 2)).high for attack in attacks),
    )
