import io
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from evenhand_curator.reading.addresses import PASSWORD_VARIABLE
from evenhand_curator.reading.dates import read_dates
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.reader import read_table
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import LIMITS

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, 'a: :b 5%' AS note FROM n"
AS_CSV = """id,visits,weight,whole,score,alone,born,seen,district,long
1,3,72.50,2.00,0.7,True,1940-01-31,2027-01-31 23:30:00,007,12345678901234567
2,,,,,,,,,
3,0,0.10,10.00,0.1,False,1951-12-01,2027-02-01 00:00:00,010,12345678901234568
"""


def as_used(table):
    dates = {name: read_dates(table, name, None) for name in ("born", "seen")}
    return table.typed({name: inferred_kind(table, name) for name in table.frame}).assign(**dates)


def test_typed_columns_are_what_the_csv_export_gives(database, tmp_path):
    is_sqlite = database.url.startswith("sqlite")  # which has no booleans, and exports its 1 and 0
    text = AS_CSV.replace("True", "1").replace("False", "0") if is_sqlite else AS_CSV
    (tmp_path / "export.csv").write_text(text)
    rows = pd.read_csv(io.StringIO(text), dtype=str).map(lambda cell: f"'{cell}'", na_action="ignore").fillna("NULL")
    database.execute(
        "CREATE TABLE typed (id integer, visits integer, weight numeric(5, 2), whole numeric(5, 2), score real, "
        "alone boolean, born date, seen timestamp, district text, long bigint)",
        *(f"INSERT INTO typed VALUES ({', '.join(row)})" for row in rows.to_numpy()),
    )
    found = as_used(read_table(database.url, sql="SELECT * FROM typed"))
    pd.testing.assert_frame_equal(found, as_used(read_table(tmp_path / "export.csv")))
    assert found["district"].tolist()[::2] == ["007", "010"]


def test_numbers_before_a_late_text_keep_their_value(sqlite):
    sqlite.execute("CREATE TABLE t (i, x)", f"INSERT INTO t SELECT i, 1.234 FROM ({ENDLESS}) LIMIT 2500")
    sqlite.execute("INSERT INTO t VALUES (2501, '2,5')")
    assert read_table(sqlite.url, sql="SELECT * FROM t").numbers("x")[[0, -2, -1]].tolist() == [1.234, 1.234, 2.5]


def test_a_query_may_hold_any_text(database):
    database.execute("SELECT 1")
    query = "-- who's here;\n/* commit; */ SELECT 'a;b :c 5% into' AS \"x;\", 1 AS y; -- done\n"
    assert read_table(database.url, sql=query).frame.to_dict("list") == {"x;": ["a;b :c 5% into"], "y": [1]}


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM kept",
        "DROP TABLE kept",
        "SELECT 1; COMMIT; DELETE FROM kept; COMMIT",
        "SELECT * INTO copied FROM kept",
        "WITH one AS (SELECT 1) DELETE FROM kept RETURNING *",
        "WITH gone AS (DELETE FROM kept RETURNING *) SELECT * FROM gone",
        "",
    ],
)
def test_a_query_changes_nothing(database, query):
    url, _, everything = database.store(pd.DataFrame({"x": [1, 2]}), "kept")
    with pytest.raises(BadInput, match=r"only read"):
        read_table(url, sql=query)
    assert read_table(url, sql=everything).frame["x"].tolist() == [1, 2]


@pytest.mark.parametrize("option", ["", "&autocommit=true"])
def test_a_function_that_writes_is_stopped_by_the_server(postgresql, option):
    postgresql.execute("CREATE SEQUENCE IF NOT EXISTS tickets")  # no rollback would undo its step
    with pytest.raises(BadInput, match="read-only transaction"):
        read_table(postgresql.url + option, sql="SELECT nextval('tickets')")


