import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand_curator import Policy, audit
from evenhand_shared.errors import BadInput
from tests.registers import from_counts

FLAGS = ["--outcome", "fell", "--protected", "gender", "--decision", "flagged"]
FAIR = (1400, 600, 1000, 3000)


def judged(table, **options):
    return audit(
        table, **{"outcome": "fell", "positive": 1, "protected": "gender", "decision": "flagged"} | options
    ).to_dict()


def run(office, table, *flags, positive="1", code=(0, 3, 4)):
    return office.curator("audit", office.save(table), *FLAGS, "--positive", positive, *flags, code=code)


@pytest.mark.parametrize(
    ("groups", "verdict"),
    [
        ({"F": FAIR, "M": FAIR}, "pass"),
        ({"F": (1150, 850, 1000, 3000), "M": FAIR}, "fail"),
        ({"F": (1400, 600, 700, 3300), "M": FAIR}, "fail"),
        ({"F": (13_500, 6_500, 10_000, 30_000), "M": tuple(10 * count for count in FAIR)}, "pass"),
        ({"F": (6, 4, 10, 30), "M": FAIR}, "inconclusive"),
        ({"F": FAIR, "M": FAIR, "X": (0, 10, 10, 0)}, "pass"),
        ({"F": FAIR, "X": (7, 3, 3, 7)}, "inconclusive"),
        ({"F": (1000, 1000, 2000, 2000), "M": (1000, 1000, 2000, 2000)}, "fail"),
        ({"F": (0, 30, 0, 70), "M": (0, 30, 0, 70)}, "fail"),
        ({"F": (100, 100, 0, 400), "M": (100, 100, 100, 300)}, "fail"),
    ],
    ids=[
        "alike", "more missed", "fewer false alarms", "significant but inside the band", "outside the band by chance",
        "a small group does not block", "nothing to compare", "useless", "nobody flagged", "a rate of zero",
    ],
)  # fmt: skip
def test_verdicts(groups, verdict):
    assert judged(from_counts(**groups))["verdict"] == verdict


def test_parity_judges_the_share_flagged():
    table = from_counts(F=FAIR, M=(3500, 1500, 250, 750))
    assert judged(table)["verdict"] == "pass"
    assert (
        judged(table, policy=Policy(criterion="parity"))["verdict"]
        == judged(table)["criteria"]["statistical_parity"]
        == "fail"
    )


def test_decisions_that_do_not_follow_the_scores_cannot_pass():
    table = from_counts(F=FAIR, M=FAIR)
    honest, skewed = table["flagged"] * 0.4, table["flagged"] * 0.4 + 0.5 * (table["gender"] == "M")
    assert judged(table.assign(score=honest), score="score")["verdict"] == "pass"
    assert judged(table.assign(score=skewed), score="score")["verdict"] == "inconclusive"


def test_coded_groups_and_outcomes(office):
    table = from_counts(**{"2": (30, 10, 10, 50), "1": (20, 20, 20, 40)})
    groups = run(office, table.assign(fell=table["fell"] + 1), positive="2")["groups"]
    rates = {name: [own["rates"][rate]["value"] for rate in ("tpr", "fpr")] for name, own in groups.items()}
    assert rates == {"2": [0.75, pytest.approx(1 / 6)], "1": [0.5, pytest.approx(1 / 3)]}


def test_a_blank_group_is_unknown_and_counted(office):
    result = run(office, from_counts(F=(20, 10, 10, 40), M=(10, 5, 5, 20), **{"": (1, 0, 0, 1)}))
    assert {name: group["n"] for name, group in result["groups"].items()} == {"F": 80, "M": 40, "unknown": 2}
    assert result["rows"] == json.loads((office / "audit.json").read_bytes())["rows"] == 122
    assert "unknown" in result["findings"][-1]


