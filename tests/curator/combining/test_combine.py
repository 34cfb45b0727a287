import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

from evenhand_curator import About, Policy, audit, combine
from evenhand_curator.combining.bounds import Bounds
from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_shared.errors import BadInput, Untrusted
from tests.registers import from_counts, make_register
from tests.signed_audits import sign

ROLES = {"outcome": "fell", "positive": 1, "protected": "gender", "decision": "flagged"}
FAIR = {"F": (490, 210, 460, 1840), "M": (350, 150, 300, 1200)}


@pytest.fixture
def signed(tmp_path):
    def signed(name, groups=FAIR, submission=1, edit=lambda figures: figures, **options):
        table = groups if isinstance(groups, pd.DataFrame) else from_counts(**groups)
        return sign(tmp_path / name, audit(table, **ROLES | options), submission, edit)

    return signed


def joint(*audits, **options):
    return combine(audits, [path.with_name("curator.pub") for path in audits], **options).to_dict()


def width(figures, rate="fnr"):
    ratio = figures["groups"]["M"]["ratios"][rate]
    return np.log(ratio["high"] / ratio["low"])


def test_audits_that_are_inconclusive_alone_pass_together_as_statsmodels_pools_them(signed, office):
    places = [
        {"F": (280, 420, 230, 2070), "M": (62, 88, 46, 404)},
        {"F": (121, 29, 135, 315), "M": (560, 140, 690, 1610)},
        {"F": (245, 105, 230, 920), "M": (176, 74, 152, 598)},
        {"F": (245, 105, 230, 920), "M": (172, 78, 149, 601)},
    ]
    audits = [signed(name, groups) for name, groups in zip("abcd", places, strict=True)]
    found = office.curator("combine", *audits, "--key", *(path.with_name("curator.pub") for path in audits))
    assert {one["signed_verdict"] for one in found["audits"].values()} == {"inconclusive"}
    assert found["verdict"] == "pass" and "is an average" in found["caveats"][0] and found["people"] == 12_200
    missed = StratifiedTable([[own["M"][1::-1], own["F"][1::-1]] for own in places]).riskratio_pooled
    assert found["groups"]["M"]["ratios"]["fnr"]["value"] == pytest.approx(missed)
    assert json.loads((office / "combined.json").read_text(encoding="utf-8")) == joint(*audits[::-1])
    totals = {name: np.sum([own[name] for own in places], axis=0) for name in "FM"}
    assert audit(from_counts(**totals), **ROLES).verdict == "fail"


def test_a_gap_too_small_to_see_alone_fails_together(signed):
    found = joint(*(signed(name, {"F": (60, 40, 60, 240), "M": (70, 30, 60, 240)}) for name in "abcde"))
    assert (found["verdict"], found["audits"]["a"]["signed_verdict"]) == ("fail", "inconclusive")


def test_one_that_still_fails_blocks_a_pass_and_one_that_may_be_chance_does_not(signed):
    fair = [signed(name) for name in "abcdefg"]
    found = joint(*fair, signed("odd", {"F": (70, 30, 60, 240), "M": (40, 60, 60, 240)}))
    assert (found["verdict"], found["worst_pair"]["verdict"]) == ("inconclusive", "pass")
    assert found["findings"][1].startswith("odd fails on its own") and "the gap in misses" in found["findings"][1]
    found = joint(*fair, signed("odd", {"F": (70, 30, 60, 240), "M": (52, 48, 60, 240)}))
    assert (found["verdict"], found["audits"]["odd"]["signed_verdict"]) == ("pass", "fail")
    assert any("allowed for: odd" in one for one in found["findings"])


