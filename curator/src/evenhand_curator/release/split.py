"""Who is held back for audits.

The promise is that nobody changes side. Were a held-back person given out for training, the vendor would learn an
audit outcome; were a training person held back, the audit would judge the model on someone whom it has seen. So:

1. Each row is looked up in every way that people have been told apart here, in case the settings have changed.
2. A register whose people cannot be traced is refused.
3. A person with any row that was given out for training trains. Otherwise a person who was held back stays so.
4. Only those who are left are drawn.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evenhand_curator.dataset.register import Register
from evenhand_curator.identity import format_1
from evenhand_curator.identity.identity import Identity
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array, Record

NEW, AUDIT, TRAINING = 0, 1, 2
"""Of two sides found for one person, the greater holds."""


@dataclass(frozen=True)
class KeyedSides:
    """People's keys, and whether each is held back. It holds no name."""

    keys: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    held_back: Array = field(default_factory=lambda: np.empty(0, bool))

    def of(self, keys: Array) -> Array:
        sides = np.append(np.where(self.held_back, AUDIT, TRAINING), NEW).astype(np.int8)
        return sides[pd.Index(self.keys).get_indexer(keys)]

    def without(self, keys: Array) -> KeyedSides:
        others = ~pd.Index(self.keys).isin(keys)
        return KeyedSides(self.keys[others], self.held_back[others])

    def updated(self, keys: Array, held_back: Array) -> KeyedSides:
        others = self.without(keys)
        return KeyedSides(np.append(others.keys, keys), np.append(others.held_back, held_back))


class EarlierRegister(Record):
    """The last register whose people were told apart in one way."""

    identity: Identity
    digest: str
    rows: int
    in_format_1: bool = True

    def keys_in(self, table: Table, secret: Secret) -> list[Array]:
        """The keys that the table's rows would have had then."""
        if self.in_format_1:
            return format_1.remembered_keys(self.identity, table, secret)
        return [self.identity.tokens(table, secret)[:, 0]]


@dataclass(frozen=True)
class Trace:
    """What one earlier register knows of today's rows."""

    sides: Array
    is_unchanged: bool
    is_all_here: bool


@dataclass(frozen=True)
class Split:
    sides: KeyedSides = field(default_factory=KeyedSides)
    sides_in_format_1: KeyedSides = field(default_factory=KeyedSides)
    """Kept apart, since a key of that format may be another person's today."""
    registers: tuple[EarlierRegister, ...] = ()

    def extended(self, register: Register, audit_share: float) -> tuple[Split, Array]:
        """This split with the register's newcomers added, and which of its rows are held back."""
        people, keys = register.people, register.people.tokens[:, 0]
        first_rows = np.flatnonzero(~pd.Index(keys).duplicated())
        side = np.zeros(len(first_rows), np.int8)
        np.maximum.at(side, people.person, self._known_sides(register))

        held_back, new = side == AUDIT, side == NEW
        strata = 2 * people.group[first_rows].astype(np.intp) + (np.bincount(people.person, register.outcome) > 0)
        held_back[new] = _stratified(strata[new], people.draw("split")[first_rows[new]], audit_share)

        rows = held_back[people.person]
        digest = _digest(keys, rows, register.outcome)
        today = EarlierRegister(identity=register.identity, digest=digest, rows=len(rows), in_format_1=False)
        others = [one for one in self.registers if one.in_format_1 or one.identity != today.identity]
        return replace(self, sides=self.sides.updated(keys[first_rows], held_back), registers=(*others, today)), rows

    def knows(self, name: str, key: np.uint64, secret: Secret) -> bool:
        earlier = np.concatenate(format_1.remembered_names(pd.Series([name]), secret))
        return key in self.sides.keys or bool(np.isin(earlier, self.sides_in_format_1.keys).any())

    def _known_sides(self, register: Register) -> Array:
        traces = [
            trace
            for one in self.registers
            if one.identity.fits(register.table)
            for trace in self._traces(one, register)
        ]
        found = [self.sides.of(register.people.tokens[:, 0]), *(trace.sides for trace in traces)]
        if len(self.sides_in_format_1.keys) and register.identity not in self._identities_in_format_1():
            # The person column has another name now, and may still hold the same numbers.
            earlier = format_1.remembered_keys(register.identity, register.table, register.people.secret)
            found += map(self.sides_in_format_1.of, earlier)
        sides = np.maximum.reduce(found)
        if self.registers:
            self._require_traceable(register, traces, sides)
        return sides

    def _identities_in_format_1(self) -> list[Identity]:
        return [one.identity for one in self.registers if one.in_format_1]

    def _traces(self, earlier: EarlierRegister, register: Register) -> list[Trace]:
        is_as_today = earlier.identity == register.identity and not earlier.in_format_1
        spellings = (
            [register.people.tokens[:, 0]] if is_as_today else earlier.keys_in(register.table, register.people.secret)
        )
        traces = []
        for keys in spellings:
            sides = (self.sides_in_format_1 if earlier.in_format_1 else self.sides).of(keys)
            is_unchanged = earlier.digest == _digest(keys, sides == AUDIT, register.outcome)
            traces.append(Trace(sides, is_unchanged, int(np.count_nonzero(sides != NEW)) >= earlier.rows))
        return traces

    def _require_traceable(self, register: Register, traces: list[Trace], sides: Array) -> None:
        """People known only by their values become strangers when those change, and would be drawn again."""
        is_unchanged = any(trace.is_unchanged for trace in traces)
        known_by_number = any(one.identity.person for one in self.registers)
        strangers_are_newcomers = any(trace.is_all_here for trace in traces) or (sides != NEW).all()
        if not (is_unchanged or (register.identity.person and (known_by_number or strangers_are_newcomers))):
            raise BadInput(
                f"{register.table.source} has changed since it was split without a person column, so Evenhand cannot "
                "tell who was held back. Name that column as `person` in curator.toml, and run `curator prepare` once "
                "with the earlier rows as they were; new rows may be added. For another table, use a new folder."
            )
        if not traces and (sides == NEW).all():
            raise BadInput(
                f"Nobody in {register.table.source} is known from earlier releases, and the columns that told people "
                "apart are gone. Restore them, or for another table altogether use a new folder."
            )


def _stratified(strata: Array, draws: Array, share: float) -> Array:
    """Hold back the lowest draws of each stratum. A draw rounds its size too, so one newcomer may go either way."""
    held_back = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        members = members[np.argsort(draws[members])]
        rounding = draws[members[0]] * 2**24 % 1
        held_back[members[: int(share * len(members) + rounding)]] = True
    return held_back


def _digest(keys: Array, held_back: Array, outcome: Array) -> str:
    """Equal rows that swap places swap identities, which shows in the training outcomes."""
    return hashlib.sha256(np.sort(keys ^ (outcome.astype(np.uint64) * ~held_back)).astype("<u8").data).hexdigest()
