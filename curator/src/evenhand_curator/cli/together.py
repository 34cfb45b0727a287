"""The command for several curators at once: combine."""

from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, Option, Typer

from evenhand_curator import workspace
from evenhand_curator.choices import LanguageCode
from evenhand_curator.cli import options
from evenhand_curator.cli.comparisons import strata_text
from evenhand_curator.cli.options import HERE
from evenhand_curator.cli.summaries import finish_audit, verdict_text, with_files
from evenhand_curator.language import Language, translatable
from evenhand_shared.errors import BadInput
from evenhand_shared.terminal import AsJson, OutFolder, command, finish
lazy from evenhand_curator.combining.figures import CombinedFigures
lazy from evenhand_curator.workspace.joint_demo import joint_demo

commands = Typer()

_AFTER_COMBINE = {
    "pass": translatable("it is ready to publish, and each curator goes on monitoring"),
    "fail": translatable("take it to the vendor together, and do not use the model meanwhile"),
    "inconclusive": translatable("combine again when the curators have newer audits"),
}


@commands.command(epilog="Example: curator combine nord/audit.json syd/audit.json --key nord.pub --key syd.pub")
def combine(
    audits: Annotated[list[Path], Argument(help="Each curator's audit.json, with its audit.dsse.json beside it.")],
    key: Annotated[list[Path], Option(metavar="PUB", help="A curator's curator.pub. Give one for each.")],
    same_group: Annotated[
        list[str] | None, Option(metavar="A=B", help="A group is spelt A in some audits and B in others. Repeatable.")
    ] = None,
    same_question: Annotated[
        bool, Option("--same-question", help="Outcomes and protected columns with other names mean the same.")
    ] = False,
    language: options.LanguageOption = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """One verdict from several curators' signed audits of one service. Exit code 0 is pass, 3 fail, 4 inconclusive."""
    with command(as_json):
        # After --key */curator.pub, all keys but the first arrive among the arguments.
        keys = [*key, *(path for path in audits if path.suffix == ".pub")]
        done = workspace.combine(
            HERE, [path for path in audits if path.suffix != ".pub"], keys, out=out,
            same_groups=options.parsed_spellings(same_group), same_question=same_question, language=language,
        )  # fmt: skip
    finish_audit(as_json, done.report, done.files, _AFTER_COMBINE, _joint_text(done.report))


def demo_together(
    out: Path, municipalities: int, rows: int, raw: bool, language: LanguageCode, as_json: bool
) -> NoReturn:
    with command(as_json):
        if raw:
            raise BadInput("--raw goes with the demo of one municipality. Leave out --raw or --municipalities.")
        done = joint_demo(out, municipalities, rows, language)
    finish(
        as_json,
        with_files(
            {"synthetic": True, "rows": rows, "municipalities": municipalities, "combined": done.report.model_dump()},
            done.files,
        ),
        f"{municipalities} municipalities, each with a synthetic register of {rows:,} screenings, sanitised it "
        f"and audited the same vendor. No row is a real person.\n\n{_joint_text(done.report)}",
        f"read {done.files[0]}; then try `curator combine` on your own signed audits",
    )


def _joint_text(figures: CombinedFigures) -> str:
    _ = Language(figures.language)
    return "\n\n".join(filter(None, [strata_text(figures.strata, _("Audit"), _), verdict_text(figures)]))
