"""Where PostgreSQL needs more care than Ibis gives it."""

from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote

import pyarrow as pa

from fairaudit.errors import FairauditError

CONNECT_SECONDS = 15
STAND_IN = "fairaudit_query"
BATCH_ROWS = 50_000


def connect(url: SplitResult) -> Any:
    """Open a read-only connection to the server that the URL names."""
    import ibis

    # Ibis would take a + for a space, in a password or a zone such as Etc/GMT+5, and leave the user's name escaped.
    login = {key: unquote(text) for key, text in (("user", url.username), ("password", url.password)) if text}
    settings = {"connect_timeout": CONNECT_SECONDS, "port": url.port} | dict(parse_qsl(url.query.replace("+", "%2B")))
    connection = ibis.connect(url.geturl(), **settings | login)
    connection.con.read_only = True
    # Ibis sets UTC. This brings back the zone that the server, database, role, PGTZ or URL gave the session.
    with connection.con.transaction():
        connection.con.execute("RESET TimeZone")
    return connection


def stand_in(connection: Any, query: str) -> Any:
    """A table with the query's columns, whose place `fetch` gives to the query. A replica cannot make a view of it."""
    import ibis

    with connection.con.transaction(), connection.con.execute(f"SELECT * FROM ({query}) AS audited LIMIT 0") as cursor:
        described = [(column.name, column.type_display) for column in cursor.description]
    if len(dict(described)) < len(described):
        raise FairauditError("Two columns of the query have one name.", "Rename one of them with AS.")
    return ibis.table({name: connection.compiler.type_mapper.from_string(kind) for name, kind in described}, STAND_IN)


def fetch(connection: Any, table: Any, query: str) -> pa.Table:
    """Run an Ibis table's SQL on the server, with the user's `query` in its stand-in's place.

    Ibis would read through a cursor, and the server runs a cursor's query on one core.
    """
    from psycopg import Error

    schema, batches = table.schema().to_pyarrow(), []
    with connection.con.transaction(), connection.con.cursor() as cursor:
        # After Ctrl-C nobody waits for the result, and the server should not work on. Not every server can check.
        with suppress(Error), connection.con.transaction():
            cursor.execute("SET LOCAL client_connection_check_interval = '2s'")
        rows = cursor.stream(connection.compile(table, limit=None).replace(f'"{STAND_IN}"', f"({query})"))
        while batch := list(islice(rows, BATCH_ROWS)):
            batches.append(pa.RecordBatch.from_struct_array(pa.array(batch, pa.struct(schema))))
    return pa.Table.from_batches(batches, schema)
