import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from evenhand_curator import Sanitise
from evenhand_curator.catalogue import TECHNIQUES
from evenhand_shared.errors import BadInput
from tests.registers import make_register

TABLE = make_register(1500)
X, Y, GROUP = TABLE[["age", "height", "frailty", "aid"]], TABLE["fell"], TABLE["gender"]


def pipeline(*arguments, **options):
    return make_pipeline(Sanitise(*arguments, **options), HistGradientBoostingClassifier(max_iter=20))


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_cross_validation_with_the_group_routed(technique):
    with sklearn.config_context(enable_metadata_routing=True):
        accuracy = cross_val_score(pipeline(technique), X, Y, params={"group": GROUP}, cv=2, error_score="raise")
    assert accuracy.mean() > 0.68


def test_the_group_may_be_a_column_so_that_any_scorer_works():
    grid = {"sanitise__technique": ["drop", "di"]}
    search = GridSearchCV(pipeline(protected="gender"), grid, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(X.join(GROUP), Y).best_score_ > 0.75
    assert "gender" not in search.best_estimator_[0].get_feature_names_out()


def test_arrays_and_settings():
    matrix = X[["age", "height"]].to_numpy()
    unchanged = clone(Sanitise("di", settings={"level": 0})).fit_transform(matrix, Y, group=GROUP)
    assert np.array_equal(unchanged, matrix)
    assert LogisticRegression().fit(unchanged, Y).coef_.shape == (1, 2)


def test_a_missing_group_is_an_error_only_where_it_is_needed():
    assert Sanitise("erase").fit(X, Y, group=GROUP).transform(X[5:9]).index.tolist() == [5, 6, 7, 8]
    with pytest.raises(BadInput, match="needs each row's group"):
        Sanitise("di").fit(X, Y, group=GROUP).transform(X)


def test_swap_and_reweigh_do_their_work_while_keeping_one_row_a_label():
    assert (Sanitise("swap").fit_transform(X, Y, group=GROUP)["group"] == GROUP).mean() == pytest.approx(0.5, abs=0.05)
    marked = X.assign(is_man=(GROUP == "M").astype(int))
    assert marked["is_man"].corr(Y) > 0.15
    assert abs(Sanitise("reweigh").fit_transform(marked, Y, group=GROUP)["is_man"].corr(Y)) < 0.06


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist])
def test_any_container_gives_what_an_array_gives(container):
    matrix = pd.get_dummies(X[["age", "aid"]]).to_numpy(float)
    expected = Sanitise("di").fit_transform(matrix, Y, group=GROUP)
    pd.testing.assert_frame_equal(Sanitise("di").fit_transform(container(matrix), Y, group=GROUP), expected)


def test_columns_are_matched_by_name_or_else_by_position():
    fitted = Sanitise("di").fit(X, Y, group=GROUP)
    assert (fitted.feature_names_in_.tolist(), fitted.n_features_in_) == (list(X), 4)
    for same in (X.iloc[:, ::-1], X.to_numpy()):
        pd.testing.assert_frame_equal(fitted.transform(same, group=GROUP), fitted.transform(X, group=GROUP))
    fitted.fit(X.to_numpy(), Y, group=GROUP)
    assert not hasattr(fitted, "feature_names_in_")
    assert fitted.transform(X.to_numpy(), group=GROUP)["0"].dtype.kind == "i"
    assert fitted.get_feature_names_out(list(X)).tolist() == list(X)
    with pytest.raises(BadInput, match="X has 5 features, but Sanitise is expecting 4"):
        fitted.transform(np.column_stack([Y, X]), group=GROUP)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"protected": ["aid"]}, {}, "protected must be the name of one column"),
        ({"technique": ["di"]}, {}, "'technique'"),
        ({"seed": -1}, {}, "'seed'"),
        ({}, {"group": GROUP[:5]}, "group should be a 1d array"),
        ({}, {"group": TABLE[["gender", "aid"]]}, "group should be a 1d array"),
        ({}, {"person": "citizen"}, "person should be a 1d array"),
        ({}, {"y": None}, "y should be a 1d array"),
        ({}, {"X": X["age"]}, "X must have rows and columns"),
    ],
)
def test_a_wrong_argument_is_named(parameters, arguments, message):
    with pytest.raises(BadInput, match=message):
        Sanitise(**parameters).fit(**{"X": X, "y": Y, "group": GROUP} | arguments)


class WithGroups(Sanitise):
    """scikit-learn's checks pass no group."""

    def _table(self, frame, group, person, *, needs_group):
        return super()._table(frame, np.arange(len(frame)) % 2, person, needs_group=needs_group)


def test_scikit_learns_own_checks():
    results = check_estimator(WithGroups("erase"), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("technique", ["drop", "none", "di"])
def test_the_result_is_the_callers_own(technique):
    given = X[["height"]].copy()
    sanitise = Sanitise(technique, settings={"level": 0} if technique == "di" else None)
    for result in (sanitise.fit_transform(given, Y, group=GROUP), sanitise.transform(given, group=GROUP)):
        result.loc[0, "height"] = -1
        assert result["height"][0] == -1
    assert given.equals(X[["height"]])


def test_one_technique_does_not_load_the_others_libraries():
    script = """
import sys
from evenhand_curator import Sanitise
Sanitise("di", settings={"level": 0.5}).fit([[row] for row in range(99)], [0, 1, 1] * 33, group=["F"] * 50 + ["M"] * 49)
sys.exit("xgboost" in sys.modules or "torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
