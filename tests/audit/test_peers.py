"""Agreement with Fairlearn, wherever both define a figure."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn.metrics import accuracy_score, precision_score

from fairaudit import measure

RATES = {
    "selection_rate": fairlearn.selection_rate,
    "true_positive_rate": fairlearn.true_positive_rate,
    "false_positive_rate": fairlearn.false_positive_rate,
    "false_negative_rate": fairlearn.false_negative_rate,
    "true_negative_rate": fairlearn.true_negative_rate,
    "precision": precision_score,
    "accuracy": accuracy_score,
}
ROLES = {"label": "y", "favorable": 1, "prediction": "p"}


def decisions(seed, rows=900):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"sex": rng.choice(["f", "m"], rows), "race": rng.choice(["a", "b", "c"], rows)})
    frame["y"] = (rng.random(rows) < np.where(frame.sex == "m", 0.6, 0.4)).astype(int)
    frame["p"] = (rng.random(rows) < 0.15 + 0.5 * frame.y + 0.2 * (frame.race == "a") * rng.random()).astype(int)
    frame["w"] = rng.uniform(0.2, 5, rows)
    return frame


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("columns", [["sex"], ["race"], ["sex", "race"]])
def test_rates_per_group(columns, weight):
    frame = decisions(0)
    theirs = fairlearn.MetricFrame(
        metrics=RATES,
        y_true=frame.y,
        y_pred=frame.p,
        sensitive_features=frame[columns],
        sample_params={name: {"sample_weight": frame[weight]} for name in RATES} if weight else None,
    )
    audit = measure(frame, sensitive=["sex", "race"], weight=weight, **ROLES).audit
    assert len(audit.attribute(*columns).groups) == len(theirs.by_group)
    for row in theirs.by_group.reset_index().to_dict("records"):
        ours = audit.group(**{column: row.pop(column) for column in columns}).metrics
        assert {name: ours[name].value for name in RATES} == pytest.approx(row)
    assert {name: audit.overall.metrics[name].value for name in RATES} == pytest.approx(theirs.overall.to_dict())


@pytest.mark.parametrize("seed", range(3))
def test_parity_over_several_groups(seed):
    frame = decisions(seed)
    groups = measure(frame, sensitive="race", **ROLES).audit.attribute("race").groups
    given = {"y_true": frame.y, "y_pred": frame.p, "sensitive_features": frame.race}
    lowest = {name: min(g.metrics[name].value for g in groups) for name in ("disparate_impact", "parity_difference")}
    assert lowest["disparate_impact"] == pytest.approx(fairlearn.demographic_parity_ratio(**given))
    assert -lowest["parity_difference"] == pytest.approx(fairlearn.demographic_parity_difference(**given))


@pytest.mark.parametrize("seed", range(3))
def test_error_gaps_between_two_groups(seed):
    frame = decisions(seed)
    ours = measure(frame, privileged={"sex": "m"}, **ROLES).audit.group(sex="f").metrics
    given = {"y_true": frame.y, "y_pred": frame.p, "sensitive_features": frame.sex}
    assert ours["equalized_odds_difference"].value == pytest.approx(fairlearn.equalized_odds_difference(**given))
    gap = abs(ours["equal_opportunity_difference"].value)
    assert gap == pytest.approx(fairlearn.equal_opportunity_difference(**given))


def test_a_favorable_zero_is_the_positive_class():
    frame = decisions(0)
    women = frame[frame.sex == "f"]
    ours = measure(frame, sensitive="sex", **ROLES | {"favorable": 0}).audit.group(sex="f").metrics
    for name in ("selection_rate", "true_positive_rate", "false_positive_rate", "precision"):
        assert ours[name].value == pytest.approx(RATES[name](women.y, women.p, pos_label=0))
