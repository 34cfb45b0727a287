"""One task of a study. Everything is fitted inside the fold."""

import numpy as np
from threadpoolctl import threadpool_limits

import evenhand_vendor
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.catalogue import Traits
from evenhand_curator.certificate.attacks import Attack
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.price import fidelity_by_column, overall
from evenhand_curator.certificate.view import Sides, one_row_each
from evenhand_curator.dataset.people import People
from evenhand_curator.study.plan import IN_PROCESSING, Material, Task
from evenhand_curator.study.reduction import chances_of_a_flag
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.records import Array, Record, StoredArray

_PANEL_ROWS = 10_000


class Fitted(Record):
    scores: dict[str, StoredArray]
    """By model, for the fold's own rows in order."""
    flagged: dict[str, StoredArray]
    """By model and group, the share flagged among people who are the same in every fold."""
    attacks: list[Attack] = []
    """Made in the first repeat only, as is the `fidelity`."""
    fidelity: float | None = None
    traits: Traits = Traits()


def run_task(material: Material, task: Task) -> tuple[Task, Fitted]:
    # One thread: the tasks themselves fill the cores, and sums then come out the same on any machine.
    with threadpool_limits(1):
        sides = Sides.split(material.people, material.outcome, material.folds[task.repeat] == task.fold)
        rows = material.people.sample("panel", _PANEL_ROWS)
        panel = material.people[rows[one_row_each(material.people[rows], material.outcome[rows])]]
        fit = _in_processing if task.technique == IN_PROCESSING else _sanitised
        return task, fit(material, task, sides, panel)


def _sanitised(material: Material, task: Task, sides: Sides, panel: People) -> Fitted:
    setup = material.setup_for(task)
    sanitiser = Sanitiser.fit(task.technique, sides.training, sides.training_outcome, setup)
    training, judged = sides.views(sanitiser)
    unseen, seed = judged[judged.is_true_version].features, setup.seed + task.repeat
    models = {
        name: evenhand_vendor.fit(
            training.features, training.outcome, name, seed=seed, preset=material.preset, device="cpu"
        )
        for name in task.models
    }
    released, rule, is_first = sanitiser.apply(panel), Rule.of(setup.policy), task.repeat == 0
    return Fitted(
        scores={name: model.score(unseen).astype(np.float32) for name, model in models.items()},
        flagged={
            name: _by_group(panel, rule.decide_evenly(model.score(released), None, panel.group).flagged)
            for name, model in models.items()
        },
        attacks=Concealment.measure(training, judged, setup, material.folds.max() + 1).attacks if is_first else [],
        fidelity=overall(fidelity_by_column(sides.audit, judged)) if is_first else None,
        traits=sanitiser.traits,
    )


def _in_processing(material: Material, task: Task, sides: Sides, panel: People) -> Fitted:
    """Its scores are its decisions, 0 or 1."""
    unseen, on_panel = chances_of_a_flag(sides, [sides.audit, panel], material.setup)
    decisions = (sides.audit.draw("in-processing") < unseen).astype(np.float32)
    return Fitted(scores={task.models[0]: decisions}, flagged={task.models[0]: _by_group(panel, on_panel)})


def _by_group(panel: People, flagged: Array) -> Array:
    sizes = np.bincount(panel.group, minlength=len(panel.group_names))
    return np.bincount(panel.group, flagged, len(sizes)) / sizes.clip(1)
