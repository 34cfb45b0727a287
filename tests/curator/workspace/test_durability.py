"""Nothing is lost: not to a crash, a full disk, a second command or an edit."""

import errno
import itertools
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import Office
from tests.registers import make_register

LEDGER = ".curator/ledger.jsonl"
COMMANDS = {
    "prepare": ["prepare", "--technique", "drop", "--seed", "1"],
    "verify": ["verify", "predictions.csv"],
    "transform": ["transform", "new.csv"],
    "rotate": ["rotate"],
    "forget": ["forget", "P000003"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_fills_at_any_write_loses_nothing(office, tmp_path_factory, monkeypatch, name):
    office.init(make_register(300))
    office.curator("prepare", "--technique", "drop")
    office.vendor("train", "bundle.parquet", "--model", "lr")
    office.save(make_register(10, first=900), "new.csv")
    page = (office / "report.html").read_text(encoding="utf-8")
    monkeypatch.setattr("evenhand_curator.report.pages.page", lambda *_, **__: page)  # to save time
    for allowed in itertools.count():
        copy, writes = Office(shutil.copytree(office.path, tmp_path_factory.mktemp("full") / "copy")), itertools.count()

        def fsync(file, allowed=allowed, writes=writes):
            if next(writes) >= allowed:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patched:
            patched.setattr(os, "fsync", fsync)
            result = copy.curator(*COMMANDS[name], code=(0, 2, 3, 4))
        if "error" not in result:
            break
        assert "No space left" in result["error"]
        assert not list(copy.path.rglob("*.partial"))
        assert copy.curator("log")["intact"] and copy.curator("check", "report.html")["unchanged"]
        copy.curator(*COMMANDS[name], code=(0, 3, 4))
        assert copy.verify()["rows"] > 80
    assert allowed > 2


def test_two_commands_at_once_both_land(trained):
    names = [trained.save(make_register(10, seed, first=9000), f"new{seed}.csv") for seed in range(3)]
    commands = [[sys.executable, "-m", "evenhand_curator", "transform", name] for name in names]
    running = [
        subprocess.Popen(command, cwd=trained.path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for command in commands
    ]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert len({entry["batch"] for entry in trained.curator("log")["entries"][2:]}) == 3
    trained.curator("check", "batch.parquet")


@pytest.mark.parametrize(
    "tamper",
    [
        lambda lines: [line.replace(b'"fail"', b'"pass"') for line in lines],
        lambda lines: [lines[0], lines[2], lines[1], lines[3]],
        lambda lines: lines[:-1],
        lambda lines: lines[:2] + lines[3:],
        lambda lines: lines[1:],
        lambda lines: [],
        lambda lines: [*lines, b"[]\n"],
    ],
    ids=["edited", "reordered", "no seal", "last entry removed", "first entry removed", "emptied", "added to"],
)
def test_a_tampered_ledger_is_noticed_and_stops_the_work(trained, tamper):
    trained.verify()
    (trained / LEDGER).write_bytes(b"".join(tamper((trained / LEDGER).read_bytes().splitlines(keepends=True))))
    assert "ledger.jsonl" in trained.curator("log", code=5)["error"]
    trained.curator("verify", "predictions.csv", code=5)


def test_the_ledger_holds_no_personal_data(trained):
    trained.verify()
    trained.curator("forget", "P000003")
    assert [entry["event"] for entry in trained.curator("log")["entries"]] == ["init", "release", "audit", "erasure"]
    assert b"P0000" not in (trained / LEDGER).read_bytes()


def test_a_lost_split_is_never_drawn_afresh(trained):
    (trained / ".curator/sides.parquet").unlink()
    assert "who was held back" in trained.curator("prepare", code=2)["error"]


def test_a_passphrase_guards_the_key(trained):
    opened = {"EVENHAND_PASSPHRASE": "correct horse"}
    trained.curator("passphrase", env={"EVENHAND_NEW_PASSPHRASE": "correct horse"})
    assert "EVENHAND_PASSPHRASE" in trained.curator("verify", "predictions.csv", code=2)["error"]
    assert "does not open" in trained.curator("rotate", code=2, env={"EVENHAND_PASSPHRASE": "wrong"})["error"]
    trained.curator("rotate", env=opened)
    [key] = (trained / ".curator/keys").glob("*.key")
    assert b"-> scrypt" in key.read_bytes() and trained.curator("log")["intact"]
    trained.curator("passphrase", "--remove", env=opened)
    trained.verify()


def test_after_rotation_old_files_still_check_and_new_ones_need_the_new_key(trained):
    keys = trained.curator("rotate")
    assert trained.curator("check", "bundle.parquet")["signer"] == keys["old_fingerprint"]
    trained.curator("prepare", "--technique", "drop")
    assert keys["fingerprint"] in trained.vendor("check", "bundle.parquet", code=5)["error"]
    trained.vendor("trust", "curator.pub")
    trained.vendor("check", "bundle.parquet")


def test_a_backup_moves_everything_and_shows_nothing(trained, office):
    secret = {"EVENHAND_BACKUP_PASSPHRASE": "correct horse"}
    trained.curator("backup", "all.age", env=secret)
    assert b"P0000" not in (trained / "all.age").read_bytes()
    assert "never overwritten" in trained.curator("backup", "all.age", env=secret, code=2)["error"]
    assert "already holds" in trained.curator("restore", "all.age", env=secret, code=2)["error"]
    wrong = office.curator("restore", trained / "all.age", env={"EVENHAND_BACKUP_PASSPHRASE": "other"}, code=2)
    assert "passphrase is wrong" in wrong["error"] and not (office / ".curator").exists()
    office.curator("restore", trained / "all.age", env=secret)
    assert office.verify(trained / "predictions.csv")["groups"] == trained.verify()["groups"]
    assert (office / "curator.toml").read_bytes() == (trained / "curator.toml").read_bytes()
