"""Evenhand against AIF360 and Fairlearn: the same data, the same run, each at its best thread count."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from evenhand_curator import Sanitise, audit
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.prototypes import fit_prototypes
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.harness import heading, line, main, run, timed
from tests.benchmarks.peer_inputs import plain
from tests.real_tables import TABLES
from tests.registers import as_people

SHAPES = ("adult", "bank")
THREADS = sorted({1, os.cpu_count()})
K, AX, AY, AZ = 5, 0.01, 1.0, 50.0


def fastest(work, repeats=1):
    results = []
    for threads in THREADS:
        torch.set_num_threads(threads)
        with threadpool_limits(threads):
            results.append(timed(work, repeats))
    return min(results, key=lambda result: result[0])


def report(work, peer, theirs, ours, note=""):
    line(work, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:,.1f}×", note)


def objective(data, x, memberships, prototypes, weights):
    """AIF360's own formula, applied to either side's result."""
    gap = memberships[data.group == 1].mean(axis=0) - memberships[data.group == 0].mean(axis=0)
    fit = log_loss(data.outcome, (memberships @ weights).clip(1e-12, 1 - 1e-12))
    return AX * np.mean((memberships @ prototypes - x) ** 2) + AY * fit + AZ * np.abs(gap).mean()


def lfr(name):
    from aif360.sklearn.preprocessing import LearnedFairRepresentations
    from fairlearn.preprocessing import PrototypeRepresentationLearner

    data = plain(name)
    matrix = data.matrix
    x = matrix.to_numpy()
    peer = LearnedFairRepresentations("group", K, AX, AY, AZ, random_state=0)
    theirs, _ = fastest(lambda: peer.fit(matrix, data.outcome))
    their_loss = objective(data, x, softmax(-cdist(x, peer.prototypes_), axis=1), peer.prototypes_, peer.coef_[:, 0])
    # AIF360 averages the last term over the prototypes, where the paper and Evenhand sum it.
    settings = LfrSettings(prototypes=K, reconstruction=AX, prediction=AY, fairness=AZ / K, release="soft")
    member = np.eye(2)[data.group][:, None]
    ours, (v, w, alpha) = fastest(lambda: fit_prototypes(x, data.outcome, member, settings, 0), 3)
    our_loss = objective(data, x, softmax(-cdist(x, v, "sqeuclidean", w=alpha), axis=1), v, w)
    other = PrototypeRepresentationLearner(K, AX, AY, AZ, random_state=0, max_iter=1)
    one_step, _ = timed(lambda: other.fit(x, data.outcome, sensitive_features=data.group))
    note = (
        f"objective {our_loss:.4f} against {their_loss:.4f}; Fairlearn's first iteration alone takes {one_step:.0f} s"
    )
    report(f"Fit LFR, {name}", "AIF360", theirs, ours, note)


def di(name):
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import BinaryLabelDataset

    data = plain(name)
    numbers = data.numeric
    frame = numbers.assign(group=data.group, label=data.outcome)
    dataset = BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["group"])
    theirs, _ = fastest(lambda: DisparateImpactRemover().fit_transform(dataset), 2)
    # Each side starts from its own container: AIF360's dataset, and Evenhand's people.
    people, outcome = as_people(frame, outcome="label", protected="group", person=None)
    ours, _ = fastest(lambda: Sanitiser.fit("di", people, outcome, Setup()).apply(people), 20)
    whole, _ = fastest(lambda: Sanitise("di").fit_transform(numbers, data.outcome, group=data.group), 20)
    note = f"{theirs / whole:.0f}× from a bare DataFrame, through `Sanitise`"
    report(f"Fit and apply di to {people.features.shape[1]} numeric columns, {name}", "AIF360", theirs, ours, note)


def auditing(rows, groups, resamples):
    from fairlearn import metrics

    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": random.choice([f"group {one}" for one in range(groups)], rows), "y": random.integers(0, 2, rows)}
    )
    table["d"] = (random.random(rows) < 0.25 + 0.45 * table["y"]).astype(int)
    rates = ["true_positive_rate", "false_positive_rate", "true_negative_rate", "false_negative_rate", "selection_rate"]
    intervals = {"n_boot": resamples, "ci_quantiles": [0.025, 0.975], "random_state": 0} if resamples else {}
    measures = {rate: getattr(metrics, rate) for rate in rates}
    theirs, _ = fastest(
        lambda: metrics.MetricFrame(
            metrics=measures, y_true=table.y, y_pred=table.d, sensitive_features=table.g, **intervals
        )
    )
    ours, _ = fastest(lambda: audit(table, outcome="y", positive=1, protected="g", decision="d").to_dict(), 10)
    peer = f"MetricFrame, {resamples or 'no'} resamples"
    report(f"Audit {rows:,} rows in {groups} groups, with intervals", peer, theirs, ours)


def whole_process(name):
    times = {"theirs": [], "ours": []}
    for threads in THREADS:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        with tempfile.TemporaryDirectory() as folder:
            script = [sys.executable, "-m", "tests.benchmarks.aif360_script", name, Path(folder, "theirs.parquet")]
            times["theirs"].append(timed(lambda script=script: subprocess.run(script, check=True))[0])
            run(folder, "curator", "init", TABLES[name].path, *TABLES[name].flags)
            times["ours"].append(run(folder, "curator", "prepare", "--technique", "lfr").seconds)
    del os.environ["OMP_NUM_THREADS"]
    report(f"The whole `prepare --technique lfr`, {name}", "A script with AIF360's LFR", *map(min, times.values()))


def start_up():
    def seconds(*command):
        return timed(lambda: subprocess.run(command, check=True, capture_output=True), 15)[0]

    bare = seconds(sys.executable, "-c", "import typer")
    for program in ("curator", "vendor"):
        ours = seconds(Path(sys.executable).with_name(program), "--help")
        line(
            f"`{program} --help`",
            "`import typer`",
            f"{bare:.3g} s",
            f"{ours:.3g} s",
            "",
            f"{ours / bare:.1f} times as long",
        )


if __name__ == "__main__":
    parts = {
        "lfr": lambda: [lfr(name) for name in SHAPES],
        "di": lambda: [di(name) for name in SHAPES],
        "audit": lambda: [
            auditing(*size, resamples)
            for *size, resamples in [(15_000, 2, 100), (15_000, 6, 100), (10**6, 2, 0), (10**6, 6, 0)]
        ],
        "prepare": lambda: [whole_process(name) for name in SHAPES],
        "help": start_up,
    }
    main(
        parts,
        ["aif360", "fairlearn", "torch"],
        lambda: heading("Speed", "Work", "Peer", "Peer's time", "Ours", "Ratio", "Note"),
    )
