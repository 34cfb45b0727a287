import pytest

from evenhand_curator import compare, propose_settings
from evenhand_curator.study import reduction
from evenhand_curator.study.plan import Plan
from evenhand_shared.errors import BadInput
from tests.registers import ROLES, SECRET, make_register

TABLE = make_register(2500)


def studied(techniques, **policy):
    settings = propose_settings(TABLE, **ROLES).overridden(**policy)
    return compare(TABLE, settings, techniques=techniques, models=["lr"], folds=2, repeats=1, secret=SECRET, jobs=1)


def test_the_recommendation_obeys_the_policy():
    assert studied(["drop", "optimized"])["recommendation"]["technique"] == "optimized"
    result = studied(["drop", "optimized"], chance_at_scoring=False)
    assert result["recommendation"]["technique"] is None and "The policy rules out optimized." in result["findings"]


def test_a_capacity_is_the_studys_rule():
    pairing = studied(["drop"], capacity="10%")["results"]["drop"]["models"]["lr"]
    assert sum(group["tp"] + group["fp"] for group in pairing["groups"].values()) == len(TABLE) / 10
    missed, false_alarms = (sum(group[key] for group in pairing["groups"].values()) for key in ("fn", "fp"))
    assert pairing["cost"] == pytest.approx(1000 * (3 * missed + false_alarms) / len(TABLE), abs=0.1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:fairlearn")
def test_a_vendor_who_holds_the_group_closes_the_gap(office):
    office.init(TABLE)
    flags = ["--techniques", "none,optimized,in-processing", "--models", "lr", "--folds", "2", "--repeats", "1"]
    result = office.curator("study", *flags, "--jobs", "1")
    plain, trusted = result["results"]["none"]["models"]["lr"], result["in_processing"]

    def gap(pairing):
        return abs(pairing["groups"]["F"]["rates"]["fpr"]["value"] - pairing["groups"]["M"]["rates"]["fpr"]["value"])

    assert gap(trusted) < gap(plain) / 3 and 0.65 < trusted["balanced_accuracy"] < plain["balanced_accuracy"]
    assert "If the vendor were trusted with the group" in (office / "study.html").read_text(encoding="utf-8")


def test_without_fairlearn_the_baseline_is_left_out_unless_it_is_named(monkeypatch):
    assert Plan.given().in_processing
    monkeypatch.setattr(reduction, "is_installed", lambda: False)
    assert not Plan.given().in_processing
    with pytest.raises(BadInput, match=r"pip install \".\[baseline\]\""):
        Plan.given(techniques=["in-processing"])
