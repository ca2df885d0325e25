"""Fair and unfair decisions, for tests of the gate and its input checks."""

import numpy as np
import polars as pl

from support.tables import selections

DECISIONS = {"prediction": "hired", "favorable": "yes", "sensitive": "sex", "min_di": 0.8}
LABELS = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
LABEL_FLAGS = ("--label", "hired", "--favorable", "yes", "--sensitive", "sex")
FAIR = selections({"F": (300, 600), "M": (306, 600)})
UNFAIR = selections({"F": (120, 600), "M": (300, 600)})


def open_checks(report):
    """{code: columns}"""
    return {check.code: check.columns for check in report.input_checks if check.is_open}


def candidates(rows, *, advantage=0.0, seed=0):
    """Hiring by a noisy test, on which men have this `advantage`."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(rows) < 0.5
    test = rng.normal(size=rows) + advantage * is_male
    return pl.DataFrame(
        {
            "sex": np.where(is_male, "M", "F"),
            "test": test.round(4),
            "interview": rng.normal(size=rows).round(4),
            "hired": np.where(test + rng.normal(size=rows) > advantage / 2, "yes", "no"),
        }
    )


MEMORISING = LABELS | {
    "models": [{"name": "decision_tree", "params": {"max_depth": None, "min_samples_leaf": 1}}],
    "gate": [{"metric": "accuracy", "min": 0.9, "scope": "overall"}],
}
