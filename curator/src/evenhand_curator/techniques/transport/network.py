"""Each column's distribution, given the columns before it, the group and the risk.

A row's state starts from its context, which is its group and risk, and each column adds its value's embedding.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import Field

from evenhand_curator.dataset.people import People
from evenhand_shared.records import Array, Record, StoredArray

_relu = partial(np.maximum, 0)
_KNOTS = 9
_TRUSTED_PEOPLE = 20
"""A group of this size is modelled halfway between itself and everyone."""


class Context(Record):
    """What the network is told of a row's group and risk segment."""

    segments: int = Field(alias="cells")
    trust: StoredArray
    """By group: how far it counts as itself, and not as everyone. The unseen group is last, and has none."""

    @classmethod
    def fit(cls, people: People, segments: int) -> Self:
        sizes = people.headcount(people.group.astype(np.intp), len(people.group_names) + 1)
        return cls(segments=segments, trust=sizes / (sizes + _TRUSTED_PEOPLE))

    def of(self, group: Array, segment: Array) -> Array:
        own = np.diag(self.trust)
        own[:, -1] = 1 - self.trust
        place = 2 * segment / max(self.segments - 1, 1) - 1
        return np.column_stack([own[group], hats(place, np.linspace(-1, 1, min(_KNOTS, self.segments))), 2 * place])


class Conditional(Record):
    """One column's part of the network. While it is being trained, its arrays are torch's."""

    shift: StoredArray
    hidden: StoredArray
    bias: StoredArray
    from_hidden: StoredArray
    from_context: StoredArray
    base: StoredArray
    embedding: StoredArray

    def logits(self, state: Any, context: Any, relu: Callable[[Any], Any] = _relu) -> Any:
        units = relu(relu(state + self.shift) @ self.hidden + self.bias)
        return units @ self.from_hidden.T + context @ self.from_context.T + self.base


class Network(Record):
    start: StoredArray
    """From the context to the first state."""
    conditionals: list[Conditional]


def hats(values: Array, knots: Array) -> Array:
    """Each value as a mixture of the two knots around it."""
    return np.column_stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))])
