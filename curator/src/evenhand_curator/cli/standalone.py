"""The command that needs no set-up: audit."""

from typing import Annotated

from typer import Argument, Option, Typer

from evenhand_curator.cli import options
from evenhand_curator.cli.comparisons import models_text, strata_text
from evenhand_curator.cli.options import HERE
from evenhand_curator.cli.summaries import audit_text, finish_audit
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language, translatable
from evenhand_shared.errors import BadInput
from evenhand_shared.terminal import AsJson, OutFolder, command
lazy from evenhand_curator.api.audits import audit as audit_table
lazy from evenhand_curator.auditing.table_figures import TableFigures
lazy from evenhand_curator.reading.reader import read_table
lazy from evenhand_curator.report.files import report_files
lazy from evenhand_curator.settings import Policy
lazy from evenhand_curator.settings_file import read_settings_if_any
lazy from evenhand_curator.workspace.outputs import AUDIT_FILES, require_room
lazy from evenhand_shared.files import write_files

commands = Typer()

_AFTER_AUDIT = {
    "pass": translatable("it is ready to publish"),
    "fail": translatable("`curator init` and `curator prepare` make data on which a fairer model can be trained"),
    "inconclusive": translatable("audit again when you have more people"),
}


@commands.command(
    epilog="Example: curator audit screenings.csv --outcome fell --positive 1 --protected gender --score risk"
)
def audit(
    table: Annotated[str, Argument(help="Decisions or scores, and any outcomes: a file, or a database's URL.")],
    protected: options.Protected,
    outcome: Annotated[
        str | None, Option(metavar="COL", help="What happened. Without it, only the share flagged is judged.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="V", help="The outcome's value that means yes, or a cut such as '>=2'.")
    ] = None,
    decision: Annotated[str | None, Option(metavar="COL", help="The yes/no column of who was flagged.")] = None,
    score: Annotated[
        list[str] | None, Option(metavar="COL", help="The column of scores. Repeat it to compare models.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="A score of at least this is flagged. Default: 0.5.")
    ] = None,
    capacity: Annotated[
        str | None, Option(metavar="SHARE", help="Flag this share from the top, such as 10%, in place of a threshold.")
    ] = None,
    within: Annotated[
        str | None, Option(metavar="COL", help="Compare groups only within these, such as districts.")
    ] = None,
    count: Annotated[str | None, Option(metavar="COL", help="How many people each row is.")] = None,
    weight: Annotated[str | None, Option(metavar="COL", help="Each row's survey weight.")] = None,
    negative: options.Negative = None,
    reference: options.Reference = None,
    person: options.Person = None,
    bands: options.Bands = None,
    also_by: options.AlsoBy = None,
    similar: Annotated[
        list[str] | None, Option(metavar="COL", help="A column by which people count as alike. Repeatable.")
    ] = None,
    criterion: options.CriterionOption = None,
    band: Annotated[float | None, Option(help="Ratios must lie within this and its inverse. Default: 0.8.")] = None,
    tolerance: Annotated[
        float | None, Option(metavar="D", help="A difference surely smaller than this, such as 0.02, passes.")
    ] = None,
    least_auc: Annotated[float | None, Option(metavar="A", help="The least acceptable AUC. Default: 0.5.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    language: options.LanguageOption = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Audit any table of decisions or scores. Exit code 0 is pass, 3 fail, 4 inconclusive.

    It needs no set-up. Where the folder has a curator.toml, its policy and contact details are used.
    """
    with command(as_json):
        if outcome is None and criterion and CRITERIA[criterion].is_given_outcome:
            raise BadInput(f"--criterion {criterion} judges mistakes, so it needs --outcome. Give it, or leave it out.")
        require_room(out, AUDIT_FILES, [table])
        settings = read_settings_if_any(HERE)
        policy = (settings.policy if settings else Policy()).overridden(
            criterion=criterion, band=band, tolerance=tolerance, least_auc=least_auc
        )
        language = language or (settings.release.language if settings else "en")
        data = read_table(
            table, [*filter(None, [outcome]), *protected], decimal=decimal, sheet=sheet, encoding=encoding, sql=sql
        )
        result = audit_table(
            data, outcome=outcome, positive=positive, negative=negative, protected=protected, reference=reference,
            person=person, also_by=also_by, bands=options.parsed_bands(bands), decision=decision, score=score,
            threshold=threshold, capacity=capacity, within=within, count=count, weight=weight,
            similar=similar or (), policy=policy,
            about=settings.about if settings else None,
        )  # fmt: skip
        files = write_files(out, report_files("audit", result.for_publishing(language), language, result.template))
        figures = result.figures(language)
    _, further = Language(language), []
    if isinstance(figures, TableFigures):
        further += [strata_text(figures.within.strata, figures.within.column, _)] if figures.within else []
        further += [models_text(figures.models, _)] if figures.models else []
    next_steps = _AFTER_AUDIT if outcome else _AFTER_AUDIT | {"fail": translatable("look for the cause of the gap")}
    finish_audit(as_json, figures, files, next_steps, audit_text(figures, *further))
