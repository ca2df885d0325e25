"""Do `proxies` and `explain` find what was planted, and nothing in clean data? And how fast is the subgroup search?

Usage: python benchmarks/diagnosis.py planted [RUNS] | speed

`speed` needs sliceline and DivExplorer.
"""

import sys
import time

import numpy as np
import pandas as pd
from harness import ADULT, print_table, start

import fairaudit
from fairaudit.diagnosis import subgroups

ROWS = 5000


def people(rng, rows=ROWS):
    numbers = {f"x{i}": rng.normal(size=rows).round(3) for i in range(5)}
    categories = {f"c{i}": rng.choice(list("abcde"), rows) for i in range(3)}
    noise = {"id": np.arange(rows), "town": [f"t{code}" for code in rng.integers(0, rows // 4, rows)]}
    return pd.DataFrame(numbers | categories | noise | {"sex": rng.choice(["f", "m"], rows)})


def proxies_of(table, seed):
    return fairaudit.proxies(table, sensitive="sex", seed=seed).proxies[0]


def single_proxy(rng, seed):
    table = people(rng)
    table["x2"] += 0.8 * (table["sex"] == "f")
    return proxies_of(table, seed).columns[0].name == "x2"


def joint_proxy(rng, seed):
    """Neither column tells anything alone."""
    table = people(rng)
    table["sex"] = np.where((table["x1"] > 0) ^ (table["x3"] > 0) ^ (rng.random(ROWS) < 0.1), "f", "m")
    return {column.name for column in proxies_of(table, seed).columns[:2]} == {"x1", "x3"}


def clean_proxies(rng, seed):
    return proxies_of(people(rng), seed).is_predictable


def pockets_of(table, is_wrong, rng, seed):
    label = rng.random(len(table)) < 0.5
    decided = table.assign(label=label * 1, decision=(label ^ is_wrong) * 1)
    return fairaudit.explain(
        decided, label="label", favorable=1, prediction="decision", sensitive="sex", seed=seed
    ).subgroups


def planted_pocket(rng, seed):
    """2% of the rows have an error rate of 50%, and the rest 10%. A find holds over half of them, in under 6%."""
    table = people(rng, 2 * ROWS)
    inside = (table["c1"] == "b") & (table["sex"] == "f") & table["x0"].between(0.1, 0.64)
    found = pockets_of(table, rng.random(len(table)) < np.where(inside, 0.5, 0.1), rng, seed)
    named = np.full(len(table), bool(found))
    for condition in found[0].conditions if found else ():
        values = table[condition.column]
        if condition.equals is None:
            low, high = np.array([condition.low, condition.high], float)
            named &= ~(values < low) & ~(values >= high)
        else:
            named &= values == condition.equals
    return (named & inside).sum() > 0.5 * inside.sum() and named.sum() < 3 * inside.sum()


def clean_pockets(rng, seed):
    return bool(pockets_of(people(rng), rng.random(ROWS) < 0.1, rng, seed))


def planted(runs=100):
    cases = {
        "A single proxy is ranked first": single_proxy,
        "Two joint proxies are ranked first": joint_proxy,
        "A pocket of 2% is ranked first": planted_pocket,
        "Clean data gives a proxy": clean_proxies,
        "Clean data gives a subgroup": clean_pockets,
    }
    print_table(["Case", f"Share of {runs} runs"], [])
    for title, case in cases.items():
        share = np.mean([case(np.random.default_rng(seed), seed) for seed in range(int(runs))])
        print(f"| {title} | {share:.0%} |", flush=True)


def speed():
    """All get the same table of categories and a support of 1%. DivExplorer has no setting for the depth of 3."""
    from divexplorer import DivergenceExplorer
    from sliceline.slicefinder import Slicefinder

    adult = pd.read_csv(ADULT).drop(columns="fnlwgt")
    is_wrong = ((adult.pop("income") == ">50K") != (adult["education-num"] > 12)).to_numpy()
    for column in adult.select_dtypes("number"):
        adult[column] = pd.qcut(adult[column], 5, duplicates="drop")
    codes = adult.apply(lambda column: pd.factorize(column)[0])
    support = len(codes) // 100

    def ours():
        pairs = [(i, value) for i, column in enumerate(codes) for value in codes[column].unique()]
        values = np.asfortranarray(codes)
        masks = np.array([values[:, i] == value for i, value in pairs])
        return subgroups.search(masks, is_wrong, np.array([i for i, _ in pairs]), support)

    works = {
        "fairaudit": ours,
        "sliceline": lambda: Slicefinder(k=5, max_l=3, min_sup=support, verbose=False).fit(codes, is_wrong * 1.0),
        "DivExplorer": lambda: DivergenceExplorer(codes.assign(wrong=is_wrong * 1)).get_pattern_divergence(
            min_support=0.01, boolean_outcomes=["wrong"]
        ),
    }
    times = {}
    for name, work in works.items():
        for _ in range(2):  # The second run has no compilation to do.
            started = time.perf_counter()
            work()
            times[name] = time.perf_counter() - started
    print_table(
        ["Search", "Time", "This / ours"],
        [[n, f"{t:.2f} s", f"{t / times['fairaudit']:.1f}x"] for n, t in times.items()],
    )


if __name__ == "__main__":
    start("proxies and explain")
    {"planted": planted, "speed": speed}[sys.argv[1]](*sys.argv[2:])
