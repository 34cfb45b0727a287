"""The manual's commands and examples really run."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import pandas as pd

from evenhand_curator.air.synthetic import synthetic_register

ROOT = Path(__file__).parents[1]
COLUMNS = ["CitizenId", "Gender", "Age", "NumberAts", "LoanPeriod", "Cluster", "Ats_Nødalarmsystemer", "Fall"]
PEOPLE = synthetic_register(5000).register[COLUMNS]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def run_commands(office, text):
    """Each command's result, under the command's first two words."""
    results = {}
    for program, *arguments in (shlex.split(line, comments=True) for line in text.splitlines()):
        allowed = (0, 3, 4) if arguments[0] in ("verify", "adjust") else 0
        result = getattr(office, program)(*arguments, code=allowed, env={"EVENHAND_BACKUP_PASSPHRASE": "correct horse"})
        results.setdefault(arguments[0], []).append(result)
    return results


def test_the_readmes_commands(office):
    office.save(PEOPLE)
    assert run_commands(office, blocks("README.md", "sh")[1])["verify"][0]["technique"] == "lfr"


def test_a_year_in_service(office):
    later = PEOPLE[4000:].drop_duplicates("CitizenId")
    office.save(PEOPLE[:4000])
    office.save(later[:450].drop(columns="Fall"), "week1.csv")
    office.save(later[450:].drop(columns="Fall"), "week2.csv")
    office.save(later[["CitizenId", "Fall"]], "outcomes.csv")
    results = run_commands(office, "".join(blocks("docs/year.md", "sh")))
    first, pooled, last = results["verify"]
    assert (pooled["rows"], pooled["look"], pooled["release"]) == (len(later), 1, first["release"])
    assert (last["submission"], last["signer"]) == (2, results["rotate"][0]["fingerprint"])
    assert len(pd.read_excel(office / "week1.xlsx", engine="openpyxl")) == 450
    assert results["explain"][0]["held"]["Age"] == PEOPLE.set_index("CitizenId")["Age"][["S0000042"]].iloc[0]
    assert [one["id"] for one in results["forget"][0]["vendor_must_delete"]] == [first["release"]]
    assert results["check"][0]["signer"] == first["signer"] == results["restore"][0]["fingerprint"]
    assert [entry["event"] for entry in results["log"][0]["entries"]] == [
        "init", "release", "audit", "batch", "scores", "batch", "scores", "monitoring", "erasure", "rotation",
        "release", "audit",
    ]  # fmt: skip


def test_the_vendors_own_tools(trained):
    with chdir(trained.path):
        exec(blocks("docs/vendor.md", "python")[0], {})
    assert trained.verify()["auc"] > 0.75


def test_the_api_examples():
    names = {"table": PEOPLE[:3000], "new": PEOPLE[4000:4010]}
    exec("".join(blocks("docs/api.md", "python")), names)
    assert len(names["people"]) == 10 and names["auc"].mean() > 0.55


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
