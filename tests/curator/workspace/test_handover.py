import json
import random
import shutil
import stat
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand_curator import prepare, verify
from evenhand_curator.workspace.inputs import read_predictions_file
from evenhand_shared.errors import BadInput
from evenhand_vendor import train
from tests.conftest import INIT
from tests.registers import ROLES, make_register

SPOILT = {
    "missing": (lambda own: own[3:], "3 missing ids \\('r"),
    "repeated": (lambda own: pd.concat([own, own[:2]]), "2 repeated ids \\('r"),
    "foreign": (lambda own: pd.concat([own, own[:1].assign(row_id="stranger")]), "1 foreign id \\('stranger'"),
    "all foreign": (lambda own: own.assign(row_id=own.index), "foreign ids \\('0', '1'"),
    "above one": (
        lambda own: own.assign(score=own["score"].mask(own.index < 4, 1.5)),
        "4 rows do not: data row 1 has '1.5'",
    ),
    "negative": (lambda own: own.assign(score=own["score"].mask(own.index == 6, -0.1)), "1 row does not: data row 7"),
    "empty score": (lambda own: own.assign(score=own["score"].mask(own.index == 0)), "data row 1 is empty"),
    "infinite": (lambda own: own.assign(score=own["score"].mask(own.index == 0, np.inf)), "'inf'"),
    "odd decision": (lambda own: own.assign(decision=2), "must hold 1/0"),
    "no score": (lambda own: own.drop(columns="score"), "no column 'score'"),
}


def predictions(office):
    return pd.read_csv(office / "predictions.csv")


def figures(audit):
    return {key: value for key, value in audit.items() if key != "ledger"}


def test_the_demo_shows_the_bias_and_then_removes_it(office):
    result = office.curator("demo", "--rows", "40000")
    before, after = (result[side]["groups"]["Women"]["ratios"]["fnr"] for side in ("unmitigated", "mitigated"))
    assert before["low"] > 1.05 and abs(np.log(after["value"])) < np.log(before["value"])
    for name in (
        "register.csv",
        "curator.toml",
        "bundle.parquet",
        "report.html",
        "audit.dsse.json",
        "unmitigated/audit.html",
    ):
        assert (office / name).exists()
    assert "synthetic" in (office / "audit.html").read_text(encoding="utf-8")
    assert not (office / "config/evenhand").exists()


def test_the_demo_runs_again_but_never_over_real_work(office, trained):
    for _ in range(2):
        office.curator("demo", "--rows", "600", "--out", "demo")
    assert "already holds" in trained.curator("demo", "--rows", "600", code=2)["error"]


def test_a_biased_model_fails_with_exit_3_and_a_next_step(trained):
    text = trained.text("verify", "predictions.csv", code=3)
    assert "FAIL" in text and "Next: read audit.html" in text


@pytest.mark.parametrize("kind", SPOILT)
def test_bad_predictions_get_counts_and_examples_and_cost_no_try(trained, kind):
    spoil, message = SPOILT[kind]
    error = trained.curator("verify", trained.save(spoil(predictions(trained)), "bad.csv"), code=2)["error"]
    assert pd.Series([error]).str.contains(message)[0], error
    assert trained.curator("log")["entries"][-1]["event"] == "release"


@pytest.mark.parametrize("form", ["to_csv", "to_parquet"])
def test_fuzzed_predictions_are_taken_or_get_a_clear_error(tmp_path, form):
    release = prepare(make_register(200), technique="drop", **ROLES)
    path, generator, taken = tmp_path / "predictions", random.Random(0), []
    getattr(train(release.bundle, "lr").predict(release.bundle), form)(path, index=False)
    content = path.read_bytes()
    for _ in range(200):
        at = generator.randrange(len(content))
        junk = generator.choice([generator.randbytes(2), b"", b"7", b",", b'"', b"\n", b"-", b"e999", b"nan"])
        path.write_bytes(content[:at] + junk + content[at + generator.choice([0, len(junk), 9]) :])
        with suppress(BadInput):
            taken.append(len(verify(release, read_predictions_file(path)).assessment.cases.outcome))
    assert 0 < len(taken) < 200 and len(set(taken)) == 1


