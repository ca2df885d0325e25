"""Applicants on whom a model learns a gap of known size."""

import numpy as np
import pandas as pd

ROLES = {"label": "hired", "favorable": 1, "privileged": {"group": "a"}, "models": "logistic_regression"}


def applicants(rows=12_000, gap=1.0, shares=(0.6, 0.4), seed=0):
    """Only group a has the advantage. `signal` gives the group away in part."""
    rng = np.random.default_rng(seed)
    group = rng.choice(list("abcd")[: len(shares)], rows, p=shares)
    skill = rng.normal(gap * (group == "a"), 1)
    signal = rng.normal(2.5 * (group == "a"), 1)
    hired = (skill + rng.normal(0, 0.7, rows) > 0.6).astype(int)
    return pd.DataFrame({"group": group, "skill": skill, "signal": signal, "hired": hired})
