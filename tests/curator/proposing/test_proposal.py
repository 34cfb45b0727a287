import numpy as np
import pandas as pd
import pytest

from evenhand_curator import propose_settings, read_table
from evenhand_curator.settings_file import read_settings
from evenhand_shared.errors import BadInput
from tests.registers import ROLES, make_register

TABLE = make_register(1500)
RANDOM = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("1930-01-01") + pd.to_timedelta(RANDOM.integers(0, 9000, 1500), "D"))

WITHHELD = {
    "running number": (np.arange(1500), "identifier"),
    "random number": (RANDOM.permutation(900_000)[:1500] + 100_000, "identifier"),
    "case": ([f"XX{number}" for number in RANDOM.integers(0, 10**6, 1500)], "identifier"),
    "civil": (DAYS.dt.strftime("%d%m%y-") + RANDOM.integers(1000, 9999, 1500).astype(str), "civil"),
    "civil as integer": ((DAYS.dt.strftime("%d%m%y") + "1234").astype("int64"), "civil"),
    "born": (DAYS, "dates"),
    "born, Danish": (DAYS.dt.strftime("%d.%m.%Y"), "dates"),
    "born, in words": (DAYS.dt.strftime("%B %d, %Y"), "dates"),
    "born, packed": (DAYS.dt.strftime("%Y%m%d").astype(int), "dates"),
    "seen, as Excel counts": (43_831 + np.arange(1500) ** 2 % 900, "dates"),
    "Fornavn": (RANDOM.choice([f"name{letter}" for letter in "abcdefghijklmnopqrst"], 1500), "name"),
    "remark": ([f"fell by the door number {number}" for number in range(1500)], "free text"),
    "contact": ([f"p{number % 9}@example.org" for number in range(1500)], "e-mail"),
    "title": (TABLE["gender"].map({"F": "Mrs", "M": "Mr"}).mask(RANDOM.random(1500) < 0.02, "Dr"), "protected group"),
    "hormone": (RANDOM.normal(10 * (TABLE["gender"] == "M")), "protected group"),
    "days in hospital": (TABLE["fell"] * RANDOM.integers(1, 400, 1500), "outcome"),
    "town": ("Aalborg", "same value"),
    "split": (RANDOM.integers(0, 3, 1500), "uses this name"),
}
KEPT = {
    "income": (RANDOM.lognormal(12, 0.6, 1500).astype(int), "integer"),
    "loan days": (RANDOM.gamma(2, 600, 1500).astype(int), "integer"),
    "ward_id": (RANDOM.integers(1, 9, 1500), "category"),
    "NumberAts": (RANDOM.poisson(11, 1500), "integer"),
    "lives alone": (RANDOM.random(1500) < 0.5, "boolean"),
    "weight": (RANDOM.normal(70, 9, 1500), "number"),
}


@pytest.mark.parametrize("blank", [None, "NA", "Ukendt"])
@pytest.mark.parametrize("share", [0.15, 0.9])
def test_a_partly_blank_copy_is_withheld(share, blank):
    gone = np.random.default_rng(1).random(1500) < share
    copies = {"pronoun": TABLE["gender"].mask(gone, blank), "injury": (TABLE["fell"] * 7.5).mask(gone)}
    withheld = propose_settings(TABLE.assign(**copies), **ROLES).withheld
    assert "protected group" in withheld["pronoun"] and "outcome" in withheld["injury"]


def test_a_copy_of_a_partly_blank_group_is_withheld():
    table = TABLE.assign(pronoun=TABLE["gender"], gender=TABLE["gender"].mask(np.arange(1500) % 4 == 0))
    assert "protected group" in propose_settings(table, **ROLES).withheld["pronoun"]


def test_a_handful_of_filled_rows_is_no_copy():
    table = TABLE.assign(rare=TABLE["gender"].where(np.arange(1500) < 12))
    assert "rare" in propose_settings(table, **ROLES).features


@pytest.fixture(scope="module")
def settings():
    return propose_settings(TABLE.assign(**{name: values for name, (values, _) in (WITHHELD | KEPT).items()}), **ROLES)


@pytest.mark.parametrize("name", WITHHELD)
def test_identifiers_and_copies_are_withheld_with_the_reason(settings, name):
    assert WITHHELD[name][1] in settings.withheld[name]


@pytest.mark.parametrize("name", KEPT)
def test_ordinary_columns_are_features(settings, name):
    assert settings.features[name] == KEPT[name][1]


