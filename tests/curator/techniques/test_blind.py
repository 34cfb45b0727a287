"""Blind lfr, and the choice between it and balancing by group."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.blind import prototypes
from evenhand_curator.techniques.blind.joining import join_prototypes
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.lfr_choice import advantage_of_group
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.measures import fidelity
from tests.curator.techniques.test_methods import people
from tests.registers import as_people, make_register

PEOPLE, OUTCOME = as_people(make_register(30_000, groups=("F", "X", "M")))
TRAINING, NEW = slice(6_000), slice(6_000, None)


def fit(rows=PEOPLE[TRAINING], outcome=OUTCOME[TRAINING], policy=None, **own):
    return Sanitiser.fit("lfr", rows, outcome, Setup(Policy(**policy or {}), (LfrSettings(**own),)))


def widest_gap(segment, group):
    """The total variation distance between the two groups that differ most."""
    shares = pd.crosstab(group, segment, normalize="index").to_numpy()
    return np.abs(shares[:, None] - shares).sum(axis=2).max() / 2


def segments(sanitiser, rows):
    return sanitiser.segment_chances(rows).argmax(axis=1)


@pytest.fixture(scope="module")
def blind():
    return fit(balance="blind")


def test_three_groups_use_many_prototypes_alike_and_people_resemble_theirs(blind):
    new, segment = PEOPLE[NEW], segments(blind, PEOPLE[NEW])
    unbalanced = segments(fit(replace(PEOPLE[TRAINING], group=PEOPLE.group[TRAINING] * 0), balance="blind"), new)
    for outcome in (0, 1):
        rows = OUTCOME[NEW] == outcome
        assert widest_gap(segment[rows], new.group[rows]) < 0.13 < 0.3 < widest_gap(unbalanced[rows], new.group[rows])
    assert len(blind.apply(new).drop_duplicates()) > 24
    assert fidelity(new.features, blind.apply(new)) > 0.55


def test_neither_the_number_nor_the_group_of_a_new_person_counts(blind):
    new = PEOPLE[NEW][:1000]
    others = replace(new, tokens=new.tokens[::-1], group=np.full(1000, -1), protected=new.protected[[]])
    pd.testing.assert_frame_equal(blind.apply(others), blind.apply(new))


def test_the_size_of_the_batches_changes_nothing(blind, monkeypatch):
    whole = blind.apply(PEOPLE[:1000])
    monkeypatch.setattr(prototypes, "_BATCH_ROWS", 333)
    pd.testing.assert_frame_equal(blind.apply(PEOPLE[:1000]), whole)


def test_the_fit_is_the_same_on_any_number_of_threads(blind):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with threadpool_limits(3):
        again = fit(balance="blind")
    torch.set_num_threads(before)
    assert again.to_json() == blind.to_json()


def test_scoring_does_not_load_torch(blind, tmp_path):
    (tmp_path / "stored").write_bytes(blind.to_json())
    script = f"""
import sys, pathlib
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.registers import as_people, make_register
Sanitiser.from_json(pathlib.Path({str(tmp_path / "stored")!r}).read_bytes(), "").apply(as_people(make_register(99))[0])
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_every_prototype_stands_for_enough_people_however_many_rows_they_have():
    rows = np.arange(600).repeat(3)
    sanitiser = fit(PEOPLE[rows], OUTCOME[rows], {"min_cell": 20}, balance="blind", prototypes=64)
    released = sanitiser.apply(PEOPLE[:600], trains=True).astype(str).value_counts(dropna=False)
    assert len(released) > 3
    assert released.min() >= 20


def test_a_group_that_owes_nothing_to_the_data_costs_little():
    def auc(group):
        rows = replace(PEOPLE[:3000], group=group)
        segment = segments(fit(rows, OUTCOME[:3000], balance="blind"), PEOPLE[NEW])
        return roc_auc_score(OUTCOME[NEW], pd.Series(OUTCOME[NEW]).groupby(segment).transform("mean"))

    assert auc(PEOPLE[:3000].fold("unrelated", 2)) > auc(np.zeros(3000, int)) - 0.02


def hard_to_infer(size=12_000):
    """The one column says as much of the risk as of the group, and has only four values."""
    random = np.random.default_rng(0)
    group = random.integers(0, 2, size)
    count = random.binomial(3, 0.35 + 0.3 * group)
    return people(np.where(group, "M", "F"), count=count), (random.random(size) < 0.1 + 0.25 * count).astype(int)


def test_where_equal_rows_cannot_be_parted_it_gives_up_accuracy_and_not_the_group():
    rows, outcome = hard_to_infer()
    sanitiser = fit(rows, outcome, {"chance_at_scoring": False})
    assert (sanitiser.technique.balance, sanitiser.technique.reason) == ("blind", "policy")
    for one in (outcome == 0, outcome == 1):
        assert widest_gap(rows.features["count"].to_numpy()[one], rows.group[one]) > 0.3
        assert widest_gap(segments(sanitiser, rows)[one], rows.group[one]) < 0.07


def test_auto_uses_the_group_only_where_that_is_allowed_and_clearly_better():
    by_group = fit(*hard_to_infer())
    assert (by_group.technique.reason, by_group.traits.uses_group) == ("accuracy", True)
    assert "clearly worse" in by_group.technique.describe()
    assert not fit(*hard_to_infer(), {"group_at_scoring": False}).traits.uses_group

    random = np.random.default_rng(0)
    group, frailty = random.integers(0, 2, 4000), random.normal(size=4000)
    rows = people(np.where(group, "M", "F"), height=random.normal(3 * group), frailty=frailty)
    blind = fit(rows, (random.logistic(size=4000) < 1.5 * frailty + 0.5 * group).astype(int))
    assert (blind.technique.reason, blind.traits.uses_group, blind.traits.uses_chance) == ("as good", False, False)
    assert "guessed from your other data" in blind.technique.describe()


def test_a_blind_fit_that_leaks_loses_however_accurate_it_is():
    rows, outcome = hard_to_infer()
    assert advantage_of_group(rows, outcome, rows.features["count"].to_numpy(), Setup()) == "balance"


def test_prototypes_that_lean_opposite_ways_are_joined_and_the_others_left():
    centres, gaps = np.array([[0.0], [1], [2], [3]]), np.array([[0], [0.2], [-0.2], [0]])
    segment = join_prototypes(centres, np.ones(4), gaps, np.array([0.02]), lambda segment: np.bincount(segment) < 1)
    assert list(segment) == [0, 1, 1, 2]


def test_a_wide_table_is_scored_by_its_telling_columns():
    random = np.random.default_rng(0)
    columns = random.normal(size=(260, 1500))
    rows = people("FM" * 750, **{f"x{place}": column for place, column in enumerate(columns)})
    outcome = (random.logistic(size=1500) < 3 * columns[-1]).astype(int)
    sanitiser = fit(rows[:1000], outcome[:1000], balance="blind")
    assert len(sanitiser.technique.method.space.inference.whole.outcome.encoding.columns) < 260
    assert roc_auc_score(outcome[1000:], sanitiser.apply(rows[1000:])["x259"]) > 0.87


def test_a_blind_fit_of_format_1_still_moves_everyone_by_chance_alone():
    stored = json.loads(fit(balance="group").to_json())
    old = Sanitiser.checked(stored | {"format": 1, "technique": stored["technique"]["method"] | {"blind": True}}, "")
    assert (old.technique.balance, old.traits.uses_group, old.traits.uses_chance) == ("blind", False, True)
