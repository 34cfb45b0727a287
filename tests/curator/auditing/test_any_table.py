"""Strata, counts, weights, several models, no outcome, a cut on the outcome, and plain arrays."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.meta_analysis import combine_effects

from evenhand_curator import Policy, audit
from evenhand_curator.auditing.intervals import difference_score, ratio_interval, variances
from evenhand_curator.auditing.strata import chance_of_disagreement, pooled
from evenhand_curator.dataset.outcomes import read_outcome
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput
from tests.registers import from_counts, make_register

ROLES = {"outcome": "fell", "positive": 1, "protected": "gender"}
DECIDED = ROLES | {"decision": "flagged"}


def in_districts(**districts):
    return pd.concat([from_counts(**groups).assign(district=name) for name, groups in districts.items()])


def simpson():
    """Within each district the groups are treated alike, or women a little better. Most women live in the north."""
    return in_districts(
        north={"F": (1260, 1740, 900, 8100), "M": (200, 300, 150, 1350)},
        south={"F": (405, 95, 450, 1050), "M": (2400, 600, 2700, 6300)},
    )


def scored(rows=4000, seed=0):
    random = np.random.default_rng(seed)
    gender, fell = random.choice(["F", "M"], rows), random.random(rows) < 0.3
    fair = 1 / (1 + np.exp(0.8 - 1.6 * fell - random.normal(0, 1, rows)))
    biased = fair * np.where(gender == "F", 0.7, 1)
    return pd.DataFrame({"gender": gender, "fell": fell.astype(int), "fair": fair, "biased": biased})


@pytest.mark.parametrize("seed", range(3))
def test_pooling_agrees_with_statsmodels(seed):
    random = np.random.default_rng(seed)
    trials, level = random.integers(100, 900, (2, 8)), random.uniform(0.1, 0.6, 8)
    hits = random.binomial(trials, [1.15 * level, level])
    theirs = StratifiedTable(np.stack([hits, trials - hits], axis=1))
    counts = hits[0], trials[0], hits[1], trials[1]
    own = pooled(counts)
    assert own[0] / own[1] / (own[2] / own[3]) == pytest.approx(theirs.riskratio_pooled, rel=1e-12)
    assert difference_score(*own) ** 2 == pytest.approx(theirs.test_null_odds(correction=True).statistic, rel=0.02)
    # statsmodels has no interval for this ratio, so that of Greenland and Robins stands in.
    size = trials.sum(axis=0)
    variance = ((trials.prod(axis=0) * hits.sum(axis=0) - hits.prod(axis=0) * size) / size**2).sum()
    variance /= (hits * trials[::-1] / size).sum(axis=1).prod()
    limits = theirs.riskratio_pooled * np.exp(np.array([-1.96, 1.96]) * np.sqrt(variance))
    assert ratio_interval(*map(np.atleast_1d, own), 1.96) == pytest.approx(limits[:, None], rel=0.003)
    logs = np.subtract(*np.log((hits + 0.5) / (trials + 1)))
    disagreement = combine_effects(logs, variances(*counts)[0]).test_homogeneity().pvalue
    assert chance_of_disagreement(counts) == pytest.approx(disagreement)


def test_one_stratum_is_the_plain_audit():
    table = from_counts(F=(300, 200, 150, 900), M=(320, 160, 140, 800)).assign(district="all")
    plain, within = (audit(table, **DECIDED, within=name).to_dict()["worst_pair"] for name in (None, "district"))
    assert [within[key] for key in ("value", "low", "high")] == pytest.approx(
        [plain[key] for key in ("value", "low", "high")], rel=1e-3
    )


def test_pooling_that_reverses_the_comparison_is_named():
    assert audit(simpson(), **DECIDED).verdict == "fail"
    found = audit(simpson(), **DECIDED, within="district", reference="M").to_dict()
    missed = StratifiedTable([[[1740, 1260], [300, 200]], [[95, 405], [600, 2400]]]).riskratio_pooled
    assert (found["verdict"], found["within"]["verdict_without"]) == ("pass", "fail")
    assert found["groups"]["F"]["ratios"]["fnr"]["value"] == pytest.approx(missed)
    [sentence] = [one for one in found["caveats"] if one.startswith("Pooling reverses")]
    assert "missed 52.4% in the group F and 25.7%" in sentence and "missed 38.5% in the group F and 40.0%" in sentence


def test_opposite_gaps_that_cancel_do_not_pass():
    better, worse = (2400, 600, 1200, 4800), (1800, 1200, 1200, 4800)
    table = in_districts(north={"F": better, "M": worse}, south={"F": worse, "M": better})
    found = audit(table, **DECIDED, within="district").to_dict()
    assert found["worst_pair"]["verdict"] == "pass" and found["verdict"] == "inconclusive"
    assert [one["verdict"] for one in found["within"]["strata"]["each"].values()] == ["fail", "fail"]
    assert found["within"]["strata"]["disagree"]
    assert found["findings"][1].startswith("district = north fails on its own")


def test_a_small_count_in_a_stratum_changes_nothing_that_is_published():
    def published(few):
        large = {"F": (300, 200, 150, 900), "M": (320, 160, 140, 800)}
        table = in_districts(
            a={"F": (40, few, 30, 90), "M": (30, 20, 20, 70)},
            b={"F": (60, 30 - few, 40, 100), "M": (50, 25, 30, 90)},
            c=large,
        )
        return audit(table, **DECIDED, within="district", policy=Policy(band=0.01)).published()

    one, other = published(2), published(3)
    ratios = [own["ratios"] for own in one["within"]["strata"]["each"].values()]
    assert [own.get("fnr", own.get("tpr"))["value"] is None for own in ratios] == [True, True, False]
    assert [own["fpr"]["value"] is None for own in ratios] == [False] * 3
    for report in (one, other):
        del report["within"]["strata"]["disagreement"]
    assert (one["within"], one["pairs"], one["groups"]) == (other["within"], other["pairs"], other["groups"])


def test_rows_with_nobody_to_compare_with_are_counted():
    table = pd.concat([simpson(), in_districts(island={"F": (5, 5, 5, 5)})])
    assert audit(table, **DECIDED, within="district").to_dict()["within"]["rows_alone"] == 20


@pytest.mark.parametrize(
    "options",
    [{"decision": "flagged"}, {"score": "level", "capacity": "25%"}, {"decision": "flagged", "within": "aid"}],
)
def test_a_table_of_counts_is_its_people(options):
    people = make_register(2000).assign(level=lambda rows: rows["age"] // 5, flagged=lambda rows: rows["frailty"] > 0.5)
    people = people[["gender", "fell", "aid", "level", "flagged"]].fillna("none")
    counts = people.value_counts().reset_index(name="n")
    counts = pd.concat([counts, counts[:1].assign(gender="nobody", n=0)])
    one, other = (
        audit(people, **ROLES, **options).published(),
        audit(counts, **ROLES, **options, count="n").published(),
    )
    assert one == {key: other[key] for key in one} | ({"count": None} if "within" in options else {})


def test_counts_of_a_whole_country_are_not_spelt_out():
    counts = from_counts(F=(1, 1, 1, 1), M=(1, 1, 1, 1)).assign(n=[3e8, 1e8, 1e8, 9e8] * 2)
    found = audit(counts, **DECIDED, count="n").to_dict()
    assert (found["verdict"], found["people"]) == ("pass", 2_800_000_000)


def test_weights_move_the_rates_and_widen_the_intervals_whatever_their_scale():
    from sklearn.metrics import roc_auc_score

    table = scored().assign(w=lambda rows: np.random.default_rng(1).lognormal(rows["fair"], 0.8))
    plain, weighted, scaled = (
        audit(table, **ROLES, score="fair", threshold=0.5, weight=weight).to_dict()
        for weight in (None, "w", table["w"] * 1e4)
    )
    fallers = table.query("gender == 'F' and fell == 1")
    own, unweighted = (one["groups"]["F"] for one in (weighted, plain))
    assert own["rates"]["fnr"]["value"] == pytest.approx(np.average(fallers["fair"] < 0.5, weights=fallers["w"]))
    assert own["rates"]["fnr"] == pytest.approx(scaled["groups"]["F"]["rates"]["fnr"])
    assert weighted["auc"] == pytest.approx(roc_auc_score(table["fell"], table["fair"], sample_weight=table["w"]))
    assert (own["fn"], weighted["rows"]) == (unweighted["fn"], 4000) and weighted["effective_people"] < 2500
    assert np.ptp(list(own["rates"]["fpr"].values())) > 1.3 * np.ptp(list(unweighted["rates"]["fpr"].values()))


def test_a_capacity_under_weights_is_a_share_of_the_population_in_any_order():
    table = scored().assign(
        fair=lambda rows: rows["fair"].round(1), w=lambda rows: 1 + 9 * rows["fell"] + rows.index % 3
    )
    one, other = (
        audit(own, **ROLES, score="fair", capacity="10%", weight="w").to_dict() for own in (table, table[::-1])
    )
    assert one["flagged_share"] == pytest.approx(0.1, abs=0.001) and one["tied"]
    assert one["groups"]["F"]["tp"] == other["groups"]["F"]["tp"]


def test_heavy_weights_do_not_show_a_small_count():
    table = from_counts(F=(60, 3, 40, 200), M=(50, 30, 40, 200)).assign(w=lambda rows: 1 + 50 * rows["fell"])
    women = audit(table, **DECIDED, weight="w").published()["groups"]["F"]
    assert (women["fn"], women["rates"]["fnr"]["value"], women["fp"]) == (None, None, 40)


def test_several_models_are_judged_by_the_worst_in_any_order():
    table = scored(20_000)
    for scores in (["fair", "biased"], ["biased", "fair"]):
        found = audit(table, **ROLES, score=scores, threshold=0.5).to_dict()
        assert (found["verdict"], found["score"], found["models"]["fair"]["verdict"]) == ("fail", "biased", "pass")
    alone = audit(table, **ROLES, score="fair", threshold=0.5).to_dict()
    assert found["models"]["fair"]["accuracy"] == alone["accuracy"]
    assert found["models"]["fair"]["worst_pair"]["high"] > alone["worst_pair"]["high"]
    gaps = [
        abs(alone["groups"]["F"]["rates"][rate]["value"] - alone["groups"]["M"]["rates"][rate]["value"])
        for rate in ("fnr", "fpr")
    ]
    assert found["models"]["fair"]["worst_gap"] == pytest.approx(max(gaps))


def test_models_that_differ_on_two_people_cannot_be_subtracted():
    table = from_counts(F=(60, 40, 40, 200), M=(80, 20, 40, 200))
    table["other"] = table["flagged"].mask(table.index < 2, 0)
    models = audit(table, **ROLES, score=["flagged", "other"], threshold=0.5).published()["models"]
    shown = [[one[key] for key in ("accuracy", "flagged_share", "worst_gap")] for one in models.values()]
    assert shown[0] == shown[1]


def test_with_no_outcome_ratios_are_to_the_highest_rate(office):
    rows = [
        (name, hired)
        for name, yes, size in [("A", 300, 1000), ("B", 200, 400), ("C", 9, 10)]
        for hired in np.arange(size) < yes
    ]
    office.save(pd.DataFrame(rows, columns=["group", "hired"]))
    arguments = "audit", "register.csv", "--protected", "group", "--decision", "hired"
    found = office.curator(*arguments, code=3)
    assert (found["reference"], found["criterion"], found["outcome"], found["auc"]) == ("B", "parity", None, None)
    assert found["groups"]["A"]["ratios"]["selection"]["value"] == pytest.approx(0.6)
    assert (found["groups"]["A"]["fp"], list(found["groups"]["A"]["rates"])) == (None, ["selection"])
    assert json.loads((office / "audit.json").read_text())["flagged"] == {"A": 300, "B": None, "C": None}
    assert "needs --outcome" in office.text(*arguments, "--criterion", "error-rates", code=2)


def test_with_no_outcome_equal_rates_pass_and_few_people_are_told_how_many_more():
    def hired(size):
        return audit(protected=["A", "B"] * size, decision=np.arange(2 * size) % 6 < 2).to_dict()

    assert hired(3000)["verdict"] == "pass"
    assert hired(60)["verdict"] == "inconclusive" and hired(60)["more_people"] > 500


@pytest.mark.parametrize(
    ("values", "positive", "negative", "expected"),
    [
        ([0, 1, 2, 3, None], ">=2", [], [0, 0, 1, 1, -1]),
        (["0,5", "2,5", "3", "NA"], "> 2,5", [], [0, 0, 1, -1]),
        ([1, 2, 3], "≤1", [], [1, 0, 0]),
        (np.float32([0.7, 0.6]), ">=0.7", [], [1, 0]),
        (["ingen", "1", "4"], ">=2", ["ingen"], [0, 0, 1]),
        (["<=50K", ">50K"], ">50K", [], [0, 1]),
        ([">50", "70"], ">50", [], [1, 0]),
        (pd.Categorical(["mild", "severe", "no"], ["no", "mild", "severe"], ordered=True), ">=mild", [], [1, 1, 0]),
    ],
)
def test_a_cut_on_the_outcome(values, positive, negative, expected):
    roles = Roles(outcome="y", positive=positive, negative=negative, protected=["g"])
    assert read_outcome(Table.of(pd.DataFrame({"y": values})), roles).tolist() == expected


def test_a_cut_is_kept_by_init_and_reads_later_files(office):
    from evenhand_curator.settings_file import read_settings

    office.save(make_register(600).assign(fell=lambda rows: rows["fell"] * 2 + rows.index % 2))
    office.curator("init", "register.csv", "--outcome", "fell", "--positive", ">=2", "--protected", "gender")

    def later(*values):
        return read_outcome(
            Table.of(pd.DataFrame({"fell": values})), read_settings(office.path).roles, both_needed=False
        )

    assert later(0, 1, 7).tolist() == [0, 0, 1] and later(0, 0).tolist() == [0, 0]
    with pytest.raises(BadInput, match="must hold numbers"):
        later("Ja", "Ja")


def test_decisions_beside_a_cut_are_answers_or_the_outcomes_own_levels():
    levels = np.array([0, 1, 2, 3] * 50)
    for decision in (levels, levels >= 2):
        assert (
            audit(outcome=levels, positive=">=2", protected=np.arange(200) < 100, decision=decision).to_dict()[
                "accuracy"
            ]
            == 1
        )


def test_plain_arrays_give_what_a_table_gives():
    table = scored(500)
    expected = audit(table, **ROLES, score="fair").to_dict()["groups"]
    arrays = {
        "outcome": table["fell"].to_numpy(bool),
        "protected": list(table["gender"]),
        "score": table[["fair"]].to_numpy(),
    }
    assert audit(**arrays).to_dict()["groups"] == expected
    assert audit(table, **ROLES, score=table["fair"].tolist()).to_dict()["groups"] == expected
    assert list(audit(**arrays | {"score": {"a": table["fair"], "b": table["biased"]}}).to_dict()["models"]) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": "n", "weight": "biased"}, "cannot go together"),
        ({"count": "n", "person": "biased"}, "cannot go with --person"),
        ({"weight": "n", "similar": "biased"}, "single people"),
        ({"count": "biased"}, "whole numbers"),
        ({"weight": [-1] * 200}, "0 or more"),
        ({"weight": "fell"}, "of their own"),
        ({"within": "Gender"}, "--within needs"),
        ({"score": ["fair", "biased"], "decision": "fell"}, "one model"),
        ({"score": ["fair", "Fair"]}, "twice"),
        ({"score": ["fair", "biased"], "outcome": None, "positive": None}, "needs --outcome"),
        ({"outcome": None}, "Name its column"),
        ({"outcome": "n", "positive": None}, "with --positive"),
        ({"outcome": "n", "positive": ">9"}, "never"),
        ({"score": np.zeros(3)}, "3 values"),
        ({"score": np.zeros((200, 2))}, "one value for each row"),
        ({"score": pd.Series(np.zeros(200))[::-1]}, "another index"),
    ],
)
def test_what_cannot_go_together_is_refused(options, message):
    with pytest.raises(BadInput, match=message):
        audit(scored(200).assign(n=lambda rows: 1 + rows.index % 3), **ROLES | {"score": "fair"} | options)
