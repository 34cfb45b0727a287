"""What hiding the group costs a person: how much of their data survives, and what their group and chance decide."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

import numpy as np

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.certificate.fidelity import fidelity
from evenhand_curator.certificate.rehearsal import Rehearsal
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.people import People
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.records import Array

_ROWS = 10_000


@dataclass(frozen=True)
class Price:
    fidelity: dict[str, float]
    changed_by_group: float
    """The share of decisions that change if the person is put in another group, with the same data and draws."""
    changed_by_chance: float
    """The share that change if the person gets other random draws, with the same data and group."""

    @classmethod
    def measure(cls, sanitiser: Sanitiser, people: People, audit: View, rehearsal: Rehearsal, policy: Policy) -> Self:
        """`audit` is the release of `people`, and the `rehearsal` was judged on it."""
        rows = _sample(people, audit)
        sample, rule = people[rows], Rule.of(policy)
        redrawn = replace(sample, tokens=sample.secret.scramble("other draws", sample.tokens))

        tie_draw = sample.draw("tie")
        as_it_is = tie_draw < _chance_of_a_flag(rehearsal.score[rows], rehearsal, rule)

        def flagged(version: People, tie_draw: Array) -> Array:
            return tie_draw < _chance_of_a_flag(rehearsal.model.score(sanitiser.apply(version)), rehearsal, rule)

        def share_changed(decisions: Array) -> float:
            # Rounded up to `min_cell` people, so that no smaller count can be read from it.
            changed = int((decisions != as_it_is).sum())
            return changed and round(min(max(changed, policy.min_cell) / len(rows), 1), 4)

        return cls(
            fidelity=fidelity_by_column(people, audit),
            changed_by_group=share_changed(flagged(_regrouped(sample), tie_draw)),
            changed_by_chance=share_changed(
                flagged(redrawn, redrawn.draw("tie") if policy.chance_at_scoring else tie_draw)
            ),
        )


def fidelity_by_column(people: People, audit: View) -> dict[str, float]:
    rows = _sample(people, audit)
    return fidelity(people.features.iloc[rows], audit[audit.is_true_version].features.iloc[rows])


def overall(by_column: dict[str, float]) -> float:
    return round(fmean(by_column.values()), 2)


def _sample(people: People, audit: View) -> Array:
    rows = people.sample("price", _ROWS)
    return rows[audit.stands_for_person[audit.is_true_version][rows]]


def _chance_of_a_flag(score: Array, rehearsal: Rehearsal, rule: Rule) -> Array:
    """For one more person among those rehearsed: 0 or 1, but at a capacity's cut the tied share the places."""
    cases = rehearsal.assessment.cases
    assert cases.score is not None
    if (cut := rule.decide(cases.score).cut) is None:
        return rule.decide(score).flagged
    return np.where(score == cut, cases.decision[cases.score == cut].mean(), score > cut)


def _regrouped(people: People) -> People:
    """Everyone gets the group, and the protected columns, of someone drawn from the other groups."""
    draw, donor = people.draw("other group"), np.arange(len(people))
    in_keyed_order = np.argsort(draw)
    for group in np.unique(people.group):
        if len(others := in_keyed_order[people.group[in_keyed_order] != group]):
            donor[people.group == group] = others[(draw[people.group == group] * len(others)).astype(np.intp)]
    return replace(people, group=people.group[donor], protected=people.protected.iloc[donor].reset_index(drop=True))
