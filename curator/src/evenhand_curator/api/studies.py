"""A study in memory."""

import secrets
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.reading.table import Table
from evenhand_curator.report.wording.study import worded_study
from evenhand_curator.settings import Settings
from evenhand_curator.study.comparison import run_study
from evenhand_curator.study.plan import Plan
from evenhand_vendor.catalogue import Preset


def compare(
    data: pd.DataFrame | Table,
    settings: Settings,
    *,
    techniques: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    preset: Preset = "default",
    secret: bytes | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """A study of every row of `data`, as `study.json` would hold it."""
    plan = Plan.given(techniques=techniques, models=models, folds=folds, repeats=repeats, preset=preset, all_rows=True)
    register = read_register(data, settings, Secret(secrets.token_bytes(32) if secret is None else secret))
    study = run_study(register.people, register.outcome, settings, plan, {}, jobs=jobs)
    return worded_study(study, Language(settings.release.language)).model_dump()
