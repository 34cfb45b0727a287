import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from evenhand_curator import propose_settings, read_table
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.proposing.hindsight import _auc, columns_that_tell_the_outcome
from tests.conftest import INIT
from tests.real_tables import TABLES
from tests.registers import make_register

REGISTER = make_register(3000)
HONEST = REGISTER[["age", "height", "frailty", "aid"]].astype({"aid": "category"})
FELL, PERSON = REGISTER["fell"].to_numpy(), np.arange(3000)


@pytest.mark.parametrize("span", [1_000, 50_000])
def test_a_difference_of_two_days_is_found(span):
    random = np.random.default_rng(0)
    start = random.integers(0, span, 3000)
    end = start + np.where(FELL, random.integers(0, 730, 3000), random.integers(730, 1200, 3000))
    noise = pd.DataFrame(random.normal(size=(3000, 30))).add_prefix("noise")
    features = HONEST.assign(start=start, end=end).join(noise)
    assert columns_that_tell_the_outcome(features, FELL, PERSON) == ["start", "end"]


def test_follow_up_spread_over_several_columns_is_found():
    place = np.random.default_rng(0).integers(0, 3, 3000)
    after = {
        "ward": pd.Categorical(np.where(FELL & (place == 0), "ortho", "none")),
        "x-rays": np.where(FELL & (place == 1), 1.0, np.nan),
        "visits": FELL * (place == 2),
    }
    assert columns_that_tell_the_outcome(HONEST.assign(**after), FELL, PERSON) == list(after)


def test_the_auc_is_scikit_learns_also_with_ties():
    score = REGISTER["age"].to_numpy() // 5
    assert _auc(score, FELL == 1) == pytest.approx(roc_auc_score(FELL, score))


def test_init_finds_a_rule_that_takes_two_columns(office):
    place = np.random.default_rng(5).integers(0, 2, 3000)
    office.save(REGISTER.assign(ward=place, visits=place ^ FELL)[["gender", "fell", "ward", "visits"]])
    assert office.curator(*INIT)["tell_the_outcome"] == ["ward", "visits"]


def test_honest_small_and_repeated_rows_tell_nothing():
    assert columns_that_tell_the_outcome(HONEST.assign(empty=np.nan, same=1), FELL, PERSON) == []
    assert columns_that_tell_the_outcome(HONEST[:12], FELL[:12], PERSON[:12]) == []
    again = np.repeat(np.arange(100), 30)
    assert columns_that_tell_the_outcome(HONEST.iloc[again], FELL[again], again) == []


@pytest.mark.parametrize("name", TABLES)
def test_real_tables_tell_nothing(real, name):
    whole = read_table(real(name).path, [real(name).outcome])
    sample = whole.rows(np.random.default_rng(0).random(len(whole)) * len(whole) < 6000)
    settings = propose_settings(sample, **real(name).roles)
    table, outcome = with_known_outcome(sample, settings.roles)
    person = person_codes(table, settings.roles.person)
    assert columns_that_tell_the_outcome(table.typed(settings.features), outcome, person) == []
