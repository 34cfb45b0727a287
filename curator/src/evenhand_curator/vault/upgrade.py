"""Bringing a `.curator/` of format 1 up to date. Each step may be repeated, so a killed run does no harm."""

import numpy as np
import pandas as pd

from evenhand_curator.dataset.register import identity_of
from evenhand_curator.identity import format_1
from evenhand_curator.identity.identity import person_tokens
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import DRAW_TOKENS, TOKENS, tokens_of
from evenhand_curator.vault.frames import write_frame
from evenhand_curator.vault.releases import RELEASE_FILE, Stored, everything_kept
from evenhand_curator.vault.vault import Vault
from evenhand_shared.files import write_file
from evenhand_shared.progress import track

_TELLING_ROWS = 1_000


def upgrade(vault: Vault) -> None:
    """Stored people get today's key, beside the token that their draws follow."""
    for stored in track(everything_kept(vault), "Upgrading .curator"):
        people = stored.table("people")
        if not stored.batch:
            record = stored.record.model_copy(update={"draws_as_in_format_1": _form_of(stored, people)})
            write_file(stored.path / RELEASE_FILE, record.to_json(), private=True)
        if "person" in people and DRAW_TOKENS[0] not in people:
            people[DRAW_TOKENS] = people[TOKENS].to_numpy()
            people[TOKENS] = person_tokens(people["person"], vault.secret)
            write_frame(stored.path / "people.parquet", people)
    vault.mark_upgraded()


def _form_of(release: Stored, people: pd.DataFrame) -> format_1.Form:
    """The form of letters that gives the stored tokens again."""
    settings, held = release.record.settings, release.table("register")
    identity = identity_of(settings, kinds_of(held[settings.roles.protected]))
    if identity.person:
        people = people[~people["person"].str.isascii()]
        held = people[["person"]].set_axis([identity.person], axis=1)
    table, stored = Table.of(held[:_TELLING_ROWS]), tokens_of(people[:_TELLING_ROWS])
    if not len(table):
        return format_1.FORMS[0]
    return max(
        format_1.FORMS,
        key=lambda form: np.count_nonzero(format_1.draw_tokens(identity, table, release.vault.secret, form) == stored),
    )
