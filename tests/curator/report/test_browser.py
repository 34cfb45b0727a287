"""Every kind of page, opened in Chromium at a phone's width."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from evenhand_curator import About, audit
from tests.conftest import Office
from tests.registers import make_register
from tests.signed_audits import sign

AWKWARD = ["<script>", "=1+1", "$x$", "[bold]"]
PAGES = [
    "en/report",
    "en/audit",
    "da/report",
    "da/audit",
    "pooled/audit",
    "adjusted/audit",
    "study",
    "description",
    "explanation",
    "model/card",
    "combined",
    "within/audit",
    "no-outcome/audit",
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """Groups and columns whose names could be taken for markup, a formula or mathematics."""
    office, renamed = (
        Office(tmp_path_factory.mktemp("pages")),
        dict(zip(["age", "height", "frailty", "aid"], AWKWARD, strict=True)),
    )
    office.init(make_register(5000, groups=AWKWARD).rename(columns=renamed), "--also-by", "<script>")
    for language in ("da", "en"):
        office.curator(
            "prepare", "--technique", "swap" if language == "da" else "auto", "--language", language, "--out", language
        )
        office.vendor("train", f"{language}/bundle.parquet")
        office.verify("predictions.csv", "--language", language, "--out", language)
    office.curator("adjust", "predictions.csv", "--out", "adjusted", code=(0, 3, 4))
    new = make_register(3000, seed=1, groups=AWKWARD, first=9000).rename(columns=renamed)
    for part in (new[:1500], new[1500:]):
        office.curator("transform", office.save(part, "new.csv"))
        office.vendor("predict", "batch.parquet")
        office.curator("link", "predictions.csv")
    office.verify("--outcomes", office.save(new.assign(treated=new.index % 9 == 0), "outcomes.csv"), "--out", "pooled")
    office.curator(
        "study",
        "--techniques",
        "none,di,lfr",
        "--models",
        "lr,xgboost",
        "--folds",
        "2",
        "--repeats",
        "1",
        "--jobs",
        "1",
    )
    office.curator("describe")
    scored = new.assign(**{"$y$": new["<script>"], "<b>": new["=1+1"], "place": new["[bold]"].replace("cane", "<i>")})
    roles = {"outcome": "fell", "positive": 1, "protected": "gender", "score": "$y$", "threshold": 82}
    other = sign(office / "other", audit(scored, **roles, about=About(organisation="<script>")))
    office.curator("combine", "en/audit.json", other, "--key=curator.pub", "--key=other/curator.pub", code=(0, 3, 4))
    table = "audit", office.save(scored, "scored.csv"), "--protected=gender", "--score=$y$", "--capacity=30%"
    more = "--outcome=fell", "--score=<b>", "--within=place", "--weight=<script>", "--language=da"
    office.curator(*table, *more, "--out=within", code=(0, 3, 4))
    office.curator(*table, "--out=no-outcome", code=(0, 3, 4))
    office.curator("explain", "P009000")
    return office


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_self_contained_accessible_and_fits_a_phone(browser, office, name):
    page, problems, address = (
        browser.new_page(viewport={"width": 390, "height": 800}),
        [],
        (office / f"{name}.html").as_uri(),
    )
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert problems == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("script").count() == 0
    assert [word for word in AWKWARD if word not in page.inner_text("body")] == []
    assert re.findall(r"\w+\.[A-ZÆØÅ][a-zæøå]+", page.inner_text("body")) == []  # sentences run together
    assert page.locator("figure:not(:has(figcaption))").count() == 0
    violations = Axe().run(page).response["violations"]
    assert [
        (one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
    ] == []


def test_awkward_names_stay_text_in_charts(browser, office):
    page = browser.new_page()
    page.goto((office / "en/audit.html").as_uri())
    assert set(AWKWARD) <= set(page.locator("svg text").all_text_contents())


def test_awkward_names_stay_text_in_the_terminal_and_in_csv(office):
    text = office.text("verify", "--outcomes", "outcomes.csv", code=(0, 3, 4))
    assert all(word in text for word in AWKWARD)
    office.curator("link", "da/bundle.parquet")
    assert (office / "linked.csv").read_text(encoding="utf-8-sig").count('"\'=1+1"') > 1000


def test_the_verdict_comes_first_in_both_languages_and_gaps_are_not_stated(office):
    english, danish = ((office / f"{language}/audit.html").read_text(encoding="utf-8") for language in ("en", "da"))
    assert english.index('class="headline"') < english.index("<svg") < english.index("For citizens")
    assert "Not stated" in english and "Ikke oplyst" in danish and '<html lang="da">' in danish
