"""Fitting the network by maximum likelihood, in torch."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy, embedding

from evenhand_curator.dataset.people import UNSEEN_GROUP
from evenhand_curator.techniques.transport.learner import WIDTH, Column, Learner, tensor, weights
from evenhand_curator.techniques.transport.network import Conditional, Context, Network
from evenhand_shared.progress import track
from evenhand_shared.records import Array
from evenhand_vendor.descent import Adam

_EPOCHS = 10
_LEAST_STEPS, _MOST_STEPS, _WARMING_STEPS = 60, 2_000, 20
_MOST_COLUMN_STEPS = 30_000
_LEAST_BATCH, _MOST_BATCH = 128, 512
_RATE = 0.17
"""Over the root of the steps."""
_DECAY, _DECAY_POWER = 220, 0.75
"""Over the people to that power. Weaker, a small table's noise is learnt; stronger, its real ties are not."""
_GROUPLESS_SHARE = 0.25


@dataclass(frozen=True)
class Rows:
    columns: list[Column]
    group: Array
    segment: Array
    person: Array


def fit_network(rows: Rows, context: Context, seed: int) -> Network:
    """Minimise -Σ_j log p(x_j | earlier x, group, risk segment), with each person drawn equally often.

    The group is hidden in part of each batch, so the same weights also give p(x_j | earlier x, risk segment) for
    everyone together. The two then differ where the groups do, and not by the noise of two separate fits.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the matrices are small, and sums then come out the same on any number of cores
    try:
        return _descend(rows, context, np.random.default_rng(seed))
    finally:
        torch.set_num_threads(threads)


def _descend(rows: Rows, context: Context, random: np.random.Generator) -> Network:
    people = int(rows.person.max()) + 1
    size = int(np.clip(people // 128, _LEAST_BATCH, _MOST_BATCH))
    steps = min(max(_EPOCHS * people // size, _LEAST_STEPS), _MOST_STEPS, _MOST_COLUMN_STEPS // len(rows.columns))
    batches = _one_row_a_person(rows.person, steps * size, random).reshape(steps, size)
    is_groupless = np.arange(size) < _GROUPLESS_SHARE * size

    contexts = context.of(rows.group[:1], rows.segment[:1]).shape[1]
    start = weights(random.normal(0, 0.3, (contexts, WIDTH)))
    learners = [Learner(column, contexts, random) for column in rows.columns]
    adam = Adam([start, *(parameter for learner in learners for parameter in learner.parameters)])
    decaying = [start.detach(), *(part for learner in learners for part in learner.decaying)]
    for step in track(range(steps), "Learning how the columns go together"):
        batch = batches[step]
        given = tensor(context.of(np.where(is_groupless, UNSEEN_GROUP, rows.group[batch]), rows.segment[batch]))
        state, loss = given @ start, torch.zeros(())
        for learner, column in zip(learners, rows.columns, strict=True):
            arrays, codes = learner.arrays(), torch.as_tensor(column.codes[batch])
            loss = loss + cross_entropy(Conditional(**arrays).logits(state, given, torch.relu_), codes)
            state = state + embedding(codes, arrays["embedding"])
        rate = _RATE / steps**0.5 * min(1, (step + 1) / _WARMING_STEPS, 2 * (1 - step / steps))
        adam.descend(loss, rate)
        for part in decaying:
            part.mul_(np.exp(-rate * _DECAY / people**_DECAY_POWER))
    learnt = [{name: part.detach().numpy().copy() for name, part in one.arrays().items()} for one in learners]
    return Network(start=start.detach().numpy(), conditionals=[Conditional(**arrays) for arrays in learnt])


def _one_row_a_person(person: Array, count: int, random: np.random.Generator) -> Array:
    """`count` rows, in rounds that each take one row of every person."""
    rows, sizes = np.argsort(person, kind="stable"), np.bincount(person)
    chosen = np.concatenate([random.permutation(len(sizes)) for _ in range(count // len(sizes) + 1)])[:count]
    return rows[(sizes.cumsum() - sizes)[chosen] + random.integers(sizes[chosen])]
