"""Every technique as a scikit-learn transformer."""

import hashlib
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from evenhand_curator.choices import CriterionName
from evenhand_curator.dataset.groups import read_groups
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.identity import Identity
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.reading.table import Table, with_columns
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup, settings_of
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import LIMITS
from evenhand_shared.records import Array, Record

_GROUP, _PERSON = "group", "\0person"


class _Parameters(Record):
    technique: str
    criterion: CriterionName
    settings: dict[str, Any] | None
    seed: NonNegativeInt


class Sanitise(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Apply `technique` to a DataFrame, array or sparse matrix, for use in a `Pipeline` and in cross-validation.

    The group comes as `group=` by metadata routing, or from the column of X named by `protected`.
    `settings` holds the technique's own keys from `curator.toml`, such as `{"level": 0.5}`. Columns are
    matched by name where X has names both in `fit` and later, and otherwise by position.

    A pipeline cannot change its rows, so `fit_transform` keeps one row for each label: `swap` gives
    it a group at random, and `reweigh` replaces a row that it sets aside by another with the same label.
    The draws follow `seed`, which is no secret, so do not hand this output to a vendor.
    """

    __metadata_request__fit = {"group": True, "person": True}
    __metadata_request__transform = {"group": True, "person": True}

    def __init__(
        self,
        technique: str = "optimized",
        *,
        criterion: CriterionName = "error-rates",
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
        check_is_fitted(self, "sanitiser_")
        table = self._table(self._as_fitted(_frame(X)), group, person, needs_group=self.sanitiser_.traits.uses_group)
        return _like(X, self.sanitiser_.apply(self._people(table, self.sanitiser_.group_names)))

    def fit_transform(self, X: Any, y: Any, group: Any = None, person: Any = None) -> pd.DataFrame:
        people, outcome = self._fit(X, y, group, person)
        released = self.sanitiser_.release(people, outcome, np.ones(len(people), bool))
        if len(released.origin) == len(outcome) and not released.twin.any():
            return _like(X, released.features)
        return _like(X, released.features.iloc[_one_for_each_label(released.origin, outcome, self.seed)])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self, "sanitiser_")
        given = self.columns_ if input_features is None else list(input_features)
        if len(given) != self.n_features_in_:
            raise BadInput(f"input_features should have length equal to {self.n_features_in_}, not {len(given)}.")
        if hasattr(self, "feature_names_in_") and given != self.columns_:
            raise BadInput("input_features is not equal to feature_names_in_.")
        names = dict(zip(self.columns_, given, strict=True))
        carried = [name for name in self.kinds_ if name not in self.sanitiser_.technique.left_out]
        released = [*carried, *[self._group_column] * (self.technique in ("none", "swap"))]
        return np.array([names.get(name, name) for name in released], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.transformer_tags.preserves_dtype = []
        return tags

    @property
    def _group_column(self) -> str:
        return self.protected or _GROUP

    def _fit(self, X: Any, y: Any, group: Any, person: Any) -> tuple[People, Array]:
        if not isinstance(self.protected, str | None):
            raise BadInput(
                f"protected must be the name of one column, not {self.protected!r}. To protect several, join them "
                "into one column."
            )
        _Parameters.checked({name: getattr(self, name) for name in _Parameters.model_fields}, "Sanitise")
        frame = _frame(X)
        table = self._table(frame, group, person, needs_group=True)
        outcome, classes = pd.factorize(_one_a_row(y, "y", len(table)), sort=True)
        if len(classes) != 2 or outcome.min() < 0:
            raise BadInput(f"y must hold two classes, and no missing label, but it has {len(classes)} class(es).")
        self.kinds_ = {
            name: kind for name, kind in kinds_of(table.frame).items() if name not in (self._group_column, _PERSON)
        }
        if not self.kinds_:
            raise BadInput(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
        self.columns_, self.n_features_in_ = [str(name) for name in frame], frame.shape[1]
        if _has_names(frame):
            self.feature_names_in_ = np.array(self.columns_, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        own = (settings_of(self.technique, self.settings, "settings"),) if self.settings else ()
        setup = Setup(Policy(criterion=self.criterion), own, self.seed)
        people = self._people(table)
        self.sanitiser_ = Sanitiser.fit(self.technique, people, outcome, setup)
        return people, outcome

    def _as_fitted(self, frame: pd.DataFrame) -> pd.DataFrame:
        if hasattr(self, "feature_names_in_") and _has_names(frame):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise BadInput(
                f"X has {frame.shape[1]} features, but Sanitise is expecting {self.n_features_in_} features as "
                "input. Pass the columns that it was fitted on."
            )
        return frame.set_axis(self.columns_, axis=1)

    def _table(self, frame: pd.DataFrame, group: Any, person: Any, *, needs_group: bool) -> Table:
        frame = Table.of(frame, "X").frame
        if self.protected is None or self.protected not in frame:
            if group is None and needs_group:
                raise BadInput(
                    f"'{self.technique}' needs each row's group. Pass group=, with metadata routing enabled, or "
                    "keep the group in X and name its column with protected=."
                )
            if self._group_column in frame:
                raise BadInput(f"X has a column named '{_GROUP}'. Rename it, or name it with protected=.")
            groups = "" if group is None else _one_a_row(group, "group", len(frame))
            frame = with_columns(frame, {self._group_column: groups})
        if person is not None:
            frame = with_columns(frame, {_PERSON: _one_a_row(person, "person", len(frame))})
        return Table.of(frame, "X")

    def _people(self, table: Table, group_names: list[str] | None = None) -> People:
        secret = Secret(hashlib.sha256(str(self.seed).encode()).digest())
        groups = read_groups(table, [self._group_column], {})
        group_names = group_names or groups.names
        features = table.typed(self.kinds_)
        identity = Identity(person=_PERSON if _PERSON in table.frame else None, columns=self.kinds_)
        return People(
            features=features,
            protected=table.typed({self._group_column: "category"}),
            group=spelling.places(groups.names, group_names)[groups.codes],
            group_names=group_names,
            tokens=identity.tokens(table, secret, features),
            secret=secret,
        )


def _frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if issparse(X):  # every technique gives dense columns
        LIMITS.require_shape(X.shape[0], X.shape[-1], "X")
        X = X.toarray()
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise BadInput(f"X must have rows and columns, but its shape is {array.shape}. Reshape your data.")
    if np.iscomplexobj(array):
        raise BadInput("Complex data not supported. Pass real numbers.")
    # An array that holds any text holds its numbers as objects too.
    return pd.DataFrame(array).infer_objects()


def _has_names(frame: pd.DataFrame) -> bool:
    return any(isinstance(name, str) for name in frame.columns)


def _one_a_row(values: Any, name: str, rows: int) -> Array:
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        given = "None" if values is None else f"the shape {array.shape}"
        raise BadInput(f"{name} should be a 1d array with one value for each of X's {rows:,} rows, not {given}.")
    return array.ravel()


def _like(X: Any, released: pd.DataFrame) -> pd.DataFrame:
    own = released.copy()  # an unchanged column would be a read-only view of X
    own.index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(own))
    return own


def _one_for_each_label(origin: Array, outcome: Array, seed: int) -> Array:
    """For each row, one of its released versions, or else any released row with its label."""
    random, chosen = np.random.default_rng(seed), np.full(len(outcome), -1)
    shuffled = random.permutation(len(origin))
    chosen[origin[shuffled]] = shuffled
    for label in (0, 1):
        set_aside = (chosen < 0) & (outcome == label)
        chosen[set_aside] = random.choice(np.flatnonzero(outcome[origin] == label), set_aside.sum())
    return chosen
