import json
import os
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as formula

from evenhand_curator import compare, propose_settings
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.study import comparison
from evenhand_curator.study.regression import decomposition, nested_regressions
from tests.registers import ROLES, SECRET, make_register

SMALL = ["study", "--techniques", "none,di,lfr", "--models", "lr,ffnn", "--folds", "3", "--repeats", "2"]


def studied(table, **plan):
    return compare(table, propose_settings(table, **ROLES), secret=SECRET, jobs=1, **{"folds": 3, "repeats": 2} | plan)


def test_a_study_finds_the_bias_and_recommends_a_cure():
    result = studied(make_register(5000), techniques=["none", "drop", "optimized"], models=["lr", "xgboost"])
    assert result["biased"] and result["recommendation"]["technique"] == "optimized"
    assert result["results"]["drop"]["concealment"]["verdict"] == "fail"
    pairing = result["results"]["optimized"]["models"]["lr"]
    assert pairing["people"] == 5000 and pairing["spread_over_folds"]["auc"]["sd"] > 0
    assert pairing["change"]["groups"]["F"]["fn"] < 0 < pairing["change"]["groups"]["F"]["mean_score"]["positive"]
    assert 0 < result["results"]["none"]["disagreement"]["any"] < 0.2


def test_shuffled_outcomes_give_no_signal_even_with_repeated_people():
    people = make_register(600).assign(fell=lambda own: np.random.default_rng(0).permutation(own["fell"]))
    result = studied(pd.concat([people] * 4), techniques=["none", "swap", "lfr", "optimized"], models=["rf"])
    assert not result["biased"]
    assert [one["models"]["rf"]["auc"] for one in result["results"].values()] == pytest.approx([0.5] * 4, abs=0.07)


def test_it_uses_training_people_unless_told_and_that_is_recorded(office):
    office.init(make_register(900))
    flags = ["study", "--techniques", "drop", "--models", "lr", "--repeats", "1", "--jobs", "1"]
    assert (
        office.curator(*flags)["rows"] == office.curator("prepare", "--technique", "drop")["datasheet"]["training_rows"]
    )
    assert office.curator(*flags, "--all-rows")["rows"] == 900
    assert office.curator("log")["entries"][-1]["all_rows"] is True
    assert "not among" in office.curator("study", "--models", "knn", code=2)["error"]


def test_an_interrupted_study_resumes_and_never_reuses_other_work(office, monkeypatch):
    office.init(make_register(600))
    flags, asked, run_tasks = [*SMALL, "--jobs", "1"], [], comparison.run_tasks
    whole = office.curator(*flags)

    def interrupted_after(count):
        def run(material, tasks, *where):
            asked.append(len(tasks))
            yield from run_tasks(material, tasks[:count], *where)
            if count < len(tasks):
                raise KeyboardInterrupt

        monkeypatch.setattr(comparison, "run_tasks", run)

    interrupted_after(10)
    office.text(*flags, code=(1, 130))
    interrupted_after(0)
    office.text(*flags, "--seed", "1", code=(1, 130))
    office.save(make_register(600).assign(age=lambda own: own["age"] + 1))
    office.text(*flags, code=(1, 130))
    office.save(make_register(600))
    interrupted_after(99)
    assert office.curator(*flags) == whole
    assert asked == [33, 33, 33, 23]


def test_a_cluster_gives_the_local_numbers_even_if_a_worker_is_killed(office):
    office.init(make_register(600))
    local = office.curator(*SMALL)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"

    def start(program, *arguments):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{program}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            *arguments,
        ]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(office.path)}
        return subprocess.Popen(
            [*command, "--dashboard-address", "127.0.0.1:0"], env=environment, stderr=subprocess.DEVNULL
        )

    processes = [
        start("dask_scheduler", "--port", str(port)),
        *(start("dask_worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    done_when_killed = []

    def kill_one_midway():
        for _ in range(2400):
            if done := len(list(office.path.glob(".curator/studies/*/*.json"))):
                processes[1].kill()
                done_when_killed.append(done)
                return
            time.sleep(0.05)

    threading.Thread(target=kill_one_midway, daemon=True).start()
    try:
        assert office.curator(*SMALL, "--scheduler", address) == local
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert 0 < done_when_killed[0] < 33


def test_regressions_match_statsmodels():
    table = make_register(1500).assign(
        person=lambda own: own.index // 2, man=lambda own: (own["gender"] == "M").astype(int)
    )
    numbers = table[["age", "height"]]
    ours = nested_regressions(
        numbers, Groups(["F", "M"], table["man"].to_numpy()), 0, table["fell"].to_numpy(), table["person"].to_numpy()
    )
    table[["age", "height"]] = (numbers - numbers.mean()) / numbers.std(ddof=0)
    for model, terms in zip(
        ours, ["man", "man + age + height", "man + age + height + man:age + man:height"], strict=True
    ):
        theirs = formula.ols(f"fell ~ {terms}", table).fit(cov_type="cluster", cov_kwds={"groups": table["person"]})
        assert [term.coefficient for term in model.terms] == pytest.approx(list(theirs.params))
        assert [term.p for term in model.terms] == pytest.approx(list(theirs.pvalues))
    assert model.p_of_added == pytest.approx(theirs.wald_test("man:age = 0, man:height = 0", scalar=True).pvalue)


@pytest.mark.filterwarnings("error")
def test_a_constant_or_repeated_column_adds_no_degree_of_freedom():
    table = make_register(1500).assign(same=1.0, months=lambda own: 12 * own["age"])
    given = Groups(["F", "M"], (table["gender"] == "M").to_numpy(int)), 0, table["fell"].to_numpy(), np.arange(1500)
    plain, padded = (nested_regressions(table[names], *given) for names in (["age"], ["age", "same", "months"]))
    assert [model.p_of_added for model in padded] == pytest.approx(
        [model.p_of_added for model in plain], rel=0.05, abs=0
    )
    assert [term.term for term in padded[1].terms] == ["", "M", "age", "months"]


def test_the_decomposition_sums_to_the_gap_and_finds_its_source():
    table = make_register(20_000).astype({"aid": "category"})
    men = (table["gender"] == "M").to_numpy()
    parts = decomposition(table[["age", "frailty", "aid"]], men, ~men, {"outcome": table["fell"].to_numpy(float)})[
        "outcome"
    ].model_dump()
    assert parts["explained"] + parts["unexplained"] == pytest.approx(parts["gap"])
    assert sum(parts["columns"].values()) == pytest.approx(parts["explained"])
    assert next(iter(parts["columns"])) == "frailty" and parts["unexplained"] > 0.05


def test_describe_names_drivers_and_proxies_and_singles_nobody_out(office):
    table = make_register(900).assign(
        cane=lambda own: (own["aid"] == "cane").astype(int), hoist=lambda own: (own.index < 9).astype(int)
    )
    table.loc[:1, "gender"] = "X"
    office.init(table)
    office.curator("describe", "--all-rows")
    result = json.loads((office / "description.json").read_bytes())
    assert next(iter(result["shap"]["xgboost"]["importance"])) == "frailty" and "height" in result["proxies"]
    assert (list(result["items"]), result["left_out"]) == (["cane"], ["X"])
    sizes = table.groupby(["gender", "fell"]).size()
    for distribution in result["distributions"].values():
        for group, own in distribution["shares"].items():
            for outcome, shares in enumerate(own.values()):
                assert not set((np.array(shares) * sizes[group, outcome]).round()) & {1, 2, 3, 4}
    assert len(result["distributions"]) == 4
