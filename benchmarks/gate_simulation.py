"""How often the gate fails, cannot tell and passes, for fair and unfair models.

Usage: python benchmarks/gate_simulation.py [RUNS]

No group is named as privileged, which is the harder case.

In the first table the rule is --min-di 0.8. All groups are one size and have a rate of 30%, but for one at 18% in the
unfair model.

In the second the rule bounds equal_opportunity_difference by 0.1. Every true positive rate is 80%, but for one at 90%
and one at 70% in the unfair model. A group at 80% has the highest base rate, which tends to make it the reference.
"""

import sys
from collections import Counter

import numpy as np
import polars as pl
from harness import print_table, start
from msgspec.structs import replace

import fairaudit
from fairaudit.audit.result import MetricValue
from fairaudit.config.load import load_config
from fairaudit.gating.checks import overall_verdict, run_checks

RATE = 0.3
CONFIG = load_config({"gate": [{"metric": "disparate_impact", "min": 0.8}]})
TRUE_POSITIVE_RATE = 0.8
DIFFERENCE_CONFIG = load_config({"gate": [{"metric": "equal_opportunity_difference", "max": 0.1}]})
VERDICTS = ("fail", "inconclusive", "pass")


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
            metrics=group.metrics | {"selection_rate": MetricValue(count / group.n)},
            is_reference=i == hits.argmax(),
        )
        for i, (group, count) in enumerate(zip(audit.attributes[0].groups, hits, strict=True))
    ]
    return replace(audit, attributes=(replace(audit.attributes[0], groups=tuple(groups)),))


def shares(groups, size, ratio, runs, rng):
    audit, rates = template(groups, size), RATE * np.array([ratio] + [1] * (groups - 1))
    draws = (with_hits(audit, rng.binomial(size, rates)) for _ in range(runs))
    return verdict_shares(draws, CONFIG)


def verdict_shares(draws, config):
    verdicts = Counter(overall_verdict(run_checks({None: draw}, config)) for draw in draws)
    return [f"{verdicts[verdict] / verdicts.total():.1%}" for verdict in VERDICTS]


def labelled_template(groups, size):
    """Each group has `size` people with the good label, and as many with the bad one; the first has half as many."""
    rows = [
        (f"g{i}", label, label, size // 2 if i == 0 and not label else size) for i in range(groups) for label in (1, 0)
    ]
    table = pl.DataFrame(rows, ["group", "label", "hired", "people"], orient="row")
    roles = {"label": "label", "favorable": 1, "prediction": "hired", "sensitive": "group", "count": "people"}
    return fairaudit.measure(table, **roles).audit


def with_true_positives(audit, hits):
    audit = with_hits(audit, hits)
    drawn = audit.attributes[0].groups
    highest = max(drawn, key=lambda group: group.metrics["selection_rate"].value)
    groups = [
        replace(
            group,
            counts=group.counts | {"true_positives": count, "false_negatives": group.counts["favorable"] - count},
            is_reference=group is highest,
        )
        for group, count in zip(drawn, hits.tolist(), strict=True)
    ]
    return replace(audit, attributes=(replace(audit.attributes[0], groups=tuple(groups)),))


def difference_shares(groups, size, gap, runs, rng):
    audit = labelled_template(groups, size)
    rates = TRUE_POSITIVE_RATE + np.array([0, gap / 2, -gap / 2] + [0] * (groups - 3))
    draws = (with_true_positives(audit, rng.binomial(size, rates)) for _ in range(runs))
    return verdict_shares(draws, DIFFERENCE_CONFIG)


def main(runs=1000):
    start(f"gate, {runs} runs for each entry")
    rng = np.random.default_rng(0)
    rows = [
        [str(groups), f"{size:,}", *shares(groups, size, 1, int(runs), rng), *shares(groups, size, 0.6, int(runs), rng)]
        for groups in (2, 14)
        for size in (30, 100, 300, 1000, 3000)
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "At 0.6") for verdict in VERDICTS]
    print_table(["Groups", "People in each", *verdicts], rows)
    rows = [
        [
            str(groups),
            f"{size:,}",
            *(share for gap in (0, 0.2) for share in difference_shares(groups, size, gap, int(runs), rng)),
        ]
        for groups in (3, 8)
        for size in (30, 100, 300, 1000, 3000)
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "0.2 apart") for verdict in VERDICTS]
    print_table(["Groups", "Good labels in each", *verdicts], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
