"""A query selects the rows, and a timestamp falls on the day, that the user's own client shows."""

from contextlib import closing
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from support.engines import POSTGRES, need, postgres, spark
from support.tables import HIRING

import fairaudit
from fairaudit.config.load import load_config
from fairaudit.io.opening import open_source

# One row an hour, for four days from midnight in UTC.
HOURS = """
    CREATE TABLE hours AS SELECT
        CASE WHEN n % 2 = 0 THEN 'Male' ELSE 'Female' END AS sex, CASE WHEN n % 3 = 0 THEN 'yes' ELSE 'no' END AS hired,
        timestamptz '2030-01-01 00:00:00+00' + n * interval '1 hour' AS applied
    FROM generate_series(0, 95) AS hours(n)
"""
QUERY = "SELECT * FROM hours WHERE applied >= '2030-01-03'"


def fetched_times(data=None, **named):
    with open_source(data, load_config(None, named).dataset) as source:
        return sorted(source.read(["applied"])["applied"])


@pytest.fixture
def zoned():
    """The URL of a database that holds the hours."""
    with postgres() as connection:
        connection.execute("CREATE DATABASE zoned")
        url = urlsplit(POSTGRES)._replace(path="/zoned").geturl()
        with need("psycopg").connect(url) as own:
            own.execute(HOURS)
        yield url
        connection.execute("DROP DATABASE zoned WITH (FORCE)")


@pytest.mark.parametrize(
    ("setting", "pgtz", "options", "rows"),
    [
        ("DATABASE zoned SET TimeZone = 'America/Los_Angeles'", None, "", 40),
        ("ROLE CURRENT_USER IN DATABASE zoned SET TimeZone = 'Asia/Tokyo'", None, "", 57),
        ("DATABASE zoned SET TimeZone = 'Asia/Tokyo'", "America/New_York", "", 43),
        ("DATABASE zoned SET DateStyle = 'German'", None, "?options=-c%20TimeZone%3DEtc/GMT+3", 45),
    ],
    ids=["database", "role", "variable", "url"],
)
def test_postgres_keeps_the_users_zone(zoned, monkeypatch, setting, pgtz, options, rows):
    with postgres() as connection:
        connection.execute(f"ALTER {setting}")
    if pgtz:
        monkeypatch.setenv("PGTZ", pgtz)
    url = zoned + options
    with need("psycopg").connect(url) as own:
        shown = own.execute(f"SELECT to_char(applied, 'YYYY-MM-DD HH24:MI') FROM ({QUERY}) AS q ORDER BY 1").fetchall()
    times = [datetime.fromisoformat(text) for (text,) in shown]
    assert fairaudit.measure(url, query=QUERY, **HIRING).rows.used == len(times) == rows
    assert fetched_times(url, query=QUERY) == fetched_times(url, table="hours")[-rows:] == times


@pytest.mark.slow
def test_duckdb_keeps_the_machines_zone(python, tmp_path, monkeypatch):
    need("ibis")
    with closing(need("duckdb").connect(str(tmp_path / "hr.duckdb"))) as connection:
        connection.execute(HOURS)
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    script = f"""
from fairaudit.config.load import load_config
from fairaudit.io.opening import open_source
with open_source("hr.duckdb", load_config(None, {{"query": {QUERY!r}}}).dataset) as source:
    print(source.height(), source.read()["applied"].min())
"""
    assert python("-c", script).out.strip() == "40 2030-01-03 00:00:00"


@pytest.mark.slow
def test_spark_keeps_the_sessions_zone():
    session = spark().newSession()
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    hours = session.sql("SELECT timestamp_seconds(1893456000 + 3600 * id) AS applied FROM range(96)")
    times = fetched_times(hours.where("applied >= '2030-01-03'"))
    assert (len(times), times[0]) == (40, datetime(2030, 1, 3))
    assert session.conf.get("spark.sql.session.timeZone") == "America/Los_Angeles"
