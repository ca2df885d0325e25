"""The Python API, on frames and with the caller's own classifiers."""

import json

import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from support.tables import HIRING, applicants, selections, tallies

from fairaudit import FairauditError, evaluate, gate, measure, rebalance

EQUAL = HIRING | {"strategy": "equal", "models": "decision_tree"}
FRAMES = {
    "polars": lambda frame: frame,
    "lazy": lambda frame: frame.lazy(),
    "polars categories": lambda frame: frame.cast({"sex": pl.Categorical, "hired": pl.Enum(["yes", "no", "maybe"])}),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas objects": lambda frame: frame.to_pandas().astype({"sex": object, "hired": object, "degree": object}),
    "pandas categories": lambda frame: frame.to_pandas().astype({"sex": "category", "degree": "category"}),
    "pandas nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "pandas arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas repeated index": lambda frame: frame.to_pandas().set_axis([7] * len(frame)),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_gives_the_results_of_its_file(kind, applicants_csv):
    frame, linear = FRAMES[kind](applicants()), HIRING | {"models": "logistic_regression"}
    assert measure(frame, **HIRING).audit == measure(applicants_csv, **HIRING).audit
    assert gate(frame, min_di=0.8, **HIRING).verdict == "fail"
    ours, files = (evaluate(data, **linear).models[0] for data in (frame, applicants_csv))
    assert tallies(ours.audit) == tallies(files.audit)


@pytest.mark.parametrize("kind", [kind for kind in FRAMES if kind.startswith("pandas")])
def test_rebalance_returns_pandas_rows_with_their_types(kind):
    frame = FRAMES[kind](applicants())
    untouched = frame.copy()
    result = rebalance(frame, **EQUAL)
    pd.testing.assert_frame_equal(frame, untouched)
    assert result.data.groupby(["sex", "hired"], observed=True).size().nunique() == 1
    real = pd.concat([result.data[~result.data["_synthetic"]].drop(columns="_synthetic"), result.holdout])
    pd.testing.assert_frame_equal(*(rows.sort_values("applicant_id", ignore_index=True) for rows in (real, frame)))


def test_rebalance_returns_polars_rows_with_their_types_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = applicants()
    result = rebalance(frame, **EQUAL)
    assert dict(result.data.schema) == {**frame.schema, "_synthetic": pl.Boolean}
    real = pl.concat([result.data.filter(_synthetic=False).drop("_synthetic"), result.holdout])
    assert real.sort("applicant_id").equals(frame.sort("applicant_id"))
    assert not list(tmp_path.iterdir())


def test_pandas_intervals_and_every_kind_of_null():
    frame = pd.DataFrame(
        {
            "age": pd.cut([20, 30, 30, 50, 50, 99], [0, 25, 60]),
            "sex": pd.Series(["Male", 1, None, float("nan"), pd.NA, "Male"], dtype=object),
            "hired": [True, False, True, False, True, False],
        }
    )
    audit = measure(frame, label="hired", favorable=True, sensitive=["age", "sex"]).audit
    assert tallies(audit, "age") == {"(0, 25]": (1, 1), "(25, 60]": (2, 4), None: (0, 1)}
    assert tallies(audit) == {"Male": (1, 2), "1": (0, 1), None: (2, 3)}


@pytest.mark.parametrize(
    "classifier",
    [GaussianNB(), KNeighborsClassifier(25), LinearSVC(), make_pipeline(StandardScaler(), LogisticRegression())],
    ids=lambda classifier: type(classifier).__name__,
)
@pytest.mark.parametrize("favorable", ["yes", "no"])
def test_any_unfitted_classifier_is_trained_as_a_copy(classifier, favorable):
    model = evaluate(applicants(), models=classifier, **HIRING | {"favorable": favorable}).models[0]
    assert model.performance["auc"].value > 0.85
    assert not hasattr(classifier, "classes_")


def test_the_callers_classifier_makes_the_decisions():
    model = evaluate(applicants(), models=[DummyClassifier(strategy="most_frequent")], **HIRING).models[0]
    assert model.audit.overall.metrics["selection_rate"].value == 0
    assert model.performance["auc"].value == 0.5


def test_a_pipeline_with_its_own_encoder_gets_named_columns():
    def pipeline(numbers):
        text = OneHotEncoder(handle_unknown="ignore")
        encoder = ColumnTransformer([("text", text, ["degree", "race"]), ("numbers", StandardScaler(), numbers)])
        return make_pipeline(encoder, LogisticRegression())

    models = [pipeline(["score", "years"]), pipeline(["years"])]
    informed, blind = rebalance(applicants(), **EQUAL | {"models": models}).report.models
    assert informed.after.performance["auc"].value > 0.85 > blind.after.performance["auc"].value


@pytest.mark.parametrize(
    "wrap",
    [
        lambda encoder: make_pipeline(make_pipeline(encoder), LogisticRegression()),
        lambda encoder: GridSearchCV(
            make_pipeline(encoder, LogisticRegression()), {"logisticregression__C": [1]}, cv=2
        ),
    ],
    ids=["inner pipeline", "grid search"],
)
def test_an_encoder_deeper_in_the_estimator_gets_named_columns(wrap):
    encoder = ColumnTransformer([("text", OneHotEncoder(), ["race"]), ("numbers", StandardScaler(), ["score"])])
    assert evaluate(applicants(), models=[wrap(encoder)], **HIRING).models[0].performance["auc"].value > 0.75


@pytest.mark.parametrize(("good", "bad"), [(1, 2), ("yes", "no")])
def test_a_classifiers_own_class_weights_name_the_labels_values(good, bad):
    frame = applicants().with_columns(pl.col("hired").replace_strict({"yes": good, "no": bad}))
    models = [LogisticRegression(), LogisticRegression(class_weight={good: 10})]
    plain, generous = evaluate(frame, models=models, **HIRING | {"favorable": good}).models
    assert generous.audit.overall.counts["selected"] > plain.audit.overall.counts["selected"]


def test_pandas_columns_may_be_numbered():
    frame = selections({"Female": (10, 40), "Male": (20, 40)}).to_pandas().set_axis([0, 1], axis=1)
    assert tallies(measure(frame, label=1, favorable="yes", sensitive=0).audit, "0")["Female"] == (10, 40)


def test_a_regressor_is_refused():
    with pytest.raises(FairauditError, match="classifier"):
        evaluate(applicants(), models=[LinearRegression()], **HIRING)


def test_something_that_is_no_table_is_refused():
    with pytest.raises(FairauditError, match="list"):
        measure([1, 2, 3], **HIRING)


def test_a_misspelt_option_names_the_nearest():
    with pytest.raises(FairauditError, match="'favorable'"):
        measure(applicants(), label="hired", favourable="yes", sensitive="sex")


def test_a_report_is_text_json_and_a_dictionary():
    report = measure(selections({"Female": (10, 40), "Male": (20, 40)}), **HIRING)
    assert json.loads(report.to_json()) == report.to_dict()
    assert report.to_dict()["command"] == "measure"
    assert "Female" in str(report)
