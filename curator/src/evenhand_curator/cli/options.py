"""Options that several commands share."""

import getpass
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand_curator.choices import CriterionName, DateOrder, DecimalMark, LanguageCode
from evenhand_curator.passphrases import AttendedFolder
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.terminal import MAX_SEED


def _prompt(question: str) -> str | None:
    return getpass.getpass(question) if sys.stdin.isatty() else None


HERE = Path()
OFFICE = AttendedFolder(HERE, _prompt)
"""The current folder, as the workspace takes it."""

Outcome = Annotated[str, Option(metavar="COL", help="The yes/no column to predict.")]
Positive = Annotated[str, Option(metavar="V", help='The outcome\'s value that means yes, or a cut such as ">=2".')]
Negative = Annotated[
    list[str] | None, Option(metavar="V", help="A value that means no, where there are several. Repeatable.")
]
Protected = Annotated[list[str], Option(metavar="COL", help="The column of groups. Repeat it for intersections.")]
Reference = Annotated[str | None, Option(metavar="V", help="The group to compare with. Default: the largest.")]
Person = Annotated[str | None, Option(metavar="COL", help="The column that says whose row it is.")]
Bands = Annotated[
    list[str] | None,
    Option(metavar="COL=A,B", help="Where a numeric attribute's brackets begin, such as age=75,85."),
]
AlsoBy = Annotated[list[str] | None, Option(metavar="COL", help="Another attribute to audit by. Repeatable.")]
Decimal = Annotated[DecimalMark | None, Option(help="The decimal mark, where numbers such as 1.234 are ambiguous.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, where several hold the columns.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text's encoding, where letters come out wrong.")]
Sql = Annotated[str | None, Option(metavar="QUERY", help="The SELECT to read, where the table is a database's URL.")]
Queries = Annotated[
    list[str] | None,
    Option("--sql", metavar="QUERY", help="A SELECT for each database's URL, in the order of the tables above."),
]
Dates = Annotated[DateOrder | None, Option(help="Where dates such as 01/02/2027 are ambiguous.")]
SameGroup = Annotated[
    list[str] | None, Option(metavar="A=B", help="A group is spelt A here, and B in the register. Repeatable.")
]
NoGroup = Annotated[bool, Option("--no-group", help="A person's group may not affect their score.")]
NoChance = Annotated[bool, Option("--no-chance", help="Equal data must give an equal score.")]
OwnRows = Annotated[bool, Option("--own-rows", help="The vendor must get a row of its own for each person.")]
Capacity = Annotated[str | None, Option(metavar="SHARE", help="Flag this share from the top, such as 10%.")]
Horizon = Annotated[int | None, Option(metavar="DAYS", help="The outcome is an event within this many days.")]
CriterionOption = Annotated[
    CriterionName | None, Option("--criterion", help="What must be equal. Default: error-rates.")
]
LanguageOption = Annotated[LanguageCode | None, Option("--language", help="The report's language. Default: en.")]
Seed = Annotated[int | None, Option(min=0, max=MAX_SEED, metavar="N", help="The same seed gives the same result.")]
ReleaseOption = Annotated[
    str | None, Option("--release", metavar="ID", help="The start of a release's id. Default: the latest.")
]
EncryptTo = Annotated[list[str] | None, Option(metavar="KEY", help="Encrypt to this age public key, or file of keys.")]


def parsed_bands(texts: list[str] | None) -> dict[str, list[float]]:
    return dict(map(_one_band, texts or []))


def parsed_spellings(texts: list[str] | None) -> dict[str, str]:
    if wrong := [text for text in texts or [] if "=" not in text]:
        raise BadInput(f"--same-group {quoted(wrong)} must be two spellings, such as Kvinde=K.")
    return dict(text.split("=", 1) for text in texts or [])


def _one_band(text: str) -> tuple[str, list[float]]:
    name, _, starts = text.rpartition("=")
    try:
        return name, [float(start) for start in starts.split(",")]
    except ValueError:
        raise BadInput(f"--bands {quoted([text])} must be a column and numbers, such as age=75,85.") from None
