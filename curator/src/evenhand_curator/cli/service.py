"""The commands of daily use: transform, withdraw, adjust, explain and forget."""

from typing import Annotated

from typer import Argument, Option, Typer

from evenhand_curator import workspace
from evenhand_curator.choices import Goal
from evenhand_curator.cli import options
from evenhand_curator.cli.options import HERE, OFFICE
from evenhand_curator.cli.summaries import bullets, finish_audit, with_files, wrote
from evenhand_curator.language import translatable
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.terminal import AsJson, OutFolder, command, finish

commands = Typer()

_USE_ADJUSTED = translatable(
    "adjust each batch's predictions with this command too. Never send adjusted.csv to the vendor"
)
_AFTER_ADJUST = {"pass": _USE_ADJUSTED, "inconclusive": _USE_ADJUSTED, "fail": translatable("do not use the model")}


@commands.command(epilog="Example: curator transform this_week.xlsx")
def transform(
    new: Annotated[str, Argument(help="New people, with the register's columns. No outcome is needed.")],
    release: options.ReleaseOption = None,
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The day of the screening. Default: today.")] = None,
    date_column: Annotated[str | None, Option(metavar="COL", help="The column with each screening's day.")] = None,
    dates: options.Dates = None,
    same_group: options.SameGroup = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    encrypt_to: options.EncryptTo = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Sanitise new people as a release's were, and write a signed batch for the vendor to score."""
    with command(as_json):
        done = workspace.transform(
            OFFICE, new, release=release, out=out, date=date, date_column=date_column, dates=dates,
            same_groups=options.parsed_spellings(same_group), decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
            encrypt_to=encrypt_to or (),
        )  # fmt: skip
    batch = done.batch
    warnings = [
        *(
            f"{name}: {found.rows:,} rows hold values that the register never had ({quoted(found.values)}). "
            "They are treated like its rarest values."
            for name, found in batch.unseen.items()
        ),
        *(
            f"{name} has drifted: at least {shift:.0%} of people differ from the register."
            for name, shift in batch.drift.items()
        ),
    ]
    if not (date or date_column):
        warnings.append("They count as screened today. If they were not, run this again with --date or --date-column.")
    if batch.without_group:
        warnings.insert(0, f"People with no group: {batch.without_group:,}. Audits count them as 'unknown'.")
    summary = {
        "batch": batch.id,
        "release": batch.release,
        "rows": len(batch.people),
        "without_group": batch.without_group,
    }
    lines = [
        f"Batch {batch.id} is for release {batch.release}. Screenings in it: {len(batch.people):,}.",
        bullets(warnings),
        wrote(done.files),
    ]
    finish(
        as_json,
        with_files(
            summary | {"unseen": {name: dict(one) for name, one in batch.unseen.items()}, "drift": batch.drift},
            done.files,
        ),
        "\n".join(filter(None, lines)),
        f"send {done.files[0]} to the vendor for `vendor predict`, then run `curator link predictions.csv`",
    )


@commands.command(epilog="Example: curator withdraw 37940d67")
def withdraw(
    batch: Annotated[str, Argument(help="The start of its id, which `transform` and `log` show.")],
    as_json: AsJson = False,
) -> None:
    """Take a batch that was sent by mistake out of the service record."""
    with command(as_json):
        withdrawn = workspace.withdraw(OFFICE, batch)
    finish(
        as_json,
        {"batch": withdrawn},
        f"Batch {withdrawn} no longer counts. The ledger records this, and linking it again brings it back.",
        "take its list back from the caseworkers, if they have it",
    )


@commands.command(epilog="Example: curator adjust predictions.csv --goal equal-opportunity")
def adjust(
    predictions: Annotated[str, Argument(help="The vendor's predictions, for the audit rows or for a batch.")],
    goal: Annotated[Goal, Option(help="Equal misses and false alarms, or equal misses only.")] = "equalised-odds",
    capacity: options.Capacity = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    language: options.LanguageOption = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """The last resort for a model that fails: give each group its own threshold.

    Thresholds are fitted on half of the audit people and judged on the rest. A batch's predictions get the
    thresholds that were last fitted.
    """
    with command(as_json):
        done = workspace.adjust(
            OFFICE,
            predictions,
            goal=goal,
            capacity=capacity,
            out=out,
            language=language,
            decimal=decimal,
            sheet=sheet,
            encoding=encoding,
            sql=sql,
        )
        figures = done.audited.audit.figures(done.audited.language) if done.audited else None
    if done.audited and figures:
        finish_audit(as_json, figures, [*done.audited.files, done.file], _AFTER_ADJUST)
    finish(as_json, with_files({}, [done.file]), wrote([done.file]), f"curator link {done.file}")


@commands.command(epilog="Example: curator explain S0000042 --language da")
def explain(
    person: Annotated[str, Argument(help="Their value in the person column.")],
    language: options.LanguageOption = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a page for one citizen: what was held and sent about them, their score, and how to contest it."""
    with command(as_json):
        done = workspace.explain(OFFICE, person, out=out, language=language)
    score = done.report.risk_score
    headline = f"{person} {'has no score' if score is None else f'has the risk score {score}'}. Their page begins:"
    finish(
        as_json,
        with_files(done.report, done.files),
        f"{headline}\n{bullets(done.report.findings)}\n{wrote(done.files)}",
        f"check who is asking, then give them {done.files[0]}",
    )


@commands.command(epilog="Example: curator forget S0000042")
def forget(
    person: Annotated[str | None, Argument(help="Their value in the person column.")] = None,
    expired: Annotated[bool, Option("--expired", help="Erase and list expired releases instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a person from .curator for good, and list what the vendor must delete."""
    with command(as_json):
        if (person is None) != expired:
            raise BadInput("Name one person, or give --expired.")
        deliveries = workspace.expired(OFFICE) if person is None else workspace.forget(OFFICE, person)
    listed = bullets(
        f"{one.kind} {one.id} of {one.date} (release {one.release}){', expired' * one.expired}" for one in deliveries
    )
    finish(
        as_json,
        {"vendor_must_delete": [dict(one) for one in deliveries]},
        f"Erased from .curator. Tell the vendor to delete:\n{listed}\n"
        "A model that was trained on such a bundle may hold its rows. Ask about that too."
        if deliveries
        else "The vendor holds nothing that must be deleted.",
        "also clear your own copies: the register, bundles, batches, linked files, explanations and backups"
        if deliveries or person
        else "set `expires` in curator.toml before the next `curator prepare`",
    )
