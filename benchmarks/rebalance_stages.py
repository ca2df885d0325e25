"""The CPU time of the stages of `rebalance` that are not the search or the listed models, with the quality figures.

Usage: python benchmarks/rebalance_stages.py FOLDER [TASK ...]
"""

import sys
import time

import numpy as np
from harness import print_table, start
from tasks import TASKS, task

from fairaudit.api.experiment import prepare
from fairaudit.api.opening import open_data
from fairaudit.api.request import read_request
from fairaudit.config.entries import GeneratorSettings
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.models.leakage import find_leaks
from fairaudit.progress import silent
from fairaudit.synthesis.context import synthesis_context
from fairaudit.synthesis.quality import measure_quality

STAGES = ("Load", "Context", "Fit", "Draw", "Quality", "Leaks")
FIGURES = ("Columns", "Pairs", "Detection", "Near copies", "Utility", "Real")


def load(config):
    with open_data(read_request("rebalance", None, config, {})) as opened:
        return prepare(opened).experiment


def stages(config):
    """Each stage's seconds, and then the figures of the unconditional sample. Half as many rows again are drawn."""
    seconds = []

    def timed(work, *arguments):
        started = time.process_time()
        result = work(*arguments)
        seconds.append(time.process_time() - started)
        return result

    experiment, rng = timed(load, config), np.random.default_rng(0)
    cells = divide_into_cells(experiment.training)
    context = timed(synthesis_context, experiment, cells.of_row)
    generator = timed(context.fit_generator, GeneratorSettings(), silent)
    donors = timed(generator.draw, rng.choice(context.generator_input.cells, len(context.rows) // 2), rng)
    quality = timed(measure_quality, context, donors, generator, cells.locate(experiment.holdout))
    timed(find_leaks, experiment)
    sample = quality.generator
    figures = (sample.column_similarity, sample.pair_similarity, sample.detection_auc, sample.near_copies)
    figures += (quality.utility_auc, quality.real_auc)
    return [*(f"{each:.2f}" for each in seconds), *(f"{figure.value:.3f}" for figure in figures)]


if __name__ == "__main__":
    folder, names = sys.argv[1], sys.argv[2:] or list(TASKS)
    start("Seconds of CPU, and the generator's quality")
    stages(task("compas", folder))  # The first run pays for imports.
    print_table(["Task", *STAGES, *FIGURES], [[name, *stages(task(name, folder))] for name in names])
