"""Evenhand against AIF360 and Fairlearn: the same data, the same run, each at its best thread count."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from evenhand_curator import Sanitise, audit
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.prototypes import fit_prototypes
from tests.benchmarks.harness import heading, line, main, run, timed
from tests.benchmarks.peer_inputs import NUMBERS, plain
from tests.benchmarks.scale import FLAGS, write_table
from tests.real_tables import TABLES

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


def in_turns(theirs, ours):
    """Each side's least time. Turns keep a slow spell of the machine from falling on one side alone."""
    return np.min([(fastest(theirs)[0], fastest(ours, 10)[0]) for _ in range(4)], axis=0)


def report(work, peer, theirs, ours, note=""):
    line(work, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:,.1f}×", note)


def objective(data, x, memberships, prototypes, weights):
    """AIF360's own formula, applied to either side's result."""
    gap = memberships[data.group == 1].mean(axis=0) - memberships[data.group == 0].mean(axis=0)
    fit = log_loss(data.outcome, (memberships @ weights).clip(1e-12, 1 - 1e-12))
    return AX * np.mean((memberships @ prototypes - x) ** 2) + AY * fit + AZ * np.abs(gap).mean()


def lfr(name):
    from aif360.sklearn.preprocessing import LearnedFairRepresentations

    data = plain(name)
    matrix = data.matrix
    x = matrix.to_numpy()
    peer = LearnedFairRepresentations("group", K, AX, AY, AZ, random_state=0)
    theirs, _ = fastest(lambda: peer.fit(matrix, data.outcome).transform(matrix))
    their_loss = objective(data, x, softmax(-cdist(x, peer.prototypes_), axis=1), peer.prototypes_, peer.coef_[:, 0])
    # AIF360 averages the last term over the prototypes, where the paper and Evenhand sum it.
    settings = LfrSettings(prototypes=K, reconstruction=AX, prediction=AY, fairness=AZ / K, release="soft")
    v, w, alpha = fit_prototypes(x, data.outcome, np.eye(2)[data.group][:, None], settings, 0)
    our_loss = objective(data, x, softmax(-cdist(x, v, "sqeuclidean", w=alpha), axis=1), v, w)
    sanitise = Sanitise("lfr", criterion="parity", settings=dict(settings))
    ours, _ = fastest(lambda: sanitise.fit_transform(data.features, data.outcome, group=data.group), 10)
    note = f"objective {our_loss:.4f} against {their_loss:.4f}"
    report(f"Fit and apply the paper's LFR, {name}", "AIF360", theirs, ours, note)


def di(name):
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import BinaryLabelDataset

    data = plain(name)
    numbers = data.numeric
    frame = numbers.assign(group=data.group, label=data.outcome)
    dataset = BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["group"])
    theirs, ours = in_turns(
        lambda: DisparateImpactRemover().fit_transform(dataset),
        lambda: Sanitise("di").fit_transform(numbers, data.outcome, group=data.group),
    )
    report(f"Fit and apply di to {numbers.shape[1]} numeric columns, {name}", "AIF360", theirs, ours)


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


def seconds_at_best(work):
    """A whole process, at its better thread count."""
    times = []
    for threads in THREADS:
        with patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
            times.append(work())
    return min(times)


def script(name, *arguments):
    command = [sys.executable, "-m", f"tests.benchmarks.{name}_script", *arguments]
    return seconds_at_best(lambda: timed(lambda: subprocess.run(command, check=True))[0])


def prepare(path, flags, technique):
    def once():
        with tempfile.TemporaryDirectory() as folder:
            run(folder, "curator", "init", path, *flags)
            return run(folder, "curator", "prepare", "--technique", technique).seconds

    return seconds_at_best(once)


def prepare_lfr(name):
    with tempfile.TemporaryDirectory() as folder:
        theirs = script("aif360", name, Path(folder, "theirs.parquet"))
    ours = prepare(TABLES[name].path, TABLES[name].flags, "lfr")
    report(f"The whole `prepare --technique lfr`, {name}", "A script with AIF360's LFR", theirs, ours)


def prepare_by_default():
    acs, peer = TABLES["acs"], "A script with Fairlearn's reduction"
    theirs = script("fairlearn", acs.path, acs.outcome, acs.protected)
    report("The whole default `prepare`, ACS income", peer, theirs, prepare(acs.path, acs.flags, "auto"))
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "register.csv"), 120_000, 110, 12)
        theirs = script("fairlearn", path, "outcome", "group", "person")
        report("The whole default `prepare`, 120,000 × 110", peer, theirs, prepare(path, FLAGS, "auto"))


def prepare_wide():
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "register.csv"), 10_000, 1_000, 12)
        drop, auto = (prepare(path, FLAGS, technique) for technique in ("drop", "auto"))
    work = "The whole default `prepare`, 10,000 × 1,000"
    line(work, "Our own `drop`", f"{drop:.3g} s", f"{auto:.3g} s", "", f"{auto / drop:.1f} times as long")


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
        "lfr": lambda: [lfr(name) for name in (*SHAPES, NUMBERS)],
        "di": lambda: [di(name) for name in (*SHAPES, NUMBERS, "diabetes", "compas")],
        "audit": lambda: [
            auditing(*size, resamples)
            for *size, resamples in [(15_000, 2, 100), (15_000, 6, 100), (10**6, 2, 0), (10**6, 6, 0)]
        ],
        "prepare": lambda: [prepare_lfr(name) for name in SHAPES],
        "default": prepare_by_default,
        "wide": prepare_wide,
        "help": start_up,
    }
    main(
        parts,
        ["aif360", "fairlearn", "torch"],
        lambda: heading("Speed", "Work", "Peer", "Peer's time", "Ours", "Ratio", "Note"),
    )
