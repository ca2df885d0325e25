"""Connections, queries, odd types and credentials."""

import sqlite3
from contextlib import closing
from urllib.parse import quote, urlsplit

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.engines import POSTGRES, need, postgres, stored
from support.tables import HIRING, HIRING_FLAGS, selections, tallies

import fairaudit
from fairaudit.config.urls import filled_in, has_written_secret, scrubbed, without_credentials
from fairaudit.io.source import Source

PEOPLE = selections({"Male": (48, 80), "Female": (12, 40)})
EXPECTED = {"Male": (48, 80), "Female": (12, 40)}
PASSWORD = "s3cr+et/p@ss #w?rd%41"


@given(st.text("abc/?#@:;=&% +", min_size=1))
def test_no_part_of_a_password_is_shown_whatever_its_marks(marks):
    url = f"postgresql://reader:Zq{marks}Zq@db.example/hr?sslmode=require"
    assert has_written_secret(url)
    assert without_credentials(url) in ("postgresql://db.example/hr", "postgresql://")
    assert "Zq" not in scrubbed(f"could not use {url}", url)


@pytest.mark.parametrize(
    "dataset",
    [
        "{url: 'postgresql://reader:hunter2@127.0.0.1/hr', table: a}",
        "{url: 'snowflake://account/hr?private_key_passphrase=hunter2', table: a}",
        "'postgresql://reader:hunter2@127.0.0.1/hr'",
        "{spark: local, path: 's3a://key:hunter2@bucket/people'}",
    ],
)
def test_a_config_may_not_hold_a_password(cli, write, dataset):
    done = cli("measure", "--config", write(f"dataset: {dataset}", "audit.yaml"))
    assert (done.code, "Write ${NAME}" in done.err, "hunter2" in done.err) == (2, True, False)


def test_variables_fill_a_url(monkeypatch):
    monkeypatch.setenv("WORD", "a/b@c")
    monkeypatch.setenv("WHOLE", "postgresql://a:b@host/hr\n")
    assert filled_in("postgresql://me:${WORD}@host/hr") == "postgresql://me:a%2Fb%40c@host/hr"
    assert filled_in("${WHOLE}") == "postgresql://a:b@host/hr"
    with pytest.raises(fairaudit.FairauditError, match="UNSET_NAME is not set"):
        filled_in("${UNSET_NAME}")


def test_without_the_extra_the_error_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setattr("fairaudit.io.remote.find_spec", lambda module: None)
    assert 'pip install ".[sql]"' in cli("measure", "sqlite://people.db").err
    assert 'pip install ".[spark]"' in cli("measure", "--spark", "local", "--table", "people").err


def test_a_query_is_never_passed_over_for_a_file(cli, applicants_csv):
    done = cli("measure", applicants_csv, "--query", "SELECT * FROM t WHERE years > 3")
    assert (done.code, "for a database or Spark" in done.err) == (2, True)


def test_a_web_address_is_not_fetched(cli):
    done = cli("measure", "https://me:hunter2@127.0.0.1/people.csv")
    assert (done.code, "download it" in done.err, "hunter2" in done.err) == (2, True, False)


@pytest.mark.parametrize("engine", ["postgres", "sqlite", "duckdb"])
def test_a_query_chooses_rows_and_may_change_nothing(engine, tmp_path):
    named = stored(engine, PEOPLE, tmp_path)
    url, table = named["url"], named["table"]
    query = f"WITH kept AS (SELECT * FROM {table} WHERE sex LIKE '%ale') SELECT sex, hired FROM kept; -- all"
    assert tallies(fairaudit.measure(url=url, query=query, **HIRING).audit) == EXPECTED
    for change in (
        f"DELETE FROM {table}",
        f"SELECT 1; DROP TABLE {table}",
        f"WITH gone AS (DELETE FROM {table} RETURNING *) SELECT * FROM gone",
        f"SELECT * INTO copied FROM {table}",
    ):
        with pytest.raises(fairaudit.FairauditError, match="one SELECT"):
            fairaudit.measure(url=url, query=change, **HIRING)
    assert fairaudit.measure(url=url, table=table.upper(), **HIRING).rows.used == 120


