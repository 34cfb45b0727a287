import pandas as pd
import pytest

from evenhand_curator import air_features
from evenhand_curator.air.raw import RawColumns
from evenhand_curator.air.synthetic import synthetic_register
from evenhand_shared.errors import BadInput

SCREENINGS = pd.DataFrame({"CitizenId": ["a", "a", "b"], "ScreeningDate": ["2020-01-31", "2020-12-31", "2020-06-01"]})
LOANS = pd.DataFrame(
    [
        ("a", "12060601", "2020-01-01", "2020-03-01"),
        ("A ", "93307", "2020-01-21", ""),
        ("a", "22 27 18", "2020-12-01", ""),
    ],
    columns=["CitizenId", "IsoCode", "LendDate", "ReturnDate"],
)


def test_features_by_hand():
    features = air_features(LOANS, SCREENINGS)[0]
    assert list(features["NumberAts"]) == [2, 3, 0]
    assert list(features["LoanPeriod"]) == [(30 + 10) / 2, (60 + 345 + 30) / 3, 0]
    assert features.filter(like="Ats_").to_dict("list") == {
        "Ats_093307": [1, 1, 0],
        "Ats_120606": [1, 1, 0],
        "Ats_222718": [0, 1, 0],
    }
    assert features["Cluster"][0] != features["Cluster"][2]


def test_nothing_after_a_screening_reaches_its_row():
    synthetic = synthetic_register(600)
    first = synthetic.screenings.drop_duplicates("CitizenId")
    day = synthetic.loans["CitizenId"].map(first.set_index("CitizenId")["ScreeningDate"])
    known = synthetic.loans.assign(ReturnDate=synthetic.loans["ReturnDate"].where(synthetic.loans["ReturnDate"] <= day))
    known = known[known["LendDate"] <= day]
    assert len(known) < len(synthetic.loans)
    pd.testing.assert_frame_equal(air_features(known, first)[0], air_features(synthetic.loans, first)[0])


def test_a_return_before_the_loan_is_an_error():
    with pytest.raises(BadInput, match="must not lie before"):
        air_features(LOANS.assign(ReturnDate="2019-01-01"), SCREENINGS, RawColumns())


def test_the_demos_raw_form_gives_its_register_and_new_people_get_the_same_columns(office):
    office.curator("demo", "--rows", "600", "--raw")
    office.curator("features", "loans.csv", "screenings.csv", "--name", "AidName")
    register, features = (pd.read_csv(office / name) for name in ("register.csv", "features.csv"))
    same = [name for name in register if name != "Cluster"]
    pd.testing.assert_frame_equal(features[same], register[same])
    office.save(pd.read_csv(office / "screenings.csv")[:3], "new.csv")
    assert office.curator("features", "loans.csv", "new.csv", "--name", "AidName")["reused"]
    pd.testing.assert_frame_equal(pd.read_csv(office / "features.csv"), features[:3], check_dtype=False)


def test_the_synthetic_register_has_the_published_shape():
    register = synthetic_register(40_000).register
    women = register["Gender"] == 0
    assert [women.mean(), *register.groupby("Gender")["Fall"].mean()] == pytest.approx([0.636, 0.208, 0.249], abs=0.01)
    assert [register["Age"].mean(), register["NumberAts"].mean()] == pytest.approx([83.1, 11], abs=0.7)
    assert register["LoanPeriod"].mean() == pytest.approx(1152, rel=0.1)
    assert (register["NumberAts"] == 0).mean() == pytest.approx(0.06, abs=0.01)
    assert (register.filter(like="Ats_").shape[1], register["Cluster"].nunique()) == (112, 20)
    assert register["CitizenId"].duplicated().any()
