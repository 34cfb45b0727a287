"""A query's rows, read in a transaction that is never committed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from evenhand_curator.reading.addresses import PASSWORD_VARIABLE
from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.header import column_names
from evenhand_curator.reading.statements import single_select
from evenhand_curator.reading.values import as_column, as_part
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.limits import Limits

try:
    import sqlalchemy as sa
except ImportError:
    raise BadInput('Reading a database needs the extra `sql`. Install it with: pip install ".[sql]"') from None

_READ_ONLY_TRANSACTIONS = {"postgresql", "mysql", "mariadb", "oracle"}
_CELLS_AT_A_TIME = 200_000
_MOST_ROWS_AT_A_TIME = 2_000
_COUNTED_FROM = 0.01
"""Once this share of the limit has come, the database counts the rest. Smaller queries run only once."""


def read_query(url: str, query: str, limits: Limits, *, may_be_empty: bool = False) -> Cells:
    query = single_select(query)
    engine = _engine(url)
    with _reading(engine, url) as connection:
        result = connection.exec_driver_sql(query, execution_options={"stream_results": True, "no_parameters": True})
        names = list(result.keys())
        limits.require_shape(0, len(names), url)
        width = max(len(names), 1)
        most, rows, size, counted = limits.cells // width, 0, 0, False
        columns: list[list[pa.Array]] = [[] for _ in names]
        for chunk in result.partitions(min(_CELLS_AT_A_TIME // width, _MOST_ROWS_AT_A_TIME)):
            for parts, values in zip(columns, zip(*chunk, strict=True), strict=True):
                parts.append(as_part(values))
                size += parts[-1].nbytes
            rows += len(chunk)
            too_many = rows > most
            if not (too_many or counted) and rows > _COUNTED_FROM * most:
                too_many, counted = _has_more_rows_than(most, query, engine, url), True
            if too_many or size > limits.unpacked_bytes:
                limit = f"{limits.cells:,} cells" if too_many else f"{limits.unpacked_bytes:,} bytes"
                raise BadInput(f"{url}: the query gives more than the limit of {limit}. Select fewer rows or columns.")
    if not rows:
        if not may_be_empty:
            raise BadInput(f"{url}: the query gives no rows. Check its conditions.")
        return Cells(column_names(names, len(names)), [pd.Series(dtype="str") for _ in names])
    return Cells(column_names(names, len(names)), [as_column(columns.pop(0)) for _ in names])


def _has_more_rows_than(most: int, query: str, engine: sa.Engine, url: str) -> bool:
    rows = sa.text(query.replace(":", r"\:")).columns().subquery()
    first = sa.select(sa.literal_column("1").label("one")).select_from(rows).limit(most + 1).subquery()
    try:
        with _reading(engine, url) as connection:
            return connection.execute(sa.select(sa.func.count()).select_from(first)).scalar_one() > most
    except BadInput:  # not every query can stand inside another; its rows are still counted as they come
        return False


def _engine(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url).difference_update_query(["autocommit"])
        if address.get_backend_name() == "sqlite":
            if not (file := Path(address.database or "")).is_file():
                raise BadInput(f"{url}: there is no file {file.resolve()}. Check the path after sqlite:///.")
            # The authority of a network path moves into the path, since SQLite takes none.
            uri = "file://" + file.resolve().as_uri().removeprefix("file:").replace("///", "/", 1)
            address = address.set(database=uri, query={"mode": "ro", "uri": "true"})
        elif password := os.environ.get(PASSWORD_VARIABLE):
            address = address.set(password=password)
        return sa.create_engine(address, poolclass=sa.NullPool)
    except BadInput:
        raise
    except ImportError as error:
        raise BadInput(f"{url} needs the driver {quoted([error.name or error])}. Install it with pip.") from None
    except sa.exc.ArgumentError, ValueError:
        raise BadInput(
            "The database's URL is not one that SQLAlchemy knows. Write it as postgresql://analyst@server/care or "
            "sqlite:///care.db."
        ) from None


@contextmanager
def _reading(engine: sa.Engine, url: str) -> Iterator[sa.Connection]:
    """Closing the connection rolls its transaction back."""
    problem = f"{url} cannot be opened", f"Check the URL, and the password in {PASSWORD_VARIABLE}."
    try:
        with engine.connect() as connection:
            problem = f"{url}: the query failed", "Try it in the database's own tool. It may only read."
            if engine.dialect.name in _READ_ONLY_TRANSACTIONS:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            yield connection
    except sa.exc.SQLAlchemyError as error:
        reason = str(error.orig if isinstance(error, sa.exc.StatementError) else error)
        if engine.url.password:
            reason = reason.replace(engine.url.password, "***")
        first_line = reason.strip().partition("\n")[0].rstrip(".")
        raise BadInput(f"{problem[0]}: {first_line}. {problem[1]}") from None
