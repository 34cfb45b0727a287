"""`study` and `describe` in a folder. They use the training people only, unless told otherwise."""

from pathlib import Path
from typing import Any

from evenhand_curator.choices import Criterion, LanguageCode
from evenhand_curator.dataset.people import People
from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.release.delivery import delivery_id
from evenhand_curator.report.study_pages import study_page
from evenhand_curator.settings import Settings
from evenhand_curator.settings_file import read_settings
from evenhand_curator.study.comparison import heading, run_study
from evenhand_curator.study.description import description
from evenhand_curator.study.plan import AIR_TECHNIQUES, Plan
from evenhand_curator.techniques.base import Setup
from evenhand_curator.vault.finished_tasks import FinishedTasks
from evenhand_curator.vault.sides import load_split, save_split
from evenhand_curator.vault.vault import STUDIES_FOLDER, VAULT_FOLDER
from evenhand_curator.workspace.folder import Written, read_register_file, working_in
from evenhand_shared import __version__
from evenhand_shared.files import write_files
from evenhand_shared.progress import notice, step
from evenhand_shared.records import Array, json_bytes


def study(
    folder: Path | str,
    *,
    criterion: Criterion | None = None,
    seed: int | None = None,
    language: LanguageCode | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    out: Path | str | None = None,
    **choices: Any,
) -> Written:
    """`choices` are the keys of `Plan`. An interrupted study resumes when it is run again."""
    settings = read_settings(folder).overridden(criterion=criterion, seed=seed, language=language)
    given = {key: value for key, value in choices.items() if value is not None}
    plan = Plan.checked(({"techniques": AIR_TECHNIQUES} if given.get("preset") == "air" else {}) | given, "The options")
    people, outcome = _people(folder, settings, "study", plan.all_rows)
    context = f"{__version__} {plan.folds} {plan.preset} {Setup.of(settings)} {people.group_names} {settings.features}"
    name = delivery_id(context, people, people.group, outcome)
    done = FinishedTasks(Path(folder, VAULT_FOLDER, STUDIES_FOLDER, name), plan.tasks())
    if done:
        notice(f"Resuming: {len(done):,} of {len(plan.tasks()):,} tasks are done.")
    report = run_study(people, outcome, settings, plan, done, scheduler=scheduler, jobs=jobs)
    written = _write("study", report, settings, Path(out or folder))
    done.discard()
    return written


def describe(
    folder: Path | str, *, all_rows: bool = False, language: LanguageCode | None = None, out: Path | str | None = None
) -> Written:
    settings = read_settings(folder).overridden(language=language)
    people, outcome = _people(folder, settings, "description", all_rows)
    report = description(
        people, outcome, settings.roles.reference, Setup.of(settings), Language(settings.release.language)
    )
    return _write("description", report | heading(settings, all_rows), settings, Path(out or folder))


def _people(folder: Path | str, settings: Settings, event: str, all_rows: bool) -> tuple[People, Array]:
    """The vault is locked only this long, so other commands need not wait for a study."""
    with working_in(folder) as vault:
        register = read_register(read_register_file(vault, settings), settings, Secret(vault.secret_key))
        split, held_back = load_split(vault).extended(register, settings.policy.audit_share)
        save_split(vault, split)
        vault.record(event, all_rows=all_rows)
    return (
        (register.people, register.outcome) if all_rows else (register.people[~held_back], register.outcome[~held_back])
    )


def _write(name: str, report: dict[str, Any], settings: Settings, out: Path) -> Written:
    with step("Writing the report"):
        page = study_page(f"{name}.html", report, settings.release.language)
    return Written(report, write_files(out, {f"{name}.html": page.encode(), f"{name}.json": json_bytes(report)}))
