"""A citizen's requests: to be told about their data and score, and to be forgotten."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenhand_curator.choices import LanguageCode
from evenhand_curator.dataset.keyed import Secret
from evenhand_curator.dataset.register import person_tokens
from evenhand_curator.language import Language
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import history
from evenhand_curator.vault.erasure import erase_rows, erase_unfinished_studies
from evenhand_curator.vault.shelf import Stored, everything_stored
from evenhand_curator.vault.sides import add_forgotten, load_forgotten, load_split, save_split
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.folder import working_in
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.files import write_files
from evenhand_shared.records import json_bytes


@dataclass(frozen=True)
class Explained:
    explanation: dict[str, Any]
    files: list[Path]


def explain(
    folder: Path | str, person: str, *, out: Path | str | None = None, language: LanguageCode | None = None
) -> Explained:
    """Explain the person's latest score, or their latest row if they have no score, and list the others."""
    from evenhand_curator.report.pages import page
    from evenhand_curator.service.explanation import explain_row
    from evenhand_curator.workspace.monitoring import scored_among

    with working_in(folder) as vault:
        found = _rows_of(vault, person)
        scored = [
            one for one, rows in found.items() if (scores := one.scores()) is not None and rows[-1] in scores.index
        ]
        stored = (scored or list(found))[-1]
        siblings = [one for one in everything_stored(vault) if one.release == stored.release]
        sanitiser, population = stored.sanitiser(), Stored(vault, stored.release).table("register")
        row = explain_row(
            stored.load(), found[stored][-1], scored_among(siblings), population, sanitiser, Secret(vault.secret_key)
        )
        settings = read_settings_if_any(folder) or stored.record.settings
        _ = Language(language or settings.release.language)
        explanation = {
            "person": person,
            "date": date.today().isoformat(),
            "explained": _described(stored),
            "deliveries": [_described(one) for one in found],
            "outcome_column": stored.record.settings.roles.outcome,
            "method": {"summary": _(sanitiser.technique.describe()), **sanitiser.technique.traits.model_dump()},
            "about": settings.about.model_dump(),
            **row,
        }
        html = page("explanation.html", _.code, explanation=explanation)
        files = {"explanation.html": html.encode(), "explanation.json": json_bytes(explanation)}
        return Explained(explanation, write_files(Path(out or folder), files, private=True))


def forget(folder: Path | str, person: str) -> list[dict[str, Any]]:
    """Erase the person from the vault, and return the files that the vendor must be told to delete."""
    with working_in(folder) as vault:
        found, token = _rows_of(vault, person), _token(vault, person)
        add_forgotten(vault, np.array([token]))
        vault.record("erasure", deliveries=[stored.id for stored in found])
        split = load_split(vault)
        others = split.tokens != token
        save_split(vault, replace(split, tokens=split.tokens[others], held_back=split.held_back[others]))
        erase_unfinished_studies(vault)
        for stored, rows in found.items():
            erase_rows(stored, rows)
        return [_described(stored) for stored in found]


def expired(folder: Path | str) -> list[dict[str, Any]]:
    """Erase what has expired, and return every expired file that the vendor must be told to delete."""
    with working_in(folder) as vault:
        gone = history.expired(vault.ledger)
        return [_described(stored) for stored in everything_stored(vault) if stored.release in gone]


def _token(vault: Vault, person: str) -> np.uint64:
    return person_tokens(pd.Series([person]), Secret(vault.secret_key))[0, 0]


def _rows_of(vault: Vault, person: str) -> dict[Stored, pd.Index]:
    token, gone = _token(vault, person), history.expired(vault.ledger)
    kept = [stored for stored in everything_stored(vault) if stored.release not in gone]
    if kept and not any(stored.record.settings.roles.person for stored in kept):
        raise BadInput("These releases have no person column, so nobody can be looked up. Name one in curator.toml.")
    rows = {
        stored: stored.table("people", ["token"]).loc[lambda people: people["token"] == token].index for stored in kept
    }
    if found := {stored: own for stored, own in rows.items() if len(own)}:
        return found
    cause = (
        "has been forgotten" if token in load_forgotten(vault) else "is in no release or batch here. Check the spelling"
    )
    raise BadInput(f"{quoted([person])} {cause}.")


def _described(stored: Stored) -> dict[str, Any]:
    return {
        "kind": "batch" if stored.batch else "bundle",
        "id": stored.id,
        "release": stored.release,
        "date": stored.date,
    }
