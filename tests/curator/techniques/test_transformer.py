import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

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
