"""Codes, outcomes and decisions that are written another way."""

import numpy as np
import pandas as pd
import pytest

from evenhand_curator.dataset.decisions import read_decisions
from evenhand_curator.dataset.outcomes import read_outcome
from evenhand_curator.reading.spelling import places
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput


def table(**columns):
    return Table.of(pd.DataFrame(columns))


def roles(positive, negative=None):
    return Roles(outcome="fell", positive=positive, negative=negative, protected="gender")


@pytest.mark.parametrize(
    ("texts", "among", "expected"),
    [
        (["1", "2", "3", "0"], ["00", "01", "02"], [1, 2, -1, 0]),
        (["01", "002", "10"], ["1", "2"], [0, 1, -1]),
        (["1", "01", "001"], ["01", "1"], [1, 0, -1]),
        (["1 / 2 / 3", "K / 2"], ["K / 02", "01 / 02 / 03"], [1, 0]),
        (["A1", "1.5", "1-1"], ["A01", "1.05", "01-1"], [-1, -1, -1]),
        (["1"], [], [-1]),
    ],
)
def test_a_code_is_the_same_without_its_leading_zeros(texts, among, expected):
    assert list(places(texts, among)) == expected


@pytest.mark.parametrize(
    ("cells", "positive", "negative", "expected"),
    [
        (["Ja", "Nej", "NA"], 1, 0, [1, 0, -1]),
        ([True, False], 1, 0, [1, 0]),
        ([1, 0], "Ja", "Nej", [1, 0]),
        (["SAND", "FALSK"], "no", "yes", [0, 1]),
        (["Ja", "Ja"], 1, None, [1, 1]),
        ([1, 2], "02", "01", [0, 1]),
    ],
)
def test_a_later_file_may_say_yes_and_no_another_way(cells, positive, negative, expected):
    assert list(read_outcome(table(fell=cells), roles(positive, negative), both_needed=False)) == expected


@pytest.mark.parametrize(("positive", "negative"), [(1, 2), (2, 1), ("bad", "good")])
def test_yes_and_no_are_not_guessed_for_other_codes(positive, negative):
    with pytest.raises(BadInput, match="holds 'Ja', 'Nej'"):
        read_outcome(table(fell=["Ja", "Nej"]), roles(positive, negative), both_needed=False)


@pytest.mark.parametrize(
    ("fell", "positive", "flagged", "expected"),
    [
        (["bad", "good", "good"], "bad", ["Bad", "bad", "good"], [1, 1, 0]),
        (["bad", "good", "good"], "bad", ["good"] * 3, [0, 0, 0]),
        ([1, 2, 2], 2, [2, 1, 1], [1, 0, 0]),
        ([-1, 1, 1], -1, [-1, 1, -1], [1, 0, 1]),
        (["no", "yes", "no"], "no", ["no", "no", "yes"], [1, 1, 0]),
        (["no", "yes", "no"], "no", [1, 0, 0], [1, 0, 0]),
        ([1, 2, 2], 2, [1, 0, 0], [1, 0, 0]),
        ([0, 1, 2], 2, [1, 0, 0], [1, 0, 0]),
    ],
)
def test_a_decision_in_the_outcomes_own_values_follows_positive(fell, positive, flagged, expected):
    decisions, _ = read_decisions(table(fell=fell, flagged=flagged), "flagged", None, roles=roles(positive))
    assert list(decisions) == expected


@pytest.mark.parametrize("threshold_type", [float, np.float32])
@pytest.mark.parametrize("saved_as", [[np.float64], [np.float32], [np.float32, np.float64]])
def test_a_score_on_the_threshold_is_flagged_at_any_precision(saved_as, threshold_type):
    scores = np.arange(1, 10) / 10
    for kind in saved_as:
        scores = scores.astype(kind)
    flagged = [read_decisions(table(risk=scores), None, "risk", threshold_type(n / 10))[0].sum() for n in range(1, 10)]
    assert flagged == list(range(9, 0, -1))


def test_single_precision_features_are_widened_bit_for_bit():
    # Without a person column, these values are what a person is recognised by.
    assert table(x=np.float32([0.7])).typed({"x": "number"})["x"][0] == 0.699999988079071