def test_a_sqlite_file_holds_any_value_in_any_column(cli, tmp_path):
    need("ibis")
    with closing(sqlite3.connect(tmp_path / "hr.db")) as connection, connection:
        connection.execute("CREATE TABLE people (sex TEXT, hired INTEGER, untyped)")
        rows = [("Male", 1, None), ("Male", 0, 1), ("Female", "n/a", "x"), ("Female", "", 2.5), ("Female", 1, 3)]
        connection.executemany("INSERT INTO people VALUES (?, ?, ?)", rows)
    women = cli("measure", "hr.db", "--json", "-").report["audit"]["attributes"][0]["groups"][0]
    assert (women["n"], women["counts"]["decided"], women["counts"]["selected"]) == (3, 1, 1)
    assert cli("measure", "absent.db").code == 2 and not (tmp_path / "absent.db").exists()
    assert cli("init", "hr.db").code == cli("measure", "--config", "fairaudit.yaml").code == 0


def test_an_ibis_table_is_data():
    table = need("ibis").duckdb.connect().create_table("people", PEOPLE.to_arrow())
    assert tallies(fairaudit.measure(table, **HIRING).audit) == EXPECTED


@pytest.fixture(scope="module")
def reader():
    """The address of a server with a schema of odd types, and a user who may only read it."""
    with postgres() as connection:
        connection.execute(
            f"""
            DROP SCHEMA IF EXISTS hr CASCADE; DROP ROLE IF EXISTS "r3ader@corp";
            CREATE ROLE "r3ader@corp" LOGIN PASSWORD '{PASSWORD}';
            CREATE SCHEMA hr; CREATE TYPE hr.sex AS ENUM ('Female', 'Male');
            CREATE TABLE hr."People" AS SELECT
                gen_random_uuid() AS id, (CASE WHEN n % 3 = 0 THEN 'Female' ELSE 'Male' END)::hr.sex AS sex,
                (CASE WHEN n % 2 = 0 THEN 'yes' ELSE 'no' END)::char(5) AS hired, n % 5 = 0 AS referred,
                n / 7.0 AS ratio, (n * 1.5)::numeric(9, 2) AS pay, 10::numeric ^ 19 + n AS account, n::money AS fee,
                '{{"a": 1}}'::json AS extra, ARRAY[n % 2] AS tags, date '2030-01-01' + n AS applied, point(0, 1) AS spot
            FROM generate_series(1, 600) AS n;
            CREATE SEQUENCE hr.tickets;
            GRANT USAGE ON SCHEMA hr TO "r3ader@corp"; GRANT SELECT ON hr."People" TO "r3ader@corp";
            """
        )
    return f"127.0.0.1:{urlsplit(POSTGRES).port}/postgres"


def test_odd_types_are_audited_and_rebalanced(reader):
    pay = fairaudit.measure(POSTGRES, table="hr.people", sensitive="sex", numeric_outcome="pay").audit
    assert pay.group(sex="Female").metrics["mean"].value == pytest.approx(1.5 * 301.5)
    result = fairaudit.rebalance(
        POSTGRES, query='SELECT * FROM hr."People"', **HIRING, strategy="equal", models="decision_tree"
    )
    real = pl.from_pandas(result.data[~result.data["_synthetic"]])
    assert real.height == real["account"].n_unique() == 480


def test_postgres_is_read_in_a_read_only_transaction(reader):
    with pytest.raises(fairaudit.FairauditError, match="read-only transaction"):
        fairaudit.measure(POSTGRES, query="SELECT * FROM hr.\"People\" WHERE nextval('hr.tickets') > 0", **HIRING)


@pytest.mark.parametrize("given_as", ["config", "argument", "driver"])
@pytest.mark.parametrize("fault", [None, "password", "table", "database"])
def test_credentials_reach_no_report_log_or_error(cli, write, monkeypatch, tmp_path, reader, given_as, fault):
    password = PASSWORD + "x" if fault == "password" else PASSWORD
    address = reader + "x" if fault == "database" else reader
    monkeypatch.setenv("PGPASSWORD" if given_as == "driver" else "DB_PASSWORD", password)
    monkeypatch.setenv("PGUSER", "r3ader@corp" if given_as == "driver" else "")
    login = "" if given_as == "driver" else "r3ader%40corp:${DB_PASSWORD}@"
    source = ["--config", write(f"dataset: {{url: 'postgresql://{login}{address}'}}", "audit.yaml")]
    if given_as == "argument":
        source = [f"postgresql://r3ader%40corp:{quote(password, safe='')}@{address}"]
    table = "hr.tickets" if fault == "table" else "hr.People"
    outputs = ("--json", "out/a.json", "--html", "out/a.html", "--junit", "out/a.xml", "--log", "out/log.jsonl")
    done = cli("gate", *source, "--table", table, *HIRING_FLAGS, "--min-di", "0.8", *outputs)
    assert done.code == (2 if fault else 0)
    shown = done.out + done.err + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "127.0.0.1" in shown and "s3cr" not in shown and "r3ader" not in shown


