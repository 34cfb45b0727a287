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
from tests.benchmarks.measures import distinct_rows, fidelity
from tests.real_tables import TABLES

MODELS = ["lr", "svm", "rf", "ffnn", "xgboost"]
VERDICT_CODES = (0, 3, 4)
SET_UPS = 3
RELEASES = ["lfr --no-group --no-chance", "transport", "optimized", "drop", "lfr --criterion parity"]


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
        self.source = source
        self.outcome = (source[table.outcome].astype(str) == table.positive).to_numpy()

    def prepare(self, release):
        """The report, or None if it is refused. `release` is a technique, and any flags."""
        options = ["--technique", *release.split(), "--supersede"]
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

    def released(self):
        """The bundle's features by the register's row, and which of them are audit rows."""
        bundle = pd.read_parquet(self.vendor / "bundle.parquet")
        rows = bundle.merge(self.linked("bundle.parquet")[["row_id", "source_row"]], on="row_id").set_index(
            "source_row"
        )
        # `link` leaves out swapped twins, so the swapped column would be the truth.
        hidden = [self.table.protected] if len(rows) < len(bundle) else []
        return rows.drop(columns=["row_id", "split", "label", *hidden]), (rows["split"] == "audit").to_numpy()

    def attack(self, features, audit, criterion="error-rates"):
        strata = self.outcome[features.index] * (criterion != "parity")
        return attack(features, self.group[features.index], strata, audit)

    def fidelity(self, features, columns):
        """Over the `columns` that could have been released, whether or not they were."""
        true = self.source.iloc[features.index][columns]
        for name, column in true.items():
            numbers = pd.to_numeric(column, errors="coerce")
            if name in self.table.more.get("categorical", []):
                true[name] = numbers.astype("Int64").astype("string")
            elif numbers.count() == column.count():
                true[name] = numbers
        return fidelity(true, features)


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


def measured(name, release, set_ups=SET_UPS):
    figures, rows, verdicts = [], [], []
    for _ in range(set_ups):
        with fresh(TABLES[name]) as setup:
            report, audit = setup.prepare(release), setup.audit()
            certificate, (features, is_audit) = report["certificate"], setup.released()
            figures.append(
                [
                    audit["auc"],
                    setup.best_accuracy(),
                    ratio(audit, "fnr"),
                    ratio(audit, "fpr"),
                    worst(setup.attack(features, is_audit, report["policy"]["criterion"])),
                    setup.fidelity(features[is_audit], list(certificate["fidelity_by_column"])),
                    *(certificate[key] for key in ("any_model_bound", "changed_by_group", "changed_by_chance")),
                ]
            )
            rows.append(distinct_rows(features))
            verdicts.append(audit["verdict"])
    means = [None if np.isnan(mean) else float(mean) for mean in np.array(figures, float).mean(axis=0)]
    line(name, release, set_ups, *means, f"{np.mean(rows):,.0f}", ", ".join(verdicts))


def headline(name, releases=RELEASES):
    columns = "AUC", "Accuracy", "FNR ratio", "FPR ratio", "Adversary", "Fidelity", "Bound", "By group", "By chance"
    heading(
        "Means over fresh set-ups, with xgboost", "Table", "Release", "Set-ups", *columns, "Distinct rows", "Verdicts"
    )
    for release in releases:
        measured(name, release)


def grid():
    heading("AUC / FNR ratio / FPR ratio / verdict, one set-up", "Table", "Technique", *MODELS)
    for name in ("adult", "compas"):
        for technique in ("none", "drop", "swap", "di", "lfr"):
            with fresh(TABLES[name]) as setup:
                audits = [setup.audit(model) for model in MODELS] if setup.prepare(technique) else []
            cells = [f"{a['auc']:.3f} / {ratio(a, 'fnr'):.2f} / {ratio(a, 'fpr'):.2f} / {a['verdict']}" for a in audits]
            line(name, technique, *(cells or ["refused"] * len(MODELS)))


def every_table():
    techniques = ["drop", "swap", "reweigh", "erase", "di", "lfr", "optimized", "transport"]
    heading("Model AUC / adversary's AUC, one set-up; ! is worse than drop", "Table", *techniques)
    for name, table in [*TABLES.items(), ("compas, race", TABLES["compas"].protecting("race"))]:
        cells, attacks = [], {}
        with fresh(table) as setup:
            for technique in techniques:
                if not setup.prepare(technique):
                    cells.append("refused")
                    continue
                attacks[technique] = own = setup.attack(*setup.released())
                worse = any(auc > attacks["drop"][target][0] + 0.02 + 2 * error for target, (auc, error) in own.items())
                cells.append(f"{setup.audit()['auc']:.3f} / {worst(own):.2f}{' !' * worse}")
        line(name, *cells)


if __name__ == "__main__":
    parts = {
        "adult": lambda: headline("adult"),
        "acs": lambda: headline("acs"),
        "grid": grid,
        "every-table": every_table,
    }
    main(parts)
