"""Times `measure` on PostgreSQL and on Spark beside a bare count in the same engine, and `evaluate` on their samples.

Usage: .ci/with-postgres python benchmarks/source_speed.py [ROWS]
"""

import os
import sys

import psycopg
from harness import FAIRAUDIT, adult_file, print_table, start, time_process
from measure_speed import AUDIT

URL = os.environ["FAIRAUDIT_TEST_POSTGRES"]
NUMBERS = ("age", "fnlwgt", "education-num", "capital-gain", "capital-loss", "hours-per-week")
BARE_SQL = """
import psycopg, sys
psycopg.connect(sys.argv[1]).execute("SELECT sex, race, income, count(*) FROM adults GROUP BY 1, 2, 3").fetchall()
"""
BARE_SPARK = """
import pyspark.sql, sys
spark = pyspark.sql.SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.read.parquet(sys.argv[1]).groupBy("sex", "race", "income").count().collect()
"""


def load(path):
    with psycopg.connect(URL, autocommit=True) as connection, path.open() as file:
        names = file.readline().strip().split(",")
        columns = ", ".join(f'"{name}" {"int" if name in NUMBERS else "text"}' for name in names)
        connection.execute(f"DROP TABLE IF EXISTS adults; CREATE UNLOGGED TABLE adults ({columns})")
        with connection.cursor().copy("COPY adults FROM STDIN (FORMAT csv)") as copy:
            while text := file.read(1 << 20):
                copy.write(text)
        connection.execute("VACUUM ANALYZE adults")


def main(rows=10_000_000):
    start(f"measure and evaluate on {int(rows):,} rows")
    load(adult_file(int(rows)))
    parquet = str(adult_file(int(rows), ".parquet"))
    table = []
    for engine, source, bare in (
        ("PostgreSQL", [URL, "--table", "adults"], [BARE_SQL, URL]),
        ("Spark, on Parquet", [parquet, "--spark", "local[*]"], [BARE_SPARK, parquet]),
    ):
        floor = time_process([sys.executable, "-c", *bare], repeats=3)
        ours = time_process([FAIRAUDIT, "measure", *source, *AUDIT], repeats=3)
        trained = time_process([FAIRAUDIT, "evaluate", *source, *AUDIT], repeats=1, limit=600)
        table.append([engine, str(ours), str(floor), f"{ours.seconds / floor.seconds:.2f}x", str(trained)])
    print_table(["Engine", "measure", "Bare count", "Ours / bare", "evaluate, on a sample"], table)


if __name__ == "__main__":
    main(*sys.argv[1:])
