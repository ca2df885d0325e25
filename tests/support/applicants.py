"""Applicants whose label depends on their group through a proxy, as scikit-learn's X and y."""

import numpy as np
import pandas as pd


def applicants(rows, seed=0):
    rng = np.random.default_rng(seed)
    is_man = rng.random(rows) < 0.5
    skill, tenure = rng.normal(size=rows), rng.normal(1.5 * is_man)
    X = pd.DataFrame(
        {
            "skill": skill,
            "sex": np.where(is_man, "M", "F"),
            "tenure": tenure,
            "children": rng.integers(0, 4, rows),
        }
    )
    return X, pd.Series(np.where(1.5 * skill + tenure + rng.logistic(size=rows) > 1, "yes", "no"), name="hired")


def lowest_ratio(is_selected, groups):
    rates = pd.Series(np.asarray(is_selected)).groupby(np.asarray(groups)).mean()
    return rates.min() / rates.max()
