"""Does rebalancing meet its target on real held-out rows, and at what cost?

Usage: python benchmarks/target_search.py seeds [FIRST] | grid DATA [MODEL ...] | baselines [ctgan] | ablation DATA

Every figure comes from the rows that `rebalance` returns, through a model that is trained here, outside the tool.
"""

import sys
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from harness import print_table, start
from outside_models import MODELS, Figures, decide, figures, scores
from tasks import TASKS, task

import fairaudit
from fairaudit.mitigation.search import constants

RULES = {"At 0.5": None, "Select 10%": 0.1, "Select 50%": 0.5}


class Run(NamedTuple):
    outside: Figures
    share_change: float
    growth: float
    rounds: int
    reported_met: bool


def run(name, folder, model, *, seed=0, select=None, **rebalance):
    config = task(name, folder, models=[model], seed=seed, select=select, rebalance=rebalance)
    result = fairaudit.rebalance(config=config)
    report, rows = result.report, result.data
    score = scores(model, config, rows, result.holdout, report.inputs.used, rows.get("_weight"))
    outside = figures(decide(score, select), result.holdout, config)
    share_change = outside.share - report.models[0].before.performance["selection_rate"].value
    rounds = max((step.round for step in report.target.path), default=0) if report.target else 0
    return Run(outside, share_change, len(rows) / report.rows.training, rounds, bool(report.target_met))


def ratios(result):
    text = ", ".join(f"{ratio:.2f}" for ratio in result.outside.ratios)
    return text if result.outside.is_met else f"**{text}**"


def cells(result):
    return [
        ratios(result),
        f"{result.outside.accuracy:.3f}",
        f"{100 * result.share_change:+.1f}",
        f"{result.growth:.2f}x",
    ]


FIGURES = ["Lowest ratio", "Accuracy", "Share selected, change in points", "Rows"]


def seeds(first=140):
    chosen = range(int(first), int(first) + 10)
    runs = [run("adult", ".", "gradient_boosting", seed=seed) for seed in chosen]
    print_table(["Seed", *FIGURES], [[str(seed), *cells(result)] for seed, result in zip(chosen, runs, strict=True)])
    met, most = sum(result.outside.is_met for result in runs), max(result.growth for result in runs)
    accuracy = np.mean([result.outside.accuracy for result in runs])
    print(f"Met in {met} of 10; mean accuracy {accuracy:.4f}; most rows {most:.2f}x")


def grid(folder, *models):
    """A ! marks a run whose target was reported as met, while the outside model misses it."""
    runs = []
    print_table(["Data", "Model", *RULES], [])
    for model in models or MODELS:
        for i, name in enumerate(TASKS):
            seed = 200 + 10 * list(MODELS).index(model) + i
            row = [run(name, folder, model, seed=seed, select=select) for select in RULES.values()]
            texts = [ratios(each) + (" !" if each.reported_met and not each.outside.is_met else "") for each in row]
            print("|", " | ".join([name, model, *texts]), "|", flush=True)
            runs += row
    reported, outside = sum(each.reported_met for each in runs), sum(each.outside.is_met for each in runs)
    moved = sum(abs(each.share_change) > constants.MAX_SHARE_CHANGE for each in runs)
    print(f"\nOf {len(runs)}: {reported} reported as met, {outside} met outside; the share moved in {moved}")


def baselines(*generators):
    remedies = {
        "reweigh": {"strategy": "reweigh"},
        **{f"equal, {name}": {"strategy": "equal", "generator": name} for name in ("copy", "trees", *generators)},
        "independent, trees": {"strategy": "independent"},
        "target, trees": {},
        "target, as weights": {"form": "weights"},
    }
    rows = [[title, *cells(run("adult", ".", "gradient_boosting", **settings))] for title, settings in remedies.items()]
    print_table(["Remedy", *FIGURES], rows)


ABLATIONS = {
    "Nothing": {},
    "The margin": {"MARGIN_ERRORS": 1.0},
    "Rounds after the first": {"MAX_ROUNDS": 1},
    "Sparing rows far from the boundary": {"SAFE_DISTANCE": 99.0},
    "Bringing in an extreme cut-off": {"MAX_CUTOFF": 99.0},
    "Measuring the boundary's width": {"BOUNDARY_WIDTHS": (0.249, 0.25)},
    "The step penalties": {"STEP_PENALTIES": (0.0, 0.0)},
    "Smaller surrogates on few rows": {"SMALL_SAMPLE_ROWS": 0},
}
ABLATED_CASES = (
    ("compas", "lightgbm", None),
    ("compas", "logistic_regression", None),
    ("law", "lightgbm", 0.1),
    ("law", "lightgbm", 0.5),
)


def ablation(folder):
    """Each row switches one setting of the search off, on hard cases with three seeds each."""
    print_table(["Left out", "Met", "Accuracy", "Rows", "Rounds"], [])
    for title, settings in ABLATIONS.items():
        with patch.dict(vars(constants), settings):
            runs = [run(n, folder, m, seed=seed, select=s) for n, m, s in ABLATED_CASES for seed in range(300, 303)]
        accuracy, growth, rounds = np.mean([(each.outside.accuracy, each.growth, each.rounds) for each in runs], axis=0)
        met = sum(each.outside.is_met for each in runs)
        print(f"| {title} | {met} of {len(runs)} | {accuracy:.3f} | {growth:.2f}x | {rounds:.1f} |", flush=True)


if __name__ == "__main__":
    start("rebalance")
    {"seeds": seeds, "grid": grid, "baselines": baselines, "ablation": ablation}[sys.argv[1]](*sys.argv[2:])
