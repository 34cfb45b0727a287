"""Carry a value from one distribution to another with the least change.

`source` and `target` hold each row's chances of every value. If `code` follows the source, the result follows the
target. Where the two are equal, nothing changes.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from evenhand_shared.records import Array

_TINY, _EDGE = 1e-300, 1e-9


def keep_level(code: Array, source: Array, target: Array, draw: Array) -> Array:
    """Stay with chance min(1, target / source), and otherwise go where the target exceeds the source."""
    rows = np.arange(len(code))
    stay = target[rows, code] / source[rows, code].clip(_TINY)
    result, moving = code.copy(), np.flatnonzero(draw > stay)
    # What is left of the draw, stretched back to [0, 1), picks the destination.
    onward = (draw[moving] - stay[moving]) / (1 - stay[moving])
    result[moving] = _quantile((target[moving] - source[moving]).clip(0), onward)
    return result


def keep_rank(code: Array, source: Array, target: Array, blur: float, draw: Callable[[str], Array]) -> Array:
    """Take the target's value at about the same rank. A code beyond the source's has no rank, and draws one."""
    last, tie = source.shape[1] - 1, draw("tie")
    rank = np.where(code > last, tie, _rank(code.clip(max=last), source, tie))
    return _quantile(target, _blurred(rank, blur, draw("blur")))


def keep_rank_or_absence(code: Array, source: Array, target: Array, blur: float, draw: Callable[[str], Array]) -> Array:
    """For a number whose last code is a missing value."""
    missing = source.shape[1] - 1
    source_absence, target_absence = (np.column_stack([1 - side[:, -1], side[:, -1]]) for side in (source, target))
    absent = keep_level((code == missing).astype(np.intp), source_absence, target_absence, draw("absence"))
    return np.where(absent, missing, keep_rank(code, source[:, :-1], target[:, :-1], blur, draw))


def _rank(code: Array, source: Array, draw: Array) -> Array:
    """From 0 to 1. The draw breaks ties."""
    rows, up_to = np.arange(len(code)), source.cumsum(axis=1)
    return (up_to[rows, code] - draw * source[rows, code]) / up_to[:, -1].clip(_TINY)


def _blurred(rank: Array, blur: float, draw: Array) -> Array:
    """Mix a rank with noise on the normal scale. Uniform ranks stay uniform, and others come closer to it."""
    kept, noise = (ndtri(one.clip(_EDGE, 1 - _EDGE)) for one in (rank, draw))
    return ndtr(np.sqrt(1 - blur**2) * kept + blur * noise)


def _quantile(weights: Array, rank: Array) -> Array:
    up_to = weights.cumsum(axis=1)
    return (up_to[:, :-1] < rank[:, None] * up_to[:, -1:]).sum(axis=1)
