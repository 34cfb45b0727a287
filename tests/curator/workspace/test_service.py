from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression

from evenhand_curator.auditing.tally import Cases
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.settings import Policy
from tests.registers import make_register


def scored(office, people, name="week", *options):
    """The linked list for these new people."""
    office.curator("transform", office.save(people.drop(columns="fell"), f"{name}.csv"), "--out", name)
    office.vendor("predict", f"{name}/batch.parquet", "--out", name)
    office.curator("link", f"{name}/predictions.csv", *options)
    return pd.read_csv(office / "linked.csv").set_index("citizen")


def weeks(office, count, size=500):
    people = [make_register(size, seed=10 + week, first=10_000 * (week + 1)) for week in range(count)]
    linked = pd.concat([scored(office, own, f"week{week}") for week, own in enumerate(people)])
    return pd.concat(people).join(linked, on="citizen")


def test_a_person_gets_the_same_score_alone_or_in_any_batch(office):
    office.init(make_register(2000))
    office.curator("prepare", "--technique", "optimized")
    office.vendor("train", "bundle.parquet")
    new = make_register(60, seed=1, first=9000)
    together, alone = scored(office, new), scored(office, new[7:8].assign(citizen=" p009007"))
    assert alone["score"].item() == together["score"]["P009007"]
    batch = pd.read_parquet(office / "week/batch.parquet")
    assert list(batch["split"]) == ["score"] and batch["label"].isna().all() and "gender" not in batch


def test_unseen_categories_and_drift_are_reported(trained):
    new = make_register(400, seed=1, first=9000)
    usual = trained.curator("transform", trained.save(new, "new.csv"))
    assert (usual["unseen"], usual["drift"]) == ({}, {})
    new.loc[:2, "aid"] = "hoist"
    odd = trained.curator("transform", trained.save(new.assign(height=new["height"] / 100), "new.csv"))
    assert odd["unseen"] == {"aid": {"rows": 3, "values": ["hoist"]}} and list(odd["drift"]) == ["height"]
    assert (
        "no column 'age'"
        in trained.curator("transform", trained.save(new.drop(columns="age"), "new.csv"), code=2)["error"]
    )


def test_monitoring_pools_batches_and_counts_its_looks(trained):
    everyone = weeks(trained, 4)
    files = [f"week{week}/predictions.csv" for week in range(4)]
    first = trained.verify(*files, "--outcomes", trained.save(everyone[["citizen", "fell"]][:600], "outcomes.csv"))
    assert (first["rows"], first["look"], first["monitoring"]["waiting"]) == (600, 1, 1400)
    assert trained.verify(*files[::-1], "--outcomes", "outcomes.csv")["look"] == 1
    second = trained.verify("--outcomes", trained.save(everyone[["row_id", "fell"]], "outcomes.csv"))
    assert (second["rows"], second["look"], second["verdict"], len(second["monitoring"]["trend"])) == (
        2000,
        2,
        "fail",
        4,
    )
    assert second["ratio_confidence"] == first["ratio_confidence"]
    women = everyone.query("gender == 'F' and fell == 1")
    assert second["groups"]["F"]["fn"] == (women["decision"] == 0).sum()
    assert "Ratios by period" in (trained / "audit.html").read_text(encoding="utf-8")


def test_the_audit_people_can_join_the_pool_once_verified(trained):
    outcomes = trained.save(weeks(trained, 1)[["citizen", "fell"]], "outcomes.csv")
    arguments = ["predictions.csv", "week0/predictions.csv", "--outcomes", outcomes]
    assert "alone" in trained.curator("verify", *arguments, code=2)["error"]
    assert trained.verify()["rows"] + 500 == trained.verify(*arguments)["rows"]


def test_treated_people_are_counted_and_allowed_for(trained):
    everyone = weeks(trained, 1, 3000)
    outcomes = everyone[["citizen", "fell"]].assign(training=everyone["decision"])
    result = trained.verify("--outcomes", trained.save(outcomes, "outcomes.csv"), "--treated", "training")
    assert (result["rows"], result["verdict"], result["verdict_with_everyone"]) == (3000, "fail", "fail")
    women = result["monitoring"]["treated"]["F"]
    assert women["n"] == everyone.query("gender == 'F'")["decision"].sum()
    assert (
        women["at_most_effect"]["fnr"] < women["as_recorded"]["fnr"] == result["groups"]["F"]["rates"]["fnr"]["value"]
    )


