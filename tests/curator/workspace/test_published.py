"""A reader who collects everything that a set-up publishes can subtract no two reports down to a few people."""

import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from tests.curator.workspace.test_record import listed, outcomes
from tests.registers import make_register

CELLS = ("tn", "fp", "fn", "tp")


def published(office, name="audit"):
    return json.loads((office / f"{name}.json").read_bytes()), (office / f"{name}.html").read_text(encoding="utf-8")


def counts_in(report):
    """Every count of people that a report states or that follows from it, by what it counts."""
    found = {key: report[key] for key in ("rows", "people")}
    monitoring = report.get("monitoring") or {}
    for table_name, table in {"": report, **report.get("other_attributes", {})}.items():
        for name, group in table["groups"].items():
            cells = {cell: group[cell] for cell in CELLS} | group["approximate_counts"]
            found |= {(table_name, name, cell): count for cell, count in cells.items()}
            found[table_name, name, "n"] = group["n"]
            if (missed := group["rates"]["fnr"]["value"]) is not None:  # rates tell no more than these counts
                assert missed == pytest.approx(cells["fn"] / (cells["fn"] + cells["tp"]))
    if report["rows"] and report["accuracy"] is not None:
        rows = monitoring.get("rows_in_use", report["rows"])
        found |= {key: round(report[key] * rows) for key in ("accuracy", "flagged_share", "baseline_accuracy")}
    for name, group in (monitoring.get("treated") or {}).items():
        found["treated", name, "n"] = group["n"]
        for cell in (cell for cell in CELLS if group[cell] is not None):
            found["treated", name, cell] = group[cell]
            found["untreated", name, cell] = report["groups"][name][cell] - group[cell]
    for name, curve in report.get("scores", {}).items():
        for low, high in combinations([*(one["threshold"] for one in curve["bins"]), 2], 2):
            for side in ("negatives", "positives"):
                found[name, low, high, side] = sum(one[side] for one in curve["bins"] if low <= one["threshold"] < high)
    return {key: count for key, count in found.items() if count is not None}


def few(reports):
    tables = [counts_in(report) for report in reports]
    differences = [
        {key: one[key] - other[key] for key in one.keys() & other.keys()} for one, other in combinations(tables, 2)
    ]
    return [(key, count) for table in tables + differences for key, count in table.items() if 0 < abs(count) < 5]


def whole_numbers(text):
    return {int(number.replace(",", "")) for number in re.findall(r"(?<![\d.,])\d[\d,]*(?![\d.,%])", text)}


def test_a_year_of_reports_gives_no_small_count_away(trained):
    shown, exact = [], []
    for month in range(1, 13):
        people = make_register(150, seed=month, first=10_000 * month)
        own = listed(trained, people, f"2026-{month:02}-05", "--places", 30, "--accept-fail")
        table = people.merge(own[["citizen", "decision"]]).rename(columns={"decision": "treated"})
        exact.append(outcomes(trained, table[["citizen", "fell", "treated"]]))
        report, page = published(trained)
        shown.append(report)
        # The page's tables, with the charts' numbers, hold no count that the JSON lacks.
        cells = " ".join(re.findall(r"<td>([^<a-z]*)</td>", page))
        assert whole_numbers(cells) <= {0, *(abs(count) for count in counts_in(report).values())} | whole_numbers(
            json.dumps(report["monitoring"]["treated"])
        )
        if month == 6:
            trained.curator("forget", "P010003")
            exact.append(outcomes(trained, table[["citizen", "fell"]]))
            shown.append(published(trained)[0])
    assert few(exact) and few(shown) == []
    assert [one["verdict"] for one in shown] == [one["verdict"] for one in exact]
    missed = [[one["groups"]["F"]["rates"]["fnr"]["value"] for one in reports[3:]] for reports in (shown, exact)]
    assert np.abs(np.subtract(*missed)).max() < 0.06


def test_reports_before_and_after_forget_do_not_tell_about_the_forgotten(trained):
    def rehearsal():
        return published(trained, "report")[0]["certificate"]["fairness"]["models"]["xgboost"]["after"]

    def sizes(report):
        counts = counts_in(report)
        return [
            counts["", name, one] + counts["", name, other] for name in "FM" for one, other in (CELLS[:2], CELLS[2:])
        ]

    trained.verify()
    first, certified = published(trained)[0], rehearsal()
    trained.curator("link", "predictions.csv")
    trained.curator("forget", pd.read_csv(trained / "linked.csv")["citizen"][0])
    assert trained.verify()["rows"] == first["rows"] - 1
    second, page = published(trained)
    assert few([first, second]) == [] and second["rows"] is None and "cannot be subtracted" in page
    assert all(group["approximate"] for group in second["groups"].values())
    assert [one["rates"]["fnr"] for one in second["groups"].values()] == [
        one["rates"]["fnr"] for one in first["groups"].values()
    ]
    report = trained.curator("prepare", "--technique", "drop", "--supersede")
    assert sizes(rehearsal()) == sizes(certified) and report["datasheet"]["audit_rows"] is None


def test_a_vendor_who_changes_one_score_learns_nothing_of_that_person(trained):
    trained.verify()
    first, predictions = published(trained)[0], pd.read_csv(trained / "predictions.csv")
    predictions.loc[predictions["score"].idxmin(), ["score", "decision"]] = 0.99, 1
    trained.verify(trained.save(predictions, "again.csv"))
    assert few([first, published(trained)[0]]) == []
