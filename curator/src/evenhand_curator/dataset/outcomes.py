"""The outcome column as 1, 0 or not known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand_curator.dataset.outcome_cut import OutcomeCut
from evenhand_curator.reading import spelling
from evenhand_curator.reading.answers import yes_or_no
from evenhand_curator.reading.numerals import MISSING_WORDS
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

NOT_KNOWN = -1


def read_outcome(table: Table, roles: Roles, *, both_needed: bool = True) -> Array:
    if cut := OutcomeCut.stated(table, roles):
        return _at_cut(table, roles, cut, both_needed)
    cells = table.categories(roles.outcome)
    values = cells.categories
    keys, where = spelling.keys(values), f"{table.source}: {quoted([roles.outcome])}"
    positive, negative = _named(values, [roles.positive]), _named(values, roles.negative)
    if (positive & negative).any():
        raise BadInput(f"{where} cannot have {quoted([roles.positive])} as both --positive and --negative.")
    if roles.negative or not both_needed:
        same, opposite = _in_other_words(values, roles)
        positive, negative = positive | (same & ~negative), negative | (opposite & ~positive)
    if not positive.any() and both_needed:
        raise BadInput(f"{where} is never {quoted([roles.positive])}. Its values are {quoted(values, 10)}.")
    unnamed = ~positive & ~negative
    if unnamed.sum() > 1 or roles.negative or not both_needed:
        # Beside a value that means no, a word such as NA means that the outcome is not known.
        unnamed &= ~keys.isin(MISSING_WORDS)
    if roles.negative and unnamed.any():
        raise BadInput(
            f"{where} holds {quoted(values[unnamed], 10)}, but yes is {quoted([roles.positive])} and no is "
            f"{quoted(roles.negative)}. Spell them so, or name a further value that means no with --negative or "
            "under `negative` in curator.toml."
        )
    if unnamed.sum() > 1:
        raise BadInput(
            f"{where} has {len(values):,} values ({quoted(values, 10)}), and an outcome is yes or no. Name "
            f"every value that means no with --negative, or under `negative` in curator.toml."
        )
    negative |= unnamed
    if both_needed and not negative.any():
        raise BadInput(f"{where} is always {quoted([roles.positive])}. Both outcomes are needed.")
    meaning = np.where(positive, 1, np.where(negative, 0, NOT_KNOWN))
    return np.append(meaning, NOT_KNOWN).astype(np.int8)[cells.codes]


def plain_yes(table: Table, name: str) -> str:
    """The value that means yes, in a column that holds one word for yes and one for no."""
    values = table.categories(name).categories
    if sorted(answers := yes_or_no(values)) != [0, 1]:
        raise BadInput(
            f"{table.source}: {quoted([name])} holds {quoted(values, 10)}. Say which means yes, with --positive."
        )
    return str(values[answers.argmax()])


def _at_cut(table: Table, roles: Roles, cut: OutcomeCut, both_needed: bool) -> Array:
    outcome = np.nan_to_num(cut.is_met(table, roles.outcome, roles.negative), nan=NOT_KNOWN).astype(np.int8)
    if both_needed and not ((outcome == 1).any() and (outcome == 0).any()):
        raise BadInput(
            f"{table.source}: {quoted([roles.outcome])} is {'always' if 1 in outcome else 'never'} "
            f"{quoted([roles.positive])}, and both outcomes are needed. Its values are "
            f"{quoted(table.categories(roles.outcome).categories, 10)}."
        )
    return outcome


def _named(values: pd.Index, names: Sequence[str]) -> Array:
    return np.isin(np.arange(len(values)), spelling.places(names, values) if names else [])


def _in_other_words(values: pd.Index, roles: Roles) -> tuple[Array, Array]:
    """Ja and Nej are 1 and 0, but only where the outcome is itself a yes and a no. Among 1 and 2, 1 may mean no."""
    answers, meant = yes_or_no(values), yes_or_no([roles.positive])[0]
    negatives = yes_or_no(roles.negative)
    if roles.negative and (1 - meant not in negatives or meant in negatives):
        meant = np.nan
    return answers == meant, answers == 1 - meant


def with_known_outcome(table: Table, roles: Roles) -> tuple[Table, Array]:
    """The rows whose outcome is known, and those outcomes."""
    outcome = read_outcome(table, roles)
    known = outcome != NOT_KNOWN
    return (table, outcome) if known.all() else (table.rows(known), outcome[known])
