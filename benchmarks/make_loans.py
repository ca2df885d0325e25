"""Simulated loans, with a gap by sex and by branch. Usage: make_loans.py TARGET ROWS COLUMNS"""

import os
import sys

import numpy as np
import polars as pl

BRANCHES = 1000
PIECE = 500_000


def loans(rows, columns, rng):
    is_male, branch = rng.random(rows) < 0.6, rng.integers(BRANCHES, size=rows)
    income = np.exp(10.4 + 0.3 * is_male + 0.3 * branch / BRANCHES + rng.normal(0, 0.4, rows))
    years, debt = rng.poisson(5 + 3 * is_male), rng.beta(2, 5, rows)
    merit = 2 * (np.log(income) - 10.7) + 0.15 * (years - 7) - 3 * (debt - 0.3) + rng.normal(0, 0.8, rows)
    table = {
        "sex": pl.Series(["Female", "Male"]).gather(is_male.astype(int)),
        "branch": pl.Series([f"B{number:03}" for number in range(BRANCHES)]).gather(branch),
        "income": income.round().astype(int),
        "years": years,
        "debt": debt.round(3),
        "purpose": pl.Series(["car", "home", "study", "travel", "other"]).gather(rng.integers(5, size=rows)),
        "dependants": rng.poisson(1, rows),
        "repaid": pl.Series(["no", "yes"]).gather((merit > 0).astype(int)),
    }
    for i in range(columns - len(table)):
        noise = rng.normal(size=rows) + 0.05 * merit * (i % 7 == 0)
        is_text = i % 4 == 0
        table[f"x{i}"] = pl.Series(list("abcdef")).gather((noise * 2).astype(int) % 6) if is_text else noise.round(1)
    return pl.DataFrame(table)


if __name__ == "__main__":
    target, rows, columns = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    rng = np.random.default_rng(0)
    with open(target + ".partial", "wb") as file:
        for start in range(0, rows, PIECE):
            loans(min(PIECE, rows - start), columns, rng).write_csv(file, include_header=not start)
    os.replace(target + ".partial", target)
