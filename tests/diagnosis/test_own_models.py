"""A diagnosis gives a user's estimator its own columns, with their exact values."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from support.loans import ROLES, loans

import fairaudit
from fairaudit.api.diagnosis import DiagnosisInput, load_diagnosis
from fairaudit.api.experiment import prepare
from fairaudit.api.opening import open_data
from fairaudit.api.request import read_request
from fairaudit.data.loading import ORIGIN
from fairaudit.diagnosis.evaluated_models import predict_with_columns
from fairaudit.diagnosis.explained_models import trained_models


def test_a_fitted_estimator_is_explained_by_its_own_columns_alone():
    data, columns = loans(), ["owner", "income"]
    fitted = LogisticRegression().fit(data[columns], data["paid"])
    alone = fairaudit.explain(data, models=[fitted], **ROLES)
    assert {effect.name for effect in alone.effects if effect.importance > 1e-12} == set(columns)


@pytest.mark.parametrize("use_sensitive", [False, True])
@pytest.mark.parametrize("max_rows", [150, 10_000])
def test_the_models_of_a_run_get_the_exact_values(max_rows, use_sensitive):
    seen = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            seen.append(X)
            return np.full(len(X), self.classes_[0])

    data = loans()[["income", "sex", "paid"]].copy()
    data["close"] = 1 + np.random.default_rng(0).random(len(data)) * 1e-6  # Single precision merges these.
    data.loc[::3, "sex"] = data["sex"].str.upper()[::3]
    request = read_request("evaluate", data, None, ROLES | {"models": [Spy()]})
    request = replace(request, config=replace(request.config, use_sensitive=use_sensitive))
    with open_data(request) as opened:
        ready = prepare(opened)
        diagnosis = load_diagnosis(DiagnosisInput(opened, ready, True), max_rows).data
    assert diagnosis.is_sample == (max_rows == 150)
    columns = ["income", "sex", "close"] if use_sensitive else ["income", "close"]

    def assert_last_seen(origins):
        assert seen[-1].to_dict("list") == data.iloc[origins][columns].to_dict("list")

    trained_models(diagnosis, ["spy"])
    assert_last_seen(diagnosis.table.raw[ORIGIN].to_numpy()[diagnosis.is_held_out])
    predict_with_columns(ready.experiment, columns)
    assert_last_seen(ready.experiment.holdout_table.raw[ORIGIN].to_numpy())
