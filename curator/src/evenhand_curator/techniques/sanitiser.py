"""A fitted technique with the lumping before it: all that is needed to sanitise a later row."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from evenhand_curator.catalogue import TECHNIQUES, Traits
from evenhand_curator.dataset.people import People
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.lumping import Lumping
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.manifest import Kind
from evenhand_shared.progress import step
from evenhand_shared.records import Array, VersionedRecord

_BATCH_ROWS = 500_000


@dataclass(frozen=True)
class Released:
    """Rows as the vendor gets them."""

    columns: dict[str, pd.Series]
    origin: Array
    """The row that each one comes from."""
    twin: Array
    """0 for the true version of a row, and from 1 for the copies that `swap` adds."""

    @property
    def features(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, copy=False)

    def of_rows(self, chosen: Array) -> Released:
        """The part that comes from the marked rows, as if they had been released alone."""
        kept = np.flatnonzero(chosen[self.origin])
        place = chosen.cumsum() - 1
        columns = {name: pd.Series(column.array.take(kept), copy=False) for name, column in self.columns.items()}
        return Released(columns, place[self.origin[kept]], self.twin[kept])


class Sanitiser(VersionedRecord):
    FORMAT = 2

    name: str
    group_names: list[str]
    protected: dict[str, Kind]
    lumping: Lumping = Field(alias="pooling")
    technique: SerializeAsAny[Technique]

    @field_validator("technique", mode="before")
    @classmethod
    def _as_named_technique(cls, technique: Any, info: ValidationInfo) -> Technique:
        return technique_named(info.data.get("name", "")).model_validate(technique)

    @classmethod
    def fit(cls, name: str, people: People, outcome: Array, setup: Setup) -> Self:
        """The release is t(l(x), g, u): l lumps rare values, and the technique t may use the group g and a draw u.

        l is fitted on all rows, and t on a keyed sample of the lumped ones.
        """
        kind = technique_named(name)
        if outcome.all() or not outcome.any():
            raise BadInput("The training rows hold only one of the two outcomes. More rows are needed.")
        with step(f"Fitting {name}"):
            lumping = Lumping.fit(people, setup.policy.min_cell)
            if kind.depends_on_order or len(people) > kind.enough_rows:
                rows = _in_keyed_order(people, outcome, kind.enough_rows)
                people, outcome = people[rows], outcome[rows]
            technique = kind.fit(_lumped(people, lumping), outcome, setup)
        return cls(
            name=name,
            group_names=people.group_names,
            protected=kinds_of(people.protected),
            lumping=lumping,
            technique=technique,
        )

    @property
    def traits(self) -> Traits:
        return self.technique.traits(TECHNIQUES[self.name].traits)

    def apply(self, people: People, *, trains: bool = False) -> pd.DataFrame:
        """The true version of each row. `trains` says that these are training rows, which the fit may have seen."""
        lumped = _lumped(people, self.lumping)
        return self.technique.release(lumped, np.ones(len(people), bool)) if trains else self.technique.apply(lumped)

    def segment_chances(self, people: People) -> Array | None:
        return self.technique.segment_chances(_lumped(people, self.lumping))

    def release(self, people: People, outcome: Array, trains: Array) -> Released:
        """Every version of every row, less the training rows that the technique sets aside."""
        chances = self.technique.keep_chances(people, outcome)
        set_aside = (
            trains & (people.draw("keep") >= chances) if chances.min(initial=1) < 1 else np.zeros(len(people), bool)
        )
        parts: dict[str, list[pd.Series]] = defaultdict(list)
        origins, twins = [], []
        for start in range(0, max(len(people), 1), _BATCH_ROWS):
            batch = slice(start, start + _BATCH_ROWS)
            rows = start + np.flatnonzero(~set_aside[batch])
            lumped = _lumped(people[rows if set_aside[batch].any() else batch], self.lumping)
            versions = [self.technique.release(lumped, trains[rows]), *self.technique.twins(lumped)]
            for twin, version in enumerate(versions):
                origins.append(rows)
                twins.append(np.full(len(rows), twin, np.int16))
                for name, column in version.items():
                    parts[name].append(column)
        # Joined a column at a time, so that a large table is never held twice.
        columns = {name: _joined(parts.pop(name)) for name in list(parts)}
        return Released(columns, np.concatenate(origins), np.concatenate(twins))


def technique_named(name: str) -> type[Technique]:
    if name not in TECHNIQUES:
        raise BadInput(f"There is no technique {quoted([name])}. Choose one of {', '.join(TECHNIQUES)}.")
    return TECHNIQUES[name].fitter_class()


def _joined(parts: list[pd.Series]) -> pd.Series:
    return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]


def _lumped(people: People, lumping: Lumping) -> People:
    return replace(people, features=lumping.apply(people.features), protected=lumping.apply(people.protected))


def _in_keyed_order(people: People, outcome: Array, enough: int) -> Array:
    """A sample of the rows in an order that owes nothing to the table's, so that the fit does not either."""
    rows = people.sample("fitting", enough)
    person = people.tokens[rows, 0]
    if len(pd.unique(person)) == len(rows):
        return rows[np.argsort(person)]
    content = people.secret.row_tokens(people[rows].features)[:, 0]
    return rows[np.lexsort((outcome[rows], people.group[rows], content, person))]
