"""`study` and `describe` in a folder. They use the training people only, unless told otherwise."""

from collections.abc import Sequence
from pathlib import Path

from evenhand_curator.auditing.suppression import publish
from evenhand_curator.choices import CriterionName, DecimalMark, LanguageCode
from evenhand_curator.dataset.people import People
from evenhand_curator.dataset.register import read_register
from evenhand_curator.language import Language
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.delivery import delivery_id
from evenhand_curator.report.files import report_files
from evenhand_curator.report.wording.study import worded_description, worded_study
from evenhand_curator.settings import Settings
from evenhand_curator.settings_file import read_settings
from evenhand_curator.study.comparison import run_study
from evenhand_curator.study.description import description
from evenhand_curator.study.figures import DescriptionFigures, Heading, StudyFigures
from evenhand_curator.study.plan import Plan
from evenhand_curator.techniques.base import Setup
from evenhand_curator.vault import events
from evenhand_curator.vault.finished_tasks import FinishedTasks
from evenhand_curator.vault.sides import load_split, save_split
from evenhand_curator.vault.vault import STUDIES_FOLDER, VAULT_FOLDER
from evenhand_curator.workspace.folder import Written, working_in
from evenhand_curator.workspace.inputs import (
    read_register_file,
)
from evenhand_curator.workspace.outputs import require_room
from evenhand_shared import __version__
from evenhand_shared.files import write_files
from evenhand_shared.progress import notice
from evenhand_shared.records import Array, Record
from evenhand_vendor.catalogue import Preset


def study(
    folder: Folder,
    *,
    techniques: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    preset: Preset = "default",
    all_rows: bool = False,
    criterion: CriterionName | None = None,
    group_at_scoring: bool | None = None,
    chance_at_scoring: bool | None = None,
    own_rows: bool | None = None,
    capacity: float | str | None = None,
    seed: int | None = None,
    language: LanguageCode | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
) -> Written[StudyFigures]:
    """An interrupted study resumes when it is run again."""
    settings = read_settings(folder).overridden(
        criterion=criterion, group_at_scoring=group_at_scoring, chance_at_scoring=chance_at_scoring, own_rows=own_rows,
        capacity=capacity, seed=seed, language=language, decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
    )  # fmt: skip
    plan = Plan.given(
        techniques=techniques, models=models, folds=folds, repeats=repeats, preset=preset, all_rows=all_rows
    )
    people, outcome = _people(folder, settings, events.Studied(all_rows=plan.all_rows), Path(out or folder))
    context = f"{__version__} {plan.folds} {plan.preset} {Setup.of(settings)} {people.group_names} {settings.features}"
    name = delivery_id(context, people, people.group, outcome)
    done = FinishedTasks(Path(folder, VAULT_FOLDER, STUDIES_FOLDER, name), plan.tasks())
    if done:
        notice(f"Resuming: {len(done):,} of {len(plan.tasks()):,} tasks are done.")
    report = run_study(people, outcome, settings, plan, done, scheduler=scheduler, jobs=jobs)
    written = _write("study", worded_study(report, Language(settings.release.language)), settings, Path(out or folder))
    done.discard()
    return written


def describe(
    folder: Folder,
    *,
    all_rows: bool = False,
    language: LanguageCode | None = None,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
) -> Written[DescriptionFigures]:
    settings = read_settings(folder).overridden(
        language=language, decimal=decimal, sheet=sheet, encoding=encoding, sql=sql
    )
    people, outcome = _people(folder, settings, events.Described(all_rows=all_rows), Path(out or folder))
    described = description(people, outcome, settings.roles.reference, Setup.of(settings))
    report = DescriptionFigures(**dict(described), **dict(Heading.of(settings, all_rows)))
    report = worded_description(report, Language(settings.release.language))
    return _write("description", report, settings, Path(out or folder))


def _people(folder: Folder, settings: Settings, event: events.Studied, out: Path) -> tuple[People, Array]:
    """The vault is locked only this long, so other commands need not wait for a study."""
    with working_in(folder) as vault:
        require_room(out, [f"{event.NAME}.html", f"{event.NAME}.json"])
        register = read_register(read_register_file(vault, settings), settings, vault.secret)
        split, held_back = load_split(vault).extended(register, settings.policy.audit_share)
        save_split(vault, split)
        vault.record(event)
    return (
        (register.people, register.outcome)
        if event.all_rows
        else (register.people[~held_back], register.outcome[~held_back])
    )


def _write[Report: Record](name: str, report: Report, settings: Settings, out: Path) -> Written[Report]:
    files = report_files(name, publish(report), settings.release.language)
    return Written(report, write_files(out, files))
