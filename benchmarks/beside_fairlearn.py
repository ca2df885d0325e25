"""Sets `rebalance` beside Fairlearn's exponentiated gradient, with the same learner and rows.

Usage: python benchmarks/beside_fairlearn.py time | accuracy DATA [MODEL]

A data set of over 50,000 rows is sampled to that size, since the peer trains the model dozens of times.
"""

import statistics
import sys
import time

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from harness import print_table, start
from outside_models import MODELS, decide, figures, groups, inputs, is_good, scores
from tasks import TASKS, task

import fairaudit

MAX_ROWS = 50_000
SEEDS = range(400, 405)


def rebalanced(name, folder, model, seed):
    """The config, the result of the whole call on a frame, and its seconds."""
    config = task(name, folder, models=[model], seed=seed)
    split = fairaudit.rebalance(config=config | {"models": ["decision_tree"]}, strategy="reweigh", dry_run=True)
    frame = pd.concat([split.data, split.holdout]).drop(columns=["_synthetic", "_weight"])
    frame = frame.sample(min(len(frame), MAX_ROWS), random_state=seed, ignore_index=True)
    config["dataset"] = {key: value for key, value in config["dataset"].items() if key != "path"}
    started = time.perf_counter()
    result = fairaudit.rebalance(frame, config=config)
    assert len(result.data)
    return config, result, time.perf_counter() - started


def reduction(config, result, model, ratio):
    """The peer's figures and seconds. It holds each group near the overall rate, so its bound is the ratio's root."""
    real = result.data[~result.data["_synthetic"]]
    fitted, tested = inputs(real, result.holdout, result.report.inputs.used)
    started = time.perf_counter()
    mixture = ExponentiatedGradient(MODELS[model](), DemographicParity(ratio_bound=ratio**0.5))
    mixture.fit(fitted, is_good(real, config).astype(int), sensitive_features=pd.DataFrame(groups(real, config)))
    selected = mixture.predict(tested, random_state=0) == 1
    return figures(selected, result.holdout, config), time.perf_counter() - started


def times(folder, model="gradient_boosting"):
    speedups = []
    print_table(["Data", "rebalance", "Exponentiated gradient", "Peer / ours"], [])
    for name in TASKS:
        config, result, ours = rebalanced(name, folder, model, SEEDS[0])
        theirs = reduction(config, result, model, 0.8)[1]
        speedups.append(theirs / ours)
        print(f"| {name} | {ours:.1f} s | {theirs:.1f} s | {speedups[-1]:.1f}x |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(speedups):.2f}x")


def accuracy(folder, model="lightgbm"):
    """The peer runs at two bounds. The line through its two mean results gives its accuracy at our mean ratio."""
    print_table(["Data", "Our ratio", "Our accuracy", "Peer's ratios", "Peer's accuracy at ours", "Difference"], [])
    for name in TASKS:
        points = []
        for seed in SEEDS:
            config, result, _ = rebalanced(name, folder, model, seed)
            score = scores(model, config, result.data, result.holdout, result.report.inputs.used)
            sides = [figures(decide(score, None), result.holdout, config)]
            sides += [reduction(config, result, model, ratio)[0] for ratio in (0.7, 0.95)]
            points.append([(min(side.ratios), side.accuracy) for side in sides])
        (ratio, ours), *peer = np.mean(points, axis=0)
        theirs = np.polyval(np.polyfit(*np.transpose(peer), 1), ratio)
        ends = " and ".join(f"{point[0]:.2f}" for point in peer)
        print(
            f"| {name} | {ratio:.2f} | {ours:.3f} | {ends} | {theirs:.3f} | {100 * (ours - theirs):+.1f} |", flush=True
        )


if __name__ == "__main__":
    start("rebalance beside Fairlearn")
    {"time": times, "accuracy": accuracy}[sys.argv[1]](*sys.argv[2:])
