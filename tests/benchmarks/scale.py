"""Every command's time and peak memory, on synthetic tables of several sizes and shapes."""

import multiprocessing
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_vendor.catalogue import MODELS
from tests.benchmarks.harness import heading, line, main, run, timed

ROLES = {"outcome": "outcome", "positive": "1", "protected": "group", "person": "person"}
FLAGS = [f"--{key}={value}" for key, value in ROLES.items()]
ANY_VERDICT = (0, 3, 4)
TECHNIQUES_THEN_DROP = [*(name for name in TECHNIQUES if name != "drop"), "auto", "drop"]
"""The models train on the last, since it keeps every row distinct."""
SHAPES = {
    "2,000": (2_000, 30, 12),
    "100,000": (100_000, 30, 12),
    "1,000,000": (1_000_000, 30, 12),
    "1,000 columns": (10_000, 1_000, 12),
    "5,000 categories": (50_000, 30, 5_000),
}


def write_table(path, rows, columns, levels, first=0):
    """A third each of decimals, counts and categories; the first category has `levels` values."""
    random, writer = np.random.default_rng(first), None
    for start in range(first, first + rows, 500_000):
        size = min(500_000, first + rows - start)
        male, risk, table = random.random(size) < 0.4, 0, {}
        for place in range(columns - 3):
            hidden = random.normal(0.3 * male * (place % 4 == 0), 1)
            risk = risk + hidden / (1 + place)
            if place % 3 < 2:
                table[f"x{place}"] = (
                    (50 + 10 * hidden).round(2) if place % 3 == 0 else (9 + 3 * hidden).clip(0).astype(int)
                )
            else:
                count = levels if place == 2 else 12
                names = pa.array([f"kind {level}" for level in range(count)])
                table[f"x{place}"] = names.take(
                    (count * (0.5 + 0.5 * np.tanh(hidden * 0.8))).astype(int).clip(0, count - 1)
                )
        table["person"] = pc.utf8_replace_slice(pa.array(np.arange(start, start + size)).cast(pa.string()), 0, 0, "P")
        table["group"] = pc.if_else(male, "M", "F")
        table["outcome"] = (random.logistic(risk - 1.3) > 0).astype(int)
        part = pa.table(table)
        writer = writer or pyarrow.csv.CSVWriter(
            path, part.schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")
        )
        writer.write_table(part)
    writer.close()


