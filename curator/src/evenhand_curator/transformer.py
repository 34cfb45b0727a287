"""Every technique as a scikit-learn transformer."""

import hashlib
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evenhand_curator.choices import Criterion
from evenhand_curator.dataset.groups import read_groups
from evenhand_curator.dataset.people import People
from evenhand_curator.dataset.register import Identity
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup, technique_settings
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array

_GROUP, _PERSON = "group", "\0person"


class Sanitise(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Apply `technique` to a DataFrame or array, for use in a `Pipeline` and in cross-validation.

    The group comes as `group=` by metadata routing, or from the column of X named by `protected`.
    `settings` holds the technique's own keys from `curator.toml`, such as `{"level": 0.5}`.

    A pipeline cannot change its rows, so `fit_transform` keeps one row for each label: `swap` gives
    it a group by lot, and `reweigh` replaces a row that it sets aside by another with the same label.
    The draws follow `seed`, which is no secret, so do not hand this output to a vendor.
    """

    __metadata_request__fit = {"group": True, "person": True}
    __metadata_request__transform = {"group": True, "person": True}

    def __init__(
        self,
        technique: str = "optimized",
        *,
        criterion: Criterion = "error-rates",
        protected: str | None = None,
        settings: dict[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.technique = technique
        self.criterion = criterion
        self.protected = protected
        self.settings = settings
        self.seed = seed

    def fit(self, X: Any, y: Any, group: Any = None, person: Any = None) -> Self:
        self._fit(X, y, group, person)
        return self

    def transform(self, X: Any, group: Any = None, person: Any = None) -> pd.DataFrame:
        check_is_fitted(self)
        table = self._table(X, group, person, needs_group=self.sanitiser_.traits.uses_group)
        return _like(X, self.sanitiser_.apply(self._people(table, self.sanitiser_.group_names)))

    def fit_transform(self, X: Any, y: Any, group: Any = None, person: Any = None) -> pd.DataFrame:
        people, outcome = self._fit(X, y, group, person)
        released = self.sanitiser_.release(people, outcome, np.ones(len(people), bool))
        if len(released.origin) == len(outcome) and not released.twin.any():
            return _like(X, released.features)
        return _like(X, released.features.iloc[_one_for_each_label(released.origin, outcome, self.seed)])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([*self.kinds_, *[self._group_column] * (self.technique in ("none", "swap"))], dtype=object)

    @property
    def _group_column(self) -> str:
        return self.protected or _GROUP

    def _fit(self, X: Any, y: Any, group: Any, person: Any) -> tuple[People, Array]:
        table = self._table(X, group, person, needs_group=True)
        outcome, classes = pd.factorize(np.asarray(y), sort=True)
        if len(classes) != 2 or len(outcome) != len(table) or outcome.min() < 0:
            raise BadInput("y must hold two different labels, and one label for each row of X.")
        self.kinds_ = kinds_of(table.frame.drop(columns=[self._group_column, _PERSON], errors="ignore"))
        self.n_features_in_ = np.shape(X)[1]
        own = technique_settings({self.technique: self.settings} if self.settings else {}, "settings")
        setup = Setup(Policy.checked({"criterion": self.criterion}, "criterion"), tuple(own.values()), self.seed)
        people = self._people(table)
        self.sanitiser_ = Sanitiser.fit(self.technique, people, outcome, setup)
        return people, outcome

    def _table(self, X: Any, group: Any, person: Any, *, needs_group: bool) -> Table:
        frame = pd.DataFrame(X).rename(columns=str).reset_index(drop=True)
        if self.protected is None or self.protected not in frame:
            if group is None and needs_group:
                raise BadInput(
                    f"'{self.technique}' needs each row's group. Pass group=, with metadata routing enabled, or "
                    "keep the group in X and name its column with protected=."
                )
            if self._group_column in frame:
                raise BadInput(f"X has a column named '{_GROUP}'. Rename it, or name it with protected=.")
            frame = with_columns(frame, {self._group_column: "" if group is None else np.asarray(group)})
        return Table.of(frame if person is None else with_columns(frame, {_PERSON: np.asarray(person)}), "X")

    def _people(self, table: Table, group_names: list[str] | None = None) -> People:
        secret = Secret(hashlib.sha256(str(self.seed).encode()).digest())
        groups = read_groups(table, [self._group_column], {})
        group_names = group_names or groups.names
        return People(
            features=table.typed(self.kinds_),
            protected=table.typed({self._group_column: "category"}),
            group=spelling.places(groups.names, group_names)[groups.codes],
            group_names=group_names,
            tokens=Identity(person=_PERSON if _PERSON in table.frame else None, columns=self.kinds_).tokens(
                table, secret
            ),
            secret=secret,
        )


def _like(X: Any, released: pd.DataFrame) -> pd.DataFrame:
    return released.set_axis(X.index) if isinstance(X, pd.DataFrame) else released.reset_index(drop=True)


def _one_for_each_label(origin: Array, outcome: Array, seed: int) -> Array:
    """For each row, one of its released versions, or else any released row with its label."""
    random, chosen = np.random.default_rng(seed), np.full(len(outcome), -1)
    shuffled = random.permutation(len(origin))
    chosen[origin[shuffled]] = shuffled
    for label in (0, 1):
        set_aside = (chosen < 0) & (outcome == label)
        chosen[set_aside] = random.choice(np.flatnonzero(outcome[origin] == label), set_aside.sum())
    return chosen
