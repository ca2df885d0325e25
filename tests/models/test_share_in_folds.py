"""A share that is taken within each fold has each fold's own cut-off and ties."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import DecisionRule, RowCounts
from fairaudit.audit.selecting import count_tied, tie_readings
from fairaudit.data.columns import Categories
from fairaudit.data.outcome import Outcome


def half_of_each_fold(*folds):
    """Each fold lists (sex, score, is selected, people)."""
    rows = [(i, "FM".index(sex), *rest) for i, fold in enumerate(folds) for sex, *rest, n in fold for _ in range(n)]
    fold, sex, score, chosen = np.array(rows).T
    return Observations(
        rows=RowCounts(read=len(rows), used=len(rows)),
        attributes={"sex": Categories(sex, ("F", "M"))},
        prediction=Outcome("decision", Categories(chosen, ("no", "yes")), (1,)),
        score=score.astype(float),
        fold=fold,
        rule=DecisionRule(share=0.5, tied=1, folds=len(folds)),
    )


def selected_by_sex(reading):
    return tuple(
        np.bincount(reading.attributes["sex"].codes, reading.people * reading.prediction.classes.codes).round(9)
    )


def test_ties_are_those_of_each_fold_where_the_pool_has_none():
    high = [("M", 9, 1, 4), ("F", 8, 1, 3), ("F", 7, 0, 5)]
    low = [("F", 3, 1, 5), ("M", 2, 0, 3), ("M", 1, 0, 4)]
    observations = half_of_each_fold(high, low)
    assert count_tied(observations, 0.5) == 6
    readings = {selected_by_sex(each) for _, each in tie_readings(observations)}
    assert readings == {(7, 5), *product((5, 8), (4, 7))}


def test_a_tie_of_the_pool_alone_is_none():
    folds = [("F", 3, 1, 2), ("M", 2, 0, 2)], [("M", 2, 1, 2), ("F", 1, 0, 2)]
    assert count_tied(half_of_each_fold(*folds), 0.5) == 0


def test_a_report_on_folds_gives_no_single_cutoff():
    rng = np.random.default_rng(0)
    income = rng.normal(size=600)
    repaid = np.where(income + rng.logistic(size=600) > 0, "yes", "no")
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], 600), "income": income, "repaid": repaid})
    options = {"label": "repaid", "favorable": "yes", "sensitive": "sex", "models": "logistic_regression"}
    report = fairaudit.rebalance(frame, **options, strategy="reweigh", select=0.4, folds=3).report
    model = report.models[0]
    assert model.after.audit.rule == DecisionRule(share=0.4, folds=3)
    for text in (report.to_markdown(), fairaudit.gate(report, min_di=0.5).findings[0].text):
        assert "40% in each fold" in text and "cut-off is a score" not in text and "| Cut-off" not in text
    rates = [group.metrics["selection_rate"].value for group in model.after.audit.singles[0].groups]
    assert model.after.cutoff_curve.ratios["sex"][7] == pytest.approx(min(rates) / max(rates))
    assert model.change["accuracy_at_same_share"] == model.change["accuracy"]
