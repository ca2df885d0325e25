"""Times `fairaudit measure` with 1,000 strata, beside the plain audit of the same file.

Usage: python benchmarks/strata_speed.py [ROWS]
"""

import sys

import duckdb
from harness import FAIRAUDIT, WORK, print_table, start, time_process

AUDIT = ["--label", "hired", "--favorable", "1", "--sensitive", "sex", "--sensitive", "race"]
COLUMNS = "hash(i, 'a') % 2 AS sex, hash(i * 7 + 1) % 5 AS race, i % 1000 AS job, (random() < 0.4)::INT AS hired"


def main(rows):
    start("measure: 1,000 strata")
    WORK.mkdir(exist_ok=True)
    path = WORK / f"strata_{rows}.csv"
    if not path.exists():
        duckdb.sql(f"SELECT {COLUMNS} FROM range({rows}) AS t(i)").write_csv(str(path))
    command = [FAIRAUDIT, "measure", str(path), *AUDIT]
    plain, strata = (time_process([*command, *more], repeats=3) for more in ([], ["--strata", "job"]))
    print_table(
        ["Plain", "With strata", "Ratio"], [[str(plain), str(strata), f"{strata.seconds / plain.seconds:.2f}x"]]
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
