import numpy as np
import pandas as pd
import pytest

from evenhand_curator.linear_programme import cheapest
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.segments.balancing import Balancing, MoveLimits
from evenhand_curator.techniques.segments.shares import Placement
from evenhand_shared.errors import EvenhandError
from tests.registers import as_people


def test_the_cheapest_solution():
    assert cheapest(np.array([3, 1, 2]), np.array([[1, 1, 1], [1, -1, 0]]), np.array([1, 0.2])) @ [3, 1, 2] == (
        pytest.approx(2.2)
    )


def test_no_solution_is_an_error():
    with pytest.raises(EvenhandError, match="infeasible"):
        cheapest(np.ones(1), np.ones((2, 1)), np.array([1, 2]))


def test_a_large_table_that_leaves_most_cells_empty_is_balanced():
    rows, random = 150_000, np.random.default_rng(0)
    group = random.integers(0, 4, rows)
    people, _ = as_people(
        pd.DataFrame({"gender": group, "age": random.random(rows), "fell": random.integers(0, 2, rows)}), person=None
    )
    for _ in range(24):
        answers = random.random((rows, 2)) < random.uniform(0.05, 0.6, 2) + 0.05 * group[:, None]
        outcome = (random.random(rows) < 0.02 + answers @ random.uniform(0, 0.2, 2) + 0.01 * group).astype(int)
        cell = random.permutation(16)[answers @ [1, 2]]
        fitted = Balancing.fit(people, Placement(cell, 16), outcome, Setup(), MoveLimits())
        chances = fitted.chances[people.group, cell]
        reached = [chances[(people.group == one) & (outcome == 0)].mean(axis=0) for one in range(4)]
        assert np.ptp(reached, axis=0).max() < 0.01
