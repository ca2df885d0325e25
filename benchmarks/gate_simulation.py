"""How often the gate fails, cannot tell and passes, for fair and unfair models.

Usage: python benchmarks/gate_simulation.py [RUNS [ratio] [difference] [strata] [baseline]]

No group is named as privileged, which is the harder case.

In the first table the rule is --min-di 0.8. All groups are one size and have a rate of 30%, but for one at 18% in the
unfair model.

In the second the rule bounds equal_opportunity_difference by 0.1. Every true positive rate is 80%, but for one at 90%
and one at 70% in the unfair model. A group at 80% has the highest base rate, which tends to make it the reference.

In the third the rule is --min-di 0.8 with --strata. Two groups have a rate of 30% in every stratum, but for one group
at 15% in one stratum of the unfair process.

In the fourth one model decides on two independent batches, and the first is the baseline of the second. The rules
bound disparate_impact and equal_opportunity_difference so loosely that only the baseline can fail. In the worse model,
one group's rates fall to 70% of the others'. "By value" is the share that a comparison of the values alone would fail.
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
LOOSE_RULES = [{"metric": "disparate_impact", "min": 0.05}, {"metric": "equal_opportunity_difference", "max": 0.95}]
LOOSE = load_config({"gate": LOOSE_RULES})
BY_VALUE = load_config({"gate": LOOSE_RULES, "policy": {"judge": "point"}})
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


def stratified(strata, size, ratio, rng):
    """An audit of two groups, with `size` people of each in every stratum."""
    rates = np.full((strata, 2), RATE)
    rates[-1, 0] *= ratio
    rows = [
        (f"s{stratum}", f"g{group}", hired, int(people))
        for (stratum, group), hits in np.ndenumerate(rng.binomial(size, rates))
        for hired, people in ((1, hits), (0, size - hits))
        if people
    ]
    table = pl.DataFrame(rows, ["stratum", "group", "hired", "people"], orient="row")
    return fairaudit.measure(
        table, label="hired", favorable=1, sensitive="group", strata="stratum", count="people"
    ).audit


def batch(groups, people, ratio, rng):
    """An audit of one model's decisions on new people."""
    group, label = rng.integers(groups, size=people), rng.random(people) < 0.4
    hired = rng.random(people) < np.where(label, TRUE_POSITIVE_RATE, 0.15) * np.where(group == 0, ratio, 1)
    table = pl.DataFrame({"group": [f"g{n}" for n in group], "label": label * 1, "hired": hired * 1})
    return fairaudit.measure(table, label="label", favorable=1, prediction="hired", sensitive="group").audit


def baseline_shares(groups, people, runs, rng):
    failed = Counter()
    for _ in range(runs):
        saved, same, worse = ({None: batch(groups, people, ratio, rng)} for ratio in (1, 1, 0.7))
        for name, now, config in (("by value", same, BY_VALUE), ("same", same, LOOSE), ("worse", worse, LOOSE)):
            failed[name] += overall_verdict(run_checks(now, config, saved)) == "fail"
    return [f"{count / runs:.1%}" for count in failed.values()]


def strata_table(runs, rng):
    rows = [
        [
            str(strata),
            f"{size:,}",
            *(
                share
                for ratio in (1, 0.5)
                for share in verdict_shares((stratified(strata, size, ratio, rng) for _ in range(runs)), CONFIG)
            ),
        ]
        for strata, size in ((12, 30), (12, 100), (12, 1000), (200, 10), (200, 1000))
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "One at 0.5") for verdict in VERDICTS]
    print_table(["Strata", "People of each group in each", *verdicts], rows)


def baseline_table(runs, rng):
    rows = [
        [str(groups), f"{people:,}", *baseline_shares(groups, people, runs, rng)]
        for groups, people in ((2, 500), (2, 2000), (5, 2000), (2, 20000))
    ]
    header = ["Groups", "People in a batch", "Same model: fail by value", "Same model: fail", "Worse model: fail"]
    print_table(header, rows)


def ratio_table(runs, rng):
    rows = [
        [str(groups), f"{size:,}", *shares(groups, size, 1, runs, rng), *shares(groups, size, 0.6, runs, rng)]
        for groups in (2, 14)
        for size in (30, 100, 300, 1000, 3000)
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "At 0.6") for verdict in VERDICTS]
    print_table(["Groups", "People in each", *verdicts], rows)


def difference_table(runs, rng):
    rows = [
        [
            str(groups),
            f"{size:,}",
            *(share for gap in (0, 0.2) for share in difference_shares(groups, size, gap, runs, rng)),
        ]
        for groups in (3, 8)
        for size in (30, 100, 300, 1000, 3000)
    ]
    verdicts = [f"{model}: {verdict}" for model in ("Fair", "0.2 apart") for verdict in VERDICTS]
    print_table(["Groups", "Good labels in each", *verdicts], rows)


TABLES = {"ratio": ratio_table, "difference": difference_table, "strata": strata_table, "baseline": baseline_table}


def main(runs=1000, *tables):
    start(f"gate, {runs} runs for each entry")
    rng = np.random.default_rng(0)
    for name in tables or TABLES:
        TABLES[name](int(runs), rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
