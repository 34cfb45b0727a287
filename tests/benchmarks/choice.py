"""Does `auto` come close to the best technique that it may take and that conceals? On every public table."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import evenhand_vendor
from evenhand_curator import propose_settings, read_table
from evenhand_curator.certificate.choice import decide
from evenhand_curator.certificate.eligibility import candidates, in_trial_order
from evenhand_curator.certificate.trial import run_trials
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.adversary import attack
from tests.benchmarks.harness import heading, line, main
from tests.real_tables import TABLES

SMALL = {"german": TABLES["german"], "compas": TABLES["compas"], "compas, race": TABLES["compas"].protecting("race")}
LARGE = {name: TABLES[name] for name in ("adult", "bank")}
LARGEST = {name: TABLES[name] for name in ("diabetes", "acs")}
HIDDEN = 0.55


def judged(candidate, sides, setup):
    """The AUC of the vendor's xgboost on the audit rows, and the adversary's by group and outcome."""
    sanitiser = Sanitiser.fit(candidate.technique, sides.training, sides.training_outcome, candidate.within(setup))
    training, audit = views = sides.views(sanitiser)
    score = evenhand_vendor.fit(training.features, training.outcome).score(audit.features)
    features = pd.concat([view.features for view in views], ignore_index=True)
    group, outcome = (np.concatenate([getattr(view, name) for view in views]) for name in ("group", "outcome"))
    attacks = attack(features, group, outcome, np.arange(len(features)) >= len(training))
    return roc_auc_score(audit.outcome, score), {target: auc for target, (auc, _) in attacks.items()}


def compared(name, table, set_ups):
    """Every technique is fitted once in a set-up, so `auto`'s figure is that of the one which it chose there."""
    data = read_table(table.path)
    settings = propose_settings(data, **table.roles)
    setup, aucs, attacks, chosen = Setup.of(settings), [], [], []
    allowed = candidates(setup)
    fits = in_trial_order(allowed, setup)
    for seed in range(set_ups):
        register = read_register(data, settings, Secret(f"{name} {seed}".encode()))
        held_back = register.people.draw("benchmark") < settings.policy.audit_share
        sides, reference = Sides.split(register.people, register.outcome, held_back), register.groups.reference(None)
        trials = run_trials(allowed, sides.training, sides.training_outcome, reference, setup)
        choice, own = decide(trials, allowed).candidate, {one.label: judged(one, sides, setup) for one in fits}
        chosen.append(choice.label)
        auto, _ = own.get(choice.label) or judged(choice, sides, setup)
        aucs.append({technique: auc for technique, (auc, _) in own.items()} | {"auto": auto})
        attacks.append({(technique, *target): auc for technique in own for target, auc in own[technique][1].items()})
    auc, adversary = pd.DataFrame(aucs).mean(), pd.DataFrame(attacks).mean().groupby(lambda key: key[0]).max()
    hiding = adversary.index[adversary <= max(HIDDEN, adversary.min())]
    cells = (f"{auc[one.label]:.3f} / {adversary[one.label]:.2f}" for one in fits)
    took = "; ".join(f"{technique} {count}" for technique, count in Counter(chosen).most_common())
    line(name, set_ups, *cells, float(auc["auto"]), float(auc[hiding].max() - auc["auto"]), took)


def tables(which, set_ups):
    techniques = [one.label for one in in_trial_order(candidates(Setup()), Setup())]
    heading("Model's AUC / adversary's AUC", "Table", "Set-ups", *techniques, "auto", "Short of the best", "It took")
    for name, table in which.items():
        compared(name, table, set_ups)


if __name__ == "__main__":
    main({"small": lambda: tables(SMALL, 20), "large": lambda: tables(LARGE, 2), "largest": lambda: tables(LARGEST, 1)})