def test_a_failure_that_hidden_counts_cannot_test_again_stands(signed):
    fair = [signed(name) for name in "abcdefg"]
    found = joint(*fair, signed("odd", {"F": (30, 10, 30, 120), "M": (2, 28, 30, 120)}))
    assert found["verdict"] == "inconclusive" and found["audits"]["odd"]["obstacle"] == "hidden"
    assert found["strata"]["each"]["odd"]["ratios"]["tpr"]["value"] is None
    found = joint(*fair, signed("useless", {"F": (500, 500, 1500, 1500), "M": (500, 500, 1500, 1500)}))
    assert found["verdict"] == "inconclusive" and found["audits"]["useless"]["obstacle"] == "useless"


@pytest.mark.parametrize("in_first_format", [False, True])
@pytest.mark.parametrize(
    "groups",
    [
        {"F": (30, 10, 30, 120), "M": (3, 20, 30, 120)},
        {"F": (30, 10, 3, 120), "M": (3, 20, 30, 120)},
        {"F": (90, 40, 60, 300), "M": (70, 30, 50, 150), "unknown": (1, 0, 0, 2)},
        {"F": (1, 1, 30, 120), "M": (1, 0, 30, 120)},
    ],
)
def test_the_true_rates_lie_between_the_bounds(signed, groups, in_first_format):
    figures = json.loads(signed("a", groups).read_bytes()) | ({"hidden_rows": {}} if in_first_format else {})
    cells = Bounds.of(SignedAudit.model_validate(figures)).cells.reshape(-1, 3, 2, 2)
    truth = np.array(list(groups.values()))[:2, ::-1].reshape(2, 2, 2)
    shares, true = cells[:2, ..., 1] / cells[:2].sum(axis=-1).clip(1e-9), truth[..., 1] / truth.sum(axis=-1)
    assert (shares[:, 1] <= true + 1e-9).all() and (true <= shares[:, 2] + 1e-9).all()
    assert (shares[:, 1] < shares[:, 2]).any()


def test_a_few_people_of_unknown_group_do_not_block_a_pass_or_show(signed):
    def groups(few):
        return {"F": (150, 60, 140, 560), "M": (105 - few, 45, 90, 360), "unknown": (few, 0, 0, 2)}

    audits = [signed(f"place{number}", groups(1 + number % 3)) for number in range(12)]
    assert joint(*audits)["verdict"] == "pass"
    [told] = {json.dumps(json.loads(path.read_bytes())["hidden_rows"]) for path in audits}
    assert json.loads(told)["positive"] == {"not_flagged": 45, "flagged": 105, "at_most": {"unknown": 5}}


def test_repeated_people_count_once_and_earlier_submissions_raise_the_bar(signed):
    plain, thrice = joint(signed("a"), signed("b")), pd.concat([from_counts(**FAIR).reset_index()] * 3)
    repeated = joint(signed("c", thrice, person="index"), signed("d", thrice, person="index"))
    assert repeated["rows"] == 3 * plain["rows"] and width(repeated) == pytest.approx(width(plain), rel=1e-3)
    later = joint(signed("e", submission=2), signed("f", submission=3))
    assert later["submission"] == 4 and width(later) > 1.4 * width(plain)


def monitored(treated, in_first_format=False):
    def edit(figures):
        cells = {name: dict(zip(("n", "tp", "fn", "fp", "tn"), own, strict=True)) for name, own in treated.items()}
        now = {} if in_first_format else {"treatment_effect": [0, 0.5], "rows_in_use": figures["rows"]}
        rows = figures["rows"] * (1 if in_first_format else 2)
        return figures | {"rows": rows, "look": 3, "submission": None, "monitoring": {"treated": cells or None} | now}

    return edit


def test_monitoring_allows_for_looks_and_for_treatment(signed):
    def both(edit, groups=FAIR):
        return joint(signed("a", groups, edit=edit), signed("b", groups, edit=edit))

    plain, looked_at = both(lambda figures: figures), both(monitored({}))
    assert looked_at["rows"] == plain["rows"] and width(looked_at) > 1.1 * width(plain)
    treated = {"F": (400, 200, 0, 200, 0), "M": (0, 0, 0, 0, 0)}
    uneven, hidden = both(monitored(treated)), both(monitored(dict.fromkeys("FM", (None,) * 5)))
    assert (looked_at["verdict"], uneven["verdict"], hidden["verdict"]) == ("pass", "inconclusive", "inconclusive")
    assert uneven["rates_not_covered"] == ["fpr", "tnr"] and width(hidden) > width(uneven)
    first_format = both(monitored(treated, in_first_format=True), FAIR | {"F": (290, 210, 260, 1840)})
    assert first_format["groups"]["M"]["ratios"]["fnr"] == pytest.approx(uneven["groups"]["M"]["ratios"]["fnr"])


