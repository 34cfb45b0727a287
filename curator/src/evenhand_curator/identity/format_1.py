"""How people were keyed in `.curator/` of format 1, so that what is stored there still finds them.

Format 1 drew by a person's number as it was spelt, and remembered them by that number without its punctuation. Its
letters were composed or decomposed, depending on the version of pyarrow.
"""

import re
from collections.abc import Callable
from typing import Literal, get_args
from unicodedata import normalize

import pandas as pd

from evenhand_curator.identity.identity import Identity, person_column
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.identity.person_key import tidy
from evenhand_curator.reading.table import Table
from evenhand_shared.records import Array

Form = Literal["NFKC", "NFKD"]
FORMS: tuple[Form, ...] = get_args(Form)
_PUNCTUATION = re.compile("[ ./-]")


def draw_tokens(identity: Identity, table: Table, secret: Secret, form: Form) -> Array:
    if identity.person:
        return secret.text_tokens("person", person_column(table, identity.person), _as_spelt(form))
    return secret.numbered(secret.row_tokens(table.typed(identity.columns), _as_spelt(form)))


def remembered_keys(identity: Identity, table: Table, secret: Secret) -> list[Array]:
    """Each row's key in either form."""
    if identity.person:
        return remembered_names(person_column(table, identity.person), secret)
    return [draw_tokens(identity, table, secret, form)[:, 0] for form in FORMS]


def remembered_names(names: pd.Series, secret: Secret) -> list[Array]:
    bare = pd.Series([_PUNCTUATION.sub("", tidy(name)).lstrip("0") for name in names], dtype="str")
    return [secret.text_tokens("person", bare, _as_spelt(form))[:, 0] for form in FORMS]


def _as_spelt(form: Form) -> Callable[[str], str]:
    # Lowered a letter at a time, and each to one letter, as pyarrow does.
    return lambda text: "".join(letter.lower()[0] for letter in normalize(form, tidy(text)))
