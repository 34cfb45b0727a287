"""A whole study: run the tasks that are not done yet, and put all the figures together."""

from collections.abc import MutableMapping

import numpy as np

from evenhand_curator.dataset.people import People
from evenhand_curator.settings import Settings
from evenhand_curator.study.description import description
from evenhand_curator.study.figures import Design, Heading, StudyFigures
from evenhand_curator.study.fitting import Fitted
from evenhand_curator.study.grid import Grid
from evenhand_curator.study.plan import Material, Plan, Task
from evenhand_curator.study.recommendation import recommend, unequal_models
from evenhand_curator.study.reportable import Reportable
from evenhand_curator.study.workers import run_tasks
from evenhand_curator.techniques.base import Setup
from evenhand_shared.progress import step
from evenhand_shared.records import Array


def run_study(
    people: People,
    outcome: Array,
    settings: Settings,
    plan: Plan,
    done: MutableMapping[Task, Fitted],
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
) -> StudyFigures:
    """`done` holds the tasks that an earlier run finished, and gains each new one at once."""
    tasks = plan.tasks()
    shown = Reportable.of(people, outcome, settings.roles.reference, settings.policy, once_each=True)
    material = Material.of(people, outcome, Setup.of(settings), plan)
    remaining = [task for task in tasks if task not in done]
    with step("Cross-validating", len(remaining)) as advance:
        for task, fitted in run_tasks(material, remaining, scheduler, jobs):
            done[task] = fitted
            advance()
    grid = Grid(material, plan, {task: done[task] for task in tasks}, shown)
    results = grid.results()
    return StudyFigures(
        **dict(Heading.of(settings, plan.all_rows)),
        biased=bool(unequal_models(results)),
        recommendation=recommend(results, settings.policy),
        plan=Design(**dict(plan), seed=settings.release.seed),
        rows=int(np.isin(people.group, shown.people.group).sum()),
        left_out=shown.left_out,
        results=results,
        in_processing=grid.in_processing(),
        di_levels=grid.di_levels(),
        description=description(people, outcome, settings.roles.reference, material.setup),
    )
