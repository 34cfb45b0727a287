import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from evenhand_curator import link, prepare, propose_settings, verify
from evenhand_curator.certificate import attacks
from evenhand_curator.certificate.bound import any_model_bound, margin
from evenhand_shared.errors import Refused
from evenhand_vendor import train
from tests.registers import ROLES, SECRET, make_register

TABLE = make_register(16_000)


def released(technique, table=TABLE, **options):
    return prepare(table, technique=technique, secret=SECRET, **ROLES | options)


def test_drop_fails_and_names_its_proxies():
    certificate = released("drop").certificate
    assert (certificate["verdict"], certificate["any_model_bound"]) == ("fail", None)
    assert certificate["concealment"]["low"] > 0.75 and certificate["concealment"]["balanced_error_rate"] < 0.3
    assert list(certificate["concealment"]["proxies"])[:2] == ["height", "aid"]


def test_optimized_conceals_and_states_its_cost():
    certificate = released("optimized").certificate
    model = certificate["fairness"]["models"]["xgboost"]
    assert (certificate["concealment"]["verdict"], certificate["concealment"]["proxies"]) == ("pass", {})
    assert model["before"]["verdict"] == "fail" != model["after"]["verdict"]
    assert model["change"]["groups"]["M"]["extra_missed_per_1000"] > 0
    assert model["measures"]["after"]["discrimination"] < model["measures"]["before"]["discrimination"]
    assert 0 < certificate["any_model_bound"] < 0.15


def test_the_look_up_adversary_finds_values_that_only_one_group_takes():
    marked = TABLE.assign(height=np.random.default_rng(1).integers(0, 600, len(TABLE)) + 0.5 * (TABLE["gender"] == "M"))
    release = prepare(marked, propose_settings(TABLE, **ROLES), technique="drop", secret=SECRET)
    assert release.certificate["concealment"]["adversaries"]["look-up"]["auc"] > 0.9


def test_what_a_sample_is_too_small_to_find_is_still_found(monkeypatch):
    monkeypatch.setattr(attacks, "_FIRST", (100, 10**6))
    monkeypatch.setattr(attacks, "_LEAST_KNOWN", 100)
    code = np.random.default_rng(1).integers(0, 1_500, len(TABLE))
    table = TABLE[["citizen", "gender", "fell"]].assign(code=code + 0.5 * (TABLE["gender"] == "M"))
    settings = propose_settings(table.assign(code=TABLE["height"]), **ROLES)
    concealment = prepare(table, settings, technique="drop", secret=SECRET).certificate["concealment"]
    assert concealment["verdict"] == "fail" and concealment["auc"] > 0.9


def test_a_release_that_reveals_more_than_drop_is_refused():
    random, men = np.random.default_rng(0), TABLE["gender"] == "M"
    # Repaired one at a time, the parts no longer add up to the total, and they miss it by group.
    size, other = random.normal(0, np.where(men, 1.6, 1)), random.normal(0, np.where(men, 1, 1.6))
    table = TABLE[["citizen", "gender", "fell"]].assign(size=size, other=other, total=size + other)
    with pytest.raises(Refused, match="reveals more of the group than simply dropping"):
        released("di", table)


def test_intersections_and_a_tiny_group_are_all_mentioned():
    table = TABLE.assign(town=np.resize(["North", "South"], len(TABLE)))
    table.loc[:2, "gender"] = "X"
    release = released("lfr", table, protected=["gender", "town"])
    assert "town" not in release.bundle and release.certificate["concealment"]["auc"] < 0.57
    assert "X / North and X / South" in release.report["findings"][-1]
    assert "Not covered" in release.report["findings"][-2]


@pytest.mark.parametrize(("people", "other_people"), [(5, 5), (30, 400), (500, 900), (3000, 3000)])
def test_the_margin_holds_exactly_and_beats_hoeffding_on_large_tables(people, other_people):
    allowed, shares = margin(people, other_people, 0.05), np.arange(people + 1) / people
    for one in np.linspace(0.02, 0.98, 13):
        for other in np.linspace(0.02, 0.98, 13):
            short = binom.sf((shares - (one - other) + allowed) * other_people, other_people, other)
            assert binom.pmf(np.arange(people + 1), people, one) @ short <= 0.05
    hoeffding = np.sqrt(np.log(20) / 2 * (1 / people + 1 / other_people))
    assert allowed <= hoeffding * (0.8 if people >= 3000 else 1 + 1e-9)


def test_the_bound_is_exceeded_no_more_often_than_stated():
    random, group, exceeded = np.random.default_rng(0), np.arange(4000) % 2, 0
    for _ in range(500):
        cell = (random.random(4000) < 0.4 + 0.2 * group).astype(int)
        exceeded += any_model_bound(np.eye(2)[cell], group, group * 0, np.arange(4000), [0, 1], 0.05) < 0.2
    assert 0 < exceeded <= 25


def test_repeated_rows_do_not_tighten_the_bound():
    chances, group = np.eye(3)[np.random.default_rng(0).integers(0, 3, 600)], np.arange(600) % 2
    bounds = [
        any_model_bound(chances[rows], group[rows], rows * 0, rows, [0, 1], 0.05)
        for rows in (np.arange(600), np.arange(3000) % 600)
    ]
    assert bounds[0] == pytest.approx(bounds[1])


def test_the_api_takes_and_gives_dataframes():
    release = released("lfr")
    model = train(release.bundle)
    result = verify(release, model.predict(release.bundle))
    assert result.verdict != "fail" and "<iframe" in result._repr_html_() and "<iframe" in release._repr_html_()
    batch = release.transform(make_register(5, first=99_000))
    linked = link(batch, model.predict(batch.batch))
    assert isinstance(linked, pd.DataFrame) and sorted(linked["citizen"]) == [f"P09900{place}" for place in range(5)]
