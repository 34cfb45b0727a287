"""Do the savings in time weaken the certificate's adversaries? The same attacks, with every saving taken out."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import xgboost

from evenhand_curator import propose_settings, read_table
from evenhand_curator.certificate import attacks, concealment
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_vendor import classifier, encoding
from evenhand_vendor.models import boosted
from tests.benchmarks.adversary import attack
from tests.benchmarks.harness import heading, line, main
from tests.benchmarks.scale import ROLES, write_table
from tests.real_tables import TABLES


def sketched(matrix, label, bins):
    return xgboost.QuantileDMatrix(matrix, label, max_bin=bins)


def without_savings():
    """XGBoost's own 256 bins at any width, every common level as a column, no counting of repeats, and no sampling."""
    stack = ExitStack()
    stack.enter_context(patch.multiple(boosted, _WIDE_BINS=256, binned=sketched))
    stack.enter_context(patch.object(encoding, "_INDICATORS_IN_ALL", 10**9))
    stack.enter_context(patch.object(classifier, "_MOST_KINDS", 0))
    stack.enter_context(patch.multiple(attacks, _FIRST=(10**9, 10**12), _MOST=(10**9, 10**12)))
    return stack


def best(measured):
    by_adversary = (
        max(one.auc.value for one in measured.attacks if one.adversary == name) for name in ("trees", "linear")
    )
    return " / ".join(f"{auc:.3f}" for auc in by_adversary)


def compared(name, path, roles, techniques):
    data = read_table(path)
    settings = propose_settings(data, **roles)
    register, setup = read_register(data, settings, Secret(name.encode())), Setup.of(settings)
    sides = Sides.split(register.people, register.outcome, register.people.draw("benchmark") < 0.3)
    for technique in techniques:
        views = sides.views(Sanitiser.fit(technique, sides.training, sides.training_outcome, setup))
        ours = concealment.Concealment.measure(*views, setup)
        with without_savings():
            whole = concealment.Concealment.measure(*views, setup)
        features = pd.concat([view.features for view in views], ignore_index=True)
        group, outcome = (np.concatenate([getattr(view, part) for view in views]) for part in ("group", "outcome"))
        other = attack(features, group, outcome, np.arange(len(features)) >= len(views[0]))
        line(name, technique, best(ours), best(whole), max(auc for auc, _ in other.values()))


def real():
    for name in ("adult", "diabetes", "acs"):
        compared(name, TABLES[name].path, TABLES[name].roles, ("erase", "di", "lfr"))


def wide():
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "register.csv"), 10_000, 300, 12)
        compared("10,000 × 300", path, ROLES, ("drop", "erase", "di", "lfr"))


if __name__ == "__main__":
    columns = "Table", "Release", "Trees / linear", "Without the savings", "The benchmarks' own trees"
    main({"real": real, "wide": wide}, first=lambda: heading("The best attack's AUC", *columns))
