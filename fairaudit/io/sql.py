"""Opens a table or a query in a SQL database, through Ibis."""

from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.config.urls import filled_in, without_credentials
from fairaudit.errors import FairauditError, listing, quoted, suggestion
from fairaudit.io import postgres
from fairaudit.io.remote import engine_errors, from_arrow, remote_source, require_extra
from fairaudit.io.source import FRAME_NAME, Lazy, Remote, Source
from fairaudit.spelling import value_key

NO_DATABASES = ("http", "https", "ftp", "s3", "s3a", "gs", "hdfs", "abfs", "abfss", "wasbs", "dbfs", "file")
FLOAT_DIGITS = 15
EXACT_TEXT = "fairaudit_text"
QUERY_FIX = "Check the table or query, and that this user may read it."


def open_database(location: str, kind: str | None, dataset: Dataset, closing: ExitStack) -> Source:
    """Connect to a database, and open the dataset's table or query.

    `location` is a URL, or the path of a database file of this `kind`.
    """
    if kind:
        url, place = f"{kind}://{location}", location
    else:
        url = filled_in(location)
        place = without_credentials(url)
    connection = _connect(url, place)
    closing.callback(_disconnect, connection)
    what = "The query" if dataset.query else "The table"
    with engine_errors(f"Cannot read {what.lower()} in {place}", QUERY_FIX, url):
        if dataset.query:
            return _open_query(connection, _one_select(dataset.query, connection.dialect), f"{what} in {place}", url)
        title, table = _table(connection, dataset.table, place)
        return open_ibis(table, f"{title} in {place}", url)


def open_ibis(table: Any, name: str = FRAME_NAME, url: str = "") -> Source:
    """Make a source of an Ibis table, whose queries then run in its database."""
    with engine_errors(f"Cannot read {name}", "Pass a table that belongs to a connection.", url):
        return _source(table.get_backend(), table, name, url)


def _source(connection: Any, table: Any, name: str, url: str, written_query: str = "") -> Source:
    if connection.name == "sqlite":
        connection.con.create_function(EXACT_TEXT, 1, lambda value: None if value is None else str(value))

    def columns(positions: dict[str, int]) -> Any:
        return table.select(**{new: _plain(table[i], connection.name) for new, i in positions.items()})

    def fetch(query: Lazy) -> pl.DataFrame:
        with engine_errors(f"Cannot read {name}", QUERY_FIX, url):
            if connection.name == "postgres":
                return from_arrow(postgres.fetch(connection, query.to_native(), written_query))
            return from_arrow(query.to_native().to_pyarrow(limit=None))

    return remote_source(name, table.columns, columns, Remote(fetch))


def _plain(column: Any, engine: str) -> Any:
    """The column in a type that can be grouped, sorted and fetched without loss: its own, or else text."""
    kind = column.type()
    if engine == "sqlite":
        if kind.is_floating() or kind.is_decimal():
            return _exact_text()(column)
        # A declared type binds nothing there, and Ibis would skip the cast of a column that is declared as text.
        return column.cast("binary").cast("string") if kind.is_string() else column.cast("string")
    if kind.is_decimal() and kind.precision and kind.precision <= FLOAT_DIGITS:
        return column.cast("float64" if kind.scale else "int64")
    if kind.is_timestamp() and kind.timezone:
        # The time on the session's clock, as the user's client shows it. Fetched with its zone, it would be in UTC.
        return column.cast(kind.copy(timezone=None))
    is_plain = kind.is_boolean() or kind.is_integer() or kind.is_floating() or kind.is_date() or kind.is_timestamp()
    return column if is_plain else column.cast("string")


@cache
def _exact_text() -> Any:
    """SQLite's own cast keeps only 15 digits."""
    import ibis

    def text(value) -> str: ...  # type: ignore[no-untyped-def, empty-body]

    return ibis.udf.scalar.builtin(text, name=EXACT_TEXT)


