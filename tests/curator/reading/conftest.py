"""Databases of the tests' own: a SQLite file, and a PostgreSQL server on a private socket."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from evenhand_curator.reading.addresses import PASSWORD_VARIABLE

PASSWORD = "h3mmelig:@/%ord"


@dataclass
class Database:
    url: str
    password: str | None = None

    @property
    def engine(self):
        sa = pytest.importorskip("sqlalchemy")
        return sa.create_engine(sa.make_url(self.url).set(password=self.password), poolclass=sa.NullPool)

    def store(self, table, name):
        """Return the arguments that read it."""
        table.to_sql(name, self.engine, index=False, if_exists="replace")
        return self.url, "--sql", f"SELECT * FROM {name}"

    def execute(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)


@pytest.fixture(scope="session")
def _postgresql_server():
    pytest.importorskip("psycopg")
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb or os.name == "nt":
        pytest.skip("PostgreSQL is not installed")
    # PostgreSQL does not run as root. Nor would pytest's folder do: it is private, and too long for a socket's name.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="evenhand-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [Path(initdb).with_name(program), "-D", "data", *arguments], cwd=folder, user=user, check=True
            )

        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        run("initdb", "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        options = f"-c listen_addresses='' -c fsync=off -k '{folder}' -p 5432"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield f"postgresql://analyst@/postgres?host={folder}&port=5432"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def postgresql(_postgresql_server, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    return Database(_postgresql_server, PASSWORD)


@pytest.fixture
def sqlite(tmp_path):
    pytest.importorskip("sqlalchemy")
    return Database(f"sqlite:///{(tmp_path / 'ældre #1.db').as_posix()}")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)
