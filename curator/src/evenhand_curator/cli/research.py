"""The commands for getting to know the data and choosing a technique: study, describe and features."""

from typing import Annotated

from typer import Argument, Option, Typer

from evenhand_curator import workspace
from evenhand_curator.cli import options
from evenhand_curator.cli.options import HERE, OFFICE
from evenhand_curator.cli.summaries import bullets, shown, with_files, wrote
from evenhand_curator.language import Language
from evenhand_shared.terminal import AsJson, OutFolder, command, finish, text_table
from evenhand_vendor.catalogue import Preset
lazy from evenhand_curator.report.words import VERDICT_NAMES
lazy from evenhand_curator.study.figures import StudyFigures

commands = Typer()

AllRows = Annotated[bool, Option("--all-rows", help="For research: use the audit people too. This is recorded.")]


@commands.command(epilog="Example: curator study --techniques none,di,lfr --models lr,xgboost")
def study(
    techniques: Annotated[
        str | None, Option(metavar="A,B", help="Default: all, and in-processing if Fairlearn is installed.")
    ] = None,
    models: Annotated[str | None, Option(metavar="A,B", help="Default: all five.")] = None,
    folds: Annotated[int, Option(metavar="N", help="The folds of each cross-validation.")] = 5,
    repeats: Annotated[int, Option(metavar="N", help="How many times it is repeated.")] = 10,
    preset: Annotated[Preset, Option(help="'air' is the 2021 AIR study's techniques and settings.")] = "default",
    all_rows: AllRows = False,
    criterion: options.CriterionOption = None,
    no_group: options.NoGroup = False,
    no_chance: options.NoChance = False,
    own_rows: options.OwnRows = False,
    capacity: options.Capacity = None,
    seed: options.Seed = None,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="How many cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask cluster to use. It sees the raw data.")
    ] = None,
    language: options.LanguageOption = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Compare techniques and models by cross-validation. If interrupted, run it again to resume."""
    with command(as_json):
        written = workspace.study(
            OFFICE, techniques=_listed(techniques), models=_listed(models), folds=folds, repeats=repeats, preset=preset,
            all_rows=all_rows, criterion=criterion, seed=seed, jobs=jobs, scheduler=scheduler, language=language,
            group_at_scoring=False if no_group else None, chance_at_scoring=False if no_chance else None,
            own_rows=own_rows or None, capacity=capacity, out=out, decimal=decimal, sheet=sheet, encoding=encoding,
            sql=sql,
        )  # fmt: skip
    report = written.report
    headline, *others = report.findings
    technique = report.recommendation.technique or "auto"
    policy = {"--no-group": no_group, "--no-chance": no_chance, "--own-rows": own_rows}
    policy |= {f"--criterion {criterion}": bool(criterion), f"--capacity {capacity}": bool(capacity)}
    flags = " ".join([technique, *(flag for flag, is_given in policy.items() if is_given)])
    _ = Language(next(iter(report.results.values())).models[report.plan.main_model].language)
    finish(
        as_json,
        with_files(report, written.files),
        f"{_grid_text(report, _)}\n\n{headline}\n{bullets(others)}\n\n{wrote(written.files, _)}",
        _("read {page}; then `curator prepare --technique {flags}`", page=str(written.files[0]), flags=flags),
        label=_("Next"),
    )


@commands.command(epilog="Example: curator describe")
def describe(
    all_rows: AllRows = False,
    language: options.LanguageOption = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Describe the data by group and outcome: distributions, proxies, regressions, and what drives a score."""
    with command(as_json):
        written = workspace.describe(
            OFFICE,
            all_rows=all_rows,
            language=language,
            out=out,
            decimal=decimal,
            sheet=sheet,
            encoding=encoding,
            sql=sql,
        )
    finish(
        as_json,
        with_files(written.report, written.files),
        f"{bullets(written.report.findings)}\n\n{wrote(written.files)}",
        f"read {written.files[0]}; `curator study` compares the techniques",
    )


@commands.command(epilog="Example: curator features loans.csv screenings.csv --name AidName")
def features(
    loans: Annotated[str, Argument(help="The log of aid loans.")],
    screenings: Annotated[str, Argument(help="A row for each screening, with its person and date.")],
    person: Annotated[str, Option(metavar="COL", help="The person, in both files.")] = "CitizenId",
    code: Annotated[str, Option(metavar="COL", help="The loan's ISO 9999 code.")] = "IsoCode",
    lent: Annotated[str, Option(metavar="COL", help="The day it was lent.")] = "LendDate",
    returned: Annotated[str, Option(metavar="COL", help="The day it came back, if it has.")] = "ReturnDate",
    date: Annotated[str, Option(metavar="COL", help="The screening's day.")] = "ScreeningDate",
    name: Annotated[str | None, Option(metavar="COL", help="The aid's name, to name the features by.")] = None,
    dates: options.Dates = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Queries = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Make the AIR fall-prediction features from a raw log of aid loans.

    The aids and clusters that it learns are kept in aids.json and used again, so that new people get the same columns.
    """
    with command(as_json):
        written = workspace.features(
            OFFICE, loans, screenings, out=out, person=person, code=code, lent=lent, returned=returned,
            date=date, name=name, dates=dates, decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
        )  # fmt: skip
    report = written.report
    finish(
        as_json,
        with_files(report, written.files),
        f"Made features for {report.rows:,} screenings, with {report.aids} aids and {report.clusters} clusters"
        f"{' from aids.json' if report.reused else ''}. {wrote(written.files)}",
        f"`curator init {written.files[0]}` for a register, or `curator transform {written.files[0]}` for new people",
    )


def _listed(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip().lower() for name in text.split(",") if name.strip()]


def _grid_text(report: StudyFigures, _: Language) -> str:
    rows = [
        [name, shown(result.concealment.auc, ".2f", _)]
        + [
            f"{shown(pairing.auc, '.3f', _)} {_(VERDICT_NAMES[pairing.verdict]).lower()}"
            for pairing in result.models.values()
        ]
        for name, result in report.results.items()
    ]
    table = text_table([[_("Technique"), _("Adversary"), *report.plan.models], *rows], left=99)
    return _("AUC and verdict:") + "\n" + table
