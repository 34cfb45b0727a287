"""No written report shows a small count, or lets a reader work one out."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from evenhand_curator import audit
from evenhand_curator.auditing.figures import judgement
from evenhand_curator.auditing.suppression import Published, mask_for, publish
from evenhand_curator.report.files import report_files
from tests.registers import from_counts

CELLS = ("tp", "fn", "fp", "tn")
counts = st.one_of(st.integers(0, 7), st.integers(0, 60), st.integers(300, 900))
tables = st.lists(st.tuples(counts, counts, counts, counts).filter(any), min_size=2, max_size=4).map(np.array)


def audited(cells, **options):
    table = from_counts(**{f"G{place}": own for place, own in enumerate(cells)})
    return audit(table, outcome="fell", positive=1, protected="gender", decision="flagged", **options)


def shown_for(cells):
    assessment = audited(cells).assessment
    return judgement(assessment, mask_for([assessment.tally], 5)).model_dump()


def reach(cells, shown, target):
    """The least and most that the sum `target` can be, for a reader who also knows each cell's total."""
    places = np.eye(cells.size).reshape(*cells.shape, -1)
    known = [places.sum(axis=(0, 1))] + ([] if shown["accuracy"] is None else list(places.sum(axis=0)))
    for own, group in zip(places, shown["groups"].values(), strict=True):
        known += [own[place] for place, cell in enumerate(CELLS) if group[cell] is not None]
        known += [own.sum(axis=0)] * (group["n"] is not None)
    known = np.array(known[shown["rows"] is None :] or [np.zeros(cells.size)])
    ends = [linprog(sign * target.ravel(), A_eq=known, b_eq=known @ cells.ravel()) for sign in (1, -1)]
    return ends[0].fun, np.inf if ends[1].fun is None else -ends[1].fun


@given(tables)
def test_small_counts_cannot_be_solved_for(cells):
    if not cells[:, :2].any() or not cells[:, 2:].any():
        return
    shown = shown_for(cells)
    for group in range(len(cells)):
        for part in ([0], [1], [2], [3], [0, 1], [2, 3], [0, 1, 2, 3]):
            if 0 < cells[group, part].sum() < 5:
                target = np.zeros(cells.shape)
                target[group, part] = 1
                least, most = reach(cells, shown, target)
                assert most - least >= 1


def test_rates_made_from_hidden_counts_are_hidden_and_the_rest_is_shown():
    women = shown_for([(40, 3, 30, 70), (40, 20, 30, 70)])["groups"]["G0"]
    assert [women[cell] for cell in CELLS] == [None, None, 30, 70]
    assert {rate for rate, estimate in women["rates"].items() if estimate["value"] is not None} == {"fpr", "tnr"}
    assert women["ratios"]["fnr"]["value"] is women["ratios"]["fnr"]["low"] is None


def test_a_tiny_group_costs_a_large_one_its_counts_but_not_its_rates():
    def published(moved):
        large = (1400, 600 - moved, 1000, 3000)
        return audited([(1500, 700, 1100, 3300), large, (0, moved, 0, 0)]).published()

    one, three = published(1), published(3)
    assert one["groups"]["G1"]["approximate"] and one["groups"]["G1"]["ratios"]["fnr"]["value"] == pytest.approx(
        0.943, abs=1e-3
    )
    assert one == three


def test_people_are_counted_and_not_rows():
    table = from_counts(F=(40, 8, 30, 70), M=(40, 20, 30, 70)).assign(person=lambda own: own.index)
    table.loc[40:47, "person"] = 40
    result = audit(table, outcome="fell", positive=1, protected="gender", decision="flagged", person="person")
    assert result.published()["groups"]["F"]["fn"] is None
    assert result.to_dict()["groups"]["F"]["fn"] == 8


@pytest.mark.parametrize("threshold", [0.5, 0.42])
@pytest.mark.parametrize("seed", range(3))
def test_curves_step_by_no_small_count(seed, threshold):
    table = from_counts(F=(50, 0, 0, 90), M=(70, 0, 0, 60))
    table["score"] = np.random.default_rng(seed).beta(2 + table["fell"], 3 - table["fell"])
    shown = audit(table, outcome="fell", positive=1, protected="gender", score="score", threshold=threshold).published()
    for name, curve in shown["scores"].items():
        for side, flagged in (("positives", "tp"), ("negatives", "fp")):
            steps = np.array([point[side] for point in curve["bins"]])
            assert len(steps) > 2 and not ((steps > 0) & (steps < 5)).any()
            assert shown["groups"][name][flagged] in steps[::-1].cumsum()
    assert len(shown["scores"]) == 2


