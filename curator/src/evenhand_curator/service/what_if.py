"""What one person's result owes to their values, their group and chance.

Made-up people with the same data are run through all that the person went through, with one thing changed at a
time. Values are judged on the mean over many random draws, so that none is blamed for the person's own draw. The
values tried are common ones, so they tell nothing about anyone else.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import Groups
from evenhand_curator.dataset.people import People
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import floats, kind_of, typed
from evenhand_curator.release.linking import risk_score
from evenhand_curator.service.surrogate import Surrogate
from evenhand_curator.service.thresholds import Thresholds
from evenhand_shared.records import Array, Record

DRAWS = 40
_MOST_VALUES_TRIED = 10
_MOST_NAMED = 5
_CLEAR_SHIFT = 0.25
_MOST_CELLS = 5_000_000

Cell = bool | int | float | str | None


class OtherValue(Record):
    """One value with which most people would have had the other decision."""

    column: str
    value: Cell
    risk_score: int


class WhatIf(Record):
    fidelity: float | None = None
    influences: dict[str, int] | None = None
    changes: list[OtherValue] | None = None
    group_matters: bool | None = None
    draws: int | None = None
    flagged_alike: int | None = None
    """Of `draws` people with the same data and group, how many are flagged."""
    flagged_in_group: dict[str, int] | None = None
    """The same, had they been in each other group."""
    points_by_chance: int | None = None
    """The person's score, less the mean score of those people."""


@dataclass(frozen=True)
class Pathway:
    """From a person to their score and decision on one list."""

    surrogate: Surrogate
    thresholds: Thresholds | None
    cut: float
    share_at_cut: float
    """Of those with exactly that score, the share who were flagged."""
    offset: float = 0.0
    """The surrogate's error on the person who asks."""

    def results(self, people: People) -> tuple[Array, Array]:
        """Each row's score, and its chance of being flagged."""
        score = (self.surrogate.score(people) + self.offset).clip(0, 1)
        if self.thresholds:
            groups = Groups([*people.group_names, ""], people.group % (len(people.group_names) + 1))
            score = self.thresholds.adjusted(score, groups, people.draw("threshold"))
        return score, np.where(np.isclose(score, self.cut, rtol=0, atol=2e-6), self.share_at_cut, score > self.cut)

    def means(self, people: People, draws: int) -> tuple[Array, Array]:
        """The same, as each row's mean over `draws` made-up people. All rows get the same draws."""
        tokens = people.secret.scramble("made-up people", np.arange(draws).repeat(2).reshape(-1, 2))
        copies = replace(people[np.arange(len(people)).repeat(draws)], tokens=np.tile(tokens, (len(people), 1)))
        score, flagged = self.results(copies)
        return score.reshape(-1, draws).mean(axis=1), flagged.reshape(-1, draws).mean(axis=1)


def what_if(
    person: People, score: float, is_flagged: bool, pathway: Pathway, register: People, min_cell: int
) -> WhatIf:
    """`register` holds the release's people, whose common values are the ones tried."""
    traits = pathway.surrogate.sanitiser.traits
    draws = DRAWS if traits.uses_chance or pathway.thresholds else 1
    [usual], [alike] = pathway.means(person, draws)
    others = _in_other_groups(person, register, min_cell) if traits.uses_group or pathway.thresholds else person[:0]
    shares = pathway.means(others, draws)[1] if len(others) else np.empty(0)
    in_group = {
        person.group_names[group]: round(DRAWS * share) for group, share in zip(others.group, shares, strict=True)
    }
    influences, changes = _of_values(person, is_flagged, pathway, register.features, min_cell, draws)
    return WhatIf(
        fidelity=round(pathway.surrogate.fidelity, 2),
        influences=influences,
        changes=changes,
        group_matters=any(count != round(DRAWS * alike) for count in in_group.values()),
        draws=DRAWS,
        flagged_alike=round(DRAWS * alike),
        flagged_in_group=in_group,
        points_by_chance=round(100 * (score - usual)) if draws > 1 else 0,
    )


