"""The list that caseworkers act on, and the service record behind monitoring."""

import json
from datetime import date, timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from evenhand_curator.release.chances import Chances
from evenhand_curator.vault.releases import Stored
from tests.curator.workspace.test_service import everything_in_the_vault
from tests.registers import make_register

JANUARY, FEBRUARY = (make_register(400, seed=month, first=10_000 * month) for month in (1, 2))


def listed(office, people, day, *flags, score=None):
    """Send these people, let the vendor or `score` give the predictions, and return the list."""
    office.curator("transform", office.save(people.drop(columns="fell"), "new.csv"), "--date", day)
    if score:
        batch = pd.read_parquet(office / "batch.parquet")
        office.save(batch[["row_id"]].assign(score=score(batch)), "new predictions.csv")
    else:
        office.vendor("predict", "batch.parquet", "--out", "new")
    office.curator("link", "new predictions.csv" if score else "new/predictions.csv", *flags)
    return pd.read_csv(office / "linked.csv")


def outcomes(office, table, *flags, code=(0, 3, 4)):
    return office.curator("verify", "--outcomes", office.save(table, "outcomes.csv"), *flags, code=code)


def fallers(audit):
    return sum(group["tp"] + group["fn"] for group in audit["groups"].values())


def test_the_list_flags_exactly_the_places_and_chance_waits_for_an_audit(trained):
    first = listed(trained, JANUARY, "2026-01-05", "--places", 60)
    assert list(first)[:4] == ["rank", "citizen", "decision", "chance"] and first["chance"].isna().all()
    assert list(first["rank"]) == list(range(1, 401)) and list(first["decision"]) == [1] * 60 + [0] * 340
    assert trained.verify()["verdict"] == "fail"
    assert "--accept-fail" in trained.curator("link", "new/predictions.csv", code=3)["error"]
    second = listed(trained, JANUARY, "2026-01-05", "--capacity", "10%", "--accept-fail")
    assert second["decision"].sum() == 40 and second["chance"].is_monotonic_decreasing
    last = trained.curator("log")["entries"][-1]
    assert last["accepted_fail"] and last["corrected"] and last["user"]


