"""One adversary against one group: which attacks a release must stand, and on which rows."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand_curator.auditing.auc import Auc, auc_of
from evenhand_curator.certificate.adversaries import Adversary
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.people import headcount
from evenhand_curator.techniques.base import Setup
from evenhand_shared.records import Array

_FIRST, _MOST = (30_000, 3_000_000), (200_000, 20_000_000)
"""The rows, and the values, that an adversary learns from."""
_LEAST_KNOWN = 2_000
_SCORED_ROWS = 60_000


@dataclass(frozen=True)
class Attack:
    adversary: str
    group: int
    stratum: int
    auc: Auc
    balanced_error: float


@dataclass(frozen=True)
class Target:
    """One group, to be told from the rest within one stratum."""

    group: int
    stratum: int
    known: View
    unknown: View
    first_rows: int
    """How many of the known rows a first attack learns from."""
    seed: int

    def sampled(self) -> Target:
        return replace(self, known=self.known.at_most(self.first_rows))

    def attack(self, name: str, adversary: Adversary) -> Attack:
        score = adversary(self.known.features, self.known.group == self.group, self.unknown.features, self.seed)
        member = self.unknown.group == self.group
        auc = auc_of(score, member, self.unknown.person)
        assert auc is not None
        balanced_error = ((score[member] < 0.5).mean() + (score[~member] >= 0.5).mean()) / 2
        return Attack(name, self.group, self.stratum, auc, float(balanced_error))


def covered_groups(audit: View, setup: Setup, folds: int = 1) -> Array:
    return np.flatnonzero(folds * headcount(audit.group, audit.person, audit.group.max() + 1) >= setup.policy.min_group)


def target_groups(audit: View, setup: Setup, folds: int = 1) -> list[int]:
    """Each covered group is told from all the rest. Of two, either one is the same task."""
    covered = covered_groups(audit, setup, folds).tolist()
    return covered[:1] if len(covered) == 2 else covered


def targets_in(training: View, audit: View, setup: Setup, folds: int) -> tuple[list[Target], bool]:
    """Those with enough people, and whether that is all. The smaller stratum, which is harder to pass, is first."""
    training, audit = training.once_each(), audit.once_each()
    groups = target_groups(audit, setup, folds)
    columns, crowding = training.features.shape[1], max(len(groups) // 4, 1)
    first, most = (max(min(rows, values // columns) // crowding, _LEAST_KNOWN) for rows, values in (_FIRST, _MOST))
    parts = {
        stratum: (
            training[setup.strata(training.outcome) == stratum].at_most(most),
            audit[setup.strata(audit.outcome) == stratum].at_most(_SCORED_ROWS),
        )
        for stratum in np.unique(setup.strata(np.arange(2))).tolist()
    }
    wanted = [(group, stratum) for stratum in sorted(parts, key=lambda one: len(parts[one][1])) for group in groups]
    possible = [
        (group, stratum)
        for group, stratum in wanted
        if all(_has_enough(view, group, setup.policy.min_cell) for view in parts[stratum])
    ]
    return [Target(*one, *parts[one[1]], first, setup.seed) for one in possible], possible == wanted


def _has_enough(view: View, group: int, min_cell: int) -> bool:
    return bool((headcount((view.group == group).astype(np.intp), view.person, 2) >= max(min_cell, 2)).all())