def plain(value: Any) -> Cell:
    return None if pd.isna(value) else value.item() if isinstance(value, np.generic) else value


def _in_other_groups(person: People, register: People, min_cell: int) -> People:
    sizes = np.bincount(register.group[register.group >= 0], minlength=len(register.group_names))
    largest = [
        group for group in np.argsort(-sizes, kind="stable") if sizes[group] >= min_cell and group != person.group[0]
    ]
    examples = register[np.array([np.argmax(register.group == group) for group in largest[:3]], np.intp)]
    return replace(person[np.zeros(len(examples), np.intp)], group=examples.group, protected=examples.protected)


def _of_values(
    person: People, is_flagged: bool, pathway: Pathway, population: pd.DataFrame, min_cell: int, draws: int
) -> tuple[dict[str, int], list[OtherValue]]:
    tried = {name: _common_values(population[name], min_cell) for name in person.features}
    owner = np.repeat(list(tried), [len(values) for values, _ in tried.values()])
    if not len(owner):
        return {}, []
    copies = person[np.zeros(len(owner), np.intp)]
    varied = {name: _with_values(column, owner == name, tried[name][0]) for name, column in copies.features.items()}
    draws = int(np.clip(_MOST_CELLS // copies.features.size, 1, draws))
    [usual], [alike] = pathway.means(person, draws)
    scores, flagged = pathway.means(replace(copies, features=pd.DataFrame(varied)), draws)
    influences, changes = {}, []
    for name, (values, weights) in tried.items():
        if len(values):
            own = scores[owner == name]
            influences[name] = round(100 * (usual - np.average(own, weights=weights)))
            shares = flagged[owner == name]
            # After a draw against the odds, any value would seem to give another result, so it must add to that.
            matters = ((alike >= 0.5) == is_flagged) | (np.abs(shares - alike) >= _CLEAR_SHIFT)
            if len(flips := np.flatnonzero(((shares >= 0.5) != is_flagged) & matters)):
                best = flips[_distances(values, person.features[name])[flips].argmin()]
                changes.append(
                    OtherValue(column=name, value=plain(values.iloc[best]), risk_score=int(risk_score(own[best])))
                )
    strongest = sorted((name for name in influences if influences[name]), key=lambda name: -abs(influences[name]))
    changes.sort(key=lambda change: -abs(influences[change.column]))
    return {name: influences[name] for name in strongest[:_MOST_NAMED]}, changes[:_MOST_NAMED]


def _common_values(column: pd.Series, min_cell: int) -> tuple[pd.Series, Array]:
    """Values that many people hold, or rounded deciles, with how common each is."""
    counts = column.value_counts().loc[lambda rows: rows >= max(min_cell, 1)]
    if kind_of(column) == "category" or column.nunique() <= _MOST_VALUES_TRIED:
        common = counts.iloc[:_MOST_VALUES_TRIED]
        return pd.Series(common.index), common.to_numpy()
    if column.count() < 4 * _MOST_VALUES_TRIED * min_cell:
        return column.iloc[:0], np.empty(0)
    deciles = np.nanquantile(floats(column), (np.arange(_MOST_VALUES_TRIED) + 0.5) / _MOST_VALUES_TRIED)
    values, weights = np.unique([float(f"{value:.3g}") for value in deciles], return_counts=True)
    return pd.Series(typed(values, kind_of(column))), weights


def _with_values(column: pd.Series, rows: Array, values: pd.Series) -> Any:
    if kind_of(column) == "category":
        texts = column.astype("str")
        texts[rows] = values.astype("str").to_numpy()
        return spelling.as_categories(texts)
    numbers = floats(column).copy()
    numbers[rows] = floats(values)
    return typed(numbers, kind_of(column))


def _distances(values: pd.Series, own: pd.Series) -> Array:
    """Categories have no distance, so the commonest comes first."""
    return (
        np.arange(len(values)) if kind_of(own) == "category" else np.nan_to_num(np.abs(floats(values) - floats(own)[0]))
    )
