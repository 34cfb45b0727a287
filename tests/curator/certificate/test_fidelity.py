import numpy as np
import pandas as pd
import pytest

from evenhand_curator.certificate.fidelity import fidelity
from tests.benchmarks.measures import agreements
from tests.registers import as_people, make_register

TRUE = as_people(make_register(2000).assign(alone=lambda table: table["age"] % 2 == 0))[0].features
SHUFFLED = TRUE.sample(frac=1, random_state=0, ignore_index=True)


def test_an_unchanged_column_counts_one_missing_values_and_all():
    assert fidelity(TRUE, TRUE) == pytest.approx(dict.fromkeys(TRUE, 1))


def test_it_agrees_with_scipy_and_scikit_learn():
    released = pd.concat([TRUE[:1000], SHUFFLED[1000:]], ignore_index=True)
    released["aid"] = released["aid"].cat.reorder_categories(released["aid"].cat.categories[::-1])
    assert fidelity(TRUE, released) == pytest.approx(agreements(TRUE, released))
    assert fidelity(TRUE, released) == pytest.approx(dict.fromkeys(TRUE, 0.5), abs=0.06)


def test_a_constant_or_left_out_column_counts_nothing():
    released = TRUE.drop(columns="age").assign(height=170.0, frailty=np.nan, aid="cane", added=TRUE["age"])
    assert fidelity(TRUE, released) == pytest.approx({"age": 0, "height": 0, "frailty": 0, "aid": 0, "alone": 1})
    assert fidelity(released[["height"]], released) == {"height": 0}
    assert fidelity(TRUE[:0], TRUE[:0]) == dict.fromkeys(TRUE, 0)


def test_a_category_released_as_a_number_counts_as_far_as_it_can_be_read():
    assert fidelity(TRUE[["aid"]], pd.DataFrame({"aid": -0.3 * TRUE["aid"].cat.codes})) == pytest.approx({"aid": 1})
    assert fidelity(TRUE[["aid"]], pd.DataFrame({"aid": SHUFFLED["height"]}))["aid"] < 0.05
