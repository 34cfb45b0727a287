"""What `transport` promises beyond the contract. The tables are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import evenhand_vendor
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_curator.techniques.transport.coupling import keep_level, keep_rank, keep_rank_or_absence
from evenhand_curator.techniques.transport.scale import Scale
from evenhand_curator.techniques.transport.technique import TransportSettings
from tests.benchmarks.adversary import attack
from tests.benchmarks.measures import agreements
from tests.registers import as_people, make_register

LINEAR = Setup(techniques=(TransportSettings(risk_model="lr"),))


class Trial:
    """Fitted on the first rows of a table, and judged on the others."""

    def __init__(self, table, training, setup=LINEAR):
        self.people, self.outcome = as_people(table)
        self.setup, self.trains = setup, np.arange(len(table)) < training
        self.sanitiser = Sanitiser.fit("transport", self.people[self.trains], self.outcome[self.trains], setup)
        self.released = self.sanitiser.release(self.people, self.outcome, self.trains).features

    def adversary(self, features):
        fresh = ~self.trains
        strata, judged = self.setup.strata(self.outcome[fresh]), np.arange(fresh.sum()) % 2 == 0
        return max(auc for auc, _ in attack(features[fresh], self.people.group[fresh], strata, judged).values())

    def auc(self, features, model):
        fitted = evenhand_vendor.fit(features[self.trains], self.outcome[self.trains], model)
        return roc_auc_score(self.outcome[~self.trains], fitted.score(features[~self.trains]))


def with_giveaways(table):
    """A value, a missing value and a heap that one group alone has, and a band that follows the age."""
    random, rows, man = np.random.default_rng(7), len(table), table["gender"] == "M"
    return table.assign(
        ward=np.where(man & (random.random(rows) < 0.4), "prostate", random.choice(["east", "west"], rows)),
        weight=np.where(~man & (random.random(rows) < 0.5), np.nan, random.normal(70, 9, rows).round()),
        hours=np.where(man & (random.random(rows) < 0.3), 37, random.integers(10, 60, rows)),
        band=np.where(table["age"] < 80, "under 80", "80 or more"),
    )


@pytest.fixture(scope="module")
def trial():
    return Trial(with_giveaways(make_register(12_000)), 5_000)


def test_the_group_is_hidden_in_rows_that_stay_their_own(trial):
    assert trial.adversary(trial.people.features) > 0.9
    assert trial.adversary(trial.released) < 0.57
    kept = agreements(trial.people.features, trial.released)
    assert kept["age"] > 0.9
    assert np.mean(list(kept.values())) > 0.7
    assert trial.released.duplicated().mean() < 0.01


def test_no_value_belongs_to_one_group(trial):
    women, men = (trial.released[trial.people.group == group] for group in (0, 1))
    # In the true rows the groups' shares are 0.4, 0.5 and 0.3 apart.
    shares = [
        np.mean([rows["ward"] == "prostate", rows["weight"].isna(), rows["hours"] == 37], axis=1)
        for rows in (women, men)
    ]
    assert shares[0] == pytest.approx(shares[1], abs=0.05)
    assert np.min(shares) > 0.1
    assert set(women["height"]) == set(men["height"])


def test_a_column_that_another_determines_follows_it(trial):
    assert list(trial.released["band"] == "under 80") == list(trial.released["age"] < 80)


def test_strange_rows_get_values_that_others_have(trial):
    strange = trial.people.features[:2].assign(age=[np.nan, 500], height=[-1e300, np.nan])
    released = trial.sanitiser.apply(replace(trial.people[:2], features=strange, group=np.array([-1, 0])))
    assert all(column.isin(trial.released[name]).all() for name, column in released.items())


def test_the_thread_count_does_not_matter():
    import torch

    people, outcome = as_people(make_register(600))
    before, fits = torch.get_num_threads(), set()
    for threads in (2, before):
        torch.set_num_threads(threads)
        fits.add(Sanitiser.fit("transport", people, outcome, LINEAR).to_json())
        assert torch.get_num_threads() == threads
    assert len(fits) == 1


def test_three_groups_under_parity():
    trial = Trial(
        make_register(10_000, groups=("F", "X", "M")), 4_000, replace(LINEAR, policy=Policy(criterion="parity"))
    )
    assert trial.adversary(trial.people.features) > 0.8
    assert trial.adversary(trial.released) < 0.57


def test_the_vendors_trees_beat_a_linear_risk_model():
    table, random = make_register(12_000), np.random.default_rng(7)
    pills, stairs = random.normal(size=(2, len(table))).round(2)
    risk = 1.5 * pills * stairs + table["frailty"].fillna(0) + 0.6 * (table["gender"] == "M") - 1.2
    trial = Trial(table.assign(pills=pills, stairs=stairs, fell=(random.random(len(table)) < expit(risk)) * 1), 5_000)
    curators = trial.auc(trial.people.features.assign(group=trial.people.group), "lr")
    assert trial.auc(trial.released, "xgboost") > curators + 0.03
    assert trial.adversary(trial.released) < 0.57


def test_a_larger_table_carries_more_columns_and_the_telling_ones_first():
    noise = pd.DataFrame(np.random.default_rng(7).integers(0, 2, (2_000, 20))).add_prefix("aid ")
    people, outcome = as_people(make_register(2_000).join(noise))
    people = replace(people, features=people.features.assign(constant=1.0))
    small, large = (Sanitiser.fit("transport", people[:rows], outcome[:rows], LINEAR) for rows in (700, 2_000))
    assert 0 < len(large.technique.left_out) < len(small.technique.left_out)
    for sanitiser in (small, large):
        carried, left_out = list(sanitiser.apply(people[:5])), sanitiser.technique.left_out
        assert carried == [name for name in people.features if name not in left_out]
        assert {"age", "frailty"} <= set(carried)
        assert "constant" in left_out


def test_a_person_with_many_rows_counts_once():
    table = make_register(1_500)
    frequent = table[(table["aid"] == "alarm") & (table["gender"] == "M")]
    trial = Trial(pd.concat([table, *[frequent] * 8, make_register(3_000, 1, first=2_000)]), 1_500 + 8 * len(frequent))
    women, men = (trial.released["aid"][~trial.trains & (trial.people.group == group)] for group in (0, 1))
    assert (women == "alarm").mean() == pytest.approx((men == "alarm").mean(), abs=0.06)


@pytest.mark.parametrize(
    "carry",
    [
        lambda *sides, draw: keep_level(*sides, draw("level")),
        lambda *sides, draw: keep_rank(*sides, 0.3, draw),
        lambda *sides, draw: keep_rank_or_absence(*sides, 0.3, draw),
    ],
    ids=["level", "rank", "rank or absence"],
)
def test_a_value_from_the_source_comes_to_follow_the_target(carry):
    random, source, target = np.random.default_rng(0), [0.5, 0.1, 0.3, 0.1], [0.2, 0.3, 0.1, 0.4]
    code = random.choice(4, 50_000, p=source)
    sides = (np.tile(side, (len(code), 1)) for side in (source, target))
    carried = carry(code, *sides, draw=lambda _: random.random(len(code)))
    assert np.bincount(carried) / len(code) == pytest.approx(target, abs=0.01)


def test_nothing_moves_between_equal_distributions():
    random = np.random.default_rng(0)
    chances, code = random.dirichlet(np.ones(5), 1_000), random.integers(0, 5, 1_000)
    assert list(keep_level(code, chances, chances, random.random(1_000))) == list(code)
    assert list(keep_rank_or_absence(code, chances, chances, 0, lambda _: random.random(1_000))) == list(code)


def test_every_released_number_stands_for_enough_people():
    column = pd.Series(np.append(np.zeros(900), np.random.default_rng(0).lognormal(8, 2, 100)), name="gain")
    scale = Scale.fit(column, min_cell=5)
    released = scale.column(scale.codes(column))
    assert released.value_counts().min() >= 5
    assert list(released == 0) == list(column == 0)
    assert released.max() < column.max()


@pytest.mark.parametrize("value", [1.0, np.nan, "same"])
def test_a_table_with_nothing_to_carry_still_gives_rows(value):
    people, outcome = as_people(make_register(200))
    column = pd.Series([value] * 200, dtype="category" if value == "same" else float)
    people = replace(people, features=pd.DataFrame({"only": column}))
    sanitiser = Sanitiser.fit("transport", people, outcome, Setup())
    pd.testing.assert_frame_equal(sanitiser.apply(people), people.features)
    assert sanitiser.apply(people[:0]).shape == (0, 1)
