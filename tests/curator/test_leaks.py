"""What must not reach the vendor, channel by channel."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy.stats import spearmanr

from evenhand_curator import prepare
from evenhand_curator.catalogue import TECHNIQUES
from tests.registers import ROLES, SECRET, make_register


def bundle_with_people(office, *flags):
    office.curator("prepare", "--technique", *flags)
    office.curator("link", "bundle.parquet")
    return pd.read_csv(office / "linked.csv")


def held_back(office, *flags):
    linked = bundle_with_people(office, *flags)
    return set(linked.loc[linked["split"] == "audit", "citizen" if "citizen" in linked else "source_row"])


def in_memory(table, technique, secret=SECRET):
    release = prepare(table, technique=technique, secret=secret, **ROLES)
    return release.bundle.set_index(release.rows["source_row"]).sort_index()


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_only_none_discloses_the_protected_column(technique):
    table = make_register(600)
    bundle = in_memory(table, technique)
    agreement = (
        (bundle["gender"].to_numpy() == table["gender"][bundle.index].to_numpy()).mean() if "gender" in bundle else None
    )
    assert agreement == {"none": 1, "swap": 0.5}.get(technique)
    # No weight either, since weight and label together spell out the group.
    expected, columns = {"row_id", "split", "label", "age", "height", "frailty", "aid"}, set(bundle) - {"gender"}
    assert columns <= expected if technique == "transport" else columns == expected


def test_only_listed_features_leave(office):
    table = make_register(600).assign(
        name=lambda own: "Name " + own["citizen"], is_man=lambda own: own["gender"] == "M"
    )
    assert set(office.init(table.assign(injured=table["fell"]), "--exclude", "aid")["withheld"]) == {
        "name",
        "is_man",
        "injured",
        "aid",
    }
    office.save(table.assign(added_later=table["age"]))
    office.curator("prepare", "--technique", "drop")
    assert list(pd.read_parquet(office / "bundle.parquet")) == ["row_id", "split", "label", "age", "height", "frailty"]


def test_audit_outcomes_stay_behind(trained):
    bundle = pd.read_parquet(trained / "bundle.parquet")
    assert (bundle["label"].isna() == (bundle["split"] == "audit")).all()
    assert (bundle["split"] == "audit").mean() == pytest.approx(0.3, abs=0.002)


def test_the_same_people_stay_held_back(office):
    table = make_register(900)
    office.init(table)
    first = held_back(office, "drop")
    assert held_back(office, "di", "--seed", "7", "--criterion", "parity") == first
    office.edit("audit_share = 0.3", "audit_share = 0.5")
    office.save(pd.concat([make_register(400, seed=1, first=5000), table.assign(fell=1 - table["fell"])[::-1]]))
    later = held_back(office, "drop")
    assert later & set(table["citizen"]) == first
    assert len(later - first) == pytest.approx(200, abs=3)


def test_a_persons_rows_stay_together(office):
    office.init(make_register(900).assign(citizen=lambda own: own.index // 3))
    assert (bundle_with_people(office, "drop").groupby("citizen")["split"].nunique() == 1).all()


def test_without_a_person_column_a_changed_table_is_refused(office):
    table = make_register(600).drop(columns="citizen")
    office.init(table)
    first = held_back(office, "drop")
    office.edit('aid = "category"', "")
    assert held_back(office, "drop") == first
    office.save(table.assign(age=table["age"] + 1))
    assert "person column" in office.curator("prepare", "--technique", "drop", code=2)["error"]


def test_a_person_column_added_later_keeps_the_sides(office):
    table = make_register(600)
    office.init(table.drop(columns="citizen"))
    first = held_back(office, "drop")
    office.save(pd.concat([table, make_register(50, seed=1, first=5000)]))
    office.edit("# person =", 'person = "citizen"')
    assert held_back(office, "drop") & set(table["citizen"]) == set(table["citizen"][sorted(first)])


def test_a_person_column_cannot_be_added_once_the_rows_have_changed(office):
    table = make_register(600)
    office.init(table.drop(columns="citizen"))
    held_back(office, "drop")
    office.save(table.assign(age=table["age"] + 1))
    office.edit("# person =", 'person = "citizen"')
    assert "earlier rows as they were" in office.curator("prepare", "--technique", "drop", code=2)["error"]


def test_a_civil_number_may_lose_its_hyphen_and_its_zero(office):
    table = make_register(600).assign(citizen=lambda own: [f"{1 + row % 28:02}0140-{row:04}" for row in own.index])
    office.init(table)
    first = held_back(office, "drop")
    office.save(table.assign(citizen=table["citizen"].str.replace("-", "").astype("int64")))
    again = held_back(office, "drop", "--seed", 1)
    assert again == {int(number.replace("-", "")) for number in first}


def test_a_batch_is_no_way_round_the_rule_on_two_bundles(trained):
    trained.curator("prepare", "--technique", "di", "--out", "to compare")
    held = trained.verify()["release"]
    assert f"--release {held}" in trained.curator("transform", "register.csv", code=3)["error"]
    trained.curator("transform", "register.csv", "--release", held)


def test_ids_and_order_tell_nothing(office):
    office.init(make_register(900).sort_values("gender"))
    first, second = (bundle_with_people(office, "drop", "--seed", seed).sort_values("row_id") for seed in (0, 1))
    assert pd.read_parquet(office / "bundle.parquet")["row_id"].is_monotonic_increasing
    assert first["row_id"].str.fullmatch("[a-z][0-9a-f]+").all()
    assert abs(spearmanr(first["source_row"], range(900)).statistic) < 0.15
    assert abs(spearmanr(first["source_row"], second["source_row"]).statistic) < 0.15
    assert not set(first["row_id"].str[-12:]) & set(second["row_id"].str[-12:])


def test_draws_follow_the_secret_and_the_person():
    table = make_register(900).assign(height=lambda own: np.where(own.index % 2, 170, own["height"]))
    tied = (table["height"] == 170) & (table["gender"] == "F")
    first = in_memory(table, "di")["height"]
    assert first[tied].nunique() > 5
    assert not in_memory(table, "di", secret=b"another")["height"].equals(first)
    assert in_memory(table[::-1], "di")["height"][::-1].tolist() == first.tolist()


@pytest.mark.parametrize("level", ["1.0", "0.5"])
def test_no_value_belongs_to_one_group(office, level):
    table = make_register(6000)
    random = np.random.default_rng(1)
    table["visits"] = random.integers(1, 9, 6000) * (random.random(6000) < np.where(table["gender"] == "M", 0.6, 0.2))
    office.init(table[["citizen", "gender", "frailty", "visits", "fell"]])
    office.edit("level = 1.0", f"level = {level}")
    linked = bundle_with_people(office, "di")
    counts = pd.crosstab(linked["visits"], table["gender"])
    assert (counts[counts.sum(axis=1) > 25] > 0).all(axis=None)


def test_rare_categories_are_pooled_by_people(office):
    table = make_register(900).assign(has_hoist=lambda own: (own.index < 2).astype(int))
    table.loc[:19, "aid"] = [f"rare{place}" for place in range(20)]
    table.loc[20:39, ["citizen", "aid"]] = "P000020", "one person's"
    office.init(table)
    linked = bundle_with_people(office, "drop")
    assert set(linked["aid"].dropna()) == {"cane", "walker", "alarm", "(other)"}
    assert linked["has_hoist"].nunique() == 1


def test_the_file_carries_no_stray_metadata(office):
    table = make_register(600).astype({"aid": "category"}).set_axis(pd.Index(range(7000, 7600), name="case"))
    table["aid"] = table["aid"].cat.add_categories("unused level")
    table.attrs["note"] = "private note"
    table.to_parquet(office / "private name.parquet")
    office.curator(
        "init", "private name.parquet", "--outcome=fell", "--positive=1", "--protected=gender", "--person=citizen"
    )
    office.curator("prepare", "--technique", "drop")
    file = pq.ParquetFile(office / "bundle.parquet", read_dictionary=["aid"])
    footer, manifest = file.metadata.metadata, json.loads(file.metadata.metadata[b"evenhand.manifest"])
    assert set(footer) == {b"evenhand.manifest", b"evenhand.signature"}
    assert set(file.read()["aid"].chunk(0).dictionary.to_pylist()) == {"cane", "walker", "alarm"}
    assert not [word for word in ("private", "gender", "case", office.path.name) if word in json.dumps(manifest)]
    assert set(manifest["certificate"]) == {"verdict", "concealment", "fairness", "concealment_auc", "any_model_bound"}


def test_a_second_matchable_bundle_is_refused_once_the_vendor_holds_the_first(trained):
    first = trained.verify()["release"]
    assert first in trained.curator("prepare", "--technique", "di", code=3)["error"]
    assert trained.curator("prepare", "--technique", "drop")["release"] == first
    assert trained.curator("prepare", "--technique", "lfr")["earlier_releases"] == [first]
    assert trained.curator("prepare", "--technique", "di", "--supersede")["superseded"] == [first]
    assert trained.curator("log")["entries"][-1]["supersedes"] == [first]


def test_each_different_submission_must_clear_a_higher_bar(trained):
    first = trained.verify()
    trained.curator("prepare", "--technique", "drop", "--seed", "1", "--supersede", "--out", "second")
    trained.vendor("train", "second/bundle.parquet", "--model", "lr", "--out", "second")
    second = trained.verify("second/predictions.csv")
    assert [(audit["submission"], audit["ratio_confidence"]) for audit in (first, second, trained.verify())] == [
        (1, 0.95), (2, pytest.approx(1 - 0.1 / 6)), (1, 0.95),
    ]  # fmt: skip

    def width(audit):
        ratio = next(group for name, group in audit["groups"].items() if name != audit["reference"])["ratios"]["fpr"]
        return np.log(ratio["high"] / ratio["low"])

    assert width(second) / width(first) == pytest.approx(2.394 / 1.96, rel=0.05)


def test_a_rare_code_that_joins_a_common_one_does_not_fill_the_pool():
    table = make_register(900).assign(aid=["01"] * 4 + [*"abcd"] + ["1", "z"] * 446)
    assert set(in_memory(table, "drop")["aid"]) == {"1", "z"}