def _connect(url: str, place: str) -> Any:
    scheme, mark, rest = url.partition("://")
    scheme = scheme.lower().removeprefix("jdbc:").partition("+")[0].replace("postgresql", "postgres")
    if not mark or scheme in NO_DATABASES:
        raise FairauditError(
            f"{place if mark else 'The URL'} is not a database's address.",
            "Give one such as postgresql://host/name. To read a file, download it, or add --spark MASTER.",
        )
    require_extra("ibis", "sql", "A SQL database")
    import ibis

    fix = f"Check the URL, the credentials, and that the driver is there: pip install 'ibis-framework[{scheme}]'"
    if scheme in ("sqlite", "duckdb"):
        if not Path(rest).is_file():  # Connecting would make it.
            raise FairauditError(f"The file {rest} does not exist.", "Check the path and its spelling.")
        with engine_errors(f"Cannot open {place}", fix):
            return _connect_sqlite(rest) if scheme == "sqlite" else _connect_duckdb(rest)
    with engine_errors("The URL cannot be read", "Write it as postgresql://user@host:5432/name.", cause=_no_cause):
        if "@" in rest.removeprefix((parts := urlsplit(f"{scheme}://{rest}")).netloc) or parts.port == 0:
            raise ValueError
    if scheme != "postgres":
        with engine_errors(f"Cannot connect to {place}", fix, url):
            return ibis.connect(parts.geturl())
    with engine_errors(f"Cannot connect to {place}", "Check the URL, the credentials, and that the server is up.", url):
        return postgres.connect(parts)


def _no_cause(error: Exception) -> str:
    """The parser's own message could quote a piece of the password."""
    return "its port is no number, or its password has a mark such as / ? # or @ that needs percent-encoding"


def _connect_sqlite(path: str) -> Any:
    import sqlite3

    import ibis

    connection = ibis.sqlite.from_connection(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True))
    # Ibis turns this on, which changes the rows of the user's own views and queries.
    connection.con.execute("PRAGMA case_sensitive_like = OFF")
    return connection


def _connect_duckdb(path: str) -> Any:
    import ibis

    connection = ibis.duckdb.connect(path, read_only=True)
    # Ibis sets UTC, where DuckDB's own client uses the machine's zone.
    connection.con.execute("RESET TimeZone")
    return connection


def _disconnect(connection: Any) -> None:
    with suppress(Exception):  # The work is done, or its own error is on the way.
        connection.disconnect()


def _table(connection: Any, given: str | None, place: str) -> tuple[str, Any]:
    from ibis.common.exceptions import TableNotFound

    if given is None:
        if len(titles := connection.list_tables()) != 1:
            raise FairauditError(f"{place} has the tables {listing(titles)}.", "Add --table NAME, or --query SQL.")
        given = str(titles[0])
    *within, title = (part.strip('"') for part in given.split("."))
    database = tuple(within) if len(within) > 1 else next(iter(within), None)
    with suppress(TableNotFound):
        return given, connection.table(title, database=database)
    titles = connection.list_tables(database=database)
    if len(matching := [each for each in titles if value_key(each) == value_key(title)]) != 1:
        raise FairauditError(f"{place} has no table {quoted(given)} that this user can see.", suggestion(title, titles))
    return given, connection.table(matching[0], database=database)


def _one_select(query: str, dialect: Any) -> str:
    """The query as it was written, up to its last word."""
    from sqlglot import TokenType, exp, parse, tokenize

    statements = [each for each in parse(query, read=dialect) if not isinstance(each, exp.Semicolon | None)]
    only = statements[0] if len(statements) == 1 else None
    if not isinstance(only, exp.Query) or only.find(exp.DML, exp.DDL, exp.Into):
        raise FairauditError("The query must be one SELECT that changes nothing.", "Remove the other statements.")
    words = [token for token in tokenize(query, read=dialect) if token.token_type != TokenType.SEMICOLON]
    return query[words[0].start : words[-1].end + 1]


def _open_query(connection: Any, query: str, name: str, url: str) -> Source:
    """Ibis would parse the query and write it anew, which can change its rows. These engines get the user's text."""
    if connection.name == "postgres":
        return _source(connection, postgres.stand_in(connection, query), name, url, query)
    if connection.name in ("sqlite", "duckdb"):
        connection.con.execute(f"CREATE TEMPORARY VIEW fairaudit_query AS {query}")
        database = "temp" if connection.name == "sqlite" else None
        return _source(connection, connection.table("fairaudit_query", database=database), name, url)
    return _source(connection, connection.sql(query), name, url)