def in_another_process(work, *arguments):
    """So that this process stays small: a child's peak memory starts from its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def commands(folder, rows, columns, levels):
    in_another_process(write_table, folder / "register.csv", rows, columns, levels)
    in_another_process(write_table, folder / "new.csv", rows // 10, columns, levels, rows)
    os.environ["EVENHAND_BACKUP_PASSPHRASE"] = "a benchmark's own"

    def curator(*arguments):
        return run(folder, "curator", *arguments, accept=ANY_VERDICT)

    yield "init", curator("init", "register.csv", *FLAGS)
    run(folder, "vendor", "trust", "curator.pub")
    for technique in TECHNIQUES_THEN_DROP:
        yield f"prepare, {technique}", curator("prepare", "--technique", technique)
    for model in MODELS:
        yield f"vendor train, {model}", run(folder, "vendor", "train", "bundle.parquet", "--model", model)
    for name, argument in [("verify", "predictions.csv"), ("adjust", "predictions.csv"), ("link", "predictions.csv")]:
        yield name, curator(name, argument)
    yield "check", curator("check", "bundle.parquet")
    yield "audit", curator("audit", "register.csv", *FLAGS, "--score=x0", "--threshold=55", "--out=plain")
    yield "transform, a tenth as many", curator("transform", "new.csv")
    yield "vendor predict", run(folder, "vendor", "predict", "batch.parquet")
    yield "verify --outcomes", curator("verify", "predictions.csv", "--outcomes", "new.csv")
    yield "explain", curator("explain", f"P{rows}")
    for name, *arguments in [["describe"], ["log"], ["forget", "P1"], ["backup", "all.age"]]:
        yield name, curator(name, *arguments)
    yield "restore", curator("restore", "all.age", "--out", "restored")
    if rows <= 50_000:
        yield "study, 2 folds × 1", curator("study", "--folds=2", "--repeats=1")


def every_command(names):
    results = {}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = dict(commands(Path(folder), *SHAPES[name]))
    heading("Seconds (peak GB) by rows or shape", "Command", *names)
    for command in dict.fromkeys(command for own in results.values() for command in own):
        runs = (own.get(command) for own in results.values())
        line(command, *(one and f"{one.seconds:.1f} ({one.gigabytes:.1f})" for one in runs))


def api_calls(path):
    import pandas as pd

    import evenhand_curator as curator
    import evenhand_vendor as vendor

    table, times = pd.read_csv(path), {}
    curator.prepare(table[:1000], technique="lfr", **ROLES)  # loads the libraries
    times["propose_settings"], settings = timed(lambda: curator.propose_settings(table, **ROLES))
    for technique in TECHNIQUES_THEN_DROP:
        work = partial(curator.prepare, table, settings, technique=technique)
        times[f"prepare, {technique}"], release = timed(work)
    for name in MODELS:
        times[f"train, {name}"], model = timed(partial(vendor.train, release.bundle, name))
    times["predict"], predictions = timed(lambda: model.predict(release.bundle))
    times["verify"], _ = timed(lambda: curator.verify(release, predictions).to_dict())
    times["link"], _ = timed(lambda: curator.link(release, predictions))
    times["transform"], _ = timed(lambda: release.transform(table[: len(table) // 10]))
    times["audit"], _ = timed(lambda: curator.audit(table, score="x0", threshold=55, **ROLES).to_dict())
    return times


def api(names):
    results = {}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "register.csv"), *SHAPES[name])
            results[name] = api_calls(Path(folder, "register.csv"))
    heading("Seconds, through the Python API", "Call", *names)
    for call in results[names[0]]:
        line(call, *(f"{own[call]:.2f}" for own in results.values()))


def write_loans(folder, screenings):
    from evenhand_curator.air.synthetic import synthetic_register

    raw = synthetic_register(screenings)
    raw.loans.to_parquet(folder / "loans.parquet")
    raw.screenings.to_parquet(folder / "screenings.parquet")
    return len(raw.loans)


def features(names):
    heading("`curator features`", "Screenings", "Loans", "Seconds", "Peak GB")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            loans = in_another_process(write_loans, Path(folder), SHAPES[name][0])
            done = run(folder, "curator", "features", "loans.parquet", "screenings.parquet")
        line(name, f"{loans:,}", f"{done.seconds:.1f}", f"{done.gigabytes:.1f}")


def national():
    heading("10,000,000 rows × 30 columns, as CSV", "Command", "Seconds", "Peak GB")
    with tempfile.TemporaryDirectory() as folder:
        in_another_process(write_table, Path(folder, "register.csv"), 10_000_000, 30, 12)
        steps = [
            ["curator", "init", "register.csv", *FLAGS],
            *(["curator", "prepare", f"--technique={name}"] for name in ("lfr", "transport")),
        ]
        for step in steps:
            done = run(folder, *step, accept=ANY_VERDICT)
            line(" ".join(step[:3]), f"{done.seconds:.0f}", f"{done.gigabytes:.1f}")


if __name__ == "__main__":
    sizes, shapes = list(SHAPES)[:3], list(SHAPES)[3:]
    main(
        {
            "sizes": lambda: every_command(sizes),
            "shapes": lambda: every_command(shapes),
            "api": lambda: api(sizes[:2]),
            "api-large": lambda: api([sizes[2], *shapes]),
            "features": lambda: features(sizes),
            "national": national,
        }
    )
