import re

import pandas as pd
import pytest

from evenhand_curator import prepare, propose_settings
from tests.benchmarks.linkage import a_year_of, with_twelve_batches, with_two_releases
from tests.registers import ROLES, SECRET, make_register

TABLE = make_register(4000)


def released(technique, table=TABLE, **options):
    return prepare(table, technique=technique, secret=SECRET, **ROLES | options)


@pytest.fixture(scope="module")
def types():
    return released("lfr")


def test_two_releases_of_types_tell_no_more_than_one(types):
    paired, alone, together = with_two_releases(TABLE, types, released("lfr", seed=1))
    assert not types.report["method"]["matchable"]
    assert paired <= types.certificate["matched_share"] + 0.01 < 0.1 and together < max(alone, 0.55) + 0.03


def test_the_same_adversary_finds_the_group_in_two_releases_of_own_rows():
    repaired = released("di")
    paired, alone, together = with_two_releases(TABLE, repaired, released("drop"))
    assert repaired.report["method"]["matchable"] and paired > 0.1 and together > alone + 0.1


def test_twelve_batches_of_the_same_people_tell_no_more_than_one(types):
    people = make_register(1500, seed=1, first=50_000)
    batches = [types.transform(month.drop(columns="fell")) for month in a_year_of(people)]
    followed, alone, together = with_twelve_batches(people, batches)
    assert followed < 0.1 and together < max(alone, 0.55) + 0.03


def test_types_that_few_people_share_are_matchable():
    table = TABLE[:500]
    settings = propose_settings(table, **ROLES).model_copy(update={"techniques": {"lfr": {"prototypes": 40}}})
    method = prepare(table, settings.overridden(min_cell=1), technique="lfr", secret=SECRET).report["method"]
    assert method["matchable"] and not method["own_rows"]


def hand_over(office, *flags):
    report = office.curator("prepare", *flags)
    office.vendor("train", "bundle.parquet", "--model", "lr")
    office.verify()
    return report


def test_after_own_rows_a_year_later_the_defaults_give_types(office):
    office.init(TABLE[:500])
    hand_over(office, "--technique", "drop")
    office.save(pd.concat([TABLE[:500], make_register(100, seed=1, first=9000)]))
    assert "not --own-rows" in office.curator("prepare", "--own-rows", code=3)["error"]
    assert not office.curator("prepare")["method"]["matchable"]


def test_a_second_release_of_small_types_is_refused_and_the_remedy_works(office):
    office.init(TABLE[:300])
    office.edit("min_cell = 5", "min_cell = 1")
    office.edit("# prototypes =", "prototypes = 40 #")
    assert hand_over(office)["method"]["matchable"]
    office.save(TABLE[:330])
    remedy = re.search(r"set (prototypes = \d+)", office.curator("prepare", code=3)["error"])
    office.edit("prototypes = 40", remedy[1])
    assert not office.curator("prepare")["method"]["matchable"]
