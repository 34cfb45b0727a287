"""Merge balanced segments into fewer. They stay balanced, and fewer segments give a tighter bound."""

import numpy as np

from evenhand_shared.records import Array

_AUC_TOLERANCE = 0.004
_MOST_SEGMENTS = 16


def merge_segments(counts: Array, wanted: int | None, min_cell: int) -> Array:
    """A 0/1 matrix from segments to merged segments, given each segment's expected negatives and positives.

    Neighbours in risk are merged so as to keep the most AUC: into `wanted` segments, or else into the
    fewest that lose next to none of it.
    """
    order = np.argsort(counts[:, 1] / (counts.sum(axis=1) + 1e-12), kind="stable")
    before = np.pad(counts[order].cumsum(axis=0), ((1, 0), (0, 0)))
    negatives, positives = (before / before[-1]).T
    # The AUC that one merged segment earns, for every first and last segment that it could have.
    area = (positives - positives[:, None]) * (negatives + negatives[:, None]) / 2
    # Draws are random, so a segment must expect well over `min_cell` people to be sure of having that many.
    least = min(4 * min_cell, before[-1].sum() / 4)
    area[before.sum(axis=1) - before.sum(axis=1)[:, None] < least] = -np.inf

    best, starts, aucs = area[0], [np.zeros(len(area), np.intp)], [area[0, -1]]
    for _ in range(1, min(wanted or _MOST_SEGMENTS, len(counts))):
        totals = best[:, None] + area
        best = totals.max(axis=0)
        starts.append(totals.argmax(axis=0))
        aucs.append(best[-1])
    segments = 1 + int(np.argmax(np.array(aucs) >= max(aucs) - (1e-12 if wanted else _AUC_TOLERANCE)))

    merged, end = np.zeros((len(counts), segments)), len(counts)
    for place in reversed(range(segments)):
        merged[order[starts[place][end] : end], place] = 1
        end = int(starts[place][end])
    return merged
