"""What a study will fit, as tasks that can run anywhere and in any order."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, ValidationInfo, computed_field, field_validator, model_validator

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.settings import Options
from evenhand_curator.study import reduction
from evenhand_curator.study.presets import STUDY_PRESETS
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.di import DiSettings
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array
from evenhand_vendor.catalogue import DEFAULT_MODEL, MODELS, Preset

BASELINE = "none"
IN_PROCESSING = "in-processing"
"""No technique, but named among them: a vendor who is trusted with the group."""
DI_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Task:
    """One technique, fitted once inside one fold, and every model trained on its release."""

    technique: str
    repeat: int
    fold: int
    models: tuple[str, ...]
    di_level: float | None = None

    @property
    def name(self) -> str:
        level = "" if self.di_level is None else f"{self.di_level:g}"
        return "-".join([f"{self.technique}{level}", str(self.repeat), str(self.fold), *self.models])


class Plan(Options):
    techniques: list[str] = Field(list(TECHNIQUES), min_length=1)
    models: list[str] = Field(list(MODELS), min_length=1)
    folds: int = Field(5, ge=2, le=20)
    repeats: int = Field(10, ge=1, le=100)
    preset: Preset = "default"
    all_rows: bool = False
    in_processing: bool = False

    @field_validator("techniques", "models")
    @classmethod
    def _are_known(cls, names: list[str], info: ValidationInfo) -> list[str]:
        known = TECHNIQUES if info.field_name == "techniques" else MODELS
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"{quoted(unknown)} is not among {', '.join(known)}")
        return [name for name in known if name in names]

    @model_validator(mode="before")
    @classmethod
    def _with_what_is_compared(cls, keys: dict[str, object]) -> dict[str, object]:
        """Unless it is named, the in-processing baseline joins only the whole grid, and only if it is installed."""
        if isinstance(names := keys.get("techniques"), list | tuple):
            if IN_PROCESSING not in names:
                return keys
            reduction.require_installed()
            others = [name for name in names if name != IN_PROCESSING]
            return keys | {"techniques": others or [BASELINE], "in_processing": True}
        for name, preset in STUDY_PRESETS.items():
            if name == keys.get("preset") and preset.techniques:
                return {"techniques": list(preset.techniques)} | keys
        return {"in_processing": reduction.is_installed()} | keys

    @computed_field  # type: ignore[prop-decorator]
    @property
    def main_model(self) -> str:
        """The one that stands for all where only one is shown."""
        return DEFAULT_MODEL if DEFAULT_MODEL in self.models else self.models[0]

    def tasks(self) -> list[Task]:
        folds = range(self.folds)
        grid = [
            Task(technique, repeat, fold, tuple(self.models))
            for repeat in range(self.repeats)
            for fold in folds
            for technique in self.techniques
        ]
        levels = DI_LEVELS if "di" in self.techniques else ()
        grid += [Task("di", 0, fold, (self.main_model,), level) for level in levels for fold in folds]
        return grid + [Task(IN_PROCESSING, 0, fold, (DEFAULT_MODEL,)) for fold in folds if self.in_processing]


@dataclass(frozen=True)
class Material:
    """All that a worker needs. It holds a secret of its own, not the curator's."""

    people: People
    outcome: Array
    folds: Array
    """By repeat and row."""
    setup: Setup
    preset: Preset

    @classmethod
    def of(cls, people: People, outcome: Array, setup: Setup, plan: Plan) -> Self:
        if people.headcount(outcome, 2).min() < 4 * plan.folds:
            raise BadInput(
                f"{plan.folds} folds need at least {4 * plan.folds} people with each outcome. Use fewer folds."
            )
        secret = Secret(people.secret.digest("study"))
        people = replace(people, tokens=people.secret.scramble("study", people.tokens), secret=secret)
        if lfr := STUDY_PRESETS[plan.preset].lfr:
            setup = setup.with_own(lfr)
        folds = [dealt(people, outcome, plan.folds, f"fold {setup.seed} {repeat}") for repeat in range(plan.repeats)]
        return cls(people, outcome, np.array(folds, np.int8), setup, plan.preset)

    def setup_for(self, task: Task) -> Setup:
        return self.setup if task.di_level is None else self.setup.with_own(DiSettings(level=task.di_level))


def dealt(people: People, outcome: Array, folds: int, purpose: str) -> Array:
    """Each row's fold. Whole people are dealt out in turn within each outcome.

    Not within each group too: the folds must vary as samples do, for the jackknife to see it.
    """
    first_rows = np.unique(people.person, return_index=True)[1]
    had_outcome = np.bincount(people.person, outcome) > 0
    order = np.lexsort((people.draw(purpose)[first_rows], had_outcome))
    return (np.argsort(order) % folds)[people.person]
