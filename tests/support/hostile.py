"""Tables whose column names and values hold the marks that reports use to join names."""

import numpy as np
import pandas as pd

import fairaudit

COLUMN = "Q3 = race"
ROLES = {"label": "hired", "favorable": "yes"}
# The options that each command needs, chosen to be quick.
COMMANDS = {
    "measure": {},
    "gate": {"min_di": 0.8},
    "rebalance": {
        "models": "logistic_regression",
        "strategy": "reweigh",
        "config": {"rebalance": {"target": {"disparate_impact": 0.8}}},
    },
    "proxies": {"models": "logistic_regression"},
    "explain": {},
    "compare": {"models": "logistic_regression", "min_di": 0.8, "remedies": ["group_thresholds"]},
}


def with_rare_group(column, names, sizes=(200, 160, 120, 100, 6)):
    """The last of the `names` is a group of six. The groups are hired at different rates."""
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    skill = (rng.normal(size=len(codes)) - codes / 3).round(2)
    is_hired = skill + rng.normal(size=len(codes)) / 2 > -0.3
    return pd.DataFrame({column: np.array(names)[codes], "skill": skill, "hired": np.where(is_hired, "yes", "no")})


def report_of(command, frame, **options):
    """The report of one command on this table."""
    result = getattr(fairaudit, command)(frame, **ROLES | COMMANDS[command] | options)
    return getattr(result, "report", result)
