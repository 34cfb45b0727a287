from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_score, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evenhand_curator import audit
from evenhand_curator.auditing.auc import auc_of
from evenhand_curator.auditing.compatibility import compatibility
from evenhand_curator.auditing.intervals import holm, ratio_interval, wilson, z_score

Z = z_score(0.025)
ROLES = {"outcome": "y", "positive": 1, "protected": "g"}
inner_counts = st.integers(3, 5000).flatmap(lambda trials: st.tuples(st.integers(1, trials - 1), st.just(trials)))


def random_table(seed, rows=900):
    random = np.random.default_rng(seed)
    outcome = random.integers(0, 2, rows)
    return pd.DataFrame(
        {"g": random.choice(list("ABC"), rows), "y": outcome, "s": random.beta(1 + outcome, 2 - outcome).round(2)}
    )


@pytest.mark.parametrize(("hits", "trials", "expected"), [(50, 100, (0.4038, 0.5962)), (0, 30, (0, 0.1135))])
def test_published_wilson_intervals(hits, trials, expected):
    assert wilson(np.array(hits), np.array(trials), Z) == pytest.approx(expected, abs=5e-5)


@given(inner_counts, inner_counts)
def test_intervals_agree_with_statsmodels(own, base):
    assert wilson(*np.array(own), Z) == pytest.approx(proportion_confint(*own, method="wilson"))
    theirs = confint_proportions_2indep(*map(float, own + base), compare="ratio", method="score")
    assert np.ravel(ratio_interval(*np.array(own + base, float)[:, None], Z)) == pytest.approx(theirs, rel=1e-5)


@given(st.lists(st.floats(1e-6, 0.2), min_size=1, max_size=8))
def test_holm_agrees_with_statsmodels(p_values):
    scores = np.array([*(z_score(p / 2) for p in p_values), np.nan])
    with patch("gc.collect"):  # statsmodels calls it each time, which is slow in a large process
        assert list(holm(scores, 0.0503)[:-1]) == list(multipletests(p_values, 0.0503, "holm")[0])


@pytest.mark.parametrize("seed", range(4))
def test_rates_agree_with_fairlearn(seed):
    table = random_table(seed)
    measures = {
        "tpr": metrics.true_positive_rate,
        "fnr": metrics.false_negative_rate,
        "fpr": metrics.false_positive_rate,
        "tnr": metrics.true_negative_rate,
        "selection": metrics.selection_rate,
        "precision": precision_score,
        "npv": lambda y, decision: precision_score(y, decision, pos_label=0),
        "accuracy": accuracy_score,
    }
    theirs = metrics.MetricFrame(
        metrics=measures, y_true=table.y, y_pred=(table.s >= 0.5).astype(int), sensitive_features=table.g
    )
    ours = audit(table, score="s", **ROLES).rates
    assert ours[list(measures)].to_numpy() == pytest.approx(theirs.by_group.to_numpy())
    assert list(ours["auc"]) == pytest.approx([roc_auc_score(own.y, own.s) for _, own in table.groupby("g")])


def test_the_auc_interval_has_the_spread_of_repeated_samples():
    aucs = [auc_of(table.s.to_numpy(), table.y.to_numpy()) for table in map(random_table, range(300))]
    assert np.sqrt(np.mean([auc.variance for auc in aucs])) == pytest.approx(
        np.std([auc.value for auc in aucs]), rel=0.15
    )


def test_copies_of_a_persons_row_add_no_certainty():
    table = random_table(0).assign(person=range(900))
    once, often = (
        audit(pd.concat([table] * copies), score="s", person="person", **ROLES).to_dict() for copies in (1, 6)
    )
    assert often["people"] == 900
    assert often["auc_interval"] == pytest.approx(once["auc_interval"])
    for rate, ratio in once["groups"]["B"]["ratios"].items():
        assert often["groups"]["B"]["ratios"][rate] == pytest.approx(ratio)


def test_which_criteria_can_hold_together():
    def table(cells):
        curves = [np.array([[0.2, 0.7]])] * 2
        return {tuple(row.criteria): dict(row) for row in compatibility(np.array(cells, float), curves)}

    unequal, equal = table([[64, 16, 6, 14], [40, 10, 15, 35]]), table([[64, 16, 6, 14]] * 2)
    assert unequal["equalised_odds",]["least_error"] == 0
    # Closing a gap of 30 points in one of two equal groups.
    assert unequal["statistical_parity",]["least_error"] == pytest.approx(0.15)
    assert not unequal["statistical_parity", "equalised_odds"]["possible"]
    assert all(row["possible"] and row["least_error"] == 0 for row in equal.values())
