"""scikit-learn's own checks. They pass no groups, so each object here puts alternate rows in one."""

import doctest

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import _num_samples
from support.tables import ROOT

from fairaudit.sklearn import FairClassifier, FairSampler, classifier, sampler, scorer

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::fairaudit.sklearn.FairnessWarning")]


class WithGroups:
    def fit(self, X, y):
        return super().fit(X, y, sensitive_features=np.arange(_num_samples(X)) % 2)


class Classifier(WithGroups, FairClassifier):
    pass


class Sampler(WithGroups, FairSampler):
    pass


@parametrize_with_checks(
    [Classifier(LogisticRegression()), Sampler(LogisticRegression())],
    expected_failed_checks=lambda _: {"check_dtype_object": "objects are categories, so a dict gets another message"},
)
def test_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [classifier, sampler, scorer])
def test_the_docstrings_example_runs(module, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
