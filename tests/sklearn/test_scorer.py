import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from support.applicants import applicants, lowest_ratio

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.sklearn import FairnessWarning, fairness_scorer

X, labels = applicants(3000)
X = X.assign(region=np.array(["n", "e", "s", "w"])[np.digitize(X.tenure + X.children, [1, 2.5, 3.5])])
y = (labels == "yes").astype(int)


def blind(estimator):
    return make_pipeline(make_column_transformer(("passthrough", ["skill", "tenure"])), estimator)


MODEL = blind(LogisticRegression()).fit(X, y)
REGRESSOR = blind(LinearRegression()).fit(X, X.children + 5.0)
DECIDED, CHANCE = MODEL.predict(X), MODEL.predict_proba(X)[:, 1]


def by_region(metric, truth, predicted):
    return metrics.MetricFrame(metrics=metric, y_true=truth, y_pred=predicted, sensitive_features=X.region)


@pytest.mark.parametrize(
    ("name", "peer", "sign"),
    [
        ("disparate_impact", metrics.demographic_parity_ratio, 1),
        ("parity_difference", metrics.demographic_parity_difference, -1),
        ("equal_opportunity_difference", metrics.equal_opportunity_difference, -1),
        ("equalized_odds_difference", metrics.equalized_odds_difference, -1),
        ("false_positive_rate_ratio", metrics.false_positive_rate_ratio, 1),
        ("accuracy", metrics.accuracy_score_group_min, 1),
    ],
)
def test_figures_equal_fairlearns(name, peer, sign):
    weight = np.random.default_rng(0).random(len(X))
    scorer = pickle.loads(pickle.dumps(fairness_scorer(name, sensitive="region")))
    for weights in ({}, {"sample_weight": weight}):
        expected = sign * peer(y, DECIDED, sensitive_features=X.region, **weights)
        assert scorer(MODEL, X, y, **weights) == pytest.approx(expected)


def test_scores_and_amounts_are_judged_between_any_two_groups():
    expected = by_region(roc_auc_score, y, CHANCE).difference()
    assert fairness_scorer("auc_difference", "region")(MODEL, X, y) == pytest.approx(-expected)
    expected = by_region(mean_absolute_error, X.children, REGRESSOR.predict(X)).difference()
    scorer = fairness_scorer("mean_absolute_error_difference", "region")
    assert scorer(REGRESSOR, X, X.children) == pytest.approx(-expected)


@pytest.mark.parametrize("metric", CATALOGUE.values(), ids=CATALOGUE)
def test_every_metric_of_the_catalogue_gives_a_figure(metric):
    needs = metric.needs.split()
    chances = np.where(X.sex == "M", 0.9, 0.2)
    options = {"sensitive": "sex"} | {need: "children" for need in ("strata", "control") if need in needs}
    if "estimated" in needs:
        options = {"group_probabilities": {"guess": {"M": "m", "F": "f"}}}
    model, truth = (REGRESSOR, X.children) if "amount" in needs else (MODEL, y)
    figure = fairness_scorer(metric.name, **options)(model, X.assign(m=chances, f=1 - chances), truth)
    assert np.isfinite(figure)
    if metric.direction.endswith("is parity"):
        assert figure <= int(metric.direction[0])


def test_the_favorable_class_the_rule_and_the_groups_can_be_chosen():
    def score(metric="disparate_impact", sensitive="region", **options):
        return fairness_scorer(metric, sensitive, **options)(MODEL, X, y)

    rates = pd.Series(DECIDED).groupby(X.region).mean()
    assert score(favorable=0) == pytest.approx(lowest_ratio(DECIDED == 0, X.region))
    assert score(threshold=0.8) == pytest.approx(lowest_ratio(CHANCE >= 0.8, X.region))
    assert score(select=0.25) == pytest.approx(lowest_ratio(np.quantile(CHANCE, 0.75) < CHANCE, X.region))
    assert score("recall", threshold=0.8) == pytest.approx(by_region(recall_score, y, CHANCE >= 0.8).group_min())
    assert score(privileged={"region": "e"}) == pytest.approx(min(rates["n"] / rates["e"], rates["e"] / rates["w"]))
    assert score(sensitive=["sex", "children"]) == pytest.approx(lowest_ratio(DECIDED, X.sex))
    both = score(sensitive=["sex", "children"], intersections=True)
    assert both == pytest.approx(lowest_ratio(DECIDED, X.sex + X.children.astype(str)))
    is_large = X.region.map(X.region.value_counts()) > X.region.value_counts().min()
    large_only = score(min_group_size=int(X.region.value_counts().min()) + 1)
    assert large_only == pytest.approx(lowest_ratio(DECIDED[is_large], X.region[is_large]))


def test_cross_validation_scores_each_fold():
    folds = StratifiedKFold(3)
    scoring = {"ratio": fairness_scorer(sensitive="sex"), "accuracy": "accuracy"}
    found = cross_validate(MODEL, X, labels, cv=folds, scoring=scoring, return_estimator=True)
    for (_, rows), model, figure in zip(folds.split(X, y), found["estimator"], found["test_ratio"], strict=True):
        assert figure == pytest.approx(lowest_ratio(model.predict(X.iloc[rows]) == "yes", X.sex.iloc[rows]))


def test_an_undefined_figure_is_no_score():
    nobody = DummyClassifier(strategy="constant", constant=0).fit(X, y)
    with pytest.warns(FairnessWarning, match="rate is 0"):
        assert np.isnan(fairness_scorer(sensitive="sex")(nobody, X, y))
    with pytest.warns(FairnessWarning, match="no other group"):
        assert np.isnan(fairness_scorer(sensitive="sex")(MODEL, X[X.sex == "F"], y[X.sex == "F"]))


def test_what_would_give_a_wrong_figure_is_refused():
    with pytest.raises(ValueError, match="same type"):
        fairness_scorer("recall", "sex")(MODEL, X, labels)
    with pytest.raises(ValueError, match="different orders"):
        fairness_scorer()(MODEL, X, y, sensitive_features=X.sex[::-1])
    with pytest.raises(ValueError, match="strata has no effect"):
        fairness_scorer(sensitive="sex", strata="region")
    with pytest.raises(ValueError, match="takes no threshold"):
        fairness_scorer("auc", "sex", threshold=0.5)
    with pytest.raises(ValueError, match="no sensitive attribute"):
        fairness_scorer(sensitive="sex", privileged={"region": "n"})(MODEL, X, y)


class FirstColumn:
    classes_ = np.array([0, 1])

    def predict(self, table):
        return table[:, 0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4)), max_size=40))
def test_the_ratio_is_the_lowest_rate_over_the_highest(rows):
    table = np.array([(1, 0), (0, 1), *rows])
    assert fairness_scorer(sensitive=1)(FirstColumn(), table, None) == pytest.approx(lowest_ratio(*table.T))
