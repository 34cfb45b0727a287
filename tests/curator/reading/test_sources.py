"""The commands give the same result whichever system the table comes from."""

from datetime import date, timedelta

import pandas as pd
import pyreadstat
import pytest

from evenhand_curator.settings_file import read_settings
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.inputs import read_whole_register
from evenhand_shared.keys import PUBLIC_KEY_FILE
from tests.conftest import INIT, Office, seeded_secrets
from tests.registers import make_register

ROLES = [*INIT[2:], "--person", "citizen"]
CODES = {"gender": {1: "F", 2: "M"}, "aid": {1: "walker", 2: "cane", 3: "alarm"}}
JUDGED = (0, 3, 4)


def register(rows=600, first=0):
    table = make_register(rows, first=first)
    return table.assign(
        frailty=table["frailty"] + 0.0,  # SQLite keeps no -0.0
        district=(table["age"] % 4).map("{:03}".format),
        visits=(table["age"] % 7).astype("Int64").mask(table["frailty"].isna()),
        risk=(table["age"] - 60) / 50,
    )


def coded(table):
    codes = {name: table[name].map({text: code for code, text in own.items()}) for name, own in CODES.items()}
    return table.assign(**codes, visits=table["visits"].astype(float))


def results(office, *source):
    """The audit of the table, the release made from it, and the audit of predictions for that."""
    audit = office.curator("audit", *source, *ROLES, "--score", "risk", "--threshold", 0.7, code=JUDGED)
    with seeded_secrets("one curator"):
        office.curator("init", *source, *ROLES, "--exclude", "risk")
    office.curator("prepare", "--technique", "drop")
    bundle = pd.read_parquet(office / "bundle.parquet")
    office.save(bundle[["row_id"]].assign(score=bundle["age"] / 160)[bundle["split"] == "audit"], "predictions.csv")
    verified = office.verify()
    del verified["ledger"], verified["signer"]  # each folder has a signing key of its own
    return audit, bundle.to_csv(), verified


@pytest.fixture(scope="module")
def from_csv(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("csv"))
    return results(office, office.save(register()))


def test_a_database_gives_the_audits_of_the_csv(office, database, from_csv):
    url, _, query = database.store(register(), "citizens")
    assert results(office, url, "--sql", f"{query} ORDER BY citizen") == from_csv


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta], ids=["SPSS", "Stata"])
def test_a_labelled_file_gives_the_audits_of_the_csv(office, write, from_csv):
    write(coded(register()), office / "register", variable_value_labels=CODES)
    assert results(office, "register") == from_csv


def held_back(office):
    office.curator("prepare", "--technique", "drop")
    office.curator("link", "bundle.parquet")
    return pd.read_csv(office / "linked.csv").set_index("citizen")["split"] == "audit"


def test_people_stay_held_back_as_the_database_grows_and_no_file_has_its_password(office, postgresql):
    printed = office.text("init", *postgresql.store(register(), "citizens"), *ROLES)
    first = held_back(office)
    postgresql.store(pd.concat([register(), register(200, first=600)]).sample(frac=1, random_state=0), "citizens")
    second = held_back(office)
    assert len(second) == 800
    assert 140 < first.sum() < 220
    assert second[first.index].equals(first)
    printed += office.text("prepare", "--sql", "SELECT * FROM nowhere", code=2)
    assert "nowhere" in printed
    written = b"".join(file.read_bytes() for file in office.path.rglob("*") if file.is_file())
    assert postgresql.password[:8].encode() not in written + printed.encode()
    for name in ("bundle.parquet", "report.html", "report.json"):
        assert not any(text in (office / name).read_bytes() for text in (b"postgresql", b"FROM citizens"))


def test_a_sqlite_path_is_relative_to_the_settings(office, sqlite):
    _, *query = sqlite.store(register(), "citizens")
    office.curator("init", "sqlite:///ældre #1.db", *query, *ROLES, "--out", "falls")
    assert 'path = "sqlite:///../ældre #1.db"' in (office / "falls/curator.toml").read_text(encoding="utf-8")
    assert len(read_whole_register(Vault(office / "falls"), read_settings(office / "falls"))) == 600


def test_daily_use_from_a_database(trained, sqlite):
    url, _, audit_rows = sqlite.store(pd.read_csv(trained / "predictions.csv"), "audit_rows")
    assert trained.verify(url, "--sql", audit_rows)["groups"] == trained.verify()["groups"]
    new, screened = make_register(600, seed=1, first=6000), date.today() - timedelta(days=100)
    assert trained.curator("transform", *sqlite.store(new, "new"), "--date", screened)["rows"] == 600
    trained.vendor("predict", "batch.parquet")
    scores = sqlite.store(pd.read_csv(trained / "predictions.csv"), "scores")
    assert trained.curator("link", *scores, "--accept-fail")["rows"] == 600
    from_file = trained.verify("--outcomes", trained.save(new, "outcomes.csv"))
    both = [url, "--outcomes", url, "--sql", scores[-1], "--sql", "SELECT citizen, fell FROM new"]
    assert trained.verify(*both)["groups"] == from_file["groups"]
    assert "a query of its own" in trained.text("verify", *both[:-2], code=2)
    falls = sqlite.store(new[new["fell"] == 1].assign(day=screened + timedelta(days=5)), "falls")
    events = ["--events", *falls, "--event-date", "day", "--through", date.today(), "--horizon", 90, "--complete"]
    assert trained.verify(*events)["groups"] == from_file["groups"]
    events[3] += " WHERE fell = 2"
    assert trained.verify(*events)["groups"] == from_file["groups"]
    assert "no events" in trained.curator("verify", *events[:-1], code=2)["error"]


@pytest.mark.parametrize(
    "command",
    [["describe"], ["study", "--techniques", "drop", "--models", "lr", "--folds", 2, "--repeats", 1, "--jobs", 1]],
    ids=lambda command: command[0],
)
def test_research_runs_the_stored_query_or_another(office, sqlite, command):
    url, _, query = sqlite.store(register(), "citizens")
    office.curator("init", url, "--sql", query, *ROLES)
    stored = office.curator(*command)
    fewer = office.curator(*command, "--sql", f"{query} LIMIT 400")
    office.curator("init", office.save(register()), *ROLES, "--replace")
    assert office.curator(*command) == stored
    office.save(register()[:400])
    assert office.curator(*command) == fewer != stored


def test_adjust_from_a_database(trained, sqlite):
    from_file = trained.curator("adjust", "predictions.csv", code=JUDGED)["groups"]
    adjusted = (trained / "adjusted.csv").read_bytes()
    scores = sqlite.store(pd.read_csv(trained / "predictions.csv"), "scores")
    assert trained.curator("adjust", *scores, "--out", "again", code=JUDGED)["groups"] == from_file
    assert (trained / "again/adjusted.csv").read_bytes() == adjusted


def test_settings_of_mixed_encodings_are_not_blamed_on_an_option(office):
    (office / "curator.toml").write_bytes("# Køn\n".encode() + "# Ældre\n".encode("cp1252"))
    error = office.curator("prepare", code=2)["error"]
    assert error.endswith("Save it again as UTF-8.")


def test_check_advises_its_own_option_for_an_unknown_key(trained):
    other = Office(trained / "other")
    other.path.mkdir()
    other.init()
    error = other.curator("check", "../bundle.parquet", code=5)["error"]
    assert "--key" in error
    assert "vendor" not in error
    assert other.curator("check", "../bundle.parquet", "--key", f"../{PUBLIC_KEY_FILE}")["unchanged"]