def test_a_small_total_is_not_published_through_approximate_rates():
    assert shown_for([(500, 0, 100, 400), (6, 2, 100, 400)])["groups"]["G0"]["rates"]["fnr"]["value"] is None


def test_an_attribute_that_subdivides_the_groups_cannot_undo_the_hiding():
    table = from_counts(DK=(200, 90, 90, 400), SE=(20, 2, 20, 40), TR=(20, 9, 20, 40), US=(200, 90, 90, 400))
    table = table.assign(region=table["gender"].isin(["DK", "SE"]), town=table.index % 2)
    roles = {"outcome": "fell", "positive": 1, "protected": "region", "also_by": ["gender", "town"]}
    others = audit(table, decision="flagged", **roles).published()["other_attributes"]
    assert [group["fn"] for group in others["gender"]["groups"].values()] == [None] * 4
    assert None not in [group["fn"] for group in others["town"]["groups"].values()]


def test_the_few_people_between_two_thresholds_are_not_counted():
    before, after = audited([(40, 20, 30, 70)] * 2), audited([(41, 19, 40, 60), (50, 10, 40, 60)])
    shown = replace(after, before=before.assessment, is_same_ranking=True).published()
    assert (shown["groups"]["G0"]["tp"], shown["before"]["groups"]["G0"]["tp"]) == (41, None)
    assert [shown["change"]["groups"]["G0"][cell] for cell in ("tp", "fp")] == [None, 10]


def test_exact_counts_cannot_reach_a_page_or_a_file():
    result = audited([(40, 3, 30, 70), (40, 20, 30, 70)])
    hiding_one = result.suppressed().model_copy(update={"other_attributes": {"age": judgement(result.assessment)}})
    for attempt in (
        lambda: publish(result.exact()),
        lambda: publish(hiding_one),
        lambda: Published(result.exact(), object()),
        lambda: report_files("audit", result.exact(), "en"),
    ):
        with pytest.raises(TypeError, match="publish"):
            attempt()


@pytest.mark.parametrize("seed", range(4))
def test_no_mean_or_auc_splits_a_merged_bin(seed):
    def published(moved):
        """Of the men who fell, `moved` have the lowest of five scores and the rest the next."""
        random = np.random.default_rng(seed)
        table = from_counts(F=(150, 0, 0, 300), M=(120, 0, 0, 200))
        table["score"] = random.choice([0.1, 0.3, 0.4, 0.6, 0.8], len(table))
        table.loc[(table["fell"] == 1) & (table.index % 2 == 0), "score"] = 0.8
        lowest = table.query("gender == 'M' and fell == 1 and score <= 0.3").index
        table.loc[lowest, "score"] = np.where(np.arange(len(lowest)) < moved, 0.1, 0.3)
        table["town"] = table["gender"].where(table.index % 2 == 0, "other")
        roles = {"outcome": "fell", "positive": 1, "protected": "gender", "also_by": "town"}
        return audit(table, score="score", **roles).published()

    assert published(2) == published(3) == published(4) != published(20)


def test_the_top_of_the_list_is_published_from_rounded_counts():
    table = from_counts(F=(203, 0, 0, 600), M=(207, 0, 0, 600))
    table["score"] = np.random.default_rng(0).beta(2 + 2 * table["fell"], 3) * np.where(table["gender"] == "F", 0.8, 1)
    tops = audit(table, outcome="fell", positive=1, protected="gender", score="score").published()["tops"]
    pairs = [top["worst_pair"] for top in tops if top["fails"]]
    sizes = {"tpr": {"F": 203, "M": 207}, "fpr": {"F": 600, "M": 600}}
    counts = [
        rate * sizes[pair["rate"]][name]
        for pair in pairs
        for name, rate in zip(pair["groups"], pair["rates"], strict=True)
    ]
    assert counts and all(round(count) % 5 == 0 for count in counts)