def test_an_outcome_that_is_not_known_yet_is_not_a_no(trained):
    outcomes = weeks(trained, 1, 200)[["citizen", "fell"]]
    only_fallers = outcomes.assign(fell=outcomes["fell"].map({1: "1", 0: "NA"}))
    error = trained.curator("verify", "--outcomes", trained.save(only_fallers, "outcomes.csv"), code=2)["error"]
    assert f"for all {outcomes['fell'].sum()} scored people" in error
    unclear = trained.save(outcomes.assign(fell="Måske"), "outcomes.csv")
    assert "'Måske'" in trained.curator("verify", "--outcomes", unclear, code=2)["error"]


def test_unclear_outcomes_are_refused(trained):
    outcomes = weeks(trained, 1, 100)[["citizen", "fell"]]
    for table, message in [
        (pd.concat([outcomes] * 2), "only once"),
        (outcomes.assign(citizen="X" + outcomes["citizen"]), "Nobody"),
    ]:
        assert message in trained.curator("verify", "--outcomes", trained.save(table, "outcomes.csv"), code=2)["error"]
    assert "--outcomes" in trained.curator("verify", "week0/predictions.csv", code=2)["error"]


def test_adjust_closes_the_gap_on_people_it_did_not_fit(office):
    office.init(make_register(30_000))  # enough for the gap to stand clear of the noise in half the audit people
    office.curator("prepare", "--technique", "drop")
    office.vendor("train", "bundle.parquet", "--model", "lr")
    original = office.verify()
    result = office.curator("adjust", "predictions.csv", code=(0, 3, 4))
    other = next(name for name in result["groups"] if name != result["reference"])
    before, after = (one["groups"][other]["ratios"]["fpr"] for one in (result["before"], result))
    assert before["low"] > 1.25 and 0.8 < after["value"] < 1.25
    assert abs(np.log(after["value"])) < abs(np.log(before["value"])) / 2
    assert result["one_threshold"] and result["submission"] == 2
    assert result["rows"] == pytest.approx(original["rows"] / 2, rel=0.15)
    assert any("Per 1,000 people" in finding for finding in result["findings"])
    assert office.verify("adjusted.csv")["groups"] == result["groups"]
    assert "already adjusted" in office.curator("adjust", "adjusted.csv", code=2)["error"]
    scored(office, make_register(50, first=90_000), "week", "--accept-fail")
    office.curator("adjust", "week/predictions.csv")
    assert office.curator("link", "adjusted.csv", "--accept-fail")["rows"] == 50


@pytest.mark.parametrize(
    ("goal", "theirs"), [("equalised-odds", "equalized_odds"), ("equal-opportunity", "true_positive_rate_parity")]
)
def test_thresholds_match_fairlearns_and_keep_the_ranking(goal, theirs):
    table = make_register(60_000)
    features, outcome, known = (
        table[["age", "height", "frailty"]].fillna(0),
        table["fell"].to_numpy(),
        table.index < 30_000,
    )
    model = LogisticRegression().fit(features, outcome)
    score, groups = (
        model.predict_proba(features)[:, 1],
        Groups(["F", "M"], (table["gender"] == "M").to_numpy().astype(int)),
    )
    thresholds = Thresholds.fit(Cases(groups, outcome, score > 0.5, score)[known], goal, Policy(miss_cost=1))
    adjusted = thresholds.adjusted(score, groups, np.random.default_rng(0).random(len(score)))
    peer = ThresholdOptimizer(estimator=model, constraints=theirs, prefit=True, predict_method="predict_proba")
    peer.fit(features[known], outcome[known], sensitive_features=groups.codes[known])
    ours, fairlearns = adjusted >= 0.5, peer.predict(features, sensitive_features=groups.codes, random_state=0)
    assert (ours == outcome)[~known].mean() >= (fairlearns == outcome)[~known].mean() - 0.003
    rates = pd.Series(ours[~known]).groupby([outcome[~known], groups.codes[~known]]).mean().unstack()
    assert (rates[0] - rates[1]).abs().iloc[int(goal == "equal-opportunity") :].max() < 0.025
    assert pd.Series(adjusted).groupby(groups.codes).corr(pd.Series(score), method="spearman").min() > 0.95


