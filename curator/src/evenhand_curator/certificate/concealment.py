"""How well the best adversary recovers the group from all that the vendor gets.

Adversaries learn from the training rows, with the true groups, and are scored on the audit rows.
Training rows carry labels, so under `error-rates` each outcome is attacked on its own. Each person counts once.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Self

import numpy as np

from evenhand_curator.auditing.auc import Auc, auc_of
from evenhand_curator.auditing.intervals import Estimate, z_score
from evenhand_curator.certificate.adversaries import ADVERSARIES
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.people import headcount
from evenhand_curator.techniques.base import Setup
from evenhand_shared.manifest import Verdict
from evenhand_shared.progress import track
from evenhand_shared.records import Array, Record

CONCEALED_AUC = 0.55
_KNOWN_ROWS, _KNOWN_VALUES = 30_000, 3_000_000
_SCORED_ROWS = 60_000
_NOTICEABLE_GAIN = 0.01


@dataclass(frozen=True)
class Attack:
    adversary: str
    group: int
    stratum: int
    auc: Auc
    balanced_error: float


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
        """With `folds`, the audit rows are one of that many parts that will be pooled."""
        training, audit = training.once_each(), audit.once_each()
        targets = target_groups(audit, setup, folds)
        size = min(_KNOWN_ROWS, _KNOWN_VALUES // training.features.shape[1]) // max(len(targets) // 4, 1)
        parts = {
            stratum: (
                training[setup.strata(training.outcome) == stratum].at_most(max(size, 2_000)),
                audit[setup.strata(audit.outcome) == stratum].at_most(_SCORED_ROWS),
            )
            for stratum in np.unique(setup.strata(np.arange(2))).tolist()
        }
        wanted = [(group, stratum) for group in targets for stratum in parts]
        possible = [
            (adversary, group, stratum)
            for group, stratum in wanted
            if all(_has_enough(view, group, setup.policy.min_cell) for view in parts[stratum])
            for adversary in ADVERSARIES
        ]
        attacks = [_attack(*which, *parts[which[2]], setup.seed) for which in track(possible, "Attacking the release")]
        return cls(attacks, len(attacks) == len(wanted) * len(ADVERSARIES), 1 - setup.policy.confidence)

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

    def reveals_more_than(self, other: "Concealment") -> bool:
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


def covered_groups(audit: View, setup: Setup, folds: int = 1) -> Array:
    return np.flatnonzero(folds * headcount(audit.group, audit.person, audit.group.max() + 1) >= setup.policy.min_group)


def target_groups(audit: View, setup: Setup, folds: int = 1) -> list[int]:
    """Each covered group is told from all the rest. Of two, either one is the same task."""
    covered = covered_groups(audit, setup, folds).tolist()
    return covered[:1] if len(covered) == 2 else covered


def _has_enough(view: View, group: int, min_cell: int) -> bool:
    return bool((headcount((view.group == group).astype(np.intp), view.person, 2) >= max(min_cell, 2)).all())


def _attack(adversary: str, group: int, stratum: int, known: View, unknown: View, seed: int) -> Attack:
    score = ADVERSARIES[adversary](known.features, known.group == group, unknown.features, seed)
    member = unknown.group == group
    auc = auc_of(score, member, unknown.person)
    assert auc is not None
    balanced_error = ((score[member] < 0.5).mean() + (score[~member] >= 0.5).mean()) / 2
    return Attack(adversary, group, stratum, auc, float(balanced_error))


def _best(attacks: list[Attack], error: float) -> Estimate | None:
    """The best attack. Any one could be high by luck, so only the lower limit shares out the error."""
    if not attacks:
        return None
    return Estimate(
        max(attack.auc.value for attack in attacks),
        max(attack.auc.estimate(z_score(error / 2 / len(attacks))).low for attack in attacks),
        max(attack.auc.estimate(z_score(error / 2)).high for attack in attacks),
    )