def test_training_rows_are_foreign_among_predictions(trained):
    everyone = pd.read_parquet(trained / "bundle.parquet")[["row_id"]].assign(score=0.5)
    assert "foreign ids" in trained.curator("verify", trained.save(everyone, "all.csv"), code=2)["error"]


def test_order_and_file_format_make_no_difference(trained):
    shuffled = predictions(trained).sample(frac=1, random_state=0)
    shuffled.to_parquet(trained / "shuffled.parquet")
    shuffled.drop(columns="decision").to_csv(trained / "danish.csv", sep=";", decimal=",", index=False)
    first = figures(trained.verify())
    assert figures(trained.verify("shuffled.parquet")) == figures(trained.verify("danish.csv")) == first


def test_any_tool_can_write_the_predictions(trained):
    bundle = pd.read_parquet(trained / "bundle.parquet")
    features = pd.get_dummies(bundle.drop(columns=["row_id", "split", "label"])).fillna(0)
    known = bundle["split"] == "train"
    model = LogisticRegression(max_iter=2000).fit(features[known], bundle["label"][known])
    bundle.loc[~known, ["row_id"]].assign(score=model.predict_proba(features[~known])[:, 1]).to_csv(trained / "own.csv")
    assert trained.verify("own.csv")["auc"] > 0.8


def test_verify_needs_only_the_vault(trained):
    for name in ("register.csv", "bundle.parquet", "curator.toml"):
        (trained / name).unlink()
    audit = trained.verify("predictions.csv", "--also-by", "aid")
    assert audit["rows"] == len(predictions(trained)) and set(audit["other_attributes"]) == {"age", "aid"}


def test_the_same_seed_gives_the_same_release_and_zero_is_a_seed(office):
    office.init(make_register(1500))
    office.edit("seed = 0", "seed = 5")
    copy = office.path.with_name(office.path.name + "-copy")
    shutil.copytree(office.path, copy)
    five, zero = (office.curator("prepare", "--technique", "lfr", *flags) for flags in ([], ["--seed", "0"]))
    assert (five["method"]["settings"]["seed"], zero["method"]["settings"]["seed"]) == (5, 0)
    assert five["release"] != zero["release"]
    # In a copy of the set-up, so that the release is really made again and not just found.
    again = type(office)(copy)
    for flags in ([], ["--seed", "0"]):
        again.curator("prepare", "--technique", "lfr", *flags)
    for one in (office, again):
        one.vendor("train", "bundle.parquet", "--seed", "0")
    for name in ("bundle.parquet", "report.html", "predictions.csv"):
        assert (office / name).read_bytes() == (again / name).read_bytes()
    assert figures(office.verify()) == figures(again.verify())


def test_link_names_people_with_the_highest_risk_first(trained):
    trained.curator("link", trained.save(predictions(trained).assign(citizen="forged", note="=1+1"), "noted.csv"))
    linked, register = pd.read_csv(trained / "linked.csv"), pd.read_csv(trained / "register.csv")
    assert list(linked) == [
        "rank",
        "citizen",
        "decision",
        "chance",
        "row_id",
        "score",
        "note",
        "source_row",
        "risk_score",
    ]
    assert list(linked["citizen"]) == list(register["citizen"][linked["source_row"]])
    assert (
        linked["risk_score"].is_monotonic_decreasing and (linked["risk_score"] == (100 * linked["score"]).round()).all()
    )
    assert set(linked["note"]) == {"'=1+1"}
    trained.curator("link", "noted.csv", "--out", "list.xlsx")
    assert set(pd.read_excel(trained / "list.xlsx", engine="openpyxl")["note"]) == {"=1+1"}


def test_link_replaces_only_its_own_unchanged_lists(trained):
    for _ in range(2):
        trained.curator("link", "predictions.csv")
    trained.save(pd.read_csv(trained / "linked.csv").assign(fell=1), "linked.csv")
    for name in ("register.csv", "predictions.csv", "linked.csv"):
        assert "Choose another --out" in trained.curator("link", "predictions.csv", "--out", name, code=2)["error"]
    assert "names a folder" in trained.text("prepare", "--out", "register.csv", code=2)


