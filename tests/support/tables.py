"""Small tables whose right answers are known."""

import csv
from pathlib import Path

import numpy as np
import polars as pl

import fairaudit

ROOT = Path(__file__).parents[2]
ADULT = ROOT / "sample_data" / "adult.csv"
GERMAN = ROOT / "sample_data" / "german_credit.csv"

# Adult, both files, without incomplete rows.
ADULT_CELLS = {
    ("Female", "Non-White", "<=50K"): 2598,
    ("Female", "Non-White", ">50K"): 214,
    ("Female", "White", "<=50K"): 10428,
    ("Female", "White", ">50K"): 1455,
    ("Male", "Non-White", "<=50K"): 2720,
    ("Male", "Non-White", ">50K"): 787,
    ("Male", "White", "<=50K"): 18268,
    ("Male", "White", ">50K"): 8752,
}
ADULT_OPTIONS = {
    "label": "income",
    "favorable": ">50K",
    "privileged": {"sex": "Male", "race": "White"},
    "missing": "?",
    "preprocessing": [
        {"drop": ["fnlwgt"]},
        {"drop_missing": "all"},
        {"binarize": {"column": "race", "keep": ["White"], "other": "Non-White"}},
    ],
}

HIRING = {"label": "hired", "favorable": "yes", "privileged": {"sex": "Male"}}
HIRING_FLAGS = ("--label", "hired", "--favorable", "yes", "--privileged", "sex=Male")


def repeated(columns, counts):
    """A frame that holds each row of `counts` that many times."""
    rows = [row for row, count in counts.items() for _ in range(count)]
    return pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)


def selections(groups, column="sex"):
    """A frame with `column` and `hired`, from {group: (hired, total)}."""
    counts = {}
    for group, (hired, total) in groups.items():
        counts |= {(group, "yes"): hired, (group, "no"): total - hired}
    return repeated([column, "hired"], counts)


def compared(group, reference, **options):
    """The metrics of one (selected, total) against another."""
    frame = selections({"Female": group, "Male": reference})
    return fairaudit.measure(frame, **HIRING | options).audit.group(sex="Female").metrics


def tallies(audit, column="sex"):
    """{group: (selected, total)}"""
    return {group.values[column]: (group.counts["selected"], group.n) for group in audit.attribute(column).groups}


def applicants(rows=1000, seed=0):
    """Hiring that favors men, with a proxy for sex, an identifier, text, codes and nulls."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(rows) < 0.65
    skill = rng.normal(size=rows)
    years = rng.poisson(4 + 3 * is_male)
    is_hired = skill + 0.3 * (years - 6) + 0.5 * is_male + rng.normal(scale=0.5, size=rows) > 0.6
    return pl.DataFrame(
        {
            "applicant_id": [f"A{number:05}" for number in rng.permutation(rows)],
            "sex": np.where(is_male, "Male", "Female"),
            "race": rng.choice(["White", "Black", "Asian"], rows, p=[0.6, 0.25, 0.15]),
            "score": np.round(60 + 10 * skill, 1),
            "years": years,
            "bonus": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 40, rows))).fill_nan(None),
            "degree": pl.Series(rng.choice(["BA", "MSc", "PhD", ""], rows)).replace("", None),
            "branch": rng.choice(["007", "012", "100"], rows),
            "hired": np.where(is_hired, "yes", "no"),
        }
    )


def csv_rows(path, separator=","):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))