def test_an_unescaped_password_is_refused_unseen(cli, reader):
    done = cli("measure", f"postgresql://me:{PASSWORD}@{reader}", "--table", "hr.People")
    assert (done.code, "percent-encoding" in done.err, "s3cr" in done.err, "rd%41" in done.err) == (
        2,
        True,
        False,
        False,
    )


def test_init_leaves_the_password_to_the_environment(cli, tmp_path, monkeypatch, reader):
    assert cli("init", POSTGRES, "--table", "hr.People").code == 0
    assert urlsplit(POSTGRES).password not in (tmp_path / "fairaudit.yaml").read_text()
    monkeypatch.setenv("DATABASE_URL", POSTGRES)
    assert cli("measure", "--config", "fairaudit.yaml", "--json", "-").report["rows"]["used"] == 600


def test_a_database_file_is_never_written_over(cli, write, tmp_path, monkeypatch):
    before = write("rows", "people.db").read_bytes()
    monkeypatch.setenv("PEOPLE", f"sqlite://{tmp_path}/people.db")
    for source in (["sqlite://people.db"], ["--config", write("dataset: {url: '${PEOPLE}'}", "audit.yaml")]):
        assert "is an input" in cli("measure", *source, "--json", "people.db").err
    assert (tmp_path / "people.db").read_bytes() == before


@pytest.mark.parametrize(
    ("engine", "condition"),
    [
        ("sqlite", "sex LIKE '%MALE'"),
        ("sqlite", "CAST(3 AS NUMERIC) / 2 = 0x1"),
        ("postgres", r"sex ~ E'\\w'"),
        ("duckdb", "sex ILIKE '%MALE' OR sex = ';'"),
    ],
)
def test_a_query_means_what_it_does_in_the_database(engine, condition, tmp_path):
    named = stored(engine, PEOPLE, tmp_path)
    query = f"-- all\nSELECT * FROM {named['table']} WHERE {condition} ;"
    assert tallies(fairaudit.measure(url=named["url"], query=query, **HIRING).audit) == EXPECTED


def test_sqlite_keeps_every_digit(tmp_path):
    scores = pl.DataFrame({"sex": ["Male", "Female"] * 2, "score": [0.7, 0.7 - 1e-16, 0.9, None]})
    report = fairaudit.measure(**stored("sqlite", scores, tmp_path), sensitive="sex", score="score", threshold=0.7)
    assert tallies(report.audit) == {"Male": (2, 2), "Female": (0, 2)}


@pytest.mark.parametrize(
    "arguments",
    [
        ["host=127.0.0.1 user=reader password=hunter2"],
        [" postgresql://reader:hunter2@127.0.0.1/hr"],
        ["reader:hunter2@127.0.0.1/hr"],
        ["people.csv", "postgresql://reader:hunter2@127.0.0.1/hr"],
        ["--config", "postgresql://reader:hunter2@127.0.0.1/hr"],
    ],
)
def test_a_mistyped_connection_string_is_not_shown_or_logged(cli, tmp_path, arguments):
    done = cli("measure", *arguments, "--log", "log.jsonl")
    shown = done.err + "".join(path.read_text() for path in tmp_path.iterdir())
    assert (done.code, "hunter2" in shown, "reader" in shown) == (2, False, False)


def test_the_input_checks_fetch_only_the_rows_and_columns_that_they_read(tmp_path, monkeypatch):
    frame = selections({"Male": (3000, 6000), "Female": (3000, 6000)})
    frame = frame.with_columns(email=pl.format("p{}@example.org", pl.int_range(pl.len())))
    fetched, collect = [], Source.collect

    def recording(source, query):
        fetched.append(collect(source, query))
        return fetched[-1]

    monkeypatch.setattr(Source, "collect", recording)
    fairaudit.measure(**stored("sqlite", frame, tmp_path), **HIRING)
    with_emails = [(rows.height, set(rows.columns)) for rows in fetched if "email" in rows.columns]
    assert with_emails == [(2000, {"sex", "hired", "email"}), (10_000, {"sex", "email"})]
