"""A whole study: run the tasks that are not done yet, and put all the figures together."""

import secrets
from collections.abc import MutableMapping
from datetime import date
from typing import Any

import pandas as pd

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.dataset.people import People
from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Settings
from evenhand_curator.study.description import description
from evenhand_curator.study.fitting import Fitted
from evenhand_curator.study.grid import Grid
from evenhand_curator.study.plan import Material, Plan, Task
from evenhand_curator.study.recommendation import recommend
from evenhand_curator.study.reportable import Reportable
from evenhand_curator.study.workers import run_tasks
from evenhand_curator.techniques.base import Setup
from evenhand_shared.progress import step
from evenhand_shared.records import Array


def compare(
    data: pd.DataFrame | Table, settings: Settings, *, secret: bytes | None = None, jobs: int | None = None, **plan: Any
) -> Figures:
    """A study of every row of `data`, in memory. `plan` holds the keys of `Plan`."""
    register = read_register(data, settings, Secret(secrets.token_bytes(32) if secret is None else secret))
    return run_study(
        register.people,
        register.outcome,
        settings,
        Plan.checked(plan | {"all_rows": True}, "The options"),
        {},
        jobs=jobs,
    )


def run_study(
    people: People,
    outcome: Array,
    settings: Settings,
    plan: Plan,
    done: MutableMapping[Task, Fitted],
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
) -> Figures:
    """`done` holds the tasks that an earlier run finished, and gains each new one at once."""
    _, tasks = Language(settings.release.language), plan.tasks()
    shown = Reportable.of(people, outcome, settings.roles.reference, settings.policy)
    material = Material.of(people, outcome, Setup.of(settings), plan)
    remaining = [task for task in tasks if task not in done]
    with step("Cross-validating", len(remaining)) as advance:
        for task, fitted in run_tasks(material, remaining, scheduler, jobs):
            done[task] = fitted
            advance()
    grid = Grid(material, plan, {task: done[task] for task in tasks}, shown)
    results = grid.results(_)
    summary = recommend(results, _)
    if shown.left_out:
        summary["findings"].append(_("Too small to be described: {groups}.", groups=shown.left_out))
    return summary | {
        **heading(settings, plan.all_rows),
        "plan": plan.model_dump() | {"seed": settings.release.seed, "main_model": plan.main_model},
        "rows": len(shown.rows),
        "results": results,
        "di_levels": grid.di_levels(_),
        "description": description(people, outcome, settings.roles.reference, material.setup, _),
    }


def heading(settings: Settings, all_rows: bool) -> Figures:
    """What a study or description is of."""
    roles = settings.roles.model_dump(include={"outcome", "positive", "protected"})
    return roles | {
        "date": date.today().isoformat(),
        "all_rows": all_rows,
        "policy": settings.policy.model_dump(),
        "about": settings.about.model_dump(),
    }
