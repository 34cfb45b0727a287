import json
import os
import random
import shutil
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

# Tests run side by side, so each keeps to one core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from evenhand_curator.cli import app as curator_app
from evenhand_vendor.cli import app as vendor_app
from tests.real_tables import TABLES
from tests.registers import make_register

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

INIT = ["init", "register.csv", "--outcome", "fell", "--positive", "1", "--protected", "gender"]


def pytest_make_parametrize_id(val, argname):
    """A file's bytes may hold the time it was made, and workers refuse to run if their tests' names differ."""
    return argname if isinstance(val, bytes) else None


@dataclass
class Office:
    """A folder in which both commands are run."""

    path: Path

    def run(self, app, arguments, code, env=None):
        environment = {"XDG_CONFIG_HOME": str(self.path / "config"), "EVENHAND_DEBUG": "1"} | (env or {})
        with chdir(self.path):
            result = CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code in ([code] if isinstance(code, int) else code), result.output
        return result

    def curator(self, *arguments, code=0, env=None):
        return json.loads(self.run(curator_app, [*arguments, "--json"], code, env).stdout)

    def vendor(self, *arguments, code=0, env=None):
        return json.loads(self.run(vendor_app, [*arguments, "--json"], code, env).stdout)

    def text(self, *arguments, code=0):
        return self.run(curator_app, arguments, code).output

    def init(self, register=None, *flags):
        self.save(make_register() if register is None else register)
        person = ["--person", "citizen"] if register is None or "citizen" in register else []
        done = self.curator(*INIT, *person, *flags)
        self.vendor("trust", "curator.pub")
        return done

    def save(self, table, name="register.csv"):
        table.to_csv(self.path / name, index=False)
        return name

    def verify(self, *arguments):
        return self.curator("verify", *(arguments or ["predictions.csv"]), code=(0, 3, 4))

    def edit(self, old, new):
        path = self.path / "curator.toml"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def __truediv__(self, name):
        return self.path / name


def seeded_secrets(seed):
    """A set-up's secret decides its split and lots, so a statistical check would otherwise fail now and then."""
    return mock.patch("secrets.token_bytes", random.Random(seed).randbytes)


@pytest.fixture(autouse=True)
def _repeatable(request):
    with seeded_secrets(request.node.nodeid):
        yield


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture(scope="session")
def _handed_over(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("handed_over"))
    with seeded_secrets("handed over"):
        office.init(make_register(6000))
    office.curator("prepare", "--technique", "drop")
    office.vendor("train", "bundle.parquet", "--model", "lr")
    return office.path


@pytest.fixture
def trained(_handed_over, tmp_path):
    """An office with a `drop` release of 6,000 people, and a vendor's predictions that are not verified yet."""
    return Office(Path(shutil.copytree(_handed_over, tmp_path / "office")))


@pytest.fixture
def real():
    def table(name):
        if not TABLES[name].path.exists():
            pytest.skip(f"{TABLES[name].file} is not in EVENHAND_DATA")
        return TABLES[name]

    return table
