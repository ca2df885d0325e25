"""Times an audit with controls beside the same regression in statsmodels, as whole processes that read one CSV file.

Usage: python benchmarks/adjusted_speed.py [ROWS] [RUNS]

The times are CPU seconds (user and system), the least of RUNS. Both sides keep matrix algebra to one thread, since
waiting threads would count as CPU time. statsmodels must be installed.
"""

import json
import math
import os
import resource
import subprocess
import sys

import numpy as np
import polars as pl
from harness import WORK, print_table, start

CONTROLS = ["income", "debt_ratio", "years", "product", "region"]
PEER = """
import sys, numpy as np, pandas as pd, statsmodels.formula.api as smf
frame = pd.read_csv(sys.argv[1])
terms = "C(race, Treatment('White')) + {controls}"
{fit}
print(fit.params.filter(like="Black").item())
"""
JOBS = {
    "Decisions": (
        ["--label", "approved", "--favorable", "1"],
        "fit = smf.logit('approved ~ ' + terms, frame).fit(disp=0); fit.conf_int()",
        lambda metrics: math.log(metrics["adjusted_odds_ratio"]["value"]),
    ),
    "Amounts": (
        ["--numeric-outcome", "pay"],
        "fit = smf.ols('np.log(pay) ~ ' + terms, frame).fit(cov_type='HC3'); fit.conf_int()",
        lambda metrics: math.log1p(metrics["adjusted_gap_percent"]["value"] / 100),
    ),
}


def make_file(rows):
    """Two of the controls are continuous, so hardly any two rows are alike."""
    path, rng = WORK / f"adjusted_{rows}.csv", np.random.default_rng(0)
    race = rng.choice(4, rows, p=[0.6, 0.15, 0.15, 0.1])
    income, debt = rng.lognormal(11 - 0.1 * race, 0.5).round(), rng.beta(3, 5, rows).round(3)
    years, product, region = (rng.integers(0, levels, rows) for levels in (40, 5, 12))
    merit = income / 80_000 - 3 * debt + years / 40 + product / 5 + region / 20 - 0.3 * (race == 1)
    columns = {
        "race": pl.Series(["White", "Black", "Asian", "Other"]).gather(race),
        "income": income,
        "debt_ratio": debt,
        "years": years,
        "product": "p" + pl.Series(product).cast(str),
        "region": "r" + pl.Series(region).cast(str),
        "approved": 1 * (merit + rng.logistic(size=rows) > 0),
        "pay": rng.lognormal(10.5 + merit / 5, 0.2).round(),
    }
    WORK.mkdir(exist_ok=True)
    pl.DataFrame(columns).write_csv(path)
    return str(path)


def cpu_time(runs, *arguments):
    """The seconds that Python takes with these arguments, and what it prints."""
    times = []
    for _ in range(int(runs)):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times), done.stdout


def main(rows=1_000_000, runs=3):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    start("measure with controls, beside statsmodels")
    path, report, table = make_file(int(rows)), WORK / "adjusted.json", []
    audit = ["-m", "fairaudit", "measure", path, "--sensitive", "race", "--privileged", "race=White"]
    audit += [part for name in CONTROLS for part in ("--control", name)]
    for title, (flags, fit, coefficient) in JOBS.items():
        ours, _ = cpu_time(runs, *audit, *flags, "--json", str(report))
        peer, printed = cpu_time(runs, "-c", PEER.format(controls=" + ".join(CONTROLS), fit=fit), path)
        groups = json.loads(report.read_text())["audit"]["attributes"][0]["groups"]
        metrics = next(group["metrics"] for group in groups if group["values"]["race"] == "Black")
        apart = abs(coefficient(metrics) - float(printed))
        table.append([title, f"{ours:.2f} s", f"{peer:.2f} s", f"{peer / ours:.1f}x", f"{apart:.0e}"])
    print_table(["Audit", "fairaudit", "statsmodels", "statsmodels / ours", "Coefficients differ by"], table)


if __name__ == "__main__":
    main(*sys.argv[1:])
