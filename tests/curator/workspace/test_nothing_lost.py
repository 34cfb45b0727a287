"""No command destroys what it cannot make again, or takes one person for another."""

import shutil
import tarfile
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest
import typer

from evenhand_curator import workspace
from evenhand_curator.cli import app
from evenhand_curator.passphrases import AttendedFolder
from evenhand_curator.workspace import custody
from tests.conftest import INIT, Office
from tests.registers import make_register

BACKUP = {"EVENHAND_BACKUP_PASSPHRASE": "correct horse"}
NEW = make_register(40, seed=1, first=9000)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


@pytest.fixture
def quick_cipher(monkeypatch):
    """What a backup holds does not depend on its cipher, which takes seconds by design."""
    unchanged = staticmethod(lambda content, passphrase: content)
    monkeypatch.setattr(custody.pyrage, "passphrase", type("Plain", (), {"encrypt": unchanged, "decrypt": unchanged}))


def test_transform_keeps_its_own_input(trained):
    NEW.to_parquet(trained / "batch.parquet")
    before = contents(trained.path)
    assert "would be overwritten" in trained.curator("transform", "batch.parquet", code=2)["error"]
    assert contents(trained.path) == before


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("batch.parquet", ["transform", "register.csv"]),
        ("bundle.parquet", ["prepare"]),
        ("report.html", ["prepare"]),
        ("audit.json", ["verify", "predictions.csv"]),
        ("adjusted.csv", ["adjust", "predictions.csv"]),
        ("description.html", ["describe"]),
        ("explanation.html", ["explain", "P000001"]),
        ("features.csv", ["features", "register.csv", "register.csv"]),
    ],
)
def test_a_users_own_file_is_never_replaced(trained, name, command):
    (trained / name).write_text("my own work")
    before = contents(trained.path)
    assert f"{name} exists" in trained.curator(*command, code=2)["error"]
    assert contents(trained.path) == before


def test_audit_keeps_a_signed_audit_and_replaces_its_own(trained):
    trained.verify()
    flags = ["audit", *INIT[1:], "--score", "age", "--threshold", "80"]
    assert "signed audit" in trained.curator(*flags, code=2)["error"]
    assert trained.curator("check", "audit.html")["unchanged"]
    for _ in range(2):
        trained.curator(*flags, "--out", "own", code=(0, 3, 4))


def test_an_audit_that_cannot_be_written_spends_nothing(trained):
    (trained / "file").write_text("")
    before = contents(trained.path)
    assert "file" in trained.curator("verify", "predictions.csv", "--out", "file/below", code=2)["error"]
    assert contents(trained.path) == before


def test_a_backup_follows_a_link_to_another_disk(trained, tmp_path, quick_cipher):
    (trained / ".curator").rename(tmp_path / "disk")
    (trained / ".curator").symlink_to(tmp_path / "disk", target_is_directory=True)
    trained.curator("backup", "all.age", env=BACKUP)
    shutil.rmtree(tmp_path / "disk")
    Office(tmp_path).curator("restore", trained / "all.age", "--out", "restored", env=BACKUP)
    assert Office(tmp_path / "restored").verify(trained / "predictions.csv")["rows"] > 1000


def test_a_backup_that_does_not_read_back_is_not_called_done(trained, monkeypatch, quick_cipher):
    monkeypatch.setattr(custody, "write_file", lambda path, content, private: path.write_bytes(content[:20_000]))
    assert "did not read back" in trained.curator("backup", "all.age", env=BACKUP, code=2)["error"]
    assert not (trained / "all.age").exists()


@pytest.mark.parametrize("command", [["backup", "all.age"], ["rotate"]])
def test_expired_data_is_erased_before_anything_else(office, monkeypatch, quick_cipher, command):
    tomorrow = date.today() + timedelta(1)
    office.init(make_register(300))
    office.curator("prepare", "--technique", "drop", "--expires", tomorrow)
    monkeypatch.setattr("evenhand_curator.vault.history.date", type("Later", (), {"today": lambda: tomorrow}))
    office.curator(*command, env=BACKUP)
    assert not list(office.path.glob(".curator/releases/*/*.parquet"))
    for archive in office.path.glob("*.age"):
        with tarfile.open(archive) as tar:
            assert not [name for name in tar.getnames() if name.endswith("people.parquet")]


