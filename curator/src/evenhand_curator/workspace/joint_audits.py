"""`combine` in a folder: write the joint audit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evenhand_curator.api import joint_audits
from evenhand_curator.choices import LanguageCode
from evenhand_curator.combining.figures import CombinedFigures
from evenhand_curator.report.files import report_files
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.workspace.folder import Written
from evenhand_curator.workspace.outputs import require_room
from evenhand_shared.files import write_files

COMBINED_FILES = ("combined.html", "combined.json")


def combine(
    folder: Path | str,
    audits: Sequence[Path | str],
    keys: Sequence[Path | str],
    *,
    out: Path | str | None = None,
    same_groups: Mapping[str, str] | None = None,
    same_question: bool = False,
    language: LanguageCode | None = None,
) -> Written[CombinedFigures]:
    """The folder needs no set-up. If it has one, that gives the language."""
    out, settings = Path(out or folder), read_settings_if_any(Path(folder))
    require_room(out, COMBINED_FILES, [*audits, *keys])
    language = language or (settings.release.language if settings else "en")
    joint = joint_audits.combine(audits, keys, same_groups=same_groups, same_question=same_question)
    report = joint.for_publishing(language)
    return Written(report.content, write_files(out, report_files("combined", report, language)))
