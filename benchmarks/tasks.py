"""The public data sets that the benchmarks use, each as a config. Only Adult ships with the project."""

from pathlib import Path

from harness import ADULT


def binarize(column, keep, other):
    return {"binarize": {"column": column, "keep": [keep], "other": other}}


TASKS = {
    "adult": {
        "dataset": {"path": ADULT, "missing": ["?"]},
        "label": "income",
        "favorable": ">50K",
        "privileged": {"sex": "Male", "race": "White"},
        "preprocessing": [{"drop": ["fnlwgt"]}, {"drop_missing": "all"}, binarize("race", "White", "Non-White")],
    },
    "dutch": {"dataset": {"path": "dutch.csv"}, "label": "occupation", "favorable": 1, "privileged": {"sex": "male"}},
    "law": {
        "dataset": {"path": "law_school_clean.csv"},
        "label": "pass_bar",
        "favorable": 1,
        "privileged": {"race": "White"},
    },
    "acs": {
        "dataset": {"path": "acs_income.parquet"},
        "label": "PINCP",
        "favorable": 1,
        "privileged": {"SEX": 1, "RAC1P": 1},
        "preprocessing": [binarize("RAC1P", 1, "Other")],
    },
    "bank": {
        "dataset": {"path": "bank-additional-full.csv"},
        "label": "y",
        "favorable": "yes",
        "privileged": {"marital": "married"},
        "preprocessing": [{"drop": ["duration"]}, binarize("marital", "married", "other")],
    },
    "compas": {
        "dataset": {"path": "compas.csv"},
        "label": "two_year_recid",
        "favorable": 0,
        "privileged": {"race": "Caucasian"},
        "preprocessing": [
            {"drop": ["decile_score", "decile_score_2", "score_text", "priors_count_2"]},
            {"keep_rows": {"column": "race", "values": ["Caucasian", "African-American"]}},
        ],
    },
}


def task(name, folder, tasks=TASKS, **more):
    config = tasks[name]
    return config | {"dataset": config["dataset"] | {"path": Path(folder) / config["dataset"]["path"]}} | more
