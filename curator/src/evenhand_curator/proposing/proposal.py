"""Give every column a role: the computation behind `curator init`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand_curator.dataset.groups import UNKNOWN, Groups, read_groups, require_two, roles_in
from evenhand_curator.dataset.outcome_cut import OutcomeCut
from evenhand_curator.dataset.outcomes import with_known_outcome
from evenhand_curator.identity.identity import person_codes
from evenhand_curator.language import translatable
from evenhand_curator.proposing.copies import is_copy, is_filled_for_one_group
from evenhand_curator.proposing.identifiers import identifier_reason, is_named_as_code, name_words
from evenhand_curator.reading import spelling
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Policy, Roles, Settings
from evenhand_shared.bundle import RESERVED_COLUMNS
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import LIMITS
from evenhand_shared.manifest import Kind
from evenhand_shared.progress import step, track
from evenhand_shared.records import Array

Cell = str | int | float | bool

_JUDGED_PEOPLE = 100_000
_LEAST_GROUP_SHARE = 0.02
_AGE_WORDS = re.compile("(^| )(age|alder)( |$)")
_SENSITIVE_NAMES = re.compile("age|alder|sex|gender|køn|race|ethnicity|etnicitet|herkomst|religion|disability")

_EXCLUDED = translatable("It was excluded by the curator.")
_CONSTANT = translatable("It has the same value in every row.")
_RESERVED = translatable("The bundle uses this name itself. Rename the column to release it.")
_GROUP_COPY = translatable("It alone gives the protected group away.")
_OUTCOME_COPY = translatable("It alone gives the outcome away.")


@dataclass(frozen=True)
class _Judged:
    """The rows by which each column is judged, and what is known about them."""

    rows: Array
    person: Array
    groups: list[Groups]
    """By each protected column."""
    outcome: Array
    ages: list[Array]

    @cached_property
    def secrets(self) -> list[tuple[str, Array, Array]]:
        """What no column may copy: the reason, the yes/no, and the rows in which that is known."""
        groups = [(_GROUP_COPY, target, _is_known(part)) for part in self.groups for target in _memberships(part)]
        return [*groups, (_OUTCOME_COPY, self.outcome, np.ones(len(self.rows), bool))]


def propose_settings(
    data: pd.DataFrame | Table,
    *,
    outcome: str,
    positive: Cell,
    protected: str | Sequence[str],
    negative: Cell | Sequence[Cell] | None = None,
    reference: Cell | None = None,
    person: str | None = None,
    also_by: str | Sequence[str] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    exclude: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
) -> Settings:
    """Settings for `data`, with the given `Roles`. Every other column is a feature, or withheld with the reason."""
    roles = {
        "outcome": outcome,
        "positive": positive,
        "protected": protected,
        "negative": negative,
        "reference": reference,
        "person": person,
        "also_by": also_by,
        "bands": bands or {},
    }
    return _proposed(data, Roles.checked(roles, "The options"), exclude, categorical)


def _proposed(
    data: pd.DataFrame | Table, roles: Roles, exclude: str | Sequence[str], categorical: str | Sequence[str]
) -> Settings:
    table = Table.of(data)
    excluded, categories = (
        {table.name(name) for name in ([names] if isinstance(names, str) else names)}
        for names in (exclude, categorical)
    )
    if isinstance(data, pd.DataFrame):
        categories |= set(table.frame.select_dtypes("category"))
    chosen = roles_in(table, roles, unbracketed=categories)
    table, outcome = with_known_outcome(table, chosen)
    # Written down, so that a later file cannot pass off another value as a no.
    if not chosen.negative and not OutcomeCut.stated(table, chosen):
        no = table.categories(chosen.outcome)[int(outcome.argmin())]
        chosen = chosen.model_copy(update={"negative": [no]})
    groups = require_two(read_groups(table, chosen.protected, chosen.bands), table, chosen.protected)
    groups.reference(chosen.reference)
    with step("Telling people apart"):
        person = person_codes(table, chosen.person)
    # Whole people, so that the halves that judge a copy share nobody.
    place = np.random.default_rng(0).permutation(person.max() + 1)[person]
    rows = np.flatnonzero(place < _JUDGED_PEOPLE)
    parts = [read_groups(table, [name], chosen.bands)[rows] for name in chosen.protected]
    judged = _Judged(rows, place[rows], parts, outcome[rows] == 1, _ages(table, rows))

    features: dict[str, Kind] = {}
    withheld: dict[str, str] = {}
    for name in track([name for name in table.frame if name not in chosen.columns], "Judging the columns"):
        if name in excluded or name in RESERVED_COLUMNS:
            withheld[name] = _EXCLUDED if name in excluded else _RESERVED
            continue
        kind = "category" if name in categories else _feature_kind(table, name)
        # A fresh table each time, so that it does not keep every typed column.
        column = replace(table).typed({name: kind})[name]
        if reason := _reason_to_withhold(name, column, kind, judged):
            withheld[name] = reason
        else:
            features[name] = kind
    if not features:
        reasons = " ".join(f"{name}: {reason}" for name, reason in list(withheld.items())[:5])
        raise BadInput(f"{table.source} has no column left to predict from. {reasons}".strip())
    if not chosen.also_by:
        sensitive = [
            name for name in [*features, *sorted(excluded)] if table.can_use(name) and _is_sensitive(table, name)
        ]
        chosen = roles_in(table, chosen.model_copy(update={"also_by": sensitive}), unbracketed=categories)
    return Settings(roles=chosen, features=features, withheld=withheld)


def _feature_kind(table: Table, name: str) -> Kind:
    kind = inferred_kind(table, name)
    return "category" if kind == "integer" and is_named_as_code(name) else kind


def _is_sensitive(table: Table, name: str) -> bool:
    return (
        bool(_SENSITIVE_NAMES.fullmatch(name_words(name))) and len(table.categories(name).categories) <= LIMITS.groups
    )


def _ages(table: Table, rows: Array) -> list[Array]:
    columns = (table.frame[name].iloc[rows] for name in table.frame if _AGE_WORDS.search(name_words(name)))
    texts = (spelling.as_texts(column).astype("str").str.replace(",", ".") for column in columns)
    return [pd.to_numeric(own, errors="coerce").to_numpy(float, na_value=np.nan) for own in texts]


def _is_known(groups: Groups) -> Array:
    return (np.array(groups.names) != UNKNOWN)[groups.codes]


def _memberships(groups: Groups) -> list[Array]:
    sizes = groups.sizes()
    large = [place for place in np.argsort(-sizes) if sizes[place] >= max(_LEAST_GROUP_SHARE * sizes.sum(), 5)]
    return [groups.codes == place for place in (large[:1] if len(sizes) == 2 else large)]


def _reason_to_withhold(name: str, column: pd.Series, kind: Kind, judged: _Judged) -> str | None:
    sample, person = column.iloc[judged.rows], judged.person
    if sample.nunique(dropna=False) == 1 and column.nunique(dropna=False) == 1:
        return _CONSTANT
    if reason := identifier_reason(name, sample, kind, person, Policy().min_cell, judged.ages):
        return reason
    if any(is_filled_for_one_group(sample, part.codes, _is_known(part), person) for part in judged.groups):
        return _GROUP_COPY
    return next((why for why, target, known in judged.secrets if is_copy(sample, target, known, person % 2)), None)
