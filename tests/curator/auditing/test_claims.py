"""A verdict claims what is known and no more."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from evenhand_curator import Policy, audit
from evenhand_curator.cli import app as curator_app
from evenhand_curator.settings import About
from evenhand_shared.errors import BadInput
from tests.registers import from_counts

FAIR = (1400, 600, 1000, 3000)


def audited(table, **options):
    roles = {"outcome": "fell", "positive": 1, "protected": "gender"}
    return audit(table, **roles | ({} if "score" in options else {"decision": "flagged"}) | options)


def said(result, language="en"):
    return " ".join(result.figures(language).findings)


def scored(rows, seed=0):
    """Scores that serve both groups alike."""
    random = np.random.default_rng(seed)
    fell = (random.random(rows) < 0.25).astype(int)
    risk = 1 / (1 + np.exp(-random.normal(1.3 * fell - 0.8)))
    return pd.DataFrame({"gender": random.choice(["F", "M"], rows), "fell": fell, "risk": risk})


@pytest.mark.parametrize("reference", "ABC")
def test_every_pair_is_judged_whatever_the_reference(reference):
    def flagging(percent, hundreds):
        return tuple(hundreds * count for count in (percent - 15, 10, 15, 90 - percent))

    table = from_counts(A=flagging(40, 300), B=flagging(47, 200), C=flagging(34, 200))
    result = audited(table, reference=reference, policy=Policy(criterion="parity")).to_dict()
    worst = result["worst_pair"]
    assert (result["verdict"], worst["groups"], round(worst["value"], 2)) == ("fail", ["C", "B"], 0.72)
    assert "group B" in result["findings"][1] and "group C" in result["findings"][1]


def test_small_groups_together_can_fail_but_cannot_block():
    def with_small(counts):
        return audited(from_counts(F=FAIR, M=FAIR, **{f"S{place}": counts for place in range(20)}))

    missed = with_small((0, 12, 4, 12))
    assert missed.verdict == "fail" and "the small groups together" in said(missed)
    assert with_small((2, 1, 1, 3)).verdict == "pass"


def test_small_groups_together_do_not_undo_the_hiding():
    small = {f"S{place}": (0, 12, 4, 12) for place in range(4)} | {"T": (2, 12, 4, 10)}
    shown = audited(from_counts(F=FAIR, M=(70, 30, 50, 150), **small)).published()
    assert shown["groups"]["M"]["tp"] is None
    assert shown["verdict"] == "fail" and shown["worst_pair"]["rates"][0] is None


@pytest.mark.parametrize(("scale", "verdict"), [(10, "pass"), (1, "inconclusive")])
def test_a_rate_of_zero_in_every_group_passes_once_it_is_surely_small(scale, verdict):
    result = audited(from_counts(F=(1400, 600, 0, 150 * scale), M=(980, 420, 0, 100 * scale))).to_dict()
    assert result["verdict"] == verdict and (result["more_people"] or 0) < 20_000


def test_a_gap_near_the_limit_is_called_a_gap():
    result = audited(from_counts(F=(18_930, 11_070, 2000, 8000), M=(21_000, 9000, 2000, 8000)), reference="M")
    assert result.verdict == "inconclusive"
    assert said(result).startswith("There is a gap between the groups, and it may be over the limit")
    assert "1.23, and plausibly 1.20 to 1.26" in said(result) and "If the rates stay as they are" in said(result)


def test_an_inconclusive_audit_says_what_is_known_and_what_to_do():
    text = said(audited(from_counts(F=(51, 34, 45, 280), M=(35, 23, 30, 145)), reference="M"))
    low, high = confint_proportions_2indep(34, 85, 23, 58, compare="diff", method="newcomb")
    assert f"The gap in misses is between {100 * low:+.1f} and {100 * high:+.1f} points." in text
    assert "Meanwhile" in text and "No bias" not in text


def test_a_tolerance_passes_a_small_difference_whatever_the_ratio():
    table = from_counts(F=(2800, 1200, 120, 11_880), M=(2800, 1200, 40, 11_960))
    verdicts = [audited(table, policy=Policy(tolerance=limit)).verdict for limit in (0, 0.005, 0.007, 0.02)]
    assert verdicts == ["fail", "fail", "inconclusive", "pass"]


def test_small_rates_are_shown_with_digits_enough_for_their_ratio():
    table = from_counts(F=(1400, 600, 140, 99_860), M=(1400, 600, 70, 99_930))
    assert "0.140% in the group F and 0.070% in the group M. The ratio is 2.00" in said(audited(table, reference="M"))


def test_the_least_acceptable_auc():
    table = from_counts(F=FAIR, M=FAIR)
    verdicts = [audited(table, policy=Policy(least_auc=least)).verdict for least in (0.7, 0.72, 0.8)]
    assert verdicts == ["pass", "inconclusive", "fail"]


def test_equal_opportunity_judges_misses_alone():
    policy = Policy(criterion="equal-opportunity")
    result = audited(from_counts(F=(1400, 600, 500, 3500), M=FAIR), policy=policy)
    assert (result.verdict, result.to_dict()["criteria"]["equalised_odds"]) == ("pass", "fail")
    assert "missed equally often" in result.to_html()
    assert audited(from_counts(F=(1100, 900, 1000, 3000), M=FAIR), policy=policy).verdict == "fail"


def test_scores_that_are_squeezed_at_the_top_fail_unless_a_threshold_is_declared():
    table = scored(16_000)
    squeezed = table["risk"].mask((table["gender"] == "F") & (table["risk"] > 0.5), 0.5 + 0.65 * (table["risk"] - 0.5))
    result = audited(table.assign(risk=squeezed), score="risk")
    assert result.verdict == "fail" and said(result).startswith("At the top of the list")
    assert "If only the top of the list is flagged" in result.to_html()
    assert audited(table.assign(risk=squeezed), score="risk", threshold=0.5).verdict == "pass"
    assert audited(table.assign(risk=squeezed), score="risk", capacity="10%").verdict == "fail"
    assert audited(table, score="risk").verdict == "pass"


def test_a_capacity_shares_a_tie_evenly_in_any_order(office):
    table = from_counts(F=(120, 30, 180, 170), M=(80, 20, 120, 280)).assign(town=lambda own: own.index % 2)
    flags = ["--outcome=fell", "--positive=1", "--protected=gender", "--score=flagged", "--also-by=town"]
    first, second = (
        office.curator("audit", office.save(own), *flags, "--capacity", "10%", code=4)
        for own in (table, table.sample(frac=1, random_state=0))
    )
    assert first == second
    assert (first["rule"]["capacity"], first["flagged_share"], first["tied"]) == (0.1, 0.1, 500)
    assert [first["groups"][name][cell] for name in "FM" for cell in ("tp", "fp")] == [24, 36, 16, 24]
    assert 0.06 < first["other_attributes"]["town"]["groups"]["0"]["rates"]["selection"]["value"] < 0.14


def test_intervals_allow_for_a_cut_that_the_ratio_is_sensitive_to():
    def design_effect(table):
        return audited(table, score="risk", capacity=0.3).assessment.tally.design_effects[:, 0].max()

    table = scored(20_000)
    bunched = table["risk"].mask((table["gender"] == "F") & (table["fell"] == 1), 0.5 + (table["risk"] - 0.6) / 20)
    assert design_effect(table) < 1.05 and design_effect(table.assign(risk=bunched)) > 1.5


def test_calibrated_scores_under_the_threshold_get_advice():
    table = scored(4000).assign(risk=lambda own: own["risk"] / 8)
    with pytest.raises(BadInput, match="--capacity"):
        audited(table, score="risk")
    assert len(audited(table, score="risk", capacity=0.2).published()["scores"]["F"]["bins"]) > 8


def test_no_change_is_claimed_within_chance():
    table = scored(4000)
    noisier = table["risk"] + np.random.default_rng(1).normal(0, 0.05, len(table))
    after = audited(table, score="risk")
    before = audited(table.assign(risk=noisier), score="risk", threshold=0.85).assessment.at_share_of(after.assessment)
    shown = replace(after, before=before).to_dict()
    assert shown["before"]["flagged_share"] == shown["flagged_share"]
    *gaps, cost = shown["change"]["findings"]
    assert len(gaps) == 2 and all("Chance can explain" in sentence for sentence in gaps)
    assert shown["change"]["fewer_reached"] == -sum(own["tp"] for own in shown["change"]["groups"].values())
    assert cost.startswith(f"Of the {(table['risk'] >= 0.5).sum():,} places on the list")


def test_the_citizens_section_repeats_the_caveats_in_the_curators_words():
    table = from_counts(F=FAIR, M=FAIR, X=(5, 5, 5, 5))
    table["town"] = (table["flagged"] == 1) & (table.index % 2 == 0)
    for language, phrase, sentence in [("en", "fell", "people who fell,"), ("da", "faldt", "personer, der faldt,")]:
        result = audited(table, also_by="town", about=About(outcome=phrase))
        page, caveats = result.to_html(language), result.figures(language).caveats
        assert [page.count(caveat) for caveat in caveats] == [2, 2] and "town" in caveats[0] and "X" in caveats[1]
        assert sentence in page and "had the outcome" not in page and "fik udfaldet" not in page
    assert "“fell = 1”" in said(audited(table))


def test_the_terminal_keeps_to_one_language(office):
    flags = ["--outcome=fell", "--positive=1", "--protected=gender", "--decision=flagged", "--language=da"]
    text = office.run(curator_app, ["audit", office.save(from_counts(F=FAIR, M=FAIR)), *flags], 0, None).stdout
    assert "BESTÅET" in text and "70,0" in text
    assert not {"Group", "Verdict", "pass", "to", "Wrote", "Next:", "read", "the"} & set(text.split())
