import numpy as np
import pandas as pd
import pytest

from evenhand_curator import link, prepare
from evenhand_vendor import train
from tests.registers import ROLES, SECRET, make_register

TABLE = make_register(4000)


def released(technique, table=TABLE, **options):
    return prepare(table, technique=technique, secret=SECRET, **ROLES | options)


def test_the_shares_that_change_are_those_that_new_people_meet():
    release, new = released("optimized"), make_register(4000, seed=1, first=10_000)
    model = train(release.bundle)

    def decisions(people):
        batch = release.transform(people)
        return link(batch, model.predict(batch.batch)).sort_values("citizen")["decision"].to_numpy()

    others = {
        "changed_by_group": new.assign(gender=new["gender"].map({"F": "M", "M": "F"})),
        "changed_by_chance": new.assign(citizen="Q" + new["citizen"]),
    }
    for key, other in others.items():
        met = (decisions(other) != decisions(new)).mean()
        assert met > 0 and release.certificate[key] == pytest.approx(met, rel=0.25, abs=0.005)
    assert "change with a person's group alone" in " ".join(release.report["findings"])


def test_drop_costs_the_person_nothing_and_none_uses_the_group():
    certificate = released("drop").certificate
    assert [certificate[key] for key in ("fidelity", "changed_by_group", "changed_by_chance")] == [1, 0, 0]
    assert list(certificate["fidelity_by_column"]) == ["age", "height", "frailty", "aid"]
    certificate = released("none").certificate
    assert certificate["changed_by_group"] > 0.02 and certificate["changed_by_chance"] == 0


@pytest.mark.parametrize("chance", [True, False])
def test_under_a_capacity_that_share_is_flagged_and_a_draw_among_the_tied_is_chance(chance):
    coarse = TABLE[["citizen", "gender", "aid", "fell"]]
    certificate = released("drop", coarse, capacity="10%", chance_at_scoring=chance).certificate
    for judged in (certificate["fairness"]["models"]["xgboost"][side] for side in ("before", "after")):
        assert sum(group["tp"] + group["fp"] for group in judged["groups"].values()) == round(judged["rows"] / 10)
    assert (certificate["changed_by_chance"] > 0.05) == chance


def test_columns_that_together_tell_the_outcome_come_first():
    start = np.random.default_rng(1).integers(0, 300, len(TABLE))
    table = TABLE.assign(start=start, end=start + np.where(TABLE["fell"], 10, 60) + TABLE.index % 40)
    assert "give the outcome away: start and end." in released("drop", table).report["findings"][0]
    assert "outcome away" not in " ".join(released("drop").report["findings"])


def test_the_bound_names_the_groups_that_it_covers_and_is_rounded_one_way():
    table = TABLE.assign(gender=TABLE["gender"].mask(TABLE.index < 20, "X"))
    release = released("optimized", table)
    points = f"{100 * release.certificate['any_model_bound']:.1f} percentage points"
    assert f"between F and M is at most {points}" in " ".join(release.report["findings"])
    assert f"above {points} between F and M," in release.to_html()


def test_rows_that_are_alike_in_both_groups_do_not_pass_for_people_who_are_not():
    """Half of the women have an alarm, and a third of the men, who are each screened twice if they have one."""
    random, people = np.random.default_rng(1), make_register(24_000)[["citizen", "gender", "fell"]]
    odds = np.where(people["fell"], 3, 0.5) * np.where(people["gender"] == "M", 0.5, 1)
    people["alarm"] = random.choice(["worn", "kept"], len(people))
    people["alarm"] = people["alarm"].where(random.random(len(people)) < odds / (1 + odds), "none")
    rows = pd.concat([people, people.query("gender == 'M' and alarm != 'none'")], ignore_index=True)
    assert released("drop", rows.assign(citizen=rows.index)).certificate["verdict"] == "pass"
    certificate = released("drop", rows).certificate
    rates = certificate["fairness"]["models"]["xgboost"]["after"]["groups"]
    assert certificate["fairness"]["verdict"] == "fail" and certificate["concealment"]["low"] > 0.53
    assert [rates[group]["rates"]["fpr"]["value"] for group in "FM"] == pytest.approx([1 / 3, 1 / 5], abs=0.03)