def test_chance_is_what_happens_to_fresh_people():
    random = np.random.default_rng(0)
    score = random.random(130_000)
    outcome = random.random(130_000) < 0.6 * score**2
    chances = Chances.of(score[:30_000], outcome[:30_000], np.arange(30_000))
    fresh = (
        pd.DataFrame({"said": chances.at(score), "true": outcome})[30_000:]
        .groupby((5 * score[30_000:]).astype(int))
        .mean()
    )
    assert (fresh["said"] - fresh["true"]).abs().max() < 0.03
    assert np.histogram(score[:30_000], [*chances.starts, 1])[0].min() >= 50
    assert Chances.of(score[:490], outcome[:490], np.arange(490) // 10) is None


def test_ties_are_broken_alike_in_any_order_and_mixed_as_the_tie_is(trained):
    people = make_register(1000, seed=3, first=30_000)

    def chosen(table):
        own = listed(trained, table, "2026-01-05", "--places", 100, score=lambda batch: 0.9 * (batch["age"] > 82))
        return own.drop(columns=["row_id", "source_row"])

    by_gender = chosen(people.sort_values("gender"))
    pd.testing.assert_frame_equal(chosen(people[::-1]), by_gender)
    flagged = people.set_index("citizen").loc[by_gender.query("decision == 1")["citizen"]]
    assert len(flagged) == 100 and 35 < (flagged["gender"] == "F").sum() < 65
    assert by_gender["tied"].sum() == (people["age"] > 82).sum()


def test_without_chance_the_tied_are_left_to_the_caseworker(trained):
    trained.edit("chance_at_scoring = true", "chance_at_scoring = false")
    own = listed(trained, JANUARY, "2026-01-05", "--places", 60, score=lambda batch: batch["age"] // 4 / 25)
    above, tied = (JANUARY["age"] >= 96).sum(), (JANUARY["age"] // 4 == 23).sum()
    assert (own["decision"].sum(), own["decision"].isna().sum(), own["tied"].sum()) == (above, tied, tied)
    assert set(own.query("tied == 1")["rank"]) == {above + 1}
    own["treated"] = (own.index < 60).astype(int)
    audit = outcomes(trained, own.merge(JANUARY[["citizen", "fell"]]))
    assert audit["flagged_share"] == 60 / 400


def test_outcomes_add_up_and_a_later_file_corrects_one(trained):
    listed(trained, JANUARY, "2026-01-05")
    listed(trained, FEBRUARY, "2026-02-05")
    assert outcomes(trained, JANUARY[["citizen", "fell"]])["monitoring"]["waiting"] == 400
    both = outcomes(trained, FEBRUARY[["citizen", "fell"]])
    assert (both["rows"], fallers(both)) == (800, JANUARY["fell"].sum() + FEBRUARY["fell"].sum())
    corrected = outcomes(trained, JANUARY.query("fell == 1")[:1].assign(fell="Nej")[["citizen", "fell"]])
    assert (corrected["rows"], fallers(corrected)) == (800, fallers(both) - 1)
    assert trained.curator("log")["entries"][-1]["corrected"] == 1


def test_numbers_that_lost_their_zeros_match_and_strangers_are_counted(trained):
    people = JANUARY.assign(citizen=[f"{1 + row % 28:02}0140-{row:04}" for row in range(400)])
    listed(trained, people, "2026-01-05")
    as_numbers = people[["citizen", "fell"]].assign(citizen=people["citizen"].str.replace("-", "").astype(int))
    audit = outcomes(trained, pd.concat([as_numbers, FEBRUARY[["citizen", "fell"]][:7]]))
    assert (audit["rows"], audit["monitoring"]["unmatched"]) == (400, 7)
    assert "match nobody who was scored: 7" in (trained / "audit.html").read_text(encoding="utf-8")


def test_an_outcome_never_joins_a_later_score(trained):
    first = listed(trained, JANUARY, "2026-01-05")
    listed(trained, JANUARY.query("fell == 1").assign(frailty=9), "2026-04-05")
    assert "--date-column" in outcomes(trained, JANUARY[["citizen", "fell"]], code=2)["error"]
    dated = outcomes(trained, JANUARY[["citizen", "fell"]].assign(day="5.1.2026"), "--date-column", "day")
    by_id = outcomes(trained, first[["citizen", "row_id"]].merge(JANUARY[["citizen", "fell"]]))
    assert dated["auc"] == by_id["auc"] < 0.9 and dated["monitoring"]["waiting"] == JANUARY["fell"].sum()


def test_dated_events_count_once_the_horizon_has_passed_and_add_up(trained):
    listed(trained, JANUARY, "2026-01-05")
    listed(trained, FEBRUARY, "2026-02-05")
    names = list(JANUARY["citizen"])

    def events(through, *rows):
        file = trained.save(pd.DataFrame(rows, columns=["citizen", "day"]), "falls.csv")
        return trained.verify("--events", file, "--event-date", "day", "--through", through, "--horizon", 30)

    first = events(
        "2026-02-04",
        (names[0], "2026-01-05"),
        (names[1], "2026-01-06"),
        (names[2], "2026-02-04"),
        ("stranger", "2026-01-09"),
    )
    assert (first["rows"], fallers(first), first["monitoring"]["unmatched"]) == (400, 2, 1)
    second = events("2026-03-07", (names[3], "2026-02-05"), (FEBRUARY["citizen"][0], "2026-03-01"))
    assert (second["rows"], fallers(second)) == (800, 3)
    trained.curator("forget", names[1])
    assert len(pd.read_parquet(trained / ".curator/events.parquet")) == 5
    assert names[1] not in everything_in_the_vault(trained)


def test_a_list_of_only_those_who_fell_is_not_taken_for_outcomes(trained):
    listed(trained, JANUARY, "2026-01-05")
    listed(trained, FEBRUARY, "2026-02-05")
    outcomes(trained, JANUARY[["citizen", "fell"]])
    assert "--events" in outcomes(trained, FEBRUARY.query("fell == 1")[["citizen", "fell"]], code=2)["error"]


def test_rows_that_the_model_was_trained_on_are_left_out_and_counted(trained):
    register = pd.read_csv(trained / "register.csv")[:900]
    register.loc[:99, "age"] += 1
    listed(trained, register, "2026-01-05")
    trained.curator("link", "bundle.parquet")
    training = pd.read_csv(trained / "linked.csv").query("split == 'train' and 100 <= source_row < 900")
    trained.edit("# horizon_days =", "horizon_days = 90")
    status, needed = trained.curator("status"), 900 - len(training)
    assert (status["overdue"], status["waiting"], status["trained_on"]) == (needed, needed, len(training))
    audit = outcomes(trained, register[["citizen", "fell"]])
    assert (audit["monitoring"]["trained_on"], audit["rows"]) == (len(training), 900 - len(training))


def test_the_scores_that_caseworkers_saw_are_never_replaced(trained):
    listed(trained, JANUARY, "2026-01-05")
    score = trained.curator("explain", "P010000")["risk_score"]
    other = trained.save(pd.read_csv(trained / "new/predictions.csv").assign(score=0.99), "other.csv")
    assert "other scores" in outcomes(trained, JANUARY[["citizen", "fell"]], other, code=2)["error"]
    outcomes(trained, JANUARY[["citizen", "fell"]])
    assert "already has outcomes" in trained.curator("link", other, "--accept-fail", code=2)["error"]
    assert trained.curator("explain", "P010000")["risk_score"] == score


def test_a_new_release_inherits_no_verdict_and_the_group_may_come_with_the_outcome(trained):
    listed(trained, pd.concat([JANUARY, make_register(2000, seed=5, first=50_000)]), "2026-01-05")
    first = outcomes(trained, pd.concat([JANUARY, make_register(2000, seed=5, first=50_000)])[["citizen", "fell"]])
    release = trained.curator("prepare", "--technique", "erase", "--no-group", "--supersede")["release"]
    trained.vendor("train", "bundle.parquet", "--model", "lr")
    listed(trained, FEBRUARY.drop(columns="gender"), "2026-02-05")
    unknown = outcomes(trained, JANUARY[["citizen", "fell"]])
    assert (first["verdict"], unknown["verdict"], unknown["release"]) == ("fail", "inconclusive", release)
    assert "No outcome is known yet" in unknown["findings"][0]
    both = outcomes(trained, FEBRUARY[["citizen", "gender", "fell"]][:100])
    assert (both["rows"], both["monitoring"]["rows_in_use"], list(both["groups"])) == (2500, 100, ["F", "M"])
    assert [(one["release"], one["verdict"]) for one in both["monitoring"]["earlier"]] == [(first["release"], "fail")]


def test_status_says_what_is_due(office, trained):
    assert "curator verify" in trained.curator("status")["next"]
    trained.edit("# horizon_days =", "horizon_days = 90")
    listed(trained, JANUARY, date.today() - timedelta(100))
    listed(trained, FEBRUARY, date.today() - timedelta(10))
    trained.curator("transform", "new.csv")
    audit = outcomes(trained, JANUARY[["citizen", "fell"]][:60])
    status = trained.curator("status")
    assert [status[key] for key in ("release", "verdict", "judged", "waiting", "overdue")] == [
        audit["release"],
        audit["verdict"],
        60,
        740,
        340,
    ]
    assert len(status["unlinked_batches"]) == 1 and "340" in trained.text("status")
    assert status["monitoring"]["more_people"] == json.loads((trained / "audit.json").read_bytes())["more_people"]


def test_retraining_withholds_the_treatment_and_counts_the_treated_labels(trained):
    people = JANUARY.assign(training=(JANUARY.index < 200).astype(int))
    listed(trained, JANUARY, "2026-01-05")
    outcomes(trained, people[["citizen", "fell", "training"]], "--treated", "training")
    trained.save(pd.concat([make_register(600).assign(training=0), people]))
    assert (
        "treat"
        in trained.curator(
            "init",
            "register.csv",
            "--outcome=fell",
            "--positive=1",
            "--protected=gender",
            "--person=citizen",
            "--replace",
        )["withheld"]["training"]
    )
    report = trained.curator("prepare", "--technique", "drop", "--supersede")
    trained.curator("link", "bundle.parquet")
    treated = len(pd.read_csv(trained / "linked.csv").query("split == 'train' and 600 <= source_row < 800"))
    assert report["datasheet"]["treated_labels"] == treated and f"{treated}" in " ".join(report["findings"])


def test_explain_owns_up_to_the_group_and_to_chance(trained):
    trained.verify()
    trained.curator("adjust", "predictions.csv", code=(0, 3, 4))
    raw = listed(trained, JANUARY, "2026-01-05", "--accept-fail").set_index("citizen")
    plain = trained.curator("explain", raw.index[0])
    assert {"Chance played no part.", "Your group played no part."} <= set(plain["findings"])
    trained.curator("adjust", "new/predictions.csv")
    trained.curator("link", "adjusted.csv", "--accept-fail")
    adjusted = pd.read_csv(trained / "linked.csv").set_index("citizen")
    moved = (raw["decision"] != adjusted["decision"].loc[raw.index]).idxmax()
    told, was_flagged = trained.curator("explain", moved), bool(raw["decision"][moved])
    assert (told["flagged"], told["flagged_unadjusted"], told["adjusted"]) == (not was_flagged, was_flagged, True)
    assert f"Without that, you would {'' if was_flagged else 'not '}have been flagged." in told["findings"]
    assert "Your group played no part." not in told["findings"]


def test_explain_does_not_blame_a_persons_values_for_their_draw(office):
    office.init(make_register(3000))
    office.curator("prepare", "--technique", "optimized")
    office.vendor("train", "bundle.parquet")
    office.curator("link", "predictions.csv")
    twins = pd.concat(
        [make_register(40, seed=7)[["gender", "age", "height", "frailty", "aid", "fell"]]] * 60, ignore_index=True
    )
    own = listed(office, twins.assign(citizen="T" + twins.index.astype(str)), "2026-01-05").sort_values("source_row")
    shares = own.groupby(own["source_row"] % 40)["decision"].mean()
    kind = (shares - 0.5).abs().idxmin()
    alike = own[own["source_row"] % 40 == kind]
    one, other = (office.curator("explain", alike.query(f"decision == {flag}")["citizen"].iloc[0]) for flag in (1, 0))
    assert one["influences"] == other["influences"] and one["points_by_chance"] > other["points_by_chance"]
    assert one["flagged_alike"] / 40 == pytest.approx(shares[kind], abs=0.25)
    assert f"{one['flagged_alike']} of 40 people with your data are flagged" in " ".join(one["findings"])


def falls(office, *months, through, flags=(), code=(0, 3, 4)):
    """One fall a day among January's people, in a file for each month."""
    files = []
    for month in months:
        days = pd.date_range(f"2026-{month:02}-01", periods=28)
        table = pd.DataFrame({"citizen": JANUARY["citizen"][28 * month :][:28], "day": days})
        files += ["--events", office.save(table, f"falls {month}.csv")]
    options = ["--event-date", "day", "--through", through, "--horizon", 80]
    return office.curator("verify", *files, *options, *flags, code=code)


def test_a_missing_month_of_events_is_not_taken_for_a_month_without(trained):
    listed(trained, JANUARY, "2026-01-05")
    falls(trained, 1, through="2026-01-31")
    assert "from 2026-02-01 to 2026-02-28" in falls(trained, 3, through="2026-03-31", code=2)["error"]
    assert "from 2026-03-01 to 2026-12-31" in falls(trained, 2, through="2026-12-31", code=2)["error"]
    assert fallers(falls(trained, 2, 3, through="2026-03-31")) == 23 + 28 + 26


def test_wrong_events_and_a_wrong_last_day_can_be_undone(trained):
    listed(trained, JANUARY, "2026-01-05")
    assert fallers(falls(trained, 1, 2, through="2026-03-31", flags=["--complete"])) == 23 + 28
    assert falls(trained, 1, through="2026-01-31")["rows"] == 400
    assert falls(trained, 1, through="2026-01-31", flags=["--replace-events"])["rows"] == 0
    assert "replaced_events" in trained.text("log")
    assert fallers(falls(trained, 3, through="2026-03-31", flags=["--complete"])) == 23 + 26


def test_a_batch_with_wrong_dates_can_be_withdrawn_but_evidence_cannot(trained, caplog):
    listed(trained, JANUARY, "2026-06-01")
    wrong = trained.curator("log")["entries"][-1]["batch"]
    outcomes(trained, JANUARY[["citizen", "fell"]])
    assert "on no other list" in trained.curator("withdraw", wrong, code=3)["error"]
    listed(trained, JANUARY, "2026-01-05", "--accept-fail")
    assert f"curator withdraw {wrong}" in caplog.text
    trained.curator("withdraw", wrong[:8])
    audit = outcomes(trained, JANUARY[["citizen", "fell"]])
    assert (audit["rows"], audit["monitoring"]["waiting"], trained.curator("status")["due"]) == (400, 0, [])
    assert trained.curator("explain", "P010000")["screened"] == "2026-01-05"


def test_a_place_goes_to_a_person_by_their_latest_screening(trained):
    twice = pd.concat([JANUARY.assign(day="2026-01-20"), JANUARY[:200].assign(day="2026-01-05", frailty=3)])
    trained.curator("transform", trained.save(twice, "new.csv"), "--date-column", "day")
    trained.vendor("predict", "batch.parquet")
    assert trained.curator("link", "predictions.csv", "--places", 60)["further_rows"] == 200
    own = pd.read_csv(trained / "linked.csv")
    assert own["citizen"].is_unique and own["decision"].sum() == 60 and set(own["screened"]) == {"2026-01-20"}
    assert outcomes(trained, JANUARY[["citizen", "fell"]], "predictions.csv")["rows"] == 400
    assert trained.curator("explain", "P010000")["screened"] == "2026-01-20"


def test_a_corrected_file_is_the_same_screenings_and_cannot_rewrite_a_judged_list(trained):
    listed(trained, JANUARY, "2026-01-05", "--places", 60)
    corrected = JANUARY.assign(frailty=JANUARY["frailty"].mask(JANUARY.index == 0, 3))
    own = listed(trained, corrected, "2026-01-05", "--places", 60)
    audit = outcomes(trained, JANUARY[["citizen", "fell"]])
    assert (audit["rows"], audit["monitoring"]["waiting"]) == (400, 0)

    trained.curator("forget", own["citizen"][0])
    assert trained.curator("link", "new/predictions.csv", "--places", 60, "--accept-fail")["flagged"] == 59
    trained.curator("transform", trained.save(JANUARY[1:], "again.csv"), "--date", "2026-01-05")
    trained.vendor("predict", "batch.parquet")
    refusal = trained.curator("link", "predictions.csv", "--places", 30, "--accept-fail", code=2)
    assert "stays as caseworkers saw it" in refusal["error"]


def test_a_no_is_refused_until_the_horizon_has_passed(trained):
    listed(trained, JANUARY, f"{pd.Timestamp.today():%F}", "--places", 60)
    assert "have not passed" in outcomes(trained, JANUARY[["citizen", "fell"]], "--horizon", 90, code=2)["error"]
    audit = outcomes(trained, JANUARY[["citizen"]].assign(treated=0))
    page = (trained / "audit.html").read_text(encoding="utf-8")
    assert audit["tops"] == audit["caveats"] == [] and "were tested" not in page and "fewer than" not in page


def test_a_batch_may_lack_a_whole_column_of_categories_and_get_its_groups_later(trained):
    listed(trained, JANUARY.drop(columns="gender").assign(aid=None), "2026-01-05")
    assert trained.curator("explain", "P010000")["fidelity"] > 0.7
    assert list(outcomes(trained, JANUARY[["citizen", "fell"]])["groups"]) == ["unknown"]
    assert list(outcomes(trained, JANUARY[["citizen", "gender"]])["groups"]) == ["F", "M"]


def test_the_values_that_would_change_a_tied_persons_result_lead_away_from_it(trained):
    def score(batch):
        return (0.5 + batch["frailty"].fillna(0).round().clip(-2, 2) / 5).round(1)

    tied = listed(trained, JANUARY, "2026-01-05", "--places", 60, score=score).query("tied == 1")
    lost, won = (trained.curator("explain", own["citizen"].iloc[0]) for _, own in tied.groupby("decision"))
    assert [change["risk_score"] > lost["risk_score"] for change in lost["changes"]] == [True]
    assert [change for change in won["changes"] if change["risk_score"] >= won["risk_score"]] == []


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_month_without_events_counts_only_when_it_is_vouched_for(trained, caplog, kind):
    listed(trained, JANUARY, "2026-01-05")
    falls(trained, 1, 2, through="2026-02-28")
    empty, file = pd.DataFrame({"citizen": [], "day": []}), trained / f"none.{kind}"
    getattr(empty, f"to_{kind.replace('xlsx', 'excel')}")(file, index=False)
    none = ["--events", file]
    assert "no events" in falls(trained, through="2026-03-03", flags=none, code=2)["error"]
    assert "2026-03-01 to 2026-03-31" in falls(trained, through="2026-03-31", flags=none, code=2)["error"]
    audit = falls(trained, through="2026-03-31", flags=[*none, "--complete"])
    assert (audit["rows"], fallers(audit)) == (400, 23 + 28) and "2026-03-01 to 2026-03-31" in caplog.text


def test_an_empty_file_without_the_columns_is_no_list_of_events(trained):
    listed(trained, JANUARY, "2026-01-05")
    for content in ("", "citizen,ward\n", "P010000,2026-02-01\n"):
        (trained / "none.csv").write_text(content)
        flags = ["--events", "none.csv", "--complete"]
        assert "none.csv" in falls(trained, through="2026-03-31", flags=flags, code=2)["error"]


def test_one_day_says_which_screening_the_outcomes_of_returning_people_are_about(trained):
    february = pd.concat([JANUARY[:100].assign(fell=1 - JANUARY["fell"]), FEBRUARY[:300]])
    listed(trained, JANUARY, "2026-01-05")
    listed(trained, february, "2026-02-05")
    told = february[["citizen", "fell"]]
    assert "--date if" in outcomes(trained, told, code=2)["error"]
    assert "screened on 2026-01-05" in outcomes(trained, told, "--date", "2026-01-05", code=2)["error"]
    outcomes(trained, told, "--date", "2026-02-05")
    both = outcomes(trained, JANUARY[["citizen", "fell"]], "--date", "2026-01-05")
    assert (both["rows"], fallers(both)) == (800, JANUARY["fell"].sum() + february["fell"].sum())


def test_the_ledger_records_an_explanation_but_not_whose(trained):
    listed(trained, JANUARY, "2026-01-05")
    assert "screened 2026-01-05" in trained.text("log")
    trained.curator("explain", "P010000")
    trained.curator("explain", "nobody", code=2)
    *_, linking, entry = trained.curator("log")["entries"]
    assert (linking["event"], entry["event"], entry["release"]) == ("scores", "explanation", linking["release"])
    assert set(entry) == {"number", "time", "event", "user", "previous", "signer", "release"}
    with mock.patch.dict("evenhand_curator.vault.events.EVENTS") as known:
        del known["explanation"]
        assert "newer version" in trained.curator("log", code=2)["error"]


def test_a_list_does_not_read_the_scores_of_other_days(trained):
    batches = []
    for day in ("2026-01-05", "2026-02-05", "2026-03-05"):
        with mock.patch.object(Stored, "scores", autospec=True, side_effect=Stored.scores) as scores:
            listed(trained, JANUARY, day)
        batches.append(trained.curator("log")["entries"][-1]["batch"])
    assert {call.args[0].batch for call in scores.call_args_list} & set(batches) == {batches[-1]}
