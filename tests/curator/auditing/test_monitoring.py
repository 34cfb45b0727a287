"""The statistics of a growing cohort, and of the rule in `verify` and `adjust`."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from evenhand_curator import Policy, prepare, propose_settings, verify
from evenhand_curator.api.audits import Audit
from evenhand_curator.auditing.intervals import mixture_z
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_curator.release.submission import Submission
from evenhand_curator.service import adjustment
from evenhand_curator.service.cohort import Cohort
from evenhand_curator.service.monitoring import ReleaseVerdict, monitor
from evenhand_shared.errors import BadInput
from tests.benchmarks.verdicts import Model
from tests.registers import ROLES, SECRET, make_register


@pytest.fixture(scope="module")
def release():
    table = make_register(6000)
    return prepare(table, propose_settings(table, **ROLES), technique="drop", secret=SECRET)


def under(release, **policy):
    return replace(release, settings=release.settings.overridden(**policy), submissions=[])


def predictions(release, scale=1.0):
    rows = release.rows[release.rows["split"] == "audit"]
    score = release.people["before"].reindex(rows["source_row"]).to_numpy(float)
    return pd.DataFrame({"row_id": rows["row_id"].to_numpy(), "score": scale * score})


def made_cohort(rows, model=None, *, months=12, capacity=None, prevented=None):
    random = np.random.default_rng(0)
    cases = (model or Model()).cases(random, rows)
    cases = replace(cases, delivery=random.integers(0, months, rows)).under(Rule.of(Policy(capacity=capacity)))
    treated = cases.decision * (prevented is not None)
    people = pd.DataFrame(
        {
            "row_id": np.arange(rows).astype(str),
            "token": random.permutation(rows),
            "group": np.array(["F", "M"])[cases.groups.codes],
            "outcome": cases.outcome * (1 - treated * (random.random(rows) < (prevented or 0))),
            "score": cases.score,
            "decision": cases.decision,
            "treated": treated,
            "delivery": cases.delivery,
        }
    )
    dates = [str(date(2030, 1, 1) + timedelta(30 * month)) for month in range(months)]
    return Cohort(people, people[[]], dates, dates, awaited=people[:0], unmatched=0, trained_on=0, repeated=0)


def monitored(release, cohort, look=1, earlier=(), **policy):
    return Audit.of(monitor(release, cohort, Significance(Policy(**policy), None, look), [], earlier))


def test_a_confidence_sequence_holds_over_thousands_of_looks():
    steps = np.arange(1, 2001)
    walks = np.random.default_rng(0).normal(size=(2000, len(steps))).cumsum(axis=1) / np.sqrt(steps)
    assert 0.02 < (walks > mixture_z(1 / steps, 0.05, 0.11, 0.055)).any(axis=1).mean() < 0.055
    assert (walks > 1.645).any(axis=1).mean() > 0.4


def test_looks_are_free(release):
    first, later = (monitored(release, made_cohort(3000), look).to_dict() for look in (1, 50))
    assert first["more_people"] and first | {"look": 50} == later
    assert monitored(release, made_cohort(20_000), 50).verdict == "pass"


def test_the_outlook_says_when_it_will_settle_or_that_it_will_not(release):
    soon = monitored(release, made_cohort(3000)).to_dict()
    assert (soon["monitoring"]["people_a_month"], soon["monitoring"]["outlook"]) == (250, "settles")
    assert soon["monitoring"]["months_to_settle"] == pytest.approx(soon["more_people"] / 250, abs=1)
    never = monitored(release, made_cohort(3000, capacity=0.05), capacity=0.05).to_dict()
    assert never["monitoring"]["outlook"] == "never" and "will not settle" in " ".join(never["findings"])
    assert never["one_threshold"] and never["tops"] == []


@pytest.mark.parametrize(("miss_ratio", "verdict"), [(1, "pass"), (1.5, "fail")])
def test_a_verdict_is_reached_with_everyone_flagged_treated(release, miss_ratio, verdict):
    cohort = made_cohort(60_000, Model.biased(miss_ratio), prevented=0.2)
    result = monitored(release, cohort, treatment_effect=[0.2, 0.5]).to_dict()
    assert (result["verdict"], result["rows"], result["rates_not_covered"]) == (verdict, 60_000, ["fpr", "tnr"])
    assert result["monitoring"]["treated"]["F"]["at_least_effect"]["fnr"] == pytest.approx(0.32, abs=0.015)
    women = cohort.people[cohort.people["group"] == "F"]
    assert f"{women['decision'].sum():,} of {len(women):,} were flagged" in result["findings"][1]
    assert result["groups"]["M"]["ratios"]["tnr"]["verdict"] is None


def test_treatment_that_works_does_not_make_the_model_useless(release):
    result = monitored(release, made_cohort(30_000, prevented=0.95), treatment_effect=[0.5, 0.95]).to_dict()
    assert result["auc"] < 0.55 and result["verdict_with_everyone"] == "fail" and result["verdict"] != "fail"


def test_the_few_flagged_who_were_not_treated_are_hidden(release):
    cohort = made_cohort(3000, prevented=0.2)
    cohort.people.loc[cohort.people.query("group == 'F' and decision == 1 and outcome == 1").index[:2], "treated"] = 0
    treated = monitored(release, cohort).published()["monitoring"]["treated"]
    assert [treated[name]["tp"] for name in "FM"] == [None, None] and treated["F"]["at_most_effect"] is None
    assert treated["F"]["n"] is None and treated["M"]["n"]


@pytest.mark.parametrize("kept", ["outcome == 0", "outcome == 1", "group == 'F'", "decision == 1", "index < 1"])
def test_a_pool_that_allows_no_comparison_is_inconclusive(release, kept):
    people = made_cohort(400).people.query(kept)
    result = monitored(release, replace(made_cohort(400), people=people, register=people[[]]))
    assert result.verdict == "inconclusive" and "Inconclusive" in result.to_html()


def test_other_releases_and_rows_left_out_are_shown(release):
    earlier = [ReleaseVerdict(release="0123abcd", verdict="fail", rows=3)]
    result = monitored(release, replace(made_cohort(2000), trained_on=1234), earlier=earlier)
    assert result.published()["monitoring"]["earlier"] == [dict(earlier[0]) | {"rows": None}]
    assert "0123abcd" in (page := result.to_html()) and "trained on them: 1,234" in page


def test_another_capacity_is_another_submission(release):
    own = under(release)
    for capacity in (None, "10%", "20%", "10%"):
        result = verify(own, predictions(release), capacity=capacity).to_dict()
    tries = own.submissions
    assert (result["submission"], len(tries), result["flagged_share"]) == (2, 3, pytest.approx(0.1, abs=1e-3))
    assert result["before"]["flagged_share"] == result["flagged_share"]
    assert tries[0] == Submission.of(Table.of(predictions(release)), release).digest


def test_verify_tests_the_top_of_the_list_unless_a_capacity_is_declared(release):
    tops = verify(under(release), predictions(release)).to_dict()["tops"]
    assert [top["share"] for top in tops] == [0.05, 0.1, 0.2] and tops[-1]["worst_pair"]["groups"] == ["F", "M"]
    assert verify(under(release), predictions(release), capacity=0.3).to_dict()["tops"] == []


def test_calibrated_scores_with_no_decision_spend_nothing(release):
    own = under(release)
    with pytest.raises(BadInput, match=r"`decision`.*--capacity"):
        verify(own, predictions(release, 0.4))
    assert own.submissions == []


def test_an_unsanitised_release_is_credited_with_no_change(release):
    strict = predictions(release).assign(decision=lambda own: (own["score"] >= 0.85).astype(int))
    for technique in ("none", "drop"):
        result = verify(replace(under(release), technique=technique), strict).to_dict()
        assert result["rule"]["kind"] == "decisions" and "shrank" not in " ".join(result["change"]["findings"])


def test_thresholds_keep_to_a_capacity_and_to_the_policy(release):
    def fitted(goal="equalised-odds", **policy):
        own = under(release, **policy)
        before = Submission.of(Table.of(predictions(release)), own)
        thresholds = adjustment.fit_thresholds(own, before, goal, Secret(SECRET))
        return thresholds, adjustment.adjusted(own, before, thresholds, Secret(SECRET))

    assert fitted(capacity=0.15)[1].decision.mean() == pytest.approx(0.15, abs=0.02)
    assert {len(own.thresholds) for own in fitted("equal-opportunity", chance_at_scoring=False)[0].groups.values()} == {
        1
    }
    with pytest.raises(BadInput, match="group_at_scoring"):
        fitted(group_at_scoring=False)
    drawn = fitted()[0]
    with pytest.raises(BadInput, match="chance_at_scoring"):
        drawn.require_allowed_by(Policy(chance_at_scoring=False))