def test_forget_and_explain_know_who_is_who(office):
    table = make_register(300)
    table.loc[:2, "citizen"] = ["1-11", "11-1", "0101301000"]
    office.init(table)
    office.curator("prepare", "--technique", "drop")
    assert office.curator("explain", "010130-1000")["held"]["height"] == table["height"][2]
    listed = office.curator("forget", "1-11")["vendor_must_delete"]
    assert office.curator("forget", "1-11")["vendor_must_delete"] == listed
    assert office.curator("explain", "11-1")["held"]["height"] == table["height"][1]
    office.curator("prepare", "--technique", "drop")
    assert office.curator("link", "bundle.parquet")["rows"] == 299


def test_forget_does_not_depend_on_the_register(trained):
    trained.save(make_register(10).rename(columns={"citizen": "borger"}))
    assert len(trained.curator("forget", "P000005")["vendor_must_delete"]) == 1
    assert "Check the spelling" in trained.curator("forget", "nobody", code=2)["error"]


def test_a_batch_whose_groups_are_spelt_another_way_is_refused_until_they_are_matched(office):
    office.init(make_register(600))
    office.curator("prepare", "--technique", "di")
    office.curator("transform", office.save(NEW, "new.csv"))
    right = pd.read_parquet(office / "batch.parquet").drop(columns="row_id").sort_values(["height", "age"])
    office.save(NEW.assign(gender=NEW["gender"].map({"F": "Kvinde", "M": "Mand"})), "new.csv")
    assert "--same-group Kvinde=GROUP" in office.curator("transform", "new.csv", code=2)["error"]
    office.edit("same_groups = {}", 'same_groups = {kvinde = "F"}')
    assert office.curator("transform", "new.csv", "--same-group", "Mand=M")["without_group"] == 0
    got = pd.read_parquet(office / "batch.parquet").drop(columns="row_id").sort_values(["height", "age"])
    pd.testing.assert_frame_equal(got, right)
    office.save(NEW.assign(gender=["X", None, *NEW["gender"][2:]]), "new.csv")
    assert office.curator("transform", "new.csv", "--same-group", "X=unknown")["without_group"] == 2
    office.save(NEW.assign(gender=None), "new.csv")
    assert "empty for everyone" in office.curator("transform", "new.csv", code=2)["error"]


def test_every_command_that_reads_a_table_takes_the_same_options():
    commands = typer.main.get_command(app).commands
    for name in ("init", "prepare", "study", "describe", "transform", "verify", "link", "adjust", "audit", "features"):
        assert {"--sheet", "--decimal", "--encoding"} <= {flag for one in commands[name].params for flag in one.opts}


def test_init_names_columns_that_together_give_the_outcome_away(office):
    table = make_register(2000).assign(start=lambda own: (own.index * 37) % 600 // 5 * 5)
    table["end"] = table["start"] + 20 + table.index % 10 * 5 + 100 * table["fell"]
    assert set(office.init(table)["tell_the_outcome"]) == {"start", "end"}


def test_a_register_on_another_drive_is_named_in_full(office, monkeypatch):
    def relpath(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    office.save(make_register(300))
    monkeypatch.chdir(office.path)
    monkeypatch.setattr("evenhand_curator.workspace.setup.os.path.relpath", relpath)
    done = workspace.init("work", "register.csv", outcome="fell", positive=1, protected="gender")
    assert Path(done.settings.source.path) == (office / "register.csv").resolve()


def test_the_prompt_is_handed_in(trained, monkeypatch):
    monkeypatch.setattr("evenhand_curator.vault.private_key.pyrage.passphrase", type("Marked", (), {
        "encrypt": staticmethod(lambda content, passphrase: b"age-encryption.org/" + passphrase.encode() + content),
        "decrypt": staticmethod(lambda content, passphrase: content.partition(passphrase.encode())[2]),
    }))  # fmt: skip
    workspace.set_passphrase(trained.path, "correct horse")
    asked = []
    workspace.rotate(AttendedFolder(trained.path, lambda question: asked.append(question) or "correct horse"))
    assert asked == ["Passphrase for the signing key: "]
