"""What `transport` hides at a municipality's size, and what it leaves for other tasks. `handover` has the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import evenhand_vendor
from evenhand_curator.air.synthetic import synthetic_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.benchmarks.adversary import attack, boosted_scores, model_input
from tests.benchmarks.harness import heading, line, main
from tests.benchmarks.measures import fidelity
from tests.real_tables import TABLES
from tests.registers import as_people

TRAINING_SHARE = 0.7
PEOPLE, FRESH_PEOPLE = 4_000, 30_000
TASKS = {
    "Has a degree": (lambda true: true["education_num"] >= 13, ["education", "education_num"]),
    "Is over 45": (lambda true: true["age"] > 45, ["age"]),
    "Works in the private sector": (lambda true: true["workclass"] == "Private", ["workclass"]),
}


def with_new_secret(people, set_up):
    return replace(people, secret=Secret(bytes([set_up]) * 32))


def transported(people, outcome, trains):
    sanitiser = Sanitiser.fit("transport", people[trains], outcome[trains], Setup())
    return sanitiser.release(people, outcome, trains).features


def municipalities(set_ups):
    """People, outcomes and who trains. Each set-up draws its people from one large synthetic register."""
    roles = {"outcome": "Fall", "protected": "Gender", "person": "CitizenId"}
    everyone, outcomes = as_people(synthetic_register(100_000).register, **roles)
    training = int(TRAINING_SHARE * PEOPLE)
    for set_up in range(set_ups):
        place = np.random.default_rng(set_up).permutation(everyone.person.max() + 1)[everyone.person]
        rows = place < training + FRESH_PEOPLE
        yield with_new_secret(everyone[rows], set_up), outcomes[rows], place[rows] < training


def municipality(set_ups=20):
    """The adversary learns on 70% of the fresh people."""
    figures = []
    for people, outcome, trains in municipalities(set_ups):
        released, fresh = transported(people, outcome, trains), people[~trains]
        score = evenhand_vendor.fit(released[trains], outcome[trains]).score(released[~trains])
        attacks = attack(released[~trains], fresh.group, outcome[~trains], fresh.draw("judged") > TRAINING_SHARE)
        figures.append(
            {
                "Columns carried": released.shape[1],
                "Their fidelity": fidelity(fresh.features[list(released)], released[~trains]),
                "AUC": roc_auc_score(outcome[~trains], score),
                "Adversary": max(auc for auc, _ in attacks.values()),
            }
        )
    heading(f"{PEOPLE:,} synthetic people, {set_ups} set-ups", "Measure", "Mean", "Least", "Most")
    for name, values in pd.DataFrame(figures, dtype=float).items():
        line(name, values.mean(), values.min(), values.max())


def other_tasks(set_ups=3):
    everyone, outcome = as_people(pd.read_csv(TABLES["adult"].path), **TABLES["adult"].roles, person=None)
    aucs = {name: [] for name in TASKS}
    for set_up in range(set_ups):
        people = with_new_secret(everyone, set_up)
        trains = people.draw("side") < TRAINING_SHARE
        tables = transported(people, outcome, trains), people.features
        for name, (question, columns) in TASKS.items():
            answer = question(people.features).to_numpy(bool)
            scores = (boosted_scores(model_input(one.drop(columns=columns)), answer, trains, ~trains) for one in tables)
            aucs[name].append([roc_auc_score(answer[~trains], score) for score in scores])
    heading(f"AUC on Adult from the other columns, means of {set_ups} set-ups", "Task", "Released", "True")
    for name, own in aucs.items():
        line(name, *np.mean(own, axis=0))


if __name__ == "__main__":
    main({"municipality": municipality, "other-tasks": other_tasks})
