"""Does rebalancing meet its target on real held-out rows, and at what price?

Usage: python benchmarks/target_search.py seeds [FIRST] | grid DATA_FOLDER [TASK ...] | baselines [ctgan]

Every figure comes from the rows that `rebalance` returns, through a model that is trained here, outside the tool.
"""

import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from ceiling import ceiling
from harness import print_table, start
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tasks import TASKS, task

import fairaudit

MODELS = {
    "logistic_regression": lambda: LogisticRegression(max_iter=1000),
    "random_forest": lambda: RandomForestClassifier(n_jobs=-1, random_state=0),
    "gradient_boosting": lambda: HistGradientBoostingClassifier(random_state=0),
}


class Run(NamedTuple):
    accuracy: float
    ratios: list
    growth: float
    below_ceiling: float
    seconds: float

    @property
    def is_met(self):
        return min(self.ratios) >= 0.8


def groups(table, config):
    """Whether each row is privileged, for each attribute."""
    return {column: (table[column] == value).to_numpy() for column, value in config["privileged"].items()}


def scores(model, config, training, holdout, columns, *, aware, weights=None):
    def inputs(table):
        plain = table[[column for column in columns if column not in config["privileged"]]]
        return plain.assign(**groups(table, config)) if aware else plain

    text = [column for column, kind in inputs(training).dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    encoder = make_column_transformer((one_hot, text), remainder=StandardScaler())
    pipeline = make_pipeline(encoder, MODELS[model]())
    is_good = training[config["label"]] == config["favorable"]
    pipeline.fit(inputs(training), is_good, **{f"{pipeline.steps[-1][0]}__sample_weight": weights})
    return pipeline.predict_proba(inputs(holdout))[:, 1]


def run(name, folder, model, *, aware=False, seed=0, reweigh=False, **rebalance):
    config = task(name, folder, models=[model], use_sensitive=aware, seed=seed, rebalance=rebalance)
    started = time.perf_counter()
    result = fairaudit.rebalance(config=config)
    seconds = time.perf_counter() - started
    holdout, columns = result.holdout, result.report.inputs.used
    real = result.data[~result.data["_synthetic"]]
    training, weights = (real, independence_weights(real, config)) if reweigh else (result.data, None)
    selected = scores(model, config, training, holdout, columns, aware=aware, weights=weights) > 0.5
    is_good = (holdout[config["label"]] == config["favorable"]).to_numpy()
    attributes = list(groups(holdout, config).values())
    rates = [sorted((selected[rows].mean(), selected[~rows].mean())) for rows in attributes]
    ratios, accuracy = [low / high for low, high in rates], (selected == is_good).mean()
    best = ceiling(scores(model, config, real, holdout, columns, aware=True), is_good, attributes, ratios)
    return Run(accuracy, ratios, len(training) / len(real), 100 * (best - accuracy), seconds)


def independence_weights(table, config):
    """Kamiran and Calders' reweighing, over the intersections."""
    group = pd.DataFrame(groups(table, config)).groupby(list(config["privileged"])).ngroup()
    label = pd.Series((table[config["label"]] == config["favorable"]).to_numpy())
    joint = group * 2 + label
    expected, found = (
        (group.map(group.value_counts()) * label.map(label.value_counts())),
        joint.map(joint.value_counts()),
    )
    return (expected / found / len(table)).to_numpy()


def cells(result):
    ratios = ", ".join(f"{ratio:.2f}" for ratio in result.ratios)
    return [ratios, f"{result.accuracy:.3f}", f"{result.below_ceiling:.1f}", f"{result.growth:.2f}x"]


FIGURES = ["Lowest ratio", "Accuracy", "Points below ceiling", "Rows"]


def seeds(first=0):
    chosen = range(int(first), int(first) + 10)
    runs = [run("adult", ".", "gradient_boosting", seed=seed) for seed in chosen]
    print_table(["Seed", *FIGURES], [[str(seed), *cells(result)] for seed, result in zip(chosen, runs, strict=True)])
    met, most = sum(result.is_met for result in runs), max(result.growth for result in runs)
    accuracy, below = np.mean([(result.accuracy, result.below_ceiling) for result in runs], axis=0)
    print(f"Met in {met} of 10; mean accuracy {accuracy:.4f}, {below:.2f} points below; most rows {most:.2f}x")


def grid(folder, *names):
    runs = []
    print_table(["Data", "Model", "Sees attributes", *FIGURES], [])
    for name in names or TASKS:
        for model in MODELS:
            for aware in (False, True):
                runs.append(run(name, folder, model, aware=aware, seed=len(runs) % 6))
                print("|", " | ".join([name, model, "yes" if aware else "no", *cells(runs[-1])]), "|", flush=True)
    print(f"\nMet in {sum(result.is_met for result in runs)} of {len(runs)}")


def baselines(*generators):
    remedies = {
        "Reweighing": {"strategy": "independent", "generator": "copy", "reweigh": True},
        **{f"equal, {name}": {"strategy": "equal", "generator": name} for name in ("copy", "trees", *generators)},
        "independent, trees": {"strategy": "independent"},
        "target, trees": {},
    }
    rows = [[title, *cells(run("adult", ".", "gradient_boosting", **settings))] for title, settings in remedies.items()]
    print_table(["Remedy", *FIGURES], rows)


if __name__ == "__main__":
    start("rebalance")
    {"seeds": seeds, "grid": grid, "baselines": baselines}[sys.argv[1]](*sys.argv[2:])
