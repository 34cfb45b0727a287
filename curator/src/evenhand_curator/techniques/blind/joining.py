"""Release several prototypes as one, where one has too few people or the multipliers could not balance them.

Multipliers cannot part equal rows, so on a table with few kinds of row some imbalance remains. Joining
prototypes never adds to it, and one alone has none.
"""

from collections.abc import Callable

import numpy as np

from evenhand_shared.records import Array


def join_prototypes(
    centres: Array, mass: Array, gaps: Array, tolerance: Array, is_small: Callable[[Array], Array]
) -> Array:
    """Each prototype's segment. `gaps` are sums of tilts, and `tolerance` is the χ² distance that each entry may keep.

    `is_small` says which segments have too few people, given each prototype's segment. Those go to their nearest
    neighbour. Then the pair goes first whose joining removes the most imbalance for the distance that it adds.
    """
    segment, mass = np.arange(len(centres)), mass.clip(1e-9)
    while segment.max():
        members = np.eye(segment.max() + 1)[segment].T
        shares = members @ mass / mass.sum()
        means = members @ (mass[:, None] * centres) / (members @ mass)[:, None]
        leaning = members @ gaps / shares[:, None] - gaps.sum(axis=0)
        small, uneven = is_small(segment), shares @ leaning**2 > tolerance
        distances = _squared_distances(means) + np.diag(np.full(len(means), np.inf)) + 1e-12
        if small.any():
            pair = small.argmax(), distances[small.argmax()].argmin()
        elif uneven.any():
            relief = _squared_distances(leaning[:, uneven] / np.sqrt(tolerance[uneven]))
            sizes = shares[:, None] * shares / (shares[:, None] + shares)
            pair = divmod((sizes * relief / distances).argmax(), len(means))
        else:
            break
        segment = np.unique(np.where(segment == pair[0], pair[1], segment), return_inverse=True)[1]
    return segment


def _squared_distances(points: Array) -> Array:
    return ((points[:, None] - points) ** 2).sum(axis=2)
