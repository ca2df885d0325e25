"""Simulates how often `rebalance` calls a target met that its rows then miss, with one holdout and with five folds.

The truth is the disparate impact, among 100,000 new people, of a model that is trained on the rows returned.
Run it as: python benchmarks/false_passes_with_folds.py [DATA_SETS]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairaudit

BOUND = 0.8
ROWS = 600
FEATURES = ["skill", "signal"]
ROLES = {"label": "hired", "favorable": 1, "sensitive": "group", "models": "logistic_regression"}
# Each case is the advantage of one group, and the options.
CASES = {
    "equal, which falls short": (0.6, {"strategy": "equal", "generator": "copy"}),
    "target, small gap": (0.3, {"form": "weights"}),
    "target, large gap": (0.8, {"form": "weights"}),
}


def people(rows: int, gap: float, seed: int) -> pd.DataFrame:
    """Applicants, of whom those in group a have the advantage. `signal` gives the group away in part."""
    rng = np.random.default_rng(seed)
    is_a = rng.random(rows) < 0.6
    skill = rng.normal(gap * is_a, 1)
    hired = (skill + rng.normal(0, 0.7, rows) > 0.2).astype(int)
    signal = rng.normal(1.5 * is_a, 1)
    return pd.DataFrame({"group": np.where(is_a, "a", "b"), "skill": skill, "signal": signal, "hired": hired})


def true_ratio(rows: pd.DataFrame, population: pd.DataFrame) -> float:
    """The lower selection rate over the higher, in the population, of a model that is trained on these rows."""
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(rows[FEATURES], rows["hired"], logisticregression__sample_weight=rows.get("_weight"))
    rates = pd.Series(model.predict(population[FEATURES])).groupby(population["group"]).mean()
    return float(rates.min() / rates.max())


def main(data_sets: int) -> None:
    """Print a line for each case and each way to test it."""
    for case, (gap, options) in CASES.items():
        population = people(100_000, gap, seed=data_sets)
        for name, split in (("holdout", {}), ("5 folds", {"folds": 5})):
            met, holds = np.zeros((2, data_sets), bool)
            for i in range(data_sets):
                target = {"disparate_impact": BOUND}
                result = fairaudit.rebalance(people(ROWS, gap, i), target=target, seed=i, **ROLES, **options, **split)
                met[i], holds[i] = result.report.target_met, true_ratio(result.data, population) >= BOUND
            print(
                f"{case}, {name}: truly met {holds.sum()}, passes {met.sum()}, false passes {(met & ~holds).sum()}, "
                f"false misses {(~met & holds).sum()}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
