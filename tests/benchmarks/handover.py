"""What a release hides and what it costs, measured through the installed commands on fresh set-ups."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from tests.benchmarks.adversary import attack
from tests.benchmarks.harness import heading, line, main, run
from tests.real_tables import TABLES

MODELS = ["lr", "svm", "rf", "ffnn", "xgboost"]
VERDICT_CODES = (0, 3, 4)
BASELINES = [
    ("adult", "error-rates", "none", 5),
    ("adult", "error-rates", "drop", 5),
    ("acs", "error-rates", "drop", 3),
]
BALANCED = {
    name: [
        (name, "error-rates", "lfr", lfr_set_ups),
        (name, "error-rates", "optimized", 3),
        (name, "error-rates", "auto", 3),
        (name, "parity", "optimized", 3),
    ]
    for name, lfr_set_ups in (("adult", 5), ("acs", 3))
}


class SetUp:
    """A curator, and a vendor in another folder that holds only the bundle and the public key."""

    def __init__(self, root, table):
        self.curator, self.vendor, self.table = root / "curator", root / "vendor", table
        self.curator.mkdir(), self.vendor.mkdir()
        run(self.curator, "curator", "init", table.path, *table.flags)
        run(self.vendor, "vendor", "trust", shutil.copy(self.curator / "curator.pub", self.vendor))
        separator = ";" if table.file.startswith("bank") else ","
        is_parquet = table.file.endswith("parquet")
        source = pd.read_parquet(table.path) if is_parquet else pd.read_csv(table.path, sep=separator, dtype=str)
        self.group = source[table.protected].astype(str).to_numpy()
        self.outcome = (source[table.outcome].astype(str) == table.positive).to_numpy()

    def prepare(self, technique, criterion="error-rates"):
        """The report, or None if the release is refused."""
        options = ["--technique", technique, "--criterion", criterion, "--supersede"]
        done = run(self.curator, "curator", "prepare", *options, accept=(0, 3))
        if done.code == 0:
            shutil.copy(self.curator / "bundle.parquet", self.vendor)
        return done.output if done.code == 0 else None

    def audit(self, model="xgboost"):
        run(self.vendor, "vendor", "train", "bundle.parquet", "--model", model)
        return run(self.curator, "curator", "verify", self.vendor / "predictions.csv", accept=VERDICT_CODES).output

    def linked(self, file):
        run(self.curator, "curator", "link", self.vendor / file)
        return pd.read_csv(self.curator / "linked.csv", usecols=lambda name: name in {"row_id", "source_row", "score"})

    def best_accuracy(self):
        scored = self.linked("predictions.csv")
        outcome = self.outcome[scored["source_row"]]
        fpr, tpr, _ = roc_curve(outcome, scored["score"])
        return float((tpr * outcome.mean() + (1 - fpr) * (1 - outcome.mean())).max())

    def attack(self, criterion="error-rates"):
        bundle = pd.read_parquet(self.vendor / "bundle.parquet")
        rows = bundle.merge(self.linked("bundle.parquet")[["row_id", "source_row"]], on="row_id")
        source = rows.pop("source_row")
        # `link` leaves out swapped twins, so the swapped column would be the truth.
        hidden = [self.table.protected] if len(rows) < len(bundle) else []
        strata = self.outcome[source] * (criterion == "error-rates")
        features = rows.drop(columns=["row_id", "split", "label", *hidden])
        return attack(features, self.group[source], strata, (rows["split"] == "audit").to_numpy())


@contextmanager
def fresh(table):
    with tempfile.TemporaryDirectory() as root:
        yield SetUp(Path(root), table)


def ratio(audit, rate):
    """Of the largest group that is compared with the reference."""
    others = [group for name, group in audit["groups"].items() if name != audit["reference"]]
    return max(others, key=lambda group: group["n"])["ratios"][rate]["value"]


def worst(attacks):
    return max(auc for auc, _ in attacks.values())


def measured(name, criterion, technique, repeats):
    figures, verdicts = [], []
    for _ in range(repeats):
        with fresh(TABLES[name]) as setup:
            report, audit = setup.prepare(technique, criterion), setup.audit()
            bound = report["certificate"]["any_model_bound"]
            found = [audit["auc"], setup.best_accuracy(), ratio(audit, "fnr"), ratio(audit, "fpr")]
            figures.append([*found, worst(setup.attack(criterion)), np.nan if bound is None else bound])
            verdicts.append(audit["verdict"] + (f" ({report['technique']})" if technique == "auto" else ""))
    means = [None if np.isnan(mean) else float(mean) for mean in np.mean(figures, axis=0)]
    line(name, criterion, technique, repeats, *means, ", ".join(verdicts))


def headline(rows):
    columns = "AUC", "Accuracy", "FNR ratio", "FPR ratio", "Adversary", "Bound", "Verdicts"
    heading("Means over fresh set-ups, with xgboost", "Table", "Criterion", "Technique", "Set-ups", *columns)
    for row in rows:
        measured(*row)


def grid():
    heading("AUC / FNR ratio / FPR ratio / verdict, one set-up", "Table", "Technique", *MODELS)
    for name in ("adult", "compas"):
        for technique in ("none", "drop", "swap", "di", "lfr"):
            with fresh(TABLES[name]) as setup:
                audits = [setup.audit(model) for model in MODELS] if setup.prepare(technique) else []
            cells = [f"{a['auc']:.3f} / {ratio(a, 'fnr'):.2f} / {ratio(a, 'fpr'):.2f} / {a['verdict']}" for a in audits]
            line(name, technique, *(cells or ["refused"] * len(MODELS)))


def every_table():
    techniques = ["drop", "swap", "reweigh", "erase", "di", "lfr", "optimized", "auto"]
    heading("Model AUC / adversary's AUC, one set-up; ! is worse than drop", "Table", *techniques)
    for name, table in [*TABLES.items(), ("compas, race", TABLES["compas"].protecting("race"))]:
        cells, attacks = [], {}
        with fresh(table) as setup:
            for technique in techniques:
                if not setup.prepare(technique):
                    cells.append("refused")
                    continue
                attacks[technique] = own = setup.attack()
                worse = any(auc > attacks["drop"][target][0] + 0.02 + 2 * error for target, (auc, error) in own.items())
                cells.append(f"{setup.audit()['auc']:.3f} / {worst(own):.2f}{' !' * worse}")
        line(name, *cells)


if __name__ == "__main__":
    parts = {
        "baselines": lambda: headline(BASELINES),
        "adult": lambda: headline(BALANCED["adult"]),
        "acs": lambda: headline(BALANCED["acs"]),
        "grid": grid,
        "every-table": every_table,
    }
    main(parts)
