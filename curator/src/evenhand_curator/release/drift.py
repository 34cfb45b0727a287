"""How new people differ from those whom a release was fitted on."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.bins import value_codes
from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.records import Array, Record

_FALSE_ALARMS = 0.01
_NOTICEABLE_SHIFT = 0.1
_LEAST_EXPECTED = 5
_COMPARED_ROWS = 50_000
_MOST_EXAMPLES = 5


class Unseen(Record):
    rows: int
    values: list[str]


def unseen_values(known: pd.DataFrame, new: pd.DataFrame) -> dict[str, Unseen]:
    found = {}
    for name, column in new.items():
        if kind_of(column) == "category":
            levels = column.array.categories
            unseen = spelling.places(levels, known[name].array.categories) < 0
            if rows := int(np.append(unseen, False)[column.array.codes].sum()):
                found[name] = Unseen(rows=rows, values=list(levels[unseen][:_MOST_EXAMPLES]))
    return found


def drifted_columns(known: pd.DataFrame, new: pd.DataFrame) -> dict[str, float]:
    """The columns whose shift is both noticeable and more than chance, with their total variation distance."""
    known, new = (frame.sample(min(len(frame), _COMPARED_ROWS), random_state=0) for frame in (known, new))
    found = {}
    for name in new:
        counts = _comparable_counts(known[name], new[name])
        shares = counts / counts.sum(axis=1, keepdims=True)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        chance = chdtrc(max(counts.shape[1] - 1, 1), ((counts - expected) ** 2 / expected).sum())
        shift = float(np.abs(shares[0] - shares[1]).sum() / 2)
        if shift > _NOTICEABLE_SHIFT and chance < _FALSE_ALARMS / new.shape[1]:
            found[name] = round(shift, 2)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _comparable_counts(known: pd.Series, new: pd.Series) -> Array:
    """Both columns counted over the same values, with those too rare to test joined to their neighbours."""
    if kind_of(new) == "category":
        places = np.append(spelling.places(new.array.categories, known.array.categories) + 2, 0)
        codes = np.append(
            np.where(known.array.codes < 0, 0, known.array.codes.astype(int) + 2), places[new.array.codes]
        )
    else:
        codes = value_codes(pd.concat([known, new]), 10)
    totals = np.bincount(codes)
    least = _LEAST_EXPECTED * len(codes) / min(len(known), len(new))
    merged, filled, place = np.zeros(len(totals), np.intp), 0, 0
    for code, (total, left) in enumerate(zip(totals, totals[::-1].cumsum()[::-1], strict=True)):
        if filled >= least and left >= least:
            place, filled = place + 1, 0
        merged[code], filled = place, filled + int(total)
    return np.array([np.bincount(part, minlength=place + 1) for part in np.split(merged[codes], [len(known)])])
