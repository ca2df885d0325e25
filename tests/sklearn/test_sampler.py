import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from support.applicants import applicants, lowest_ratio

from fairaudit.sklearn import FairnessWarning, FairSampler

X, y = applicants(3000)
FRESH, _ = applicants(20_000, seed=1)
BLIND = ["skill", "tenure", "children"]


def make_pipeline(*steps):
    # imbalanced-learn lags behind the newest scikit-learn, under which it fails to import.
    return pytest.importorskip("imblearn.pipeline", exc_type=ImportError).make_pipeline(*steps)


def sampler(**params):
    return FairSampler(**{"estimator": LogisticRegression(), "sensitive": "sex"} | params)


def test_real_rows_come_first_and_types_are_kept():
    given = X.astype({"sex": "category", "children": "Int8"}).set_axis(X.index[::-1] + 7)
    labels = y.astype("category").set_axis(given.index)
    resampling = sampler()
    X_more, y_more = resampling.fit_resample(given, labels)
    assert len(X_more) == len(y_more) == len(X) + resampling.n_synthetic_ > len(X)
    pd.testing.assert_frame_equal(X_more[: len(X)], given.reset_index(drop=True))
    pd.testing.assert_series_equal(y_more[: len(X)], labels.reset_index(drop=True))
    assert X_more.index.equals(y_more.index)


def test_a_polars_frame_gives_the_rows_of_a_pandas_one():
    X_more, y_more = sampler().fit_resample(pl.from_pandas(X), pl.from_pandas(y))
    expected = sampler().fit_resample(X, y)
    assert X_more.equals(pl.from_pandas(expected[0])) and y_more.equals(pl.from_pandas(expected[1]))


def test_a_pipeline_meets_the_target_on_fresh_rows():
    pipeline = make_pipeline(sampler(), make_column_transformer(("passthrough", BLIND)), LogisticRegression())
    assert lowest_ratio(pipeline.fit(X, y).predict(FRESH) == "yes", FRESH.sex) >= 0.8


def test_the_groups_of_an_array_are_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(sampler(sensitive=None), LogisticRegression())
        pipeline.fit(X[BLIND].to_numpy(), y.to_numpy(), sensitive_features=X.sex.to_numpy())
        assert lowest_ratio(pipeline.predict(FRESH[BLIND].to_numpy()) == "yes", FRESH.sex) >= 0.8


def test_fair_rows_come_back_as_they_are():
    coin = np.random.default_rng(0).choice(["F", "M"], len(X))
    X_more, y_more = sampler().fit_resample(X.assign(sex=coin), y)
    assert X_more.equals(X.assign(sex=coin)) and y_more.equals(y)


def test_no_synthetic_row_has_a_real_identifier():
    named = X.assign(email=[f"person{i}@example.org" for i in range(len(X))])
    with pytest.warns(FairnessWarning, match="'email', synthetic rows get stand-ins"):
        X_more, _ = sampler().fit_resample(named, y)
    assert len(X_more) > len(X) and not X_more.email[len(X) :].isin(named.email).any()
