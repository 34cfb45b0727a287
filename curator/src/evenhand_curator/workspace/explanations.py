"""A citizen's request to be told about their data and score."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.passphrases import Folder
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault.look_up import key_of, not_found, rows_of
from evenhand_curator.vault.shelf import Stored, everything_stored
from evenhand_curator.workspace.folder import Written, working_in
from evenhand_curator.workspace.outputs import require_room
from evenhand_shared.files import write_files

if TYPE_CHECKING:
    from evenhand_curator.service.explanation import Explanation


def explain(
    folder: Folder, person: str, *, out: Path | str | None = None, language: LanguageCode | None = None
) -> "Written[Explanation]":
    """Explain the person's latest score, or their latest row if they have no score, and list the others."""
    from evenhand_curator.auditing.suppression import publish
    from evenhand_curator.release.figures import Method
    from evenhand_curator.report.files import report_files
    from evenhand_curator.service.explanation import Explanation, explain_row
    from evenhand_curator.workspace.monitoring import scored_among

    with working_in(folder) as vault:
        require_room(Path(out or folder), ["explanation.html", "explanation.json"])
        if not (found := rows_of(vault, [key_of(vault, person)])):
            raise not_found(vault, person)
        scored = [
            one for one, rows in found.items() if (scores := one.scores()) is not None and rows[-1] in scores.index
        ]
        stored = (scored or list(found))[-1]
        siblings = [one for one in everything_stored(vault) if one.release == stored.release]
        sanitiser, population = stored.sanitiser(), Stored(vault, stored.release).table("register")
        row = explain_row(stored.load(), found[stored][-1], scored_among(siblings), population, sanitiser, vault.secret)
        settings = read_settings_if_any(folder) or stored.record.settings
        _ = Language(language or settings.release.language)
        explanation = Explanation(
            **dict(row),
            person=person,
            date=date.today().isoformat(),
            explained=stored.sent,
            deliveries=[one.sent for one in found],
            outcome_column=stored.record.settings.roles.outcome,
            method=Method.of(sanitiser, summary=_(sanitiser.technique.describe())),
            about=settings.about,
        )
        files = report_files("explanation", publish(explanation), _.code)
        return Written(explanation, write_files(Path(out or folder), files, private=True))
