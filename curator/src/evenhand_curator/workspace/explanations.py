"""A citizen's request to be told about their data and score."""

from datetime import date
from pathlib import Path

import pandas as pd

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.suppression import publish
from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.figures import Method
from evenhand_curator.report.files import report_files
from evenhand_curator.report.wording.explanation import worded_explanation
from evenhand_curator.service.explanation import Explanation, OwnList, Result, held_about, result_of
from evenhand_curator.service.record import Scored
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.settings import Policy
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import events, history
from evenhand_curator.vault.look_up import key_of, not_found, rows_of
from evenhand_curator.vault.releases import THRESHOLDS_FILE, Stored, everything_kept
from evenhand_curator.vault.service_record import as_scored
from evenhand_curator.workspace.folder import Written, working_in
from evenhand_curator.workspace.outputs import require_room, staged
from evenhand_shared.files import read_bytes
from evenhand_shared.predictions import THRESHOLD


def explain(
    folder: Folder, person: str, *, out: Path | str | None = None, language: LanguageCode | None = None
) -> Written[Explanation]:
    """Explain the person's latest score, or their latest row if they have no score, and list the others."""
    with working_in(folder) as vault:
        require_room(Path(out or folder), ["explanation.html", "explanation.json"])
        if not (found := rows_of(vault, [key_of(vault, person)])):
            raise not_found(vault, person)
        stored, row, screened, has_score = _latest(found, history.withdrawn(vault.ledger))
        release, sanitiser, result = stored.load_release(), stored.sanitiser(), Result()
        if has_score:
            result = result_of(_own_list(stored), row, _vendors_scores(stored), release, sanitiser, vault.secret)
        settings = read_settings_if_any(folder) or stored.record.settings
        explanation = Explanation(
            **dict(held_about(stored.load(), row, stored.scores("observed"), sanitiser, vault.secret)),
            **dict(result),
            person=str(person),
            date=date.today().isoformat(),
            screened=screened,
            explained=stored.sent,
            deliveries=[one.sent for one in found],
            outcome_column=release.settings.roles.outcome,
            method=Method.of(sanitiser),
            about=settings.about,
        )
        language = language or settings.release.language
        explanation = worded_explanation(explanation, Language(language))
        files = report_files("explanation", publish(explanation), language)
        with staged(Path(out or folder), files, private=True) as paths:
            vault.record(events.Explained(release=stored.release))
        return Written(explanation, paths)


def _latest(found: dict[Stored, pd.Index], withdrawn: set[str]) -> tuple[Stored, int, str, bool]:
    """The row to explain, its day, and whether it has a score. A list that was acted on goes before a test."""
    candidates = []
    for stored, rows in found.items():
        scores = None if stored.id in withdrawn else stored.scores()
        people = stored.table("people").loc[rows]
        for row in rows:
            day = f"{people.loc[row, 'screened']:%Y-%m-%d}" if "screened" in people else stored.date
            candidates.append((stored, row, day, scores is not None and row in scores.index))
    return max(reversed(candidates), key=lambda one: (one[3], bool(one[0].batch), one[2]))


def _is_adjusted(stored: Stored) -> bool:
    linking = history.lists(stored.vault.ledger).get(stored.id)
    return bool(stored.batch and linking and linking.predictions in history.adjusted(stored.vault.ledger))


def _own_list(stored: Stored) -> OwnList:
    scored, linking, thresholds = as_scored(stored), history.lists(stored.vault.ledger).get(stored.id), None
    is_default = ((scored.scores["score"] >= THRESHOLD) == scored.scores["decision"]).all()
    policy = Policy(capacity=linking.capacity if linking else None)
    rule = Rule.of(policy, has_decisions=not is_default, places=linking.places if linking else None)
    if is_adjusted := _is_adjusted(stored):
        # A batch of format 1 has no copy of its own.
        path = next(
            path for path in (stored.path / THRESHOLDS_FILE, stored.release_path / THRESHOLDS_FILE) if path.exists()
        )
        thresholds = Thresholds.from_json(read_bytes(path), str(path))
    return OwnList(scored, rule, is_adjusted, thresholds, stored.scores("unadjusted"))


def _vendors_scores(stored: Stored) -> list[Scored]:
    siblings = [one for one in everything_kept(stored.vault) if one.release == stored.release]
    scores = {one: one.scores("unadjusted" if _is_adjusted(one) else "scores") for one in siblings}
    return [as_scored(one, own) for one, own in scores.items() if own is not None]
