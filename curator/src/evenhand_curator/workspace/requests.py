"""A citizen's requests: to be told about their data and score, and to be forgotten."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenhand_curator.choices import LanguageCode
from evenhand_curator.dataset.register import person_marks, person_tokens
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.reading import spelling
from evenhand_curator.release.delivery import Sent
from evenhand_curator.release.split import Split
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import history
from evenhand_curator.vault.erasure import erase_rows, erase_unfinished_studies
from evenhand_curator.vault.shelf import Stored, everything_stored
from evenhand_curator.vault.sides import add_forgotten, load_forgotten, load_split, save_split
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.folder import Written, read_source, working_in
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.files import write_files
from evenhand_shared.progress import notice

if TYPE_CHECKING:
    from evenhand_curator.service.explanation import Explanation


def explain(
    folder: Path | str, person: str, *, out: Path | str | None = None, language: LanguageCode | None = None
) -> "Written[Explanation]":
    """Explain the person's latest score, or their latest row if they have no score, and list the others."""
    from evenhand_curator.auditing.suppression import publish
    from evenhand_curator.release.figures import Method
    from evenhand_curator.report.files import report_files
    from evenhand_curator.service.explanation import Explanation, explain_row
    from evenhand_curator.workspace.monitoring import scored_among

    with working_in(folder) as vault:
        if not (found := _rows_of(vault, [_token(vault, person)])):
            raise _not_found(vault, person)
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
        explanation = Explanation(
            **dict(row),
            person=person,
            date=date.today().isoformat(),
            explained=_described(stored),
            deliveries=[_described(one) for one in found],
            outcome_column=stored.record.settings.roles.outcome,
            method=Method.of(sanitiser, summary=_(sanitiser.technique.describe())),
            about=settings.about,
        )
        files = report_files("explanation", publish(explanation), _.code)
        return Written(explanation, write_files(Path(out or folder), files, private=True))


def forget(folder: Path | str, person: str) -> list[Sent]:
    """Erase the person from the vault, and return the files that the vendor must be told to delete."""
    with working_in(folder) as vault:
        mark, split = _mark(vault, person), load_split(vault)
        row_tokens = _register_tokens(vault, person, split)
        found = _rows_of(vault, [*_tokens_with_mark(vault, mark), *(row_tokens or [])])
        if not found and row_tokens is None and mark not in split.tokens:
            raise _not_found(vault, person)
        if unsearched := [one.id for one in _kept(vault) if not one.record.settings.roles.person and one not in found]:
            notice(
                f"Made without a person column, and may still hold them under other values: {', '.join(unsearched)}."
            )
        add_forgotten(vault, np.array([mark]))
        vault.record("erasure", deliveries=[stored.id for stored in found])
        others = split.tokens != mark
        save_split(vault, replace(split, tokens=split.tokens[others], held_back=split.held_back[others]))
        erase_unfinished_studies(vault)
        for stored, rows in found.items():
            erase_rows(stored, rows)
        return [_described(stored) for stored in found]


def expired(folder: Path | str) -> list[Sent]:
    """Erase what has expired, and return every expired file that the vendor must be told to delete."""
    with working_in(folder) as vault:
        gone = history.expired(vault.ledger)
        return [_described(stored) for stored in everything_stored(vault) if stored.release in gone]


def _token(vault: Vault, person: str) -> np.uint64:
    return person_tokens(pd.Series([person]), Secret(vault.secret_key))[0, 0]


def _mark(vault: Vault, person: str) -> np.uint64:
    return person_marks(pd.Series([person]), Secret(vault.secret_key))[0]


def _tokens_with_mark(vault: Vault, mark: np.uint64) -> Iterator[np.uint64]:
    """The person's token under each spelling that a release or batch has of their number."""
    for stored in (one for one in _kept(vault) if one.record.settings.roles.person):
        people = stored.table("people", ["token", "person"])
        tokens = people[["token"]].to_numpy()
        yield from tokens[person_marks(people["person"], Secret(vault.secret_key), tokens) == mark, 0]


def _kept(vault: Vault) -> list[Stored]:
    gone = history.expired(vault.ledger)
    return [stored for stored in everything_stored(vault) if stored.release not in gone]


def _rows_of(vault: Vault, tokens: list[np.uint64]) -> dict[Stored, pd.Index]:
    everyone = {stored: stored.table("people", ["token"])["token"] for stored in _kept(vault)}
    rows = {stored: own.index[np.isin(own, tokens)] for stored, own in everyone.items()}
    return {stored: own for stored, own in rows.items() if len(own)}


def _register_tokens(vault: Vault, person: str, split: Split) -> list[np.uint64] | None:
    """The person's rows as they were known before there was a person column. None if the register lacks them."""
    settings = read_settings_if_any(vault.path.parent)
    if not (settings and settings.roles.person and (vault.path.parent / settings.source.path).exists()):
        return None
    table = read_source(vault.path.parent / settings.source.path, settings.roles.columns, settings.source)
    own = spelling.keys(spelling.as_texts(table.column(settings.roles.person))) == spelling.keys([person])[0]
    earlier = [roll.identity for roll in split.rolls if not roll.identity.person and roll.identity.fits(table)]
    tokens = [token for identity in earlier for token in identity.marks(table, Secret(vault.secret_key))[own]]
    return tokens if own.any() else None


def _not_found(vault: Vault, person: str) -> BadInput:
    if _mark(vault, person) in load_forgotten(vault):
        return BadInput(f"{quoted([person])} has been forgotten.")
    if (kept := _kept(vault)) and not any(stored.record.settings.roles.person for stored in kept):
        return BadInput("These releases have no person column, so nobody can be looked up. Name one in curator.toml.")
    return BadInput(f"{quoted([person])} is in no release or batch here. Check the spelling.")


def _described(stored: Stored) -> Sent:
    return Sent(
        kind="batch" if stored.batch else "bundle",
        id=stored.id,
        release=stored.release,
        date=stored.date,
    )
