"""Whose row it is. A person's token serves the split, the draws, monitoring, `explain` and `forget`."""

import numpy as np
import pandas as pd

from evenhand_curator.identity.keyed import Secret
from evenhand_curator.identity.person_key import person_key
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array, Record

_ROUNDED_BY_A_SPREADSHEET = r"\d[.,]\d+[eE]\+\d\d"


class Identity(Record):
    """What tells people apart: a person column, or else these columns and an occurrence number."""

    person: str | None
    columns: dict[str, Kind]

    def fits(self, table: Table) -> bool:
        return all(map(table.has, [self.person] if self.person else self.columns))

    def tokens(self, table: Table, secret: Secret, typed: pd.DataFrame | None = None) -> Array:
        """`typed` spares reading the columns again, where the caller has them."""
        if self.person:
            return person_tokens(person_column(table, self.person), secret)
        return secret.numbered(secret.row_tokens(table.typed(self.columns) if typed is None else typed))


def person_tokens(names: pd.Series, secret: Secret) -> Array:
    return secret.text_tokens("person", names, person_key)


def person_column(table: Table, name: str) -> pd.Series:
    texts = spelling.as_texts(table.column(name))
    table.reject(name, (texts == "").to_numpy(), "must name a person in every row", "Fill them in or remove those rows")
    table.reject(
        name,
        texts.str.fullmatch(_ROUNDED_BY_A_SPREADSHEET).to_numpy(bool),
        "must hold every digit of a person's number",
        "A spreadsheet has rounded them; export the column again as text",
    )
    return texts


def person_codes(table: Table, name: str | None) -> Array:
    """The table's people numbered from 0. With no person column, each row is one."""
    return np.arange(len(table)) if name is None else pd.factorize(person_keys(person_column(table, name)))[0]


def person_keys(names: pd.Series) -> Array:
    codes, distinct = pd.factorize(names)
    return np.array([person_key(name) for name in np.asarray(distinct, object)], object)[codes]
