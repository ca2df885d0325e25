"""Puts a table into each real engine that is at hand. `.ci/run` provides them all, and then none may be skipped."""

import os
import sqlite3
from contextlib import closing
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import count

import polars as pl
import pytest

POSTGRES = os.environ.get("FAIRAUDIT_TEST_POSTGRES")
MASTER = os.environ.get("FAIRAUDIT_TEST_SPARK_MASTER", "local[2]")
SQL_TYPES = {pl.String: "text", pl.Int64: "bigint", pl.Float64: "double precision", pl.Float32: "real"}
SPARK = pytest.param("spark", marks=pytest.mark.slow)
_numbers = count()


def need(module):
    if find_spec(module) is None and not POSTGRES:
        pytest.skip(f"needs {module}")
    return import_module(module)


def postgres():
    if not POSTGRES:
        pytest.skip("needs a server: run the tests through .ci/with-postgres")
    return need("psycopg").connect(POSTGRES, autocommit=True)


@cache
def spark():
    """One Spark for all the tests in this process, which fairaudit finds and uses."""
    builder = need("pyspark").sql.SparkSession.builder.master(MASTER)
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2", "spark.driver.host": "127.0.0.1"}
    settings |= {"spark.driver.bindAddress": "127.0.0.1", "spark.executor.memory": "600m"}
    return builder.config(map=settings).getOrCreate()


def _create(name, frame):
    columns = ", ".join(f'"{column}" {SQL_TYPES[kind.base_type()]}' for column, kind in frame.schema.items())
    return f"CREATE TABLE {name} ({columns})"


def stored(engine, frame, folder):
    """The keywords that name this frame in the engine."""
    name = f"people_{os.getpid()}_{next(_numbers)}"
    if engine == "spark":
        spark().createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest())).createTempView(name)
        return {"spark": MASTER, "table": name}
    need("ibis")
    if engine == "postgres":
        with postgres() as connection:
            connection.execute(_create(name, frame))
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in frame.iter_rows():
                    copy.write_row(row)
        return {"url": "${FAIRAUDIT_TEST_POSTGRES}", "table": name}
    path = folder / f"{name}.{engine}"
    with closing((sqlite3 if engine == "sqlite" else need("duckdb")).connect(str(path))) as connection:
        connection.execute(_create(name, frame))
        if engine == "sqlite":
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * frame.width)})", frame.rows())
            connection.commit()
        else:
            connection.from_arrow(frame.to_arrow()).insert_into(name)
    return {"url": f"{engine}://{path}", "table": name}
