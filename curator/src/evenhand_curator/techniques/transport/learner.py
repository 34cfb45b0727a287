"""One column's weights while the network is being trained."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from evenhand_curator.techniques.transport.network import hats
from evenhand_shared.records import Array

WIDTH = 64
_KNOTS = 10
_FREE_PEOPLE = 50
"""A value that this many people have gets half the freedom to differ from its neighbours."""
_DIRECT_GAIN = 3
"""The context's direct effect learns this much faster, since a group can shift a column by many log-odds."""


@dataclass(frozen=True)
class Column:
    codes: Array
    exact_counts: Array
    """By code: the people who have that very value."""
    ranges: int
    """How many of the codes, from the first, are numbers in order."""


class Learner:
    """A value's weights are its own, plus for a number a smooth curve through its neighbours'."""

    def __init__(self, column: Column, contexts: int, random: np.random.Generator) -> None:
        counts = np.bincount(column.codes, minlength=len(column.exact_counts)) + 0.1
        curve = _curve(counts, column.ranges)
        self.curve, self.base = tensor(curve), tensor(np.log(counts / counts.sum()))
        self.freedom = tensor(column.exact_counts / (column.exact_counts + _FREE_PEOPLE))[:, None]
        self.parts = [WIDTH, WIDTH, contexts]
        # Only the embedding starts away from zero, so an untrained network moves nobody.
        spread = np.repeat([0.2, 0, 0], self.parts)
        self.own = weights(random.normal(0, spread / 10 if curve.size else spread, (len(counts), len(spread))))
        self.smooth = weights(random.normal(0, spread, (curve.shape[1], len(spread))))
        self.hidden = weights(random.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)))
        self.shift, self.bias = weights(np.zeros(WIDTH)), weights(np.zeros(WIDTH))

    @property
    def parameters(self) -> list[torch.Tensor]:
        return [self.own, self.smooth, self.hidden, self.shift, self.bias]

    @property
    def decaying(self) -> list[torch.Tensor]:
        """Not the context's direct effect: shrinking that would leave the group in the column."""
        return [self.own.detach()[:, : 2 * WIDTH], self.smooth.detach()[:, : 2 * WIDTH], self.hidden.detach()]

    def arrays(self) -> dict[str, Any]:
        """The fields of a `Conditional`."""
        by_value = torch.addmm(self.freedom * self.own, self.curve, self.smooth)
        embedding, from_hidden, direct = by_value.split(self.parts, dim=1)
        return {
            "shift": self.shift,
            "hidden": self.hidden,
            "bias": self.bias,
            "from_hidden": from_hidden,
            "from_context": _DIRECT_GAIN * direct,
            "base": self.base,
            "embedding": embedding,
        }


def tensor(array: Array) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32)


def weights(array: Array) -> torch.Tensor:
    return tensor(array).requires_grad_()


def _curve(counts: Array, ranges: int) -> Array:
    """By code and knot. Knots are spaced by the root of the counts, so that a long thin tail gets its share."""
    if ranges <= 2:
        return np.zeros((len(counts), 0))
    room = np.sqrt(counts[:ranges])
    place = room.cumsum() - room / 2
    return np.pad(hats(place, np.linspace(place[0], place[-1], _KNOTS)), ((0, len(counts) - ranges), (0, 0)))
