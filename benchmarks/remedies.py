"""Compares every remedy on public data, and tries the strategies that need no generator.

Usage: python benchmarks/remedies.py compare DATA_FOLDER [TASK ...] | resampling DATA_FOLDER
"""

import sys
import time

from harness import adult_file, print_table, start
from tasks import task

import fairaudit

MINORITIES = {"adult": ("race", "White"), "law": ("race", "White"), "compas": ("sex", "Male")}


def compare(folder, *names):
    for name in names or ("adult", "dutch", "compas"):
        rows = []
        for remedy in fairaudit.compare(config=task(name, folder)).remedies:
            if not remedy.error:
                title = remedy.name.partition(" (")[0] if "proxies" in remedy.name else remedy.name
                figures = [
                    f"{figure.value:.3f}"
                    for figure in (
                        remedy.performance["accuracy"],
                        remedy.gaps["disparate_impact"],
                        remedy.performance["selection_rate"],
                    )
                ]
                if remedy.is_recommended:
                    title += " (recommended)"
                if remedy.needs_attribute:
                    title += " !"
                if remedy.is_randomised:
                    title += " ?"
                if remedy.is_share_off:
                    title += " ~"
                rows.append([title, *figures, remedy.verdict, f"{remedy.seconds:.1f}"])
        print_table([name, "Accuracy", "Lowest ratio", "Selected", "Gate", "Seconds"], rows)


def resampling(folder):
    """`latent` is given no sensitive column at all: they are dropped, and read here only to count."""
    rows = []
    for name, (column, majority) in MINORITIES.items():
        config = task(name, folder, models="logistic_regression")
        blind = config | {
            "privileged": {},
            "preprocessing": [*config.get("preprocessing", []), {"drop": [column, *config["privileged"]]}],
        }
        results = {
            "diverse_subset": fairaudit.rebalance(
                config=config | {"privileged": {column: majority}}, strategy="diverse_subset"
            ),
            "latent": fairaudit.rebalance(config=blind, strategy="latent"),
        }
        before = (results["latent"].holdout[column] != majority).mean()
        growth = [f"{(result.data[column] != majority).mean() / before:.2f}x" for result in results.values()]
        diversity = ", ".join(f"{value:.3f}" for value in results["diverse_subset"].report.diversity.values())
        rows.append([f"{name}, {column} not {majority}", *growth, diversity])
    print_table(["Minority", "diverse_subset", "latent", "Diversity: subset, random, undersampled"], rows)
    started = time.perf_counter()
    fairaudit.rebalance(adult_file(125_000), config=task("adult", "."), strategy="diverse_subset", dry_run=True)
    print(f"diverse_subset on about 100,000 training rows: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    start("remedies")
    {"compare": compare, "resampling": resampling}[sys.argv[1]](*sys.argv[2:])
