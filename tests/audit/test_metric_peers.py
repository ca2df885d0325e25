"""Agreement with AIF360 and Fairlearn on random tables, and with ProPublica's COMPAS counts."""

import warnings

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from support.audits import DECISIONS, confusion, values

from fairaudit import gate, measure

RATES = {
    "true_positive_rate": "true_positive_rate",
    "false_positive_rate": "false_positive_rate",
    "false_negative_rate": "false_negative_rate",
    "true_negative_rate": "true_negative_rate",
    "precision": "positive_predictive_value",
    "false_discovery_rate": "false_discovery_rate",
    "negative_predictive_value": "negative_predictive_value",
    "false_omission_rate": "false_omission_rate",
    "accuracy": "accuracy",
}


def random_table(seed, groups=2):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": rng.integers(0, groups, 500)})
    frame["y"] = 1 * (rng.random(500) < rng.uniform(0.3, 0.7, groups)[frame.g])
    frame["p"] = 1 * (rng.random(500) < rng.uniform(0.1, 0.4, groups)[frame.g] + 0.45 * frame.y)
    return frame.assign(w=rng.uniform(0.2, 4, 500))


def aif360(frame, weight=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from aif360.datasets import BinaryLabelDataset
        from aif360.metrics import ClassificationMetric

    def dataset(column):
        table = frame[["g", *([weight] if weight else [])]].assign(label=frame[column])
        return BinaryLabelDataset(
            df=table, label_names=["label"], protected_attribute_names=["g"], instance_weights_name=weight
        )

    return ClassificationMetric(dataset("y"), dataset("p"), [{"g": 0}], [{"g": 1}])


def ours(frame, weight=None):
    return measure(frame, weight=weight, **DECISIONS | {"privileged": {"g": 1}}).audit


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("seed", range(3))
def test_group_figures_agree_with_aif360(seed, weight):
    frame = random_table(seed)
    theirs = aif360(frame, weight)
    expected = {
        "disparate_impact": theirs.disparate_impact(),
        "parity_difference": theirs.statistical_parity_difference(),
        "base_rate_difference": theirs.difference(theirs.base_rate),
        "equal_opportunity_difference": theirs.equal_opportunity_difference(),
        "average_odds_difference": theirs.average_odds_difference(),
        "equalized_odds_difference": theirs.equalized_odds_difference(),
    }
    for name, rate in ((name, getattr(theirs, peer)) for name, peer in RATES.items()):
        expected |= {
            name: rate(False),
            f"{name}_difference": theirs.difference(rate),
            f"{name}_ratio": theirs.ratio(rate),
        }
    found = ours(frame, weight).group(g="0").metrics
    assert {name: found[name].value for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_inequality_agrees_with_aif360(seed):
    frame = random_table(seed)
    theirs, audit = aif360(frame), ours(frame)
    found = values(audit.overall.metrics, "generalized_entropy", "theil_index")
    assert found == pytest.approx([theirs.generalized_entropy_index(), theirs.theil_index()])
    expected = {
        "between_group_generalized_entropy": theirs.between_all_groups_generalized_entropy_index(),
        "between_group_theil_index": theirs.between_all_groups_theil_index(),
        "differential_fairness_amplification": theirs.differential_fairness_bias_amplification(),
    }
    assert values(audit.attribute("g").metrics, *expected) == pytest.approx(list(expected.values()))
    of_labels = measure(frame, label="y", favorable=1, sensitive="g").audit.attribute("g").metrics
    assert of_labels["differential_fairness"].value == pytest.approx(theirs.smoothed_empirical_differential_fairness())


@pytest.mark.parametrize("seed", range(2))
def test_the_lowest_ratio_agrees_with_fairlearn(seed):
    frame = random_table(seed, groups=5)
    expected = fairlearn.demographic_parity_ratio(frame.y, frame.p, sensitive_features=frame.g)
    assert ours(frame).attribute("g").metrics["lowest_ratio"].value == pytest.approx(expected)


def test_compas():
    frame = confusion({"f": (990, 532, 805, 1369), "m": (1139, 461, 349, 505)})
    audit = measure(frame, **DECISIONS).audit
    rates = [audit.group(sex=sex).metrics["false_negative_rate"].value for sex in "fm"]
    assert rates == pytest.approx([0.4485, 0.2345], abs=5e-5)
    expected = {
        "treatment_equality_difference": 805 / 532 - 349 / 461,
        "conditional_acceptance_difference": 1795 / 1522 - 1488 / 1600,
        "gap_amplification": abs(1522 / 3696 - 1600 / 2454) - abs(1795 / 3696 - 1488 / 2454),
    }
    assert values(audit.group(sex="f").metrics, *expected) == pytest.approx(list(expected.values()))


def test_opposite_gaps_do_not_cancel_in_equalized_odds():
    frame = confusion({"f": (300, 200, 200, 300), "m": (400, 100, 100, 400)})
    found = measure(frame, **DECISIONS).audit.group(sex="f").metrics
    assert values(found, "average_odds_difference", "equalized_odds_difference") == pytest.approx([0, 0.2])
    assert gate(frame, gate=[{"metric": "equalized_odds_difference", "max": 0.1}], **DECISIONS).verdict == "fail"