def test_swap_is_judged_on_the_true_twin(office):
    office.init(make_register(1500).assign(gender=lambda own: (own["gender"] == "M").astype(int)))
    office.curator("prepare", "--technique", "swap")
    bundle = pd.read_parquet(office / "bundle.parquet").query("split == 'audit'")
    audit = office.verify(office.save(bundle[["row_id"]].assign(score=bundle["gender"]), "predictions.csv"))
    assert audit["rows"] == len(bundle) / 2 == office.curator("link", "predictions.csv")["rows"]
    assert audit["flips"]["share"] == 1
    assert [group["rates"]["selection"]["value"] for group in audit["groups"].values()] == [0, 1]


def test_outcomes_coded_1_and_2_become_the_right_labels(office):
    table = make_register(600)
    office.save(table.assign(fell=2 - table["fell"]))
    office.curator(*INIT)
    office.curator("prepare", "--technique", "drop")
    office.curator("link", "bundle.parquet")
    training = pd.read_csv(office / "linked.csv").query("split == 'train'")
    assert list(training["label"]) == list(table["fell"][training["source_row"]])


def test_init_again_destroys_neither_key_nor_settings(trained):
    key = (trained / "curator.pub").read_bytes()
    trained.curator(*INIT, "--person", "citizen")
    trained.edit("band = 0.8", "band = 0.9")
    assert "--replace" in trained.curator(*INIT, code=2)["error"]
    trained.curator(*INIT, "--replace")
    assert "band = 0.9" in (trained / "curator.toml.1.bak").read_text(encoding="utf-8")
    assert (trained / "curator.pub").read_bytes() == key
    assert trained.verify()["band"] == 0.8


def test_commands_outside_a_set_up_say_so(office):
    assert "curator init" in office.curator("prepare", code=2)["error"]
    assert "curator init" in office.curator("log", code=2)["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Unix permissions")
def test_the_vault_is_owner_only_and_ignored_by_git(trained):
    trained.verify()
    vault = trained / ".curator"
    assert [path for path in [vault, *vault.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert (vault / ".gitignore").read_text() == "*\n"
    [kept] = vault.glob("releases/*/audits/*/audit.json")
    assert json.loads(kept.read_bytes()) == json.loads((trained / "audit.json").read_bytes())


def test_a_wide_table_is_handed_over_without_warnings(office):
    noise = np.random.default_rng(0).normal(size=(300, 110)).round(1)
    office.init(make_register(300).assign(ward=1).join(pd.DataFrame(noise).add_prefix("x")))
    office.curator("prepare", "--technique", "optimized")
    assert office.curator("link", "bundle.parquet")["rows"] == 300


def test_another_language_or_contact_is_the_same_release(trained):
    release, rows = trained.verify()["release"], pd.read_parquet(trained / "bundle.parquet")
    trained.edit('contest = ""', 'contest = "Ring til os"')
    assert trained.curator("prepare", "--technique", "drop", "--language", "da", "--out", "da")["release"] == release
    page = (trained / "da/report.html").read_text(encoding="utf-8")
    assert 'lang="da"' in page and "Ring til os" in page
    pd.testing.assert_frame_equal(pd.read_parquet(trained / "da/bundle.parquet"), rows)
    for name in ("report.html", "da/report.html"):
        assert trained.curator("check", name)["release"] == release


def test_what_passes_on_the_audit_rows_holds_for_a_list_of_people(office):
    people = make_register(12_000, seed=3)
    rows = pd.concat([people, *[people.query("gender == 'M' and frailty > 0.7")] * 3], ignore_index=True)
    rows.loc[len(people) :: 7, "fell"] = 1
    office.init(rows)
    office.curator("prepare", "--technique", "optimized")
    office.vendor("train", "bundle.parquet", "--model", "lr")
    audit = office.verify()
    false_alarms = [group["rates"]["fpr"]["value"] for group in audit["groups"].values()]
    assert audit["verdict"] != "fail" and abs(false_alarms[0] - false_alarms[1]) < 0.05
    assert audit["rows"] == audit["people"] == len(pd.read_csv(office / "predictions.csv")) - audit["further_rows"]
    certified = json.loads((office / "report.json").read_bytes())["certificate"]["fairness"]["models"]["xgboost"][
        "after"
    ]
    assert [one["tp"] + one["fn"] for one in audit["groups"].values()] == [
        one["tp"] + one["fn"] for one in certified["groups"].values()
    ]
    assert f"Further rows: {audit['further_rows']:,}." in " ".join(audit["findings"])
