"""The manual's commands and examples really run."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand_curator.air.synthetic import synthetic_register
from tests.conftest import Office

ROOT = Path(__file__).parents[1]
COLUMNS = ["CitizenId", "Gender", "Age", "NumberAts", "LoanPeriod", "Cluster", "Ats_Nødalarmsystemer", "Fall"]
PEOPLE = synthetic_register(7500).register[COLUMNS]
LATER = PEOPLE[4010:].drop_duplicates("CitizenId")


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
    office.save(PEOPLE[:5000])
    assert run_commands(office, blocks("README.md", "sh")[1])["verify"][0]["technique"] == "lfr"


def test_the_worked_case(office):
    names = {"CitizenId": "Borgernr", "Age": "Alder", "NumberAts": "Hjælpemidler", "LoanPeriod": "Lånedage"}
    danish = PEOPLE.drop_duplicates("CitizenId").rename(columns=names)
    danish = danish[list(names.values())].assign(
        Køn=danish["Gender"].map({0: "Kvinde", 1: "Mand"}), Faldet=danish["Fall"].map({0: "Nej", 1: "Ja"})
    )
    register, january = danish[:4000], danish[4000:4300]
    total = pd.DataFrame({"Borgernr": ["I alt"], "Hjælpemidler": register["Hjælpemidler"].sum()})
    with pd.ExcelWriter(office / "borgere.xlsx", engine="xlsxwriter") as book:
        pd.concat([register, total]).to_excel(book, sheet_name="Ark1", startrow=1, index=False)
        book.sheets["Ark1"].write(0, 0, "Faldscreening 2025")
    january.drop(columns="Faldet").to_excel(office / "januar.xlsx", index=False)
    *until_the_list, what_happened = blocks("docs/example.md", "sh")
    *before, linking = "".join(until_the_list).splitlines()
    done = run_commands(office, "\n".join(before))
    assert done["init"][0]["rows"] == 4000
    # About one release in ten fails at this size, and the page says what happens then.
    if done["verify"][0]["verdict"] == "fail":
        assert "--accept-fail" in office.curator(*shlex.split(linking)[1:], code=3)["error"]
        linking += " --accept-fail"
    run_commands(office, linking)

    listed = pd.read_excel(office / "liste-januar.xlsx", engine="openpyxl")
    assert listed["decision"].sum() <= 60 <= listed["decision"].fillna(1).sum()
    trained = np.where(january["Borgernr"].isin(listed["Borgernr"][:60]), "Ja", "Nej")
    january[["Borgernr", "Faldet"]].assign(Trænet=trained).to_excel(office / "udfald-januar.xlsx", index=False)
    [audit] = run_commands(office, what_happened)["verify"]
    assert audit["rows"] == 300 and sum(group["tp"] + group["fp"] for group in audit["groups"].values()) == 60


def screenings_of(month, random):
    """Newcomers, and from the fourth month on forty people who were screened three months earlier."""
    new = LATER[260 * (month - 1) : 260 * month]
    again = LATER[260 * (month - 4) :][:40].assign(NumberAts=lambda own: own["NumberAts"] + 1) if month > 3 else new[:0]
    people = pd.concat([new, again], ignore_index=True)
    return people.assign(
        Screened=pd.Timestamp(2026, month, 1) + pd.to_timedelta(random.integers(0, 28, len(people)), "D")
    )


def test_a_year_in_service(office):
    release, the_list, what_happened, retraining, *requests = blocks("docs/year.md", "sh")
    office.save(PEOPLE[:4000])
    random, record, falls, releases = np.random.default_rng(0), [], [], [run_commands(office, release)["verify"][0]]
    for month in range(1, 13):
        if month == 7:
            releases += run_commands(office, retraining)["verify"]
        name, end = f"2026-{month:02}", pd.Timestamp(2026, month, 1) + pd.offsets.MonthEnd()
        people = screenings_of(month, random)
        office.save(people.drop(columns="Fall"), f"screened-{name}.csv")
        run_commands(office, the_list.replace("2026-01", name))
        listed = pd.read_excel(office / f"list-{name}.xlsx", engine="openpyxl")[["CitizenId", "decision"]]
        people = people.merge(listed).assign(release=releases[-1]["release"])
        people["treated"] = people["decision"] * (random.random(len(people)) < 0.8)
        fallers = people[(people["Fall"] == 1) & (random.random(len(people)) > 0.2 * people["treated"])]
        days = fallers["Screened"] + pd.to_timedelta(random.integers(0, 100, len(fallers)), "D")
        record.append(people)
        falls.append(pd.DataFrame({"CitizenId": fallers["CitizenId"], "FallDate": days}))
        office.save(people[["CitizenId", "Screened", "treated"]], f"training-{name}.csv")
        so_far = pd.concat(falls)
        office.save(so_far[so_far["FallDate"].dt.month == month], f"falls-{name}.csv")
        results = run_commands(office, what_happened.replace("2026-01-31", f"{end:%F}").replace("2026-01", name))
        assert listed["decision"].sum() == 60 and results["verify"][0]["release"] == releases[-1]["release"]

    record = pd.concat(record, ignore_index=True).query("Screened <= '2026-10-02'")
    pairs = record.reset_index().merge(pd.concat(falls))
    record["fell"] = record.index.isin(pairs["index"][(pairs["FallDate"] - pairs["Screened"]).dt.days.between(1, 90)])
    in_use, [audit], [status] = (
        record[record["release"] == releases[1]["release"]],
        results["verify"],
        results["status"],
    )
    assert (audit["rows"], status["judged"], status["waiting"]) == (len(record), len(in_use), 6 * 300 - len(in_use))
    assert [one["rows"] for one in audit["monitoring"]["earlier"]] == [len(record) - len(in_use)]
    for name, own in in_use.groupby("Gender"):
        counts = [audit["groups"][str(name)][cell] for cell in ("tn", "fp", "fn", "tp")]
        assert counts == own.groupby(["fell", "decision"]).size().tolist()
        assert audit["monitoring"]["treated"][str(name)]["n"] == own["treated"].sum()

    office.vendor("train", "bundle.parquet")  # the audit rows' predictions again
    results = run_commands(office, "".join(requests))
    assert results["explain"][0]["held"]["Age"] == PEOPLE.set_index("CitizenId")["Age"][["S0000042"]].iloc[0]
    assert [one["id"] for one in results["forget"][0]["vendor_must_delete"]] == [one["release"] for one in releases]
    assert results["check"][0]["signer"] == audit["signer"] == results["restore"][0]["fingerprint"]
    assert [entry["event"] for entry in results["log"][0]["entries"]][-3:] == ["explanation", "erasure", "rotation"]
    assert Office(office / "restored").curator("status")["judged"] == status["judged"]


def test_the_vendors_own_tools(trained):
    with chdir(trained.path):
        exec(blocks("docs/vendor.md", "python")[0], {})
    assert trained.verify()["auc"] > 0.75


def test_the_api_examples():
    names = {"table": PEOPLE[:3000], "new": PEOPLE[4000:4010]}
    exec("".join(blocks("docs/api.md", "python")), names)
    assert len(names["people"]) == names["new"]["CitizenId"].nunique() and names["auc"].mean() > 0.55


def test_the_audit_of_arrays():
    names = {
        "fell": PEOPLE["Fall"],
        "gender": PEOPLE["Gender"],
        "old_risk": PEOPLE["Age"],
        "new_risk": -PEOPLE["LoanPeriod"],
    }
    exec(blocks("docs/audit.md", "python")[0], names)
    assert list(names["result"].to_dict()["models"]) == ["old", "new"]


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