def test_an_endless_query_is_refused_after_a_hundredth_of_the_limit(database, monkeypatch):
    from evenhand_curator.reading import database as module

    database.execute("SELECT 1")
    fetched, as_part = [], module.as_part
    monkeypatch.setattr(module, "as_part", lambda values: fetched.append(len(values)) or as_part(values))
    with pytest.raises(BadInput, match="limit of 600,000 cells"):
        read_table(database.url, sql=ENDLESS, limits=replace(LIMITS, cells=600_000))
    assert sum(fetched) <= 10_000


def test_the_limits_hold_to_the_cell(database):
    database.execute("SELECT 1")
    query = f"{ENDLESS} LIMIT 5000"
    assert len(read_table(database.url, sql=query, limits=replace(LIMITS, cells=10_000))) == 5000
    for limit, value in {"cells": 9_999, "columns": 1, "unpacked_bytes": 50_000}.items():
        with pytest.raises(BadInput, match=f"limit (is|of) {value:,}"):
            read_table(database.url, sql=query, limits=replace(LIMITS, **{limit: value}))


@pytest.mark.parametrize(
    ("query", "error"), [("SELECT * FROM nowhere", "nowhere"), ("SELECT 1 WHERE 1 = 0", "no rows")]
)
def test_a_useless_query_says_why(database, query, error):
    database.execute("SELECT 1")
    with pytest.raises(BadInput, match=error):
        read_table(database.url, sql=query)


def test_a_missing_sqlite_file_is_not_made(sqlite, tmp_path):
    with pytest.raises(BadInput, match="there is no file"):
        read_table(sqlite.url, sql="SELECT 1")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "nodialect://analyst:s3cret@server/care",
        "nodialect://analyst:s3/c@ret@server/care",
        "nodialect://analyst@server/care?sslmode=require&Password=s3cret",
        "nodialect:///?odbc_connect=DSN%3Dcare%3BPWD%3Ds3cret",
        "jdbc:nodialect://server;user=analyst;password=s3cret",
    ],
)
def test_a_url_with_a_password_is_refused_and_not_repeated(office, url):
    roles = ["--outcome", "fell", "--positive", "1", "--protected", "gender"]
    for command in (["init", url, *roles], ["link", url], ["audit", url, *roles, "--score", "risk"]):
        output = office.text(*command, "--sql", "SELECT 1", code=2)
        assert PASSWORD_VARIABLE in output
        assert "s3" not in output
    assert not (office / "curator.toml").exists()


def test_a_wrong_password_is_not_repeated(postgresql, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "f0rkert")
    with pytest.raises(BadInput, match=f"authentication failed.*{PASSWORD_VARIABLE}") as raised:
        read_table(postgresql.url, sql="SELECT 1")
    assert "f0rkert" not in str(raised.value)


def test_a_url_and_a_query_go_together(sqlite, tmp_path):
    sqlite.store(pd.DataFrame({"x": [1]}), "t")
    file = next(tmp_path.iterdir())
    for place, query, error in [
        (sqlite.url, None, "needs a query"),
        (file, "SELECT 1", "no database to run it on"),
        (file, None, "Name it as sqlite:///"),
        ("nodialect://server/care", "SELECT 1", "not one that SQLAlchemy knows"),
    ]:
        with pytest.raises(BadInput, match=error):
            read_table(place, sql=query)


def test_a_missing_driver_is_named(sqlite, monkeypatch):
    sqlite.execute("SELECT 1")
    monkeypatch.setitem(sys.modules, "sqlite3", None)
    with pytest.raises(BadInput, match="needs the driver 'sqlite3'"):
        read_table(sqlite.url, sql="SELECT 1")


def test_without_the_extra_the_error_names_it():
    script = """
import sys
sys.modules["sqlalchemy"] = None
from evenhand_curator.cli import app
app(["audit", "sqlite:///care.db", "--sql=select 1", "--outcome=a", "--positive=1", "--protected=b", "--decision=c"])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "the extra `sql`" in done.stderr
