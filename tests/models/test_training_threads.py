"""Several threads may train at once."""

import warnings

import numpy as np
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from fairaudit.config.entries import ModelSettings
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.data import as_classes
from fairaudit.models.features import Features
from fairaudit.models.training import train
from fairaudit.threads import on_threads, thread_count

MATRIX = np.random.default_rng(0).normal(size=(3000, 20)).astype(np.float32)
FEATURES = Features(tuple(ColumnEncoder(f"x{i}", "number") for i in range(20)), {})
LABEL = as_classes((MATRIX[:, 0] * 3 + MATRIX[:, 1] > 0).astype(int))


def fit(model):
    return train(model, FEATURES, MATRIX, LABEL, 0)


def test_fits_side_by_side_equal_fits_in_turn_and_leave_no_trace(recwarn):
    models = [ModelSettings("logistic_regression", {"max_iter": steps}) for steps in (1, 500)] * 6
    models += [ModelSettings("gradient_boosting", {"max_iter": 5})] * 3
    in_turn = [fit(model) for model in models]
    before = warnings.filters.copy(), warnings.showwarning, threadpool_info()
    together = on_threads(fit, models)
    assert (warnings.filters, warnings.showwarning, threadpool_info()) == before and not recwarn.list
    assert [each.has_converged for each in together] == [False, True] * 6 + [True] * 3
    for first, second in zip(in_turn, together, strict=True):
        np.testing.assert_allclose(first.predict(MATRIX).score, second.predict(MATRIX).score, atol=1e-5)


class CoreCounter(DummyClassifier):
    def __init__(self, n_jobs=-1):
        super().__init__()
        self.n_jobs = n_jobs

    def fit(self, X, y):
        pools = [pool for pool in threadpool_info() if "scikit_learn" in pool["filepath"] or pool["user_api"] == "blas"]
        self.cores_ = max(self.n_jobs, *(pool["num_threads"] for pool in pools))
        return super().fit(X, y)


def test_a_fit_uses_one_core_beside_others_and_otherwise_no_more_than_there_are():
    model = ModelSettings("counter", estimator=CoreCounter())
    with threadpool_limits(thread_count() + 3):
        assert fit(model).estimator.cores_ == thread_count()
        assert [each.estimator.cores_ for each in on_threads(fit, [model] * 3)] == [1, 1, 1]
