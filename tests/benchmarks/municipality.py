"""Releases of types at a municipality's size, each judged on many fresh people, of whom the top fifth is flagged."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import evenhand_vendor
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.lfr_settings import LfrSettings
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.harness import heading, line, main
from tests.benchmarks.transport import PEOPLE, municipalities

SET_UPS, FLAGGED = 20, 0.2
BLIND = Setup(techniques=(LfrSettings(balance="blind"),))


def judged(technique, people, outcome, trains):
    """The AUC, and the women's TPR over the men's."""
    sanitiser = Sanitiser.fit(technique, people[trains], outcome[trains], BLIND)
    released, fresh, fell = sanitiser.release(people, outcome, trains).features, people[~trains], outcome[~trains]
    score = evenhand_vendor.fit(released[trains], outcome[trains]).score(released[~trains])
    flagged = np.lexsort((fresh.draw("tie"), -score)).argsort() < FLAGGED * len(score)
    women, men = (flagged[(fell == 1) & (fresh.group == fresh.group_names.index(name))].mean() for name in "01")
    return roc_auc_score(fell, score), women / men


def types():
    techniques = ["drop", "lfr", "optimized"]
    found = [(name, *judged(name, *set_up)) for set_up in municipalities(SET_UPS) for name in techniques]
    heading(f"{PEOPLE:,} synthetic people, {SET_UPS} set-ups", "Technique", "AUC", "TPR ratio", "Its deviation")
    for name, own in pd.DataFrame(found, columns=["name", "auc", "ratio"]).groupby("name"):
        line(name, own["auc"].mean(), own["ratio"].mean(), own["ratio"].std())


if __name__ == "__main__":
    main({"types": types})
