"""How often each kind of interval holds the true value, at a nominal 95%. Exits 1 if a mean is below the target.

Each round draws a reference and twelve groups from populations whose true figures are known, and audits them.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from harness import print_table, start
from scipy.special import expit, logit, ndtr

import fairaudit

SIZES = (10, 30, 100, 1000)
GROUPS = 3 * len(SIZES) + 1
ROUNDS = 400
TARGET = 0.93
STRATUM_EASE = np.array([1.0, 0.8, 0.55])
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)

# An audit's columns, its options, and each metric's true value for every group. Group 0 is the reference.
Trial = tuple[dict[str, np.ndarray], dict[str, Any], dict[str, np.ndarray]]


def gap(values: np.ndarray) -> np.ndarray:
    return values - values[0]


def ratio(values: np.ndarray) -> np.ndarray:
    return values / values[0]


def decisions(rng: np.random.Generator, sizes: np.ndarray, group: np.ndarray) -> Trial:
    """Labels, decisions that are harder to get in some strata, and calibrated scores."""
    base, hit, false_hit, apart = (rng.uniform(*ends, GROUPS) for ends in ((0.2, 0.8), (0.5, 1), (0.05, 0.5), (0.3, 2)))
    mix = rng.dirichlet([4, 4, 4], GROUPS)
    stratum = (rng.random(len(group))[:, None] > mix.cumsum(1)[group, :2]).sum(1)
    label = rng.random(len(group)) < base[group]
    decision = rng.random(len(group)) < np.where(label, hit[group], false_hit[group]) * STRATUM_EASE[stratum]
    score = expit(logit(base[group]) + apart[group] * rng.normal((label - 0.5) * apart[group]))

    easiest, ease = base * hit + (1 - base) * false_hit, mix @ STRATUM_EASE
    rate, tpr, fpr = easiest * ease, hit * ease, false_hit * ease
    balance, auc = base * (1 - tpr) / ((1 - base) * fpr), ndtr(apart / np.sqrt(2))
    good, bad = (expit(logit(base)[:, None] + apart[:, None] * (NODES + side * apart[:, None])) for side in (0.5, -0.5))
    brier = (base[:, None] * (1 - good) ** 2 + (1 - base[:, None]) * bad**2) @ NODE_WEIGHTS / NODE_WEIGHTS.sum()
    # The strata share a rate ratio, so their odds ratios differ: the truth is the estimator at the expected counts.
    people, within = sizes[:, None] * mix, easiest[:, None] * STRATUM_EASE
    pairs = people * people[0] / (people + people[0])
    odds_ratio = (pairs * within * (1 - within[0])).sum(1) / (pairs * within[0] * (1 - within)).sum(1)
    truth = {
        "selection_rate": rate,
        "disparate_impact": ratio(rate),
        "parity_difference": gap(rate),
        "true_positive_rate": tpr,
        "equal_opportunity_difference": gap(tpr),
        "average_odds_difference": (gap(tpr) + gap(fpr)) / 2,
        "equalized_odds_difference": np.maximum(abs(gap(tpr)), abs(gap(fpr))),
        "algorithmic_bias": rate / np.average(rate, weights=sizes) - 1,
        "error_balance": balance,
        "treatment_equality_difference": gap(balance),
        "conditional_acceptance": base / rate,
        "conditional_acceptance_difference": gap(base / rate),
        "auc": auc,
        "auc_difference": gap(auc),
        "brier_score": brier,
        "calibration_gap": np.zeros(GROUPS),
        "adjusted_disparate_impact": ratio(easiest),
        "adjusted_odds_ratio": odds_ratio,
    }
    columns = {"label": label * 1, "decision": decision * 1, "score": score, "stratum": stratum}
    options = {"label": "label", "favorable": 1, "prediction": "decision", "score": "score", "strata": "stratum"}
    return columns, options | {"higher_is_better": True}, truth


def pay(rng: np.random.Generator, group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Log-normal amounts, with each group's median, mean and variance."""
    median, spread = rng.uniform(40, 60, GROUPS), rng.uniform(0.15, 0.6, GROUPS)
    mean = median * np.exp(spread**2 / 2)
    return median[group] * rng.lognormal(0, spread[group]), median, mean, mean**2 * np.expm1(spread**2)


