"""Times the trees generator and the whole search beside SMOTE-NC and CTGAN's default fit, on Adult.

Usage: python benchmarks/generator_speed.py

Needs the ctgan extra and imbalanced-learn. CTGAN's 300 epochs are timed on the first few and scaled.
"""

import time

import numpy as np
import pandas as pd
from harness import print_table, start
from tasks import task

import fairaudit
from fairaudit.api.experiment import prepare
from fairaudit.api.opening import open_data
from fairaudit.api.request import read_request
from fairaudit.config.schema import Rebalance
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.mitigation.strategies import apply_strategy
from fairaudit.progress import silent
from fairaudit.synthesis.context import synthesis_context

TIMED_EPOCHS = 6


def seconds(work, repeats=3):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return float(np.median([once() for _ in range(repeats)]))


def compare():
    from ctgan import CTGAN
    from imblearn.over_sampling import SMOTENC

    config = task("adult", ".")
    with open_data(read_request("rebalance", None, config, {})) as opened:
        experiment = prepare(opened).experiment
    cells = divide_into_cells(experiment.training)

    def rows(strategy):
        return apply_strategy(synthesis_context(experiment, cells.of_row), cells, Rebalance(strategy), silent).table()

    result = fairaudit.rebalance(config=config, strategy="equal")
    real = result.data[~result.data["_synthetic"]].drop(columns=["_synthetic", "fnlwgt"])
    text = [column for column, kind in real.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    trees, search = seconds(lambda: rows("equal"), 5), seconds(lambda: rows("target"))
    smote = seconds(lambda: SMOTENC(text, random_state=0).fit_resample(real, cells.of_row))
    setup, some = (seconds(lambda n=n: CTGAN(epochs=n).fit(real, text), 1) for n in (1, 1 + TIMED_EPOCHS))
    ctgan = setup + (some - setup) / TIMED_EPOCHS * 299
    table = [
        [name, f"{taken:,.2f} s", f"{smote / taken:,.1f}x", f"{ctgan / taken:,.0f}x"]
        for name, taken in (
            ("trees, equal cells", trees),
            ("The whole search", search),
            ("SMOTE-NC", smote),
            ("CTGAN's fit", ctgan),
        )
    ]
    print_table(["Work", "Time", "SMOTE-NC / this", "CTGAN / this"], table)
    quality = result.report.quality
    figures = {
        "Real-or-synthetic AUC": quality.generator.detection_auc,
        "AUC of a model trained on synthetic rows": quality.utility_auc,
        "AUC of a model trained on real rows": quality.real_auc,
        "Share of exact copies": quality.generator.exact_copies,
        "Share of exact copies among held-out rows": quality.generator.holdout_exact_copies,
    }
    print_table(["trees", "Figure"], [[title, f"{figure.value:.3f}"] for title, figure in figures.items()])


if __name__ == "__main__":
    start("Generators")
    compare()