def test_undefined_is_null_and_the_report_is_still_written(office):
    result = run(office, from_counts(F=(0, 0, 10, 40), M=(15, 5, 10, 40)), code=4)
    women = result["groups"]["F"]
    assert [women[part][rate]["value"] for part in ("rates", "ratios") for rate in ("tpr", "fnr")] == [None] * 4
    assert women["rates"]["auc"]["value"] is None and women["rates"]["fpr"]["value"] == 0.2
    assert (office / "audit.html").exists()


def test_nobody_flagged_is_useless(office):
    assert "useless" in run(office, from_counts(F=(0, 30, 0, 70), M=(0, 30, 0, 70)), code=3)["findings"][0]


def test_three_outcomes_need_the_negatives_named(office):
    table = from_counts(F=FAIR, M=FAIR)
    table["fell"] = np.where(table["fell"], "often", np.resize(["no", "once"], len(table)))
    assert "'no', 'often', 'once'" in run(office, table, positive="often", code=2)["error"]
    run(office, table, "--negative", "no", "--negative", "once", positive="often", code=0)


def test_one_group_is_an_error(office):
    assert "two groups are needed" in run(office, from_counts(F=FAIR), code=2)["error"]


def test_too_few_says_how_many_more(office):
    result = run(office, from_counts(F=(51, 34, 45, 280), M=(35, 23, 30, 145)), "--reference", "M", code=4)
    ratio = result["groups"]["F"]["ratios"]["fnr"]
    assert [ratio["value"], ratio["low"], ratio["high"]] == pytest.approx([1.009, 0.67, 1.54], abs=0.01)
    assert f"{result['more_people']:,} more people" in " ".join(result["findings"])


