import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from evenhand_curator.cli import app as curator
from evenhand_curator.settings_file import read_settings
from evenhand_shared.terminal import command, plain
from evenhand_vendor.cli import app as vendor
from tests.registers import make_register

COMMANDS = [(app, name) for app in (curator, vendor) for name in typer.main.get_command(app).commands]


def loaded_by(folder, module, *arguments):
    code = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
    code += f"runpy.run_module('{module}', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 3, 4), done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(("app", "name"), COMMANDS, ids=[name for _, name in COMMANDS])
def test_every_command_has_an_example_and_json(app, name):
    output = CliRunner().invoke(app, [name, "--help"]).output
    assert f"Example: {app.info.name} {name}" in output
    assert "--json" in output


@pytest.mark.parametrize("app", [curator, vendor])
def test_help_lists_every_command_uncut(app):
    output = CliRunner().invoke(app, ["--help"]).output.replace("[ARGS]...", "")
    assert "..." not in output and all(f"\n  {name} " in output for own, name in COMMANDS if own is app)


@pytest.mark.parametrize("module", ["evenhand_curator", "evenhand_vendor"])
def test_help_loads_nothing_heavy(tmp_path, module):
    assert not loaded_by(tmp_path, module, "--help") & {"torch", "xgboost", "sklearn", "matplotlib", "pandas", "numpy"}


def test_auditing_loads_no_model_library(trained):
    audit = [
        "audit",
        "register.csv",
        "--outcome=fell",
        "--positive=1",
        "--protected=gender",
        "--score=age",
        "--threshold=80",
    ]
    for arguments in (audit, ["verify", "predictions.csv"], ["check", "bundle.parquet"], ["log"]):
        assert not loaded_by(trained.path, "evenhand_curator", *arguments) & {"torch", "xgboost", "sklearn"}


def test_a_bug_shows_neither_traceback_nor_message(capsys, monkeypatch):
    monkeypatch.delenv("EVENHAND_DEBUG", raising=False)
    with pytest.raises(typer.Exit) as raised, command(as_json=False):
        raise KeyError("a citizen's name")
    shown = capsys.readouterr().err
    assert (raised.value.exit_code, "KeyError" in shown, "citizen" in shown, "Traceback" in shown) == (
        1,
        True,
        False,
        False,
    )


def test_control_characters_are_spelt_out():
    assert plain("[bold]\x1b[2J\næ") == "[bold]\\x1b[2J\næ"


def test_a_missing_file_is_named(office):
    assert "nowhere.pub" in office.vendor("trust", "nowhere.pub", code=2)["error"]


def test_danish_letters_work_where_the_locale_is_ascii(office):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment["XDG_CONFIG_HOME"] = str(office / "nøgler")

    def output(*arguments):
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=office.path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    office.save(make_register(500).rename(columns={"gender": "Køn"}), "Ærø.csv")
    output("evenhand_curator", "init", "Ærø.csv", "--outcome=fell", "--positive=1", "--protected=Køn")
    settings = read_settings(office.path)
    assert (settings.source.path, settings.roles.protected) == ("Ærø.csv", ["Køn"])
    assert "nøgler" in output("evenhand_vendor", "trust", "curator.pub")


def test_an_argument_in_another_encoding_is_no_bug(office):
    latin = "Køn".encode("latin-1").decode(errors="surrogateescape")
    done = office.curator(
        "init", office.save(make_register(50)), "--outcome=fell", "--positive=1", "--protected", latin, code=2
    )
    assert "UTF-8" in done["error"] or "has no column" in done["error"]
