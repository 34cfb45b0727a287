"""What both command lines share: progress on standard error, one result, and errors without tracebacks."""

import atexit
import gc
import io
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from evenhand_shared import __version__, progress
from evenhand_shared.errors import BadInput, EvenhandError


def _require_folder(path: Path) -> Path:
    if path.is_file() or path.suffix.lower() in {".csv", ".html", ".json", ".parquet", ".xlsx"}:
        raise typer.BadParameter("it names a folder here, not a file.")
    return path


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of text.")]
OutFolder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The folder to write to.", callback=_require_folder)
]
MAX_SEED = 2**63 - 1

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class _App(typer.Typer):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # In an ASCII locale Python garbles an argument such as Køn, and cannot open a file of that name. Its UTF-8
        # mode mends both, but can be chosen only as it starts. Worker processes get it from the environment.
        if sys.getfilesystemencoding() == "ascii":
            again = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
            os.execve(sys.executable, again, os.environ | {"PYTHONUTF8": "1"})
        # Loading the libraries makes a million objects, which the collector would go through again and again.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)


def new_app(name: str, description: str, example: str, stages: Mapping[str, Sequence[str]]) -> typer.Typer:
    """Its help lists the commands under their `stages`, each with its whole first sentence."""

    class ByStage(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            for stage, names in stages.items():
                with formatter.section(stage):
                    formatter.write_dl([(one, self.commands[one].get_short_help_str(limit=200)) for one in names])

    app = _App(
        name=name,
        cls=ByStage,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )

    @app.callback(help=description, epilog=f"Example: {example}", invoke_without_command=True)
    def options(
        version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    ) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash an old code page
        if version:
            typer.echo(f"Evenhand {__version__}")
            raise typer.Exit

    return app


def plain(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer the terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def text_table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Align `rows`: the first `left` columns to the left, the others to the right."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def finish(
    as_json: bool, document: Mapping[str, Any], text: str, next_step: str, code: int = 0, label: str = "Next"
) -> NoReturn:
    """Print a command's result and exit."""
    if as_json:
        typer.echo(json.dumps({**document, "next": next_step}, indent=2, allow_nan=False))
    else:
        typer.echo(plain(text) + "\n")
    typer.echo(plain(f"{label}: {next_step}"), err=as_json)
    raise typer.Exit(code)


@contextmanager
def command(as_json: bool) -> Iterator[None]:
    """Run a command's work under progress bars, and turn any failure into a message and an exit code."""
    try:
        with progress.listening(_ProgressDisplay()):
            yield
    except EvenhandError as error:
        _fail(as_json, str(error), error.exit_code)
    except OSError as error:
        name = error.filename2 or error.filename or "A file"
        remedy = "Check the path, that no other program has the file open, and the free space."
        _fail(as_json, f"{name}: {error.strerror or error}. {remedy}", BadInput.exit_code)
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and error.encoding == "utf-8":  # only undecoded bytes fail so
            remedy = "Set the terminal to UTF-8 and type it again, or rename the file."
            _fail(as_json, f"An argument or a file's name is not UTF-8 text. {remedy}", BadInput.exit_code)
        if os.environ.get("EVENHAND_DEBUG"):
            raise
        # Neither the message nor the traceback is shown: either could hold personal data.
        place = traceback.extract_tb(error.__traceback__)[-1]
        _fail(
            as_json,
            f"Evenhand met a bug ({type(error).__name__} in {Path(place.filename).name}, line "
            f"{place.lineno}). Please report it. EVENHAND_DEBUG=1 shows details, which may hold personal data.",
            EvenhandError.exit_code,
        )


def _fail(as_json: bool, message: str, code: int) -> NoReturn:
    typer.echo(f"Error: {plain(message)}", err=True)
    if as_json:
        typer.echo(json.dumps({"error": message, "exit_code": code}))
    raise typer.Exit(code)


class _ProgressDisplay:
    """Bars on a terminal, live only during a step, so that they never paint over a prompt."""

    def __init__(self) -> None:
        self.depth = 0

    @cached_property
    def bars(self) -> Progress:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        return Progress(*columns, console=Console(stderr=True), transient=True)

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        with ExitStack() as stack:
            outermost, self.depth = self.depth == 0, self.depth + 1
            stack.callback(setattr, self, "depth", self.depth - 1)
            if not sys.stderr.isatty():
                if outermost:  # a log file gets a line in place of the bars
                    typer.echo(f"{plain(description)}...", err=True)
                yield lambda: None
                return
            if outermost:
                stack.enter_context(self.bars)
            task = self.bars.add_task(plain(description), total=total)
            stack.callback(self.bars.remove_task, task)
            yield lambda: self.bars.advance(task)