def test_more_people_settle_it_about_as_often_as_claimed():
    random, chances, settled = np.random.default_rng(0), np.array([0.2, 0.1, 0.2, 0.5]), []
    while len(settled) < 150:
        first = random.multinomial(400, chances, 2)
        if more := judged(from_counts(F=first[0], M=first[1]))["more_people"]:
            later = first + random.multinomial(more // 2, chances, 2)
            settled.append(judged(from_counts(F=later[0], M=later[1]))["verdict"] != "inconclusive")
    assert 0.7 < np.mean(settled) < 0.92


def test_a_file_from_danish_excel_gives_the_clean_files_audit_and_schema(office):
    table = from_counts(Kvinde=(43, 20, 53, 136), Mand=(17, 12, 32, 87))
    clean = pd.DataFrame(
        {
            "BorgerID": [f"B{number}" for number in range(1000, 1400)],
            "Køn": table["gender"],
            "Låneperiode": np.random.default_rng(0).gamma(2, 500, 400).round(1),
            "Risiko": 0.25 + 0.5 * table["flagged"],
            "Faldet": table["fell"].map({1: "Ja", 0: "Nej"}),
        }
    )
    messy = clean.assign(Køn=clean["Køn"].mask(clean.index % 9 == 0, clean["Køn"].str.lower() + " "))
    text = "Faldscreening, udtræk;;;;\r\n;;;;\r\n" + messy.to_csv(sep=";", decimal=",", index=False).replace(
        "Nej", "NEJ", 5
    )
    (office / "excel.csv").write_bytes((text + ";;;;\r\n").encode("cp1252"))
    roles = ["--outcome", "Faldet", "--positive", "Ja", "--protected", "Køn"]
    files = [office.save(clean), "excel.csv"]
    audits = [office.curator("audit", file, *roles, "--score", "Risiko", code=4) for file in files]
    assert audits[0] == audits[1] and [audits[1]["groups"]["Kvinde"][cell] for cell in ("tp", "fp", "fn", "tn")] == [
        43,
        53,
        20,
        136,
    ]
    setups = [office.curator("init", file, *roles, "--out", f"set-up {place}") for place, file in enumerate(files)]
    assert setups[0]["features"] == setups[1]["features"] and "BorgerID" in setups[1]["withheld"]


def test_intersections_bands_and_other_attributes(office):
    table = from_counts(F=FAIR, M=FAIR).assign(age=lambda own: 65 + own.index % 30, town=lambda own: own.index % 2)
    result = run(office, table, "--protected", "age", "--bands", "age=75,85", "--also-by", "town")
    assert list(result["groups"])[:3] == ["F / <75", "F / 75–<85", "F / 85+"]
    assert list(result["other_attributes"]["town"]["groups"]) == ["0", "1"]


def test_rows_without_an_outcome_are_left_out_and_counted():
    table = from_counts(F=FAIR, M=FAIR)
    result = judged(table.assign(fell=table["fell"].mask(table.index < 7)))
    assert (result["rows"], result["rows_without_outcome"]) == (len(table) - 7, 7)


def test_scores_beyond_one_need_a_threshold(office):
    flags = [
        "audit",
        office.save(from_counts(F=FAIR, M=FAIR).eval("decile = 1 + 9 * flagged")),
        *FLAGS[:4],
        "--positive",
        "1",
        "--score",
        "decile",
    ]
    assert "--threshold" in office.curator(*flags, code=2)["error"]
    assert office.curator(*flags, "--threshold", "5")["groups"]["F"]["tp"] == 1400


def test_consistency_is_high_only_where_similar_people_get_the_same_decision():
    table = from_counts(F=FAIR, M=FAIR).assign(noise=lambda own: np.random.default_rng(0).random(len(own)))
    assert judged(table.assign(like=table["flagged"] + table["noise"] / 2), similar=["like"])["consistency"] == 1
    assert judged(table, similar=["noise"])["consistency"] < 0.6


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ({"F": (1000, 1000, 1000, 3000), "M": FAIR}, "got worse: it grew from 10.0 to 20.0"),
        ({"F": (1200, 800, 1000, 3000), "M": (1200, 800, 1000, 3000)}, "only because things got worse for M"),
    ],
)
def test_the_change_is_told_plainly(after, words):
    tables = from_counts(F=(1200, 800, 1000, 3000), M=FAIR), from_counts(**after)
    old, new = (audit(table, outcome="fell", positive=1, protected="gender", decision="flagged") for table in tables)
    moved = replace(new, before=old.assessment).to_dict()["change"]
    assert words in " ".join(moved["findings"])
    assert moved["groups"]["F"]["extra_missed_per_1000"] == pytest.approx((after["F"][1] - 800) / 6)


@pytest.mark.parametrize(
    ("outcome", "protected", "expected"),
    [
        ("two_year_recid", ["race"], {"African-American": [1369, 805, 532, 990], "Caucasian": [505, 349, 461, 1139]}),
        ("is_recid", ["race"], {"African-American": [1445, 729, 591, 931], "Caucasian": [523, 331, 502, 1098]}),
        ("is_recid", ["sex"], {"Female": [319, 272, 211, 593], "Male": [1821, 905, 1120, 1973]}),
        (
            "is_recid",
            ["sex", "race"],
            {"Male / African-American": [1260, 577, 511, 696], "Female / Caucasian": [116, 108, 93, 250]},
        ),
    ],
)
def test_the_published_compas_counts(office, real, outcome, protected, expected):
    flags = [
        f"--outcome={outcome}",
        "--positive=1",
        "--score=decile_score",
        "--threshold=5",
        *(f"--protected={name}" for name in protected),
    ]
    result = office.curator("audit", real("compas").path, *flags, code=3 if "race" in protected else (0, 4))
    assert {name: [result["groups"][name][cell] for cell in ("tp", "fp", "fn", "tn")] for name in expected} == expected


@pytest.mark.parametrize("name", ["outcome", "person", "decision"])
def test_a_list_where_one_column_is_expected_is_named(name):
    with pytest.raises(BadInput, match=f"`{name}` must be one column"):
        judged(from_counts(F=FAIR, M=FAIR), **{name: ["flagged", "fell"]})
