"""How well LightGBM tells the rows of the trees generator from held-out real rows, with copies and CPU time.

Usage: python benchmarks/generator_quality.py FOLDER [TASK ...]

FOLDER holds the public data sets. LightGBM runs at its defaults, once with codes as numbers and once as
categories, and the higher AUC counts. Added rows are those of `--strategy equal`. Both sides have the same cells.
"""

import sys
import time

import numpy as np
from harness import print_table, start
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from tasks import TASKS, task

from fairaudit.api.experiment import prepare
from fairaudit.api.opening import open_data
from fairaudit.api.request import read_request
from fairaudit.config.entries import GeneratorSettings
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.progress import silent
from fairaudit.synthesis.context import synthesis_context
from fairaudit.synthesis.quality import measure_quality

MAX_ROWS = 50_000
MAX_CODES = 1000
MORE_TASKS = {
    "acs_categories": TASKS["acs"]
    | {"dataset": {"path": "acs_income.parquet", "categorical": ["OCCP", "POBP", "RELP", "COW", "MAR"]}},
    "credit_default": {
        "dataset": {"path": "credit_default.csv"},
        "label": "default payment next month",
        "favorable": 0,
        "privileged": {"SEX": 1},
    },
    "diabetes": {
        "dataset": {"path": "diabetes.csv.gz", "missing": ["?"], "identifiers": ["encounter_id", "patient_nbr"]},
        "label": "readmitted",
        "favorable": ["NO", ">30"],
        "privileged": {"race": "Caucasian"},
    },
}


def load(name, folder):
    """The task's synthesis context, and the cell of each held-out row."""
    with open_data(read_request("rebalance", None, task(name, folder, tasks=TASKS | MORE_TASKS), {})) as opened:
        experiment = prepare(opened).experiment
    cells = divide_into_cells(experiment.training)
    return synthesis_context(experiment, cells.of_row), cells.locate(experiment.holdout)


def cells_to_add(cells):
    sizes = np.bincount(cells)
    return np.repeat(np.arange(len(sizes)), (sizes.max() - sizes) * (sizes > 0))


def outside_auc(real, real_cells, synthetic, cells, rng):
    sides = [], []
    for cell in np.unique(cells):
        rows = [rng.permutation(np.flatnonzero(own == cell)) for own in (real_cells, cells)]
        for side, own in zip(sides, rows, strict=True):
            side.extend(own[: min(map(len, rows))])
    kept = rng.permutation(len(sides[0]))[:MAX_ROWS]
    # Each real row is followed by a synthetic one of its cell, so any even stretch of rows is balanced.
    rows = np.stack([real[sides[0]][kept], synthetic[sides[1]][kept]], axis=1).reshape(-1, real.shape[1])
    flags = np.tile([0, 1], len(kept))
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in rows.T])
    has_codes = codes.max(0) < MAX_CODES
    split = 2 * int(0.7 * len(kept))

    def auc(inputs, categories):
        model = LGBMClassifier(verbose=-1, n_jobs=1).fit(inputs[:split], flags[:split], categorical_feature=categories)
        return roc_auc_score(flags[split:], model.predict_proba(inputs[split:])[:, 1])

    return max(auc(rows, []), auc(np.where(has_codes, codes, rows), np.flatnonzero(has_codes).tolist()))


def figures(context, holdout_cells):
    given, rng = context.generator_input, np.random.default_rng(0)
    started = time.process_time()
    generator = context.fit_generator(GeneratorSettings(), silent)
    added = generator.draw(cells_to_add(given.cells), rng)
    made = time.process_time()
    quality = measure_quality(context, added, generator, holdout_cells)
    seconds = made - started, time.process_time() - made
    real = context.holdout_values(np.arange(len(holdout_cells)))
    row = []
    for donors, own in ((generator.draw(given.cells, rng), quality.generator), (added, quality.added)):
        outside = outside_auc(real, holdout_cells, context.values(donors), given.cells[donors[:, 0]], rng)
        row.append(f"{outside:.3f} ({own.detection_auc.value:.3f})")
    sample = quality.generator
    row.append(f"{sample.exact_copies.value:.1%} ({sample.holdout_exact_copies.value:.1%})")
    row.append(f"{sample.near_copies.value:.1%} ({sample.holdout_near_copies.value:.1%})")
    return row + [f"{taken:.2f} s" for taken in seconds]


if __name__ == "__main__":
    start("The trees generator")
    header = ["Data", "AUC (the report's)", "AUC of added rows (the report's)", "Exact copies (holdout)"]
    header += ["Near copies (holdout)", "CPU to fit and draw", "CPU to measure"]
    print_table(header, [[name, *figures(*load(name, sys.argv[1]))] for name in sys.argv[2:] or TASKS | MORE_TASKS])
