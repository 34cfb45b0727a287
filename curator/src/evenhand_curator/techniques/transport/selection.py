"""Which columns a table is large enough to carry, and in which order.

Every carried column leaks a little, through the sampling error of its model. For two groups of sizes n₀ and n₁,
a column adds about 1/n₀ + 1/n₁ to their squared distance d². The sizes are those within the rarer outcome.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.dataset.people import People
from evenhand_curator.reading.bins import value_codes
from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.techniques.base import steering_groups
from evenhand_curator.techniques.derived import Derived, derived_columns
from evenhand_shared.records import Array

_LEAK = 0.1
"""The d² that all carried columns may add up to."""
_LEVEL_COST = 0.1
"""What each further level of a category counts for, as most of them are shrunk towards no difference."""
_BLUR, _MOST_BLUR = 8, 0.5
"""Times the root of 1/n₀ + 1/n₁."""
_STEERING_PEOPLE = 100
_MOST_COLUMNS = 64
_MOST_LEVELS = 1_000
_RANGES = 16


@dataclass(frozen=True)
class Selection:
    modelled: list[str]
    """Those least tied to the group first, so that the columns which must change disturb the fewest others."""
    derived: dict[str, Derived]
    blur: float
    """How much of a number's rank is noise. It hides the fine detail in which a model of few people is wrong."""


def select_columns(people: People, risk: Array, strata: Array) -> Selection:
    """The columns that say most about the risk within a group, as far as the leak allows. One row a person."""
    features, group = people.features, people.group.astype(np.intp)
    steering = np.flatnonzero(steering_groups(people, strata, _STEERING_PEOPLE))
    sizes = np.bincount(group, minlength=len(people.group_names)).clip(1)
    rarest = np.array([np.bincount(strata[group == one], minlength=strata.max() + 1).min() for one in steering])
    within = risk - (np.bincount(group, risk, len(sizes)) / sizes)[group]
    worth, cost = {}, {}
    for name, column in features.items():
        codes = value_codes(column, _RANGES)
        levels = np.count_nonzero(np.bincount(codes))
        if 1 < levels <= _MOST_LEVELS:
            worth[name] = _explained(codes, within)
            extra = levels - 2 if kind_of(column) == "category" else 0
            cost[name] = _error(rarest) + _LEVEL_COST * extra * _error(sizes[steering])
    ranked = sorted(worth, key=lambda name: -worth[name]) or list(features)
    # However small the table, a bundle needs a column.
    allowed = max(_LEAK, min(cost.values(), default=0))
    candidates = [name for name in ranked if cost.get(name, 0) <= allowed][: 2 * _MOST_COLUMNS]
    derived = derived_columns(features[sorted(candidates, key=lambda name: kind_of(features[name]) == "category")])
    modelled: list[str] = []
    for name in candidates:
        if name not in derived and cost.get(name, 0) <= allowed and len(modelled) < _MOST_COLUMNS:
            modelled.append(name)
            allowed -= cost.get(name, 0)
    return Selection(
        sorted(modelled, key=lambda name: _tie(features[name], group, steering)),
        {name: one for name, one in derived.items() if one.source in modelled},
        min(_BLUR * _error(sizes[steering]) ** 0.5, _MOST_BLUR),
    )


def _error(sizes: Array) -> float:
    """1/n₀ + 1/n₁ for the two smallest groups."""
    return float((1 / np.sort(sizes)[:2].clip(1)).sum())


def _tie(column: pd.Series, group: Array, steering: Array) -> float:
    codes = value_codes(column, _RANGES)
    return sum(_explained(codes, group == one) for one in steering)


def _explained(codes: Array, target: Array) -> float:
    """The variance of `target` that lies between the codes, less what chance would put there."""
    rows, surplus = np.bincount(codes), np.bincount(codes, target - target.mean())
    return float(((surplus**2 / rows.clip(1)).sum() - (np.count_nonzero(rows) - 1) * target.var()) / len(codes))
