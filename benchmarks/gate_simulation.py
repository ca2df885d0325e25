"""How often the gate fails, cannot tell and passes, for a fair model and for one at a true ratio of 0.6.

Usage: python benchmarks/gate_simulation.py [RUNS]

All groups are one size and have a rate of 30%, but for one at 18% in the unfair model. No group is named as
privileged, which is the harder case. The rule is --min-di 0.8.
"""

import sys
from collections import Counter

import numpy as np
import polars as pl
from harness import print_table, start
from msgspec.structs import replace

import fairaudit
from fairaudit.audit.result import Figure
from fairaudit.config.load import load_config
from fairaudit.gating.checks import overall_verdict, run_checks

RATE = 0.3
CONFIG = load_config({"gate": [{"metric": "disparate_impact", "min": 0.8}]})


def template(groups, size):
    table = pl.DataFrame({"group": [f"g{n}" for n in range(groups)] * 2, "hired": [1] * groups + [0] * groups})
    counted = table.with_columns(people=pl.lit(size // 2))
    return fairaudit.measure(counted, label="hired", favorable=1, sensitive="group", count="people").audit


def with_hits(audit, hits):
    """The gate reads counts only, so a new draw needs no new audit."""
    groups = [
        replace(
            group,
            counts=group.counts | {"selected": int(count)},
            metrics=group.metrics | {"selection_rate": Figure(count / group.n)},
            is_reference=at == hits.argmax(),
        )
        for at, (group, count) in enumerate(zip(audit.attributes[0].groups, hits, strict=True))
    ]
    return replace(audit, attributes=(replace(audit.attributes[0], groups=tuple(groups)),))


def shares(groups, size, ratio, runs, rng):
    audit, rates = template(groups, size), RATE * np.array([ratio] + [1] * (groups - 1))
    draws = (with_hits(audit, rng.binomial(size, rates)) for _ in range(runs))
    verdicts = Counter(overall_verdict(run_checks({None: draw}, CONFIG)) for draw in draws)
    return [f"{verdicts[verdict] / runs:.1%}" for verdict in ("fail", "inconclusive", "pass")]


def main(runs=1000):
    start(f"gate, {runs} runs for each entry")
    rng = np.random.default_rng(0)
    rows = [
        [str(groups), f"{size:,}", *shares(groups, size, 1, int(runs), rng), *shares(groups, size, 0.6, int(runs), rng)]
        for groups in (2, 14)
        for size in (30, 100, 300, 1000, 3000)
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "At 0.6") for verdict in ("fail", "inconclusive", "pass")]
    print_table(["Groups", "People in each", *verdicts], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
