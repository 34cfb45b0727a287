import numpy as np
import pytest

from evenhand_curator import prepare, propose_settings
from evenhand_curator.certificate.choice import decide
from evenhand_curator.certificate.eligibility import Candidate, candidates
from evenhand_curator.certificate.trial import Trial
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.errors import BadInput
from tests.registers import ROLES, SECRET, make_register

TABLE = make_register(2000)


def trial(technique, auc, concealment="pass", fairness="pass", fidelity=0.5, intrudes=True, adversary=0.5):
    return Trial(
        candidate=Candidate(technique=technique),
        concealment=concealment,
        adversary_auc=adversary,
        fairness=fairness,
        auc=auc,
        fidelity=fidelity,
        uses_group=intrudes,
        uses_chance=intrudes,
        conceals_by_construction=technique in ("lfr", "optimized"),
    )


@pytest.mark.parametrize(
    ("trials", "technique", "reason"),
    [
        ([trial("drop", 0.9, "fail"), trial("optimized", 0.7)], "optimized", "only one"),
        ([trial("lfr", 0.7, fairness="inconclusive"), trial("optimized", 0.8, fairness="fail")], "lfr", "only one"),
        ([trial("lfr", 0.789, intrudes=False), trial("optimized", 0.8)], "optimized", "most accurate"),
        ([trial("di", 0.8, fidelity=0.9), trial("lfr", 0.79, intrudes=False)], "lfr", "least intrusive"),
        ([trial("optimized", 0.8, fidelity=0.2), trial("lfr", 0.795)], "lfr", "most faithful"),
        (
            [trial(name, auc, "inconclusive") for name, auc in (("di", 0.9), ("optimized", 0.6), ("lfr", 0.7))],
            "lfr",
            "most accurate",
        ),
        (
            [trial("drop", 0.9, "fail"), trial("lfr", 0.8, "fail"), trial("optimized", 0.7, fairness="fail")],
            "optimized",
            "nothing passes",
        ),
    ],
)
def test_how_auto_decides(trials, technique, reason):
    choice = decide(trials)
    assert (choice.candidate.technique, choice.reason) == (technique, reason)


def test_a_table_too_small_for_a_trial_shows_none():
    report = prepare(TABLE[:400], secret=SECRET, **ROLES).report
    assert (report["technique"], report["choice"]["trials"]) == ("lfr", [])
    assert "too small to tell" in " ".join(report["findings"])


def test_auto_stops_where_dropping_the_group_is_enough():
    table = make_register(16_000).assign(gender=lambda own: np.random.default_rng(1).permutation(own["gender"]))
    choice = prepare(table, secret=SECRET, **ROLES).report["choice"]
    assert [one["candidate"]["technique"] for one in choice["trials"]] == ["drop"]


def test_whole_rankings_decide_where_it_is_cheapest_to_flag_everyone():
    table = TABLE.assign(fell=1 - TABLE["fell"])
    two_types = {"lfr": {"prototypes": 2, "balance": "group"}}
    settings = propose_settings(table, **ROLES).overridden(miss_cost=100).model_copy(update={"techniques": two_types})
    choice = prepare(table, settings, secret=SECRET).report["choice"]
    aucs = {one["candidate"]["technique"]: one["auc"] for one in choice["trials"]}
    assert aucs["optimized"] > aucs["lfr"] + 0.01
    assert (choice["candidate"]["technique"], choice["reason"]) == ("optimized", "most accurate")


def test_auto_does_not_trust_an_lfr_that_leaves_columns_as_they_are():
    settings = propose_settings(TABLE, **ROLES).model_copy(update={"techniques": {"lfr": {"columns": "numeric"}}})
    trials = prepare(TABLE, settings, secret=SECRET).report["choice"]["trials"]
    assert [one["candidate"]["technique"] for one in trials if one["conceals_by_construction"]] == ["optimized"]


@pytest.mark.parametrize(
    ("technique", "policy", "cause"),
    [
        ("optimized", {"group_at_scoring": False}, "uses a person's group.*--no-group"),
        ("swap", {"group_at_scoring": False}, "--no-group"),
        ("di", {"chance_at_scoring": False}, "uses a random draw.*--no-chance"),
        ("lfr", {"own_rows": True}, "types.*--own-rows"),
    ],
)
def test_a_technique_that_breaks_the_policy_is_refused_before_it_is_fitted(technique, policy, cause, monkeypatch):
    monkeypatch.delattr(Sanitiser, "fit")
    with pytest.raises(BadInput, match=f"'{technique}' .*{cause}.*--technique"):
        prepare(TABLE, technique=technique, secret=SECRET, **ROLES | policy)


def test_a_policy_that_nothing_meets_is_refused_and_the_remedy_works():
    policy = ROLES | {"own_rows": True, "group_at_scoring": False, "chance_at_scoring": False}
    with pytest.raises(BadInput, match=r"No technique that the policy allows.*--technique drop or reweigh or erase"):
        prepare(TABLE, secret=SECRET, **policy)
    assert prepare(TABLE, technique="erase", secret=SECRET, **policy).report["method"]["own_rows"]


def test_transport_is_tried_only_where_own_rows_are_asked_for():
    assert "transport" not in [one.technique for one in candidates(Setup())]
    choice = prepare(TABLE, own_rows=True, secret=SECRET, **ROLES).report["choice"]
    assert [one["candidate"]["technique"] for one in choice["trials"]] == [
        "drop",
        "erase",
        "di",
        "transport",
    ]
    assert choice["candidate"]["technique"] == "transport"


def test_what_was_tried_is_what_is_released_and_settings_that_ask_for_the_group_give_way_to_the_policy():
    settings = propose_settings(TABLE, **ROLES).model_copy(update={"techniques": {"lfr": {"balance": "group"}}})
    report = prepare(TABLE, settings, group_at_scoring=False, secret=SECRET).report
    assert report["choice"]["candidate"] == {"technique": "lfr", "settings": {"balance": "blind"}}
    assert report["method"]["settings"]["balance"] == "blind" and not report["method"]["uses_group"]
    with pytest.raises(BadInput, match=r'Set balance = "auto" under \[techniques.lfr\]'):
        prepare(TABLE, settings, technique="lfr", group_at_scoring=False, secret=SECRET)


def test_a_technique_is_dropped_at_the_first_adversary_that_rules_it_out():
    trials = prepare(TABLE, secret=SECRET, **ROLES).report["choice"]["trials"]
    drop, erase = trials[:2]
    assert (drop["concealment"], erase["candidate"]["technique"]) == ("fail", "erase")
    assert drop["auc"] > 0.7 and erase["concealment"] != "pass" and erase["auc"] is erase["fairness"] is None
