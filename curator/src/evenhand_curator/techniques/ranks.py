"""Where many values fall among a few sorted edges."""

import numpy as np

from evenhand_shared.records import Array

_SLOTS_AN_EDGE = 16
_MOST_SLOTS = 16_384
_CROWDED = -2
"""Still negative when 1 is added."""


def edges_below(edges: Array, values: Array) -> Array:
    """What `np.searchsorted(edges, values)` gives, several times sooner. A missing value is above them all.

    An even grid is laid over the edges. A value is compared with the edge in its own slot, and searched for only if
    that slot has several.
    """
    slots = min(_SLOTS_AN_EDGE * len(edges), _MOST_SLOTS)
    if len(edges) < 2 or (span := edges[-1] - edges[0]) < 1e-200:
        return np.searchsorted(edges, values)

    def slot_of(numbers: Array) -> Array:
        scaled = numbers - edges[0]
        scaled *= slots / span
        return np.fmin(scaled.clip(0, out=scaled), slots + 1, out=scaled).astype(np.intp)

    held = np.bincount(slot_of(edges), minlength=slots + 2)
    found = np.where(held > 1, _CROWDED, held.cumsum() - held).take(slot_of(values))
    found += values > np.append(edges, np.inf).take(found)
    if held.max() > 1:
        crowded = np.flatnonzero(found < 0)
        found[crowded] = np.searchsorted(edges, values[crowded])
    return found