def test_explain_tells_one_person_about_their_score_and_nobody_elses(trained):
    new = make_register(30, seed=1, first=9000)
    new.loc[0, ["frailty", "age"]] = 1.8, 82
    linked = scored(trained, new)
    trained.curator("link", "predictions.csv")
    trained.edit('contest = ""', 'contest = "Call 99 31 31 31"')
    result = trained.curator("explain", "p009000")
    assert (result["risk_score"], result["flagged"], result["held"]["frailty"]) == (
        linked["risk_score"]["P009000"],
        True,
        1.8,
    )
    assert "gender" in result["held"] and "gender" not in result["sent"]
    assert next(iter(result["influences"])) == "frailty" and result["influences"]["frailty"] > 20
    assert result["changes"][0]["column"] == "frailty" and result["changes"][0]["risk_score"] <= 50
    page = (trained / "explanation.html").read_text(encoding="utf-8")
    assert "Call 99 31 31 31" in page and "P00" not in page.upper().replace("P009000", "")
    assert trained.curator("explain", "P000001")["use"] in ("train", "audit")
    assert "no release or batch" in trained.curator("explain", "P999999", code=2)["error"]


def everything_in_the_vault(office):
    files = [path for path in (office / ".curator").rglob("*") if path.is_file()]
    tables = [pq.read_table(path) for path in files if path.suffix == ".parquet"]
    levels = [
        chunk.dictionary
        for table in tables
        for column in table
        for chunk in column.chunks
        if hasattr(chunk, "dictionary")
    ]
    texts = [path.read_bytes() for path in files if path.suffix != ".parquet"]
    return str([texts, [table.to_pydict() for table in tables], [own.to_pylist() for own in levels]])


def test_forget_removes_a_person_everywhere_and_for_good(office):
    table = make_register(900)
    table.loc[5, ["height", "aid"]] = 171.2345, "one of a kind"
    office.init(table)
    release = office.curator("prepare", "--technique", "drop")["release"]
    office.vendor("train", "bundle.parquet", "--model", "lr")
    scored(office, table[:20])
    traces = ("P000005", "171.2345", "one of a kind")
    assert all(trace in everything_in_the_vault(office) for trace in traces)
    listed = office.curator("forget", "P000005")["vendor_must_delete"]
    assert [(one["kind"], one["release"]) for one in listed] == [("bundle", release), ("batch", release)]
    assert not any(trace in everything_in_the_vault(office) for trace in traces)
    assert office.curator("link", "week/predictions.csv")["rows"] == 19
    assert "has been forgotten" in office.curator("explain", "P000005", code=2)["error"]
    office.verify()
    assert office.curator("prepare", "--technique", "drop", "--supersede")["release"] != release
    assert office.curator("link", "bundle.parquet")["rows"] == 899


def test_forget_finds_a_civil_number_typed_without_its_hyphen(office):
    table = make_register(600).assign(citizen=lambda own: [f"010140-{row:04}" for row in own.index])
    table.loc[5, "height"] = 171.2345
    office.init(table)
    release = office.curator("prepare", "--technique", "drop")["release"]
    assert [one["id"] for one in office.curator("forget", "0101400005")["vendor_must_delete"]] == [release]
    assert "171.2345" not in everything_in_the_vault(office)


def test_forget_reaches_releases_from_before_the_person_column(office):
    table = make_register(600)
    table.loc[5, "height"] = 171.2345
    office.init(table.drop(columns="citizen"))
    release = office.curator("prepare", "--technique", "drop")["release"]
    office.save(table)
    office.edit("# person =", 'person = "citizen"')
    assert [one["id"] for one in office.curator("forget", "P000005")["vendor_must_delete"]] == [release]
    assert "171.2345" not in everything_in_the_vault(office)
    office.curator("prepare", "--technique", "drop")


def test_an_expired_release_is_erased_and_listed(office, monkeypatch):
    tomorrow = date.today() + timedelta(1)
    office.init(make_register(600))
    assert "not in the future" in office.curator("prepare", "--expires", date.today(), code=2)["error"]
    release = office.curator("prepare", "--technique", "drop", "--expires", tomorrow)["release"]
    assert office.vendor("check", "bundle.parquet")["expires"] == str(tomorrow)
    assert office.curator("forget", "--expired")["vendor_must_delete"] == []
    monkeypatch.setattr("evenhand_curator.vault.history.date", type("Later", (), {"today": lambda: tomorrow}))
    assert "expired on" in office.curator("link", "bundle.parquet", code=2)["error"]
    assert "P0000" not in everything_in_the_vault(office)
    assert [one["id"] for one in office.curator("forget", "--expired")["vendor_must_delete"]] == [release]
    assert (office / f".curator/releases/{release}/report.html").exists()
    [listed] = office.curator("forget", "P000005")["vendor_must_delete"]
    assert (listed["id"], listed["expired"]) == (release, True)
    office.curator("prepare", "--technique", "drop")
    assert office.curator("link", "bundle.parquet")["rows"] == 599