def test_real_audits_of_both_formats_and_both_kinds_combine(trained, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[2] / "fixtures/format-1.zip") as fixture:
        fixture.extractall(stored := tmp_path / "stored")
    keys = [f"--key={path}" for path in [*stored.glob(".curator/keys/*.pub"), "curator.pub"]]
    trained.verify()
    new = make_register(1500, seed=1, first=9000)
    trained.curator("transform", trained.save(new, "new.csv"))
    trained.vendor("predict", "batch.parquet")
    listed = trained.curator("link", "predictions.csv", "--accept-fail")["files"][0]
    flagged = pd.read_csv(trained / listed).set_index("citizen")["decision"][new["citizen"]].to_numpy()
    outcomes = trained.save(new.assign(treated=flagged * (new.index % 2)), "outcomes.csv")
    trained.verify("--outcomes", outcomes, "--out", "pooled")
    for old, own in [("none", "audit.json"), ("optimized", "pooled/audit.json"), ("adjusted", "audit.json")]:
        paths = stored / old / "audit.json", trained / own
        found = trained.curator("combine", *paths, *keys, code=(0, 3, 4))
        assert found["rows"] == sum(json.loads(path.read_bytes())["rows"] for path in paths)
        assert found["worst_pair"]["low"] < found["worst_pair"]["value"] < found["worst_pair"]["high"]
        assert bool(found["rates_not_covered"]) == bool(found["look"]) == own.startswith("pooled")
    assert "one curator" in trained.text("combine", "audit.json", "pooled/audit.json", *keys, code=2)


def test_groups_spelt_another_way_are_matched_only_when_told(signed):
    audits = signed("a"), signed("b", {"Kvinde": FAIR["F"], "m": FAIR["M"]})
    with pytest.raises(BadInput, match="--same-group"):
        joint(*audits)
    assert joint(*audits, same_groups={"Kvinde": "F"})["groups"]["F"]["n"] == 6000


def test_what_is_refused(signed, office):
    first, second = signed("a", about=About(organisation="Nord")), signed("b")
    renamed = signed("e", from_counts(**FAIR).rename(columns={"fell": "died"}), outcome="died")
    for others, message in [
        ([], "two curators"),
        ([first], "twice"),
        ([signed("c", about=About(organisation="nord"))], "both come from"),
        ([signed("d", policy=Policy(band=0.9))], "band is 0.8 and 0.9"),
        ([renamed], "--same-question"),
        ([second.with_name("audit.dsse.json")], "Name audit.json"),
    ]:
        with pytest.raises(BadInput, match=message):
            joint(first, *others)
    assert joint(first, renamed, same_question=True)["verdict"] == "pass"
    key = f"--key={first.with_name('curator.pub')}"
    assert "with --key" in office.text("combine", first, second, key, code=5)
    (office / "combined.html").write_text("My notes")
    assert "not as Evenhand wrote it" in office.text("combine", first, second, key, code=2)
    second.write_bytes(second.read_bytes().replace(b"490", b"491"))
    with pytest.raises(Untrusted, match="changed"):
        joint(first, second)


def test_the_demo_of_several_municipalities(office):
    found = office.curator("demo", "--municipalities", "2", "--rows", "400", "--language", "da")
    assert found["synthetic"] and list(found["combined"]["audits"]) == ["Evenhand demo 01", "Evenhand demo 02"]
    assert "Fælles kontrol" in (office / "combined.html").read_text(encoding="utf-8")
