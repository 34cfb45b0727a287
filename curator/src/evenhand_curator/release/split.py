"""Who is held back for audits. Once drawn, a person's side is kept for good."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evenhand_curator.dataset.register import Identity, Register
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array, Record

_NEW, _TRAINING, _AUDIT = -1, 0, 1


class Roll(Record):
    """One way in which people have been told apart, and a digest of the table at the time."""

    identity: Identity
    digest: str
    rows: int


@dataclass(frozen=True)
class Split:
    """Everyone ever split, by keyed token. It holds no name."""

    tokens: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    held_back: Array = field(default_factory=lambda: np.empty(0, bool))
    rolls: tuple[Roll, ...] = ()

    def extended(self, register: Register, audit_share: float) -> tuple["Split", Array]:
        """This split with the register's newcomers added, and which of its rows are held back."""
        people = register.people
        marks = register.identity.marks(register.table, people.secret, people.tokens)
        side, person = self._known_sides(register, marks), pd.factorize(marks)[0]
        first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(person), prepend=-1))
        # A person with any row already given out for training can never be an audit person.
        trained = np.bincount(person, side == _TRAINING) > 0
        held_back = ~trained & (np.bincount(person, side == _AUDIT) > 0)
        new = np.flatnonzero(~trained & ~held_back)
        strata = 2 * people.group[first_rows].astype(np.intp) + (np.bincount(person, register.outcome) > 0)
        held_back[new] = _stratified(strata[new], people.draw("split")[first_rows[new]], audit_share)

        tokens = marks[first_rows]
        others = ~pd.Index(self.tokens).isin(tokens)
        rows = held_back[person]
        roll = Roll(identity=register.identity, digest=_digest(marks, rows, register.outcome), rows=len(rows))
        rolls = (*(earlier for earlier in self.rolls if earlier.identity != roll.identity), roll)
        return Split(np.append(self.tokens[others], tokens), np.append(self.held_back[others], held_back), rolls), rows

    def _known_sides(self, register: Register, marks: Array) -> Array:
        """Each row's side under every identity used so far, in case the settings have changed."""
        table, side = register.table, self._sides(marks)
        fitting, unchanged, all_found = False, False, False
        for roll in (roll for roll in self.rolls if roll.identity.fits(table)):
            own = marks if roll.identity == register.identity else roll.identity.marks(table, register.people.secret)
            found, fitting = self._sides(own), True
            unchanged |= roll.digest == _digest(own, found == _AUDIT, register.outcome)
            all_found |= int(np.count_nonzero(found != _NEW)) >= roll.rows
            side = np.where((side == _NEW) | (found == _TRAINING), found, side)
        had_person_column = any(roll.identity.person for roll in self.rolls)
        # Where earlier rows are gone and unknown ones have come, they may be the same people with new values.
        traceable = unchanged or (register.identity.person and (had_person_column or all_found or (side != _NEW).all()))
        if self.rolls and not traceable:
            raise BadInput(
                f"{table.source} has changed since it was split without a person column, so Evenhand cannot tell "
                "who was held back. Name that column as `person` in curator.toml, and run `curator prepare` once "
                "with the earlier rows as they were; new rows may be added. For another table, use a new folder."
            )
        if self.rolls and not fitting and (side == _NEW).all():
            raise BadInput(
                f"Nobody in {table.source} is known from earlier releases, and the columns that told people apart "
                "are gone. Restore them, or for another table altogether use a new folder."
            )
        return side

    def _sides(self, tokens: Array) -> Array:
        return np.append(self.held_back.astype(np.int8), np.int8(_NEW))[pd.Index(self.tokens).get_indexer(tokens)]


def _stratified(strata: Array, lots: Array, share: float) -> Array:
    """Hold back the lowest lots of each stratum. Its size is rounded by lot too, so one newcomer may go either way."""
    held_back = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        members = members[np.argsort(lots[members])]
        rounding = lots[members[0]] * 2**24 % 1
        held_back[members[: int(share * len(members) + rounding)]] = True
    return held_back


def _digest(tokens: Array, held_back: Array, outcome: Array) -> str:
    """Equal rows that swap places swap identities, which shows in the training outcomes."""
    return hashlib.sha256(np.sort(tokens ^ (outcome.astype(np.uint64) * ~held_back)).astype("<u8").data).hexdigest()
