"""One task of a study. Everything is fitted inside the fold."""

import numpy as np
from threadpoolctl import threadpool_limits

import evenhand_vendor
from evenhand_curator.certificate.concealment import Attack, Concealment
from evenhand_curator.certificate.view import Sides
from evenhand_curator.study.plan import Material, Task
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Record, StoredArray

_PANEL_ROWS = 10_000


class Fitted(Record):
    scores: dict[str, StoredArray]
    """By model, for the fold's own rows in order."""
    flagged: dict[str, StoredArray]
    """By model and group, the share flagged among people who are the same in every fold."""
    attacks: list[Attack]
    """Made in the first repeat only."""
    conceals_by_construction: bool = False


def run_task(material: Material, task: Task) -> tuple[Task, Fitted]:
    # One thread: the tasks themselves fill the cores, and sums then come out the same on any machine.
    with threadpool_limits(1):
        setup = material.setup_for(task)
        sides = Sides.split(material.people, material.outcome, material.folds[task.repeat] == task.fold)
        sanitiser = Sanitiser.fit(task.technique, sides.training, sides.training_outcome, setup)
        training, judged = sides.views(sanitiser)
        unseen, seed = judged[judged.is_true_version].features, setup.seed + task.repeat
        models = {
            name: evenhand_vendor.fit(
                training.features, training.outcome, name, seed=seed, preset=material.preset, device="cpu"
            )
            for name in task.models
        }
        scores = {name: model.score(unseen).astype(np.float32) for name, model in models.items()}
        attacks = (
            Concealment.measure(training, judged, setup, folds=material.folds.max() + 1).attacks
            if task.repeat == 0
            else []
        )
        panel = material.people[material.people.sample("panel", _PANEL_ROWS)]
        released, sizes = sanitiser.apply(panel), np.bincount(panel.group, minlength=len(panel.group_names))
        flagged = {
            name: np.bincount(panel.group, model.score(released) >= THRESHOLD, len(sizes)) / sizes.clip(1)
            for name, model in models.items()
        }
    return task, Fitted(
        scores=scores,
        flagged=flagged,
        attacks=attacks,
        conceals_by_construction=sanitiser.traits.conceals_by_construction,
    )
