"""Is the any-model bound valid? Releases from populations so small in kinds that the truth is known exactly."""

import itertools

import numpy as np
import pandas as pd

from evenhand_curator.certificate.bound import any_model_bound
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import categorical
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.harness import heading, line, main

RELEASES, DELTA = 100, 0.05
KINDS = np.array(list(itertools.product(range(5), range(4))), float)


class Population:
    """Each group has its own chances of the twenty kinds of row, and each kind its own risk."""

    def __init__(self, seed):
        self.random, self.secret = np.random.default_rng(seed), Secret(bytes([seed % 256, seed // 256]))
        self.groups = self.random.choice([2, 3])
        kinds = self.random.dirichlet(np.full(len(KINDS), 2), self.groups)
        risk = 1 / (1 + np.exp(-(KINDS @ [0.7, 0.5] - 2.5 + self.random.normal(0, 0.5, kinds.shape))))
        self.joint = kinds[..., None] * np.stack([1 - risk, risk], axis=-1) / self.groups

    def people(self, group, kind):
        names, tokens = list("ABC")[: self.groups], self.random.integers(0, 2**63, (len(group), 2)).astype(np.uint64)
        features, protected = (
            pd.DataFrame(KINDS[kind], columns=["a", "b"]),
            pd.DataFrame({"g": categorical(group, names)}),
        )
        return People(features, protected, group, names, tokens, self.secret)

    def sample(self, size):
        group, kind, outcome = np.unravel_index(
            self.random.choice(self.joint.size, size, p=self.joint.ravel()), self.joint.shape
        )
        return self.people(group, kind), outcome

    def true_gap(self, sanitiser):
        group, kind = np.indices(self.joint.shape[:2]).reshape(2, -1)
        chances = sanitiser.segment_chances(self.people(group, kind)).reshape(*self.joint.shape[:2], -1)
        shares = np.einsum("gky,gkc->gyc", self.joint / self.joint.sum(axis=1, keepdims=True), chances)
        return np.abs(shares[:, None] - shares).sum(axis=-1).max() / 2


def hostile_gap(sanitiser, known, fresh):
    """A vendor who is told the groups flags the released rows that most favour one, for one outcome."""
    segments = (
        pd.concat([sanitiser.apply(people) for people, _ in (known, fresh)]).groupby(["a", "b"]).ngroup().to_numpy()
    )

    def gaps(segment, people, outcome):
        shares = np.zeros((len(people.group_names), 2, segments.max() + 1))
        np.add.at(shares, (people.group, outcome, segment), 1)
        shares /= shares.sum(axis=2, keepdims=True)
        return (shares[:, None] - shares).reshape(-1, shares.shape[2])

    learnt, real = gaps(segments[: len(known[1])], *known), gaps(segments[len(known[1]) :], *fresh)
    best = learnt.clip(0).sum(axis=1).argmax()
    return real[best][learnt[best] > 0].sum()


def validity():
    columns = "Mean true gap", "Mean bound", "Truth above the bound", "Hostile vendor above it"
    heading(f"δ = {DELTA}", "Technique", "Training / audit people", "Releases", *columns)
    # Few training people and many audit people is the hard case: the gap is large and the bound is tight.
    cases = [
        ("lfr, blind", 400, 30_000),
        ("lfr, blind", 4_000, 2_000),
        ("lfr, group", 400, 30_000),
        ("lfr, group", 4_000, 2_000),
        ("optimized", 1_500, 10_000),
    ]
    for place, (technique, training, audit) in enumerate(cases):
        name, _, balance = technique.partition(", ")
        setup, found = Setup(techniques=(LfrSettings(balance=balance or "auto"),)), []
        for seed in range(place * RELEASES, (place + 1) * RELEASES):
            population = Population(seed)
            sanitiser = Sanitiser.fit(name, *population.sample(training), setup)
            people, outcome = population.sample(audit)
            bound = any_model_bound(
                sanitiser.segment_chances(people), people.group, outcome, people.person, range(population.groups), DELTA
            )
            found.append(
                [
                    population.true_gap(sanitiser),
                    bound,
                    hostile_gap(sanitiser, population.sample(30_000), population.sample(60_000)),
                ]
            )
        truth, bound, hostile = np.array(found).T
        above = (f"{(gap > bound).mean():.1%}" for gap in (truth, hostile))
        line(technique, f"{training:,} / {audit:,}", len(found), float(truth.mean()), float(bound.mean()), *above)


if __name__ == "__main__":
    main({"validity": validity})