def test_a_mere_proxy_is_a_feature_and_age_is_audited_too(settings):
    assert "height" in settings.features
    assert settings.roles.also_by == ["age"] and len(settings.roles.bands["age"]) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positive": "yes"}, "never 'yes'"),
        ({"outcome": "aid", "positive": "cane"}, "3 values.*--negative"),
        ({"reference": "X"}, "not one of the groups"),
        ({"protected": "fell"}, "only one role"),
        ({"protected": "citizen", "person": None}, "1,500 groups"),
        ({"person": "aid"}, "must name a person"),
    ],
)
def test_bad_roles_are_named(changes, message):
    with pytest.raises(BadInput, match=message):
        propose_settings(TABLE, **ROLES | changes)


def test_the_settings_file_is_commented_and_reads_back(office):
    shown = office.init(TABLE.rename(columns={"aid": 'hjælp "x".y'}))
    assert read_settings(office.path).features == shown["features"]
    assert "# Ratios must lie within" in (office / "curator.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("band = 0.8", "bnad = 0.8", "'policy.bnad' is not a known key"),
        ("band = 0.8", "band = 8", "policy.band"),
        ("band = 0.8", "band = ", "not valid TOML"),
        ("format = 1", "format = 2", "format version 2"),
        ('age = "integer"', 'Gender = "category"', "only one role"),
        ('technique = "auto"', 'technique = "best"', "not one of auto, none"),
    ],
)
def test_bad_settings_are_named(office, old, new, message):
    office.init(TABLE)
    office.edit(old, new)
    assert message in office.curator("prepare", code=2)["error"]


@pytest.mark.parametrize(
    ("name", "withheld"),
    [
        ("adult", set()),
        ("compas", {"id", "name", "dob", "c_case_number", "is_recid", "decile_score", "score_text"}),
        ("german", {"personal_status"}),
        ("diabetes", {"encounter_id", "examide", "citoglipton"}),
        ("bank", {"duration"}),
        ("acs", {"index"}),
    ],
)
def test_real_tables(real, name, withheld):
    table = real(name)
    assert set(propose_settings(read_table(table.path, [table.outcome]), **table.roles).withheld) == withheld


@pytest.mark.parametrize("group", ["F", "M"])
@pytest.mark.parametrize("share", [0.08, 0.5])
def test_a_column_that_only_one_group_has_is_withheld(group, share):
    random = np.random.default_rng(2)
    has_one = (TABLE["gender"] == group) & (random.random(1500) < share)
    has_one[np.flatnonzero(TABLE["gender"] != group)[0]] = True  # a slip in the register
    visits = pd.Series(random.poisson(3, 1500))
    columns = {"visits": visits.where(has_one), "clinic": visits.map("c{}".format).where(has_one, "Ukendt")}
    withheld = propose_settings(TABLE.assign(**columns), **ROLES).withheld
    assert "protected group" in withheld["visits"] and "protected group" in withheld["clinic"]


def test_a_column_that_is_merely_filled_more_often_for_one_group_is_a_feature():
    random = np.random.default_rng(2)
    visits, draw = pd.Series(random.poisson(3, 1500)), random.random(1500)
    uneven = TABLE.assign(visits=visits.where(draw < np.where(TABLE["gender"] == "F", 0.6, 0.15)))
    few_men = TABLE.assign(gender=np.where(draw > 0.97, "M", "F"), visits=visits.where(draw < 0.05))
    few_people = pd.concat([TABLE.assign(visits=visits.where((TABLE["gender"] == "F") & (draw < 0.01)))] * 10)
    for table in (uneven, few_men, few_people):
        assert "visits" in propose_settings(table, **ROLES).features


def test_excels_counts_of_days_are_told_from_amounts_by_a_name_or_an_age():
    random = np.random.default_rng(3)
    born = (45_000 + random.integers(0, 1000, 1500) - 365.25 * (TABLE["age"] + random.random(1500))).astype(int)
    dates = {"FD": born, "Født": random.permutation(born)}
    amounts = {
        "pension": random.permutation(born),
        "benefit": (40_000 - 365 * TABLE["age"] + random.normal(0, 4000, 1500)).astype(int),
        "birth weight": random.normal(3500, 500, 1500).astype(int),
        "year of birth": 2025 - TABLE["age"],
    }
    withheld = propose_settings(TABLE.assign(**dates, **amounts), **ROLES).withheld
    assert list(withheld) == list(dates) and all("dates" in reason for reason in withheld.values())