def survey(rng: np.random.Generator, sizes: np.ndarray, group: np.ndarray) -> Trial:
    """Uneven weights that also go with the outcome."""
    sampled, tilt = rng.uniform(0.1, 0.9, GROUPS), rng.uniform(0.5, 2, GROUPS)
    decision = rng.random(len(group)) < sampled[group]
    weight = rng.lognormal(0, 0.6, len(group)) * np.where(decision, tilt[group], 1)
    rate = tilt * sampled / (tilt * sampled + 1 - sampled)
    amount, _, mean, _ = pay(rng, group)
    truth = {
        "selection_rate": rate,
        "disparate_impact": ratio(rate),
        "parity_difference": gap(rate),
        "mean_difference": gap(mean),
    }
    options = {"prediction": "decision", "favorable": 1, "weight": "weight", "numeric_outcome": "amount"}
    return {"decision": decision * 1, "weight": weight, "amount": amount}, options, truth


def amounts(rng: np.random.Generator, sizes: np.ndarray, group: np.ndarray) -> Trial:
    amount, median, mean, variance = pay(rng, group)
    error = rng.uniform(2, 10, GROUPS)
    pooled = ((sizes - 1) * variance + (sizes[0] - 1) * variance[0]) / (sizes + sizes[0] - 2)
    truth = {
        "mean": mean,
        "mean_difference": gap(mean),
        "mean_ratio": ratio(mean),
        "median": median,
        "median_difference": gap(median),
        "standardized_mean_difference": gap(mean) / np.sqrt(pooled),
        "mean_absolute_error": error * np.sqrt(2 / np.pi),
        "root_mean_squared_error": error,
    }
    columns = {"amount": amount, "predicted": rng.normal(amount, error[group])}
    return columns, {"numeric_outcome": "amount", "prediction": "predicted"}, truth


def controlled(rng: np.random.Generator, sizes: np.ndarray, group: np.ndarray) -> Trial:
    """Groups that differ in both controls, with skewed errors of unequal variance."""
    amount, _, mean, _ = pay(rng, group)
    years = rng.normal(rng.uniform(5, 12, GROUPS)[group], 3)
    grade = rng.binomial(3, rng.uniform(0.25, 0.75, GROUPS)[group])
    columns = {"amount": amount + 2 * years + 5 * grade**2, "years": years, "grade": np.array(list("abcd"))[grade]}
    return columns, {"numeric_outcome": "amount", "control": ["years", "grade"]}, {"adjusted_gap": gap(mean)}


def outcomes(rng: np.random.Generator, sizes: np.ndarray) -> Iterator[tuple[str, int, bool]]:
    """Each defined figure's name, its group's size, and whether its interval holds the truth."""
    group = np.repeat(np.arange(GROUPS), sizes)
    for design in (decisions, survey, amounts, controlled):
        columns, options, truth = design(rng, sizes, group)
        audit = fairaudit.measure(pl.DataFrame({"group": group, **columns}), privileged={"group": 0}, **options).audit
        for i in range(1, GROUPS):
            figures = audit.group(group=str(i)).metrics
            for name, values in truth.items():
                if (figure := figures[name]).value is not None:
                    low = -np.inf if figure.low is None else figure.low
                    high = np.inf if figure.high is None else figure.high
                    title = f"`{name}`, weighted" if design is survey else f"`{name}`"
                    yield title, sizes[i], low <= values[i] <= high


def main() -> int:
    start("Coverage of 95% intervals")
    rng = np.random.default_rng(0)
    held: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for turn in range(ROUNDS):
        for name, size, is_held in outcomes(rng, np.array([SIZES[turn % len(SIZES)], *SIZES * 3])):
            held[name][size].append(is_held)
    shares = {name: [np.mean(by_size[size]) for size in SIZES] for name, by_size in held.items()}
    print_table(
        ["Figure", *(f"Group of {size:,}" for size in SIZES), "Mean"],
        [[name, *(f"{share:.1%}" for share in (*row, np.mean(row)))] for name, row in shares.items()],
    )
    lowest = min(shares, key=lambda name: np.mean(shares[name]))
    print(f"Lowest mean: {lowest}, {np.mean(shares[lowest]):.1%}")
    return int(np.mean(shares[lowest]) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
