"""Paths, DataFrames and start-up, on Spark in local mode or on the master in FAIRAUDIT_TEST_SPARK_MASTER."""

import gzip

import polars as pl
import pytest
from support.engines import MASTER, need, spark
from support.tables import HIRING, HIRING_FLAGS, selections, tallies

import fairaudit

EXPECTED = {"Male": (48, 80), "Female": (12, 40)}
PEOPLE = selections(EXPECTED).with_columns(branch=pl.lit("007"), note=pl.lit('said "no",\nthen left'))
CSV = PEOPLE.write_csv()

pytestmark = pytest.mark.slow


def measured(path, **options):
    spark()
    return fairaudit.measure(path, spark=MASTER, **HIRING | options)


def test_a_dataframe_with_awkward_names_and_types_is_data():
    frame = spark().sql(
        "SELECT if(id < 80, 'Male', 'Female') AS `the.sex`, id < 48 OR id >= 108 AS `hired?`, 1 AS a, 2 AS A,"
        " map('k', id) AS extra, cast(id AS decimal(9, 2)) AS pay, null AS nothing FROM range(120)"
    )
    roles = {"label": "hired?", "favorable": True, "sensitive": "the.sex"}
    assert tallies(fairaudit.measure(frame, **roles, missingness=True).audit, "the.sex") == EXPECTED
    assert fairaudit.evaluate(frame, **roles, sample_rows=100, models="decision_tree").rows.used == 100


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("people [1].csv", CSV.encode()),
        ("people.csv", b"\xef\xbb\xbf" + PEOPLE.write_csv(separator=";", line_terminator="\r\n").encode()),
        ("people.tsv.gz", gzip.compress(PEOPLE.write_csv(separator="\t").encode())),
        ("people.jsonl", PEOPLE.write_ndjson().encode()),
    ],
    ids=["brackets", "excel", "compressed", "lines"],
)
def test_text_files_give_the_same_figures(write, name, content):
    audit = measured(write(content, name), sensitive=["sex", "branch"]).audit
    assert tallies(audit) == EXPECTED and audit.group(branch="007").n == 120


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Šárka €", "Œuvre"]),
        ("latin-1", ["Zürich", "Zörich"]),
        ("mac_roman", ["Zürich", "Zörich"]),
        ("windows-1251", ["Москва", "Київ"]),
        ("cp932", ["表①", "ポ㈱"]),
        ("utf-8-sig", ["Zürich", "東京"]),
        ("utf-16", ["Zürich", "上海"]),
        ("utf-16-le", ["Zürich", "上海"]),
    ],
)
def test_an_encoding_gives_the_embedded_readers_groups(write, encoding, words):
    text = PEOPLE.with_columns(pl.col("sex").replace(list(EXPECTED), words)).write_csv(quote_style="always")
    path, settings = write(text.encode(encoding)), spark().conf.getAll
    options = HIRING | {"encoding": encoding, "privileged": {"sex": words[0]}}
    there, here = measured(path, **options), fairaudit.measure(path, **options)
    assert tallies(there.audit) == tallies(here.audit) == dict(zip(words, EXPECTED.values(), strict=True))
    assert spark().conf.getAll == settings and spark().active() is spark()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_no_part_of_the_header(write, encoding):
    path = write(("\ufeff" + PEOPLE.write_csv(separator="\t", line_terminator="\r\n")).encode(encoding))
    assert tallies(measured(path, encoding=encoding).audit) == EXPECTED


def test_a_wrong_encoding_is_refused_however_late_it_shows(write):
    path = write(("sex,hired\n" + "Male,yes\nFemale,no\n" * 5000 + "Féminin,no\n").encode("cp1252"))
    with pytest.raises(fairaudit.FairauditError, match="cannot be read as UTF-8"):
        measured(path)
    with pytest.raises(fairaudit.FairauditError, match="no encoding"):
        measured(path, encoding="ansi-ish")


def test_filler_is_skipped_and_counted(write):
    report = measured(write(CSV + ",,,\n" + CSV))
    assert (report.rows.used, report.rows.skipped) == (240, {"empty rows": 1, "repeats of the header": 1})


def test_partitioned_folders_are_one_table(tmp_path):
    PEOPLE.write_parquet(tmp_path / "parquet", partition_by="sex")
    assert tallies(measured(tmp_path / "parquet").audit) == EXPECTED
    spark().read.parquet(str(tmp_path / "parquet")).write.partitionBy("sex").orc(str(tmp_path / "orc"))
    assert tallies(measured(tmp_path / "orc").audit) == EXPECTED
    frame = spark().read.orc(str(tmp_path / "orc")).drop("note")
    frame.write.partitionBy("sex").csv(str(tmp_path / "csv"), header=True)
    report = measured(tmp_path / "csv")
    assert (tallies(report.audit), report.rows.skipped) == (EXPECTED, {})


def test_files_whose_headers_differ_are_refused(write, tmp_path):
    write(CSV, "parts/a.csv")
    write(PEOPLE.select("hired", "sex", "branch", "note").write_csv(), "parts/b.csv")
    with pytest.raises(fairaudit.FairauditError, match="same header"):
        measured(tmp_path / "parts")


@pytest.mark.parametrize("row", ["Male,yes,007,Confidential,extra", "Confidential,yes", 'Male,yes,"Confidential'])
def test_a_ragged_row_is_an_error_that_does_not_quote_it(write, row):
    with pytest.raises(fairaudit.FairauditError, match="ragged") as raised:
        measured(write(CSV + row + "\n"))
    assert "Confidential" not in str(raised.value)


def test_a_title_is_refused_and_not_read_as_the_header(write):
    with pytest.raises(fairaudit.FairauditError, match="lines above the header"):
        measured(write("Applicants, 2030\n" + CSV))


def test_the_command_starts_and_stops_its_own_spark(python, write, tmp_path):
    need("pyspark")
    PEOPLE.write_parquet(tmp_path / "people.parquet")
    config = write(f"dataset: {{path: people.parquet, spark: {{master: '{MASTER}'}}}}", "audit.yaml")
    done = python("-m", "fairaudit", "gate", "--config", config, *HIRING_FLAGS, "--min-di", "0.8", "--json", "-")
    assert (done.code, done.report["verdict"], done.report["rows"]["used"]) == (1, "fail", 120)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["audit.yaml", "people.parquet"]


def test_a_delta_table_is_not_read_as_plain_parquet(write, tmp_path):
    write("{}", "table/_delta_log/00000000000000000000.json")
    PEOPLE.write_parquet(tmp_path / "table" / "part-0.parquet")
    with pytest.raises(fairaudit.FairauditError, match="delta"):
        measured(f"file://{tmp_path}/table")
