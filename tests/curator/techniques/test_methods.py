"""What each technique promises, with a control that shows the bias was there before."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import evenhand_vendor
from evenhand_curator.dataset.people import People
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import kinds_of
from evenhand_curator.reading.spelling import as_categories
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup, technique_settings
from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_curator.techniques.prototypes import fit_prototypes
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.registers import SECRET, as_people, make_register

PEOPLE, OUTCOME = as_people(make_register(24_000))
KNOWN = np.arange(len(PEOPLE)) < 14_000


def people(gender, **columns):
    group, secret = as_categories(pd.Series(list(gender))), Secret(SECRET)
    tokens = secret.scramble("rows", np.column_stack([np.arange(len(group))] * 2))
    features = pd.DataFrame(columns).apply(lambda column: as_categories(column) if column.dtype == "str" else column)
    return People(features, pd.DataFrame({"gender": group}), group.codes, list(group.categories), tokens, secret)


def fit(name, rows=PEOPLE[KNOWN], outcome=OUTCOME[KNOWN], criterion="error-rates", **own):
    setup = Setup(Policy(criterion=criterion), tuple(technique_settings({name: own} if own else {}).values()))
    return Sanitiser.fit(name, rows, np.resize(outcome, len(rows)), setup)


def auc_on_new_people(features, target, among=True):
    model = evenhand_vendor.fit(features[KNOWN & among], target[KNOWN & among])
    return roc_auc_score(target[~KNOWN & among], model.score(features[~KNOWN & among]))


def test_di_moves_both_groups_to_the_median():
    six = people("FFFMMM", x=[1, 2, 3, 11, 12, 13])
    repair = fit("di", six, [0, 1])
    assert list(repair.apply(six)["x"]) == [6, 7, 8, 6, 7, 8]
    assert list(repair.apply(six[np.array([1])])["x"]) == [7]
    assert list(fit("di", six, [0, 1], level=0).apply(six)["x"]) == [1, 2, 3, 11, 12, 13]


def test_di_takes_the_median_of_three_groups_and_not_the_mean():
    three = people("AABBCC", x=[1.0, 2, 3, 4, 101, 102])
    assert list(fit("di", three, [0, 1]).apply(three)["x"]) == [3, 4] * 3


def test_di_keeps_types_and_valid_categories_and_moves_few():
    released = fit("di").apply(PEOPLE)
    assert kinds_of(released) == kinds_of(PEOPLE.features)
    assert set(released["aid"].dropna()) == {"cane", "walker", "alarm"}
    shares = pd.crosstab(released["aid"].astype(str).fillna("missing"), PEOPLE.group, normalize="columns")
    assert (shares[0] - shares[1]).abs().max() < 0.025
    # The groups are 0.4 apart in canes, so a fifth of each must move.
    assert (released["aid"].cat.codes != PEOPLE.features["aid"].cat.codes).mean() == pytest.approx(0.2, abs=0.02)


def test_di_repairs_missingness_too():
    gappy = replace(
        PEOPLE,
        features=PEOPLE.features.assign(
            age=PEOPLE.features["age"].mask((PEOPLE.group == 0) & (PEOPLE.draw("gap") < 0.4))
        ),
    )
    missing = fit("di", gappy, OUTCOME).apply(gappy)["age"].isna().groupby(PEOPLE.group).mean()
    assert list(missing) == pytest.approx([0.2, 0.2], abs=0.02)


def test_di_keeps_a_derived_column_in_step():
    banded = people(np.where(PEOPLE.group, "M", "F"), age=PEOPLE.features["age"] + 6 * PEOPLE.group)
    banded.features["band"] = as_categories(banded.features["age"] // 10)
    released = fit("di", banded, OUTCOME).apply(banded)
    assert (released["band"].astype(int) == released["age"] // 10).all()


def test_reweigh_gives_the_published_weights():
    rows, outcome = people("FFFFMMMMXXXX", x=range(12)), np.array([1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0])
    assert fit("reweigh", rows, outcome).technique.weights[:3, ::-1] == pytest.approx(
        np.array([[2, 2 / 3], [2 / 3, 2], [1, 1]])
    )


def test_reweigh_makes_the_outcome_equally_common():
    def gap(rows):
        return np.ptp(pd.Series(OUTCOME[rows]).groupby(PEOPLE.group[rows]).mean())

    assert gap(np.arange(len(PEOPLE))) > 0.15
    assert gap(fit("reweigh", PEOPLE, OUTCOME).release(PEOPLE, OUTCOME, OUTCOME >= 0).origin) < 0.02


def test_swap_releases_every_row_once_for_each_group():
    released = fit("swap").release(PEOPLE[:50], OUTCOME[:50], KNOWN[:50])
    assert (released.features.groupby(released.origin)["gender"].agg(lambda own: "".join(sorted(own))) == "FM").all()
    assert list(released.features["gender"][released.twin == 0]) == list(PEOPLE.protected["gender"][:50])


def test_erase_leaves_nothing_for_a_linear_model():
    def linear_auc(features):
        matrix = features[["age", "height", "frailty"]].astype(float).fillna(0)
        return roc_auc_score(
            PEOPLE.group[~KNOWN],
            LogisticRegression().fit(matrix[KNOWN], PEOPLE.group[KNOWN]).decision_function(matrix[~KNOWN]),
        )

    assert linear_auc(PEOPLE.features) > 0.8
    assert linear_auc(fit("erase", criterion="parity").apply(PEOPLE)) < 0.52


@pytest.mark.parametrize(
    ("name", "own", "least_auc"),
    [("lfr", {"balance": "group"}, 0.77), ("optimized", {}, 0.78), ("lfr", {"balance": "blind"}, 0.76)],
)
def test_balanced_segments_hide_the_group_within_each_outcome(name, own, least_auc):
    released = fit(name, **own).apply(PEOPLE)
    for outcome in (0, 1):
        assert auc_on_new_people(PEOPLE.features, PEOPLE.group, outcome == OUTCOME) > 0.8
        assert auc_on_new_people(released, PEOPLE.group, outcome == OUTCOME) < 0.535
    assert auc_on_new_people(released, OUTCOME) > least_auc


@pytest.mark.parametrize("name", ["lfr", "optimized"])
def test_under_parity_balanced_segments_hide_the_group_overall(name):
    assert auc_on_new_people(fit(name).apply(PEOPLE), PEOPLE.group) > 0.54
    assert auc_on_new_people(fit(name, criterion="parity").apply(PEOPLE), PEOPLE.group) < 0.52


def test_lfr_keeps_its_prototypes_alive():
    assert (np.bincount(fit("lfr", balance="group").technique.method.nearest(PEOPLE), minlength=16) > 100).sum() >= 14


def test_lfr_tells_two_clear_clusters_apart():
    random = np.random.default_rng(0)
    outcome = random.integers(0, 2, 400)
    rows = people(random.choice(["F", "M"], 400), x=random.normal(8 * outcome), z=random.normal(size=400))
    released = fit("lfr", rows, outcome).apply(rows)
    assert ((evenhand_vendor.fit(released, outcome).score(released) >= 0.5) == outcome).mean() > 0.97


def test_segments_get_different_rows_even_where_their_modes_are_equal():
    random = np.random.default_rng(0)
    items = random.random((6000, 12)) < 0.15
    outcome = random.random(6000) < 0.05 + 0.2 * items.sum(axis=1).clip(0, 4)
    rows = people(
        random.choice(["F", "M"], 6000), **{f"aid{place}": column.astype(int) for place, column in enumerate(items.T)}
    )
    sanitiser = fit("optimized", rows, outcome.astype(int))
    assert len(sanitiser.apply(rows).drop_duplicates()) == sanitiser.technique.segments.balancing.segments > 3


def test_optimized_takes_the_number_of_segments_and_a_limit_on_moves():
    assert len(fit("optimized", cells=3).apply(PEOPLE).drop_duplicates()) == 3

    def moved_far(max_move):
        """Over 30% of the ranking, since joining the levels adds its own distance."""
        chances = fit("optimized", max_move=max_move).technique.segments.balancing.chances[:2]
        start, end = (np.arange(segments) / segments for segments in chances.shape[1:])
        return chances[:, np.abs(start[:, None] - end) > 0.3].sum()

    assert moved_far(0.15) < 1e-6 and moved_far(1.0) > 0.1


def test_a_tiny_group_of_noise_costs_the_others_nothing():
    group = np.where(np.arange(len(PEOPLE)) < 25, 2, PEOPLE.group)
    with_tiny, outcome = replace(PEOPLE, group=group, group_names=["F", "M", "X"]), OUTCOME.copy()
    outcome[:25] = 1 - outcome[:25]
    sanitiser = fit("optimized", with_tiny[KNOWN], outcome[KNOWN])
    assert sanitiser.technique.unsteered_groups == [2]
    assert (
        auc_on_new_people(sanitiser.apply(with_tiny), OUTCOME)
        > auc_on_new_people(fit("optimized").apply(PEOPLE), OUTCOME) - 0.01
    )


def test_optimized_scores_new_people_by_one_function_and_training_people_out_of_fold():
    sanitiser, new = fit("optimized"), PEOPLE[~KNOWN]
    assert np.array_equal(
        sanitiser.segment_chances(new), sanitiser.segment_chances(replace(new, secret=Secret(b"other")))
    )

    noise = np.random.default_rng(0).normal(size=(1500, 10))
    rows, outcome = people("FM" * 750, **{f"x{place}": one for place, one in enumerate(noise.T)}), OUTCOME[:1500]
    sanitiser = fit("optimized", rows, outcome)

    def remembered(trains):
        released = sanitiser.apply(rows, trains=trains)
        return roc_auc_score(outcome, pd.Series(outcome).groupby(released["x0"]).transform("mean"))

    assert remembered(trains=True) < 0.58 < remembered(trains=False)


@pytest.mark.parametrize(
    ("name", "own"), [("optimized", {}), ("lfr", {"balance": "group"}), ("lfr", {"balance": "blind"})]
)
def test_the_balance_holds_for_people_where_high_risk_men_have_more_rows(name, own):
    known = np.flatnonzero(KNOWN)
    often = ((PEOPLE.group == 1) & (PEOPLE.features["frailty"] > 0.8))[known]
    rows = known.repeat(np.where(often, 4, 1))
    training, new = PEOPLE[rows], PEOPLE[~KNOWN]
    # The control gives every row a number of its own, so that rows are balanced.
    as_rows = replace(training, tokens=training.secret.numbered(training.tokens))

    def widest_gap(training):
        sanitiser = fit(name, training, OUTCOME[rows], **own)
        model = evenhand_vendor.fit(sanitiser.apply(PEOPLE[KNOWN]), OUTCOME[KNOWN])
        flagged = pd.Series(model.score(sanitiser.apply(new)) >= 0.5)
        return np.ptp(flagged.groupby([OUTCOME[~KNOWN], new.group]).mean().unstack().to_numpy(), axis=1).max()

    assert widest_gap(as_rows) > 0.08
    assert widest_gap(training) < 0.035


def test_the_papers_lfr_does_not_give_up_on_the_outcome_over_a_samples_noise():
    random = np.random.default_rng(0)
    group = random.random(50_000) < 0.6
    numbers = random.normal(0.4 * np.outer(group, np.arange(12) % 3 == 0))
    outcome = random.logistic(numbers @ (1 / np.arange(1, 13)) - 1) > 0
    settings = LfrSettings(prototypes=5, fairness=10, release="soft")
    v, w, alpha = fit_prototypes(numbers, outcome, np.eye(2)[group * 1][:, None], settings, 0)
    chance = softmax(-cdist(numbers, v, "sqeuclidean", w=alpha), axis=1) @ w
    assert chance[outcome].mean() - chance[~outcome].mean() > 0.05
