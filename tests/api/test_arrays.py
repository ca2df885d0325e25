"""The functions take arrays, series, fitted models and named indexes, and give Fairlearn's figures."""

import copy
import traceback
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import fairaudit
from fairaudit import FairauditError

ROWS = 400
RATES = {
    "selection_rate": selection_rate,
    "true_positive_rate": true_positive_rate,
    "false_positive_rate": false_positive_rate,
}
LOGISTIC = ["logistic_regression"]


@pytest.fixture(scope="module")
def held():
    """What a user holds after a split. The index is 0 to 399, shuffled."""
    rng = np.random.default_rng(0)
    sex = rng.choice(["F", "M"], ROWS)
    columns = {
        "sex": sex,
        "skill": rng.normal(size=ROWS) + 0.6 * (sex == "M"),
        "job": pd.Categorical(rng.choice([10, 20, 30], ROWS)),
    }
    rows = pd.DataFrame(columns, index=rng.permutation(ROWS))
    y = (rows["skill"] + rng.normal(size=ROWS) > 0.3).astype(int).rename("hired")
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "job"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(rows, y)
    return SimpleNamespace(X=rows, y=y, sex=sex, model=model, pred=model.predict(rows), proba=model.predict_proba(rows))


def assert_fairlearn(audit, y, decided, groups, weight=None):
    params = None if weight is None else {name: {"sample_weight": weight} for name in RATES}
    frame = MetricFrame(
        metrics=RATES, y_true=np.asarray(y), y_pred=np.asarray(decided), sensitive_features=groups, sample_params=params
    )
    (name,) = audit.attributes if isinstance(audit.attributes[0], str) else [audit.attributes[0].name]
    for group, expected in frame.by_group.iterrows():
        metrics = audit.group(**{name: str(group)}).metrics
        assert {rate: metrics[rate].value for rate in RATES} == pytest.approx(expected.to_dict())


KINDS = {
    "numpy": np.asarray,
    "list": lambda values: np.asarray(values).tolist(),
    "tuple": lambda values: tuple(np.asarray(values).tolist()),
    "objects": lambda values: np.asarray(values, object),
    "column vector": lambda values: np.asarray(values)[:, None],
    "pandas": lambda values: pd.Series(np.asarray(values)),
    "same name": lambda values: pd.Series(np.asarray(values), name="y"),
    "nullable": lambda values: pd.Series(np.asarray(values)).convert_dtypes(),
    "categorical": lambda values: pd.Categorical(np.asarray(values)),
    "polars": lambda values: pl.Series(np.asarray(values)),
}


@pytest.mark.parametrize("frame", [None, pd.DataFrame({"y": range(ROWS)}), pl.DataFrame({"label": range(ROWS)})])
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_each_kind_of_array_gives_the_figures_of_fairlearn(held, kind, frame):
    report = fairaudit.measure(frame, label=kind(held.y), prediction=kind(held.pred), sensitive=kind(held.sex))
    assert_fairlearn(report.audit, held.y, held.pred, held.sex)


def test_the_positive_class_is_assumed_only_if_the_name_says_nothing(held):
    def favorable(label):
        return fairaudit.measure(label=label, prediction=held.pred, sensitive=held.sex).audit.label.favorable

    assert [favorable(held.y.rename(name)) for name in ("y", "default", "relapsed_2y")] == [("1",), ("0",), ()]
    report = fairaudit.measure(prediction=held.pred, sensitive=held.sex)
    assert report.assumed == ("The favorable value of 'prediction' is '1' (--favorable).",)
    with pytest.raises(FairauditError, match="does not guess"):
        fairaudit.gate(label=held.y.to_numpy(), prediction=held.pred, sensitive=held.sex, min_di=0.8)


def test_booleans_and_weights(held):
    weight = np.linspace(0.5, 3, ROWS)
    report = fairaudit.measure(label=held.y, prediction=held.pred == 1, sensitive=held.X["sex"], weight=weight)
    assert_fairlearn(report.audit, held.y, held.pred, held.sex, weight)


def test_a_gate_mixes_names_and_arrays(held):
    roles = {"label": held.y, "score": held.proba[:, 1], "threshold": 0.4, "sensitive": "sex"}
    result = fairaudit.gate(held.X, min_di=0.8, **roles)
    assert result.verdict == "fail"
    assert "favorable value was assumed" in " ".join(result.notes)
    assert_fairlearn(*result.judged_audits.values(), held.y, held.proba[:, 1] >= 0.4, held.sex)
    with pytest.raises(FairauditError, match="does not guess"):
        fairaudit.gate(held.X, gate=[{"metric": "equal_opportunity_difference", "max": 0.1}], **roles)


@pytest.mark.parametrize("empty", [None, np.nan, pd.NA])
def test_each_spelling_of_an_empty_value_reads_as_an_empty_cell(held, empty):
    given = {"label": held.y.tolist(), "prediction": held.pred.tolist(), "sensitive": held.sex.tolist()}
    frame = pl.DataFrame({role: [*v[:i], None, *v[i + 1 :]] for i, (role, v) in enumerate(given.items())})
    lists = {role: [*v[:i], empty, *v[i + 1 :]] for i, (role, v) in enumerate(given.items())}
    assert (
        fairaudit.measure(**lists).audit
        == fairaudit.measure(frame, favorable=1, **{role: role for role in given}).audit
    )


def test_several_attributes_and_predictions(held):
    both = held.X[["sex", "job"]]
    expected = fairaudit.measure(both.assign(hired=held.y), label="hired", sensitive=["sex", "job"]).audit
    for sensitive in (both, dict(both.items()), ["sex", both["job"]], both.columns, np.array(["sex", "job"])):
        assert fairaudit.measure(held.X, label=held.y, sensitive=sensitive).audit == expected
    for sensitive in (both.to_numpy(), both.to_numpy().tolist()):
        audit = fairaudit.measure(label=held.y, sensitive=sensitive).audit
        assert audit.group(**{"sensitive 2": "20"}).counts == expected.group(job="20").counts
    report = fairaudit.measure(label=held.y, prediction={"old": 1 - held.pred, "new": held.pred}, sensitive=held.sex)
    assert_fairlearn(report.predictions["old"], held.y, 1 - held.pred, held.sex)
    assert_fairlearn(report.predictions["new"], held.y, held.pred, held.sex)


def test_estimated_groups_may_be_arrays(held):
    chances = pd.DataFrame({"a": held.proba[:, 0], "b": held.proba[:, 1]}, index=held.y.index)
    named = fairaudit.measure(chances, label=held.y, group_probabilities={"origin": {"a": "a", "b": "b"}})
    given = fairaudit.measure(label=held.y, group_probabilities={"origin": chances})
    assert given.audit.group(origin="a") == named.audit.group(origin="a")


def test_an_array_without_a_name_keeps_the_favorable_value_of_the_config(held):
    report = fairaudit.measure(config={"label": "left", "favorable": 0}, label=held.y.to_numpy(), sensitive=held.sex)
    assert report.audit.label.favorable == ("0",)


def test_the_same_labels_in_another_order_are_matched(held):
    y, pred = held.y.set_axis(held.y.index + 1000), pd.Series(held.pred, index=held.y.index + 1000).sort_index()
    report = fairaudit.measure(held.X.set_axis(y.index), label=y, prediction=pred, sensitive="sex")
    assert_fairlearn(report.audit, held.y, held.pred, held.sex)
    with pytest.raises(FairauditError, match="sensitive has no index"):
        fairaudit.measure(label=y, prediction=pred, sensitive=held.sex)


@pytest.mark.parametrize(
    ("reorder", "reason"),
    [
        (lambda pred: pred, "mere positions"),
        (lambda pred: pred.sort_values(), "mere positions"),
        (lambda pred: pred.set_axis(pred.index + 1), "different labels"),
        (lambda pred: pred.set_axis(pred.index // 2), "repeated"),
    ],
)
def test_an_index_that_could_mean_either_order_is_refused(held, reorder, reason):
    with pytest.raises(FairauditError, match=f"{reason}.*to_numpy"):
        fairaudit.measure(label=held.y, prediction=reorder(pd.Series(held.pred)), sensitive=held.X["sex"])


def test_a_series_does_not_replace_a_different_column_of_its_name(held):
    is_skilled = held.X["skill"] > 0
    report = fairaudit.measure(held.X, label=held.y, score="skill", threshold=1, sensitive=is_skilled)
    assert report.audit.group(**{"skill (sensitive)": "true"}).counts["selected"] == (held.X["skill"] >= 1).sum()
    with pytest.raises(FairauditError, match="a name of their own"):
        fairaudit.measure(held.X, label=held.y, sensitive=is_skilled, privileged={"skill": True})


def test_bad_arrays_are_refused_without_their_values(held):
    names = [f"Person{i}" for i in range(ROWS)]
    roles = {"data": held.X, "label": held.y, "sensitive": "sex"}
    for changed, message in [
        ({"prediction": held.pred[1:]}, "400 rows, and prediction has 399"),
        ({"sensitive": names[1:]}, "lengths differ"),
        ({"sensitive": names}, "identifier"),
        ({"sensitive": ["sex", "jbo"]}, "Did you mean 'job'"),
        ({"score": held.proba}, "predict_proba"),
        ({"score": {"new": held.proba}}, "predict_proba"),
        ({"label": held.X}, "3 columns"),
        ({"prediction": held.model}, "model="),
        ({"data": "people.csv"}, "no frame in memory"),
        ({"data": held.X.assign(job=names), "model": held.model}, "raised ValueError"),
        ({"data": held.X[["sex"]], "model": held.model}, "'skill', 'job', which the data lacks"),
        ({"model": clone(held.model)}, "not fitted"),
        ({"model": "model.skops"}, "model_file="),
        ({"model": held.model, "score": "skill", "threshold": 0.5}, "unclear"),
    ]:
        with pytest.raises(FairauditError, match=message) as refusal:
            fairaudit.measure(**roles | changed)
        assert "Person" not in "".join(traceback.format_exception(refusal.value))


def test_a_report_records_names_and_changes_no_input(held):
    before = copy.deepcopy(held)
    report = fairaudit.measure(held.X, label=held.y, model=held.model, sensitive=held.sex)
    recorded = report.provenance.config
    assert (recorded["label"], *recorded["sensitive"], *recorded["prediction"]) == (
        "hired",
        "sensitive",
        "model decision",
    )
    pd.testing.assert_frame_equal(held.X, before.X)
    pd.testing.assert_series_equal(held.y, before.y)


@pytest.mark.parametrize("spelling", ["model", "models", "model_file"])
def test_a_fitted_model_is_judged_as_it_is(held, spelling):
    given = [held.model] if spelling == "models" else held.model
    rows = held.X.assign(hired=1 - held.y).iloc[:, ::-1]  # A copy that was trained on these would decide otherwise.
    report = fairaudit.measure(rows, label="hired", sensitive="sex", **{spelling: given})
    assert_fairlearn(report.audit, 1 - held.y, held.pred, held.sex)


def test_a_rule_cuts_the_chance_of_the_favorable_class(held):
    roles = {"label": held.y, "sensitive": "sex", "model": held.model}
    assert_fairlearn(fairaudit.measure(held.X, threshold=0.7, **roles).audit, held.y, held.proba[:, 1] >= 0.7, held.sex)
    audit = fairaudit.measure(held.X, threshold=0.7, favorable=0, **roles).audit
    assert_fairlearn(audit, 1 - held.y, held.proba[:, 0] >= 0.7, held.sex)
    (audit,) = fairaudit.gate(held.X, select="25%", favorable=1, min_di=0.8, **roles).judged_audits.values()
    assert_fairlearn(audit, held.y, held.proba[:, 1] > np.quantile(held.proba[:, 1], 0.75), held.sex)


def test_a_rule_needs_no_label(held):
    audit = fairaudit.measure(held.X, model=held.model, threshold=0.7, favorable=0, sensitive="sex").audit
    assert audit.group(sex="F").counts["selected"] == (held.proba[held.sex == "F", 0] >= 0.7).sum()


def test_a_few_values_are_not_taken_for_names():
    audit = fairaudit.measure(prediction=[1, 0, 0], sensitive=["a", "b", "a"]).audit
    assert audit.group(sensitive="a").metrics["selection_rate"].value == 0.5


def test_a_model_of_arrays_gets_a_copy_of_the_array(held):
    rows = held.X[["skill"]].to_numpy().copy()
    model = make_pipeline(StandardScaler(copy=False), LinearSVC()).fit(rows.copy(), held.y)
    roles = {"label": held.y, "sensitive": held.sex, "model": model}
    audit = fairaudit.measure(rows, select=100, favorable=0, **roles).audit
    assert_fairlearn(audit, 1 - held.y, held.X["skill"].rank() <= 100, held.sex)
    assert (rows[:, 0] == held.X["skill"]).all()
    with pytest.raises(FairauditError, match="no probabilities"):
        fairaudit.measure(rows, threshold=0.5, **roles)


def test_a_fitted_model_is_never_retrained_silently(held):
    roles = {"label": held.y, "favorable": 1, "sensitive": "sex", "use_sensitive": True}
    with pytest.raises(FairauditError, match="write model="):
        fairaudit.gate(held.X, models=[held.model], min_di=0.8, **roles)
    with pytest.raises(FairauditError, match="call measure"):
        fairaudit.evaluate(held.X, model=held.model, **roles)
    with pytest.warns(UserWarning, match="afresh") as caught:
        report = fairaudit.evaluate(held.X, models=[held.model], **roles)
    assert caught[0].filename == __file__
    assert any("afresh" in note for note in report.notes)


def test_a_level_of_the_index_is_a_column_and_no_feature(held):
    rows = held.X.assign(hired=held.y, year=np.arange(ROWS) % 3, unit=np.arange(ROWS) % 4)
    roles = {"label": "hired", "favorable": 1, "sensitive": "sex", "models": LOGISTIC}
    roles["preprocessing"] = [{"keep_rows": {"column": "year", "values": [1, 2]}}]
    indexed = rows.set_index(["sex", "year", "unit"])
    expected = fairaudit.evaluate(rows, drop=["year", "unit"], **roles)
    assert fairaudit.evaluate(indexed, **roles).models == expected.models
    assert list(indexed.columns) == ["skill", "job", "hired"]


def test_training_takes_arrays_and_refuses_their_twins_among_the_features(held):
    rows, roles = held.X.assign(hired=held.y), {"favorable": 1, "sensitive": "sex", "models": LOGISTIC}
    expected = fairaudit.rebalance(rows, label="hired", strategy="equal", **roles)
    result = fairaudit.rebalance(held.X, label=held.y, strategy="equal", **roles)
    pd.testing.assert_frame_equal(result.data, expected.data)
    for label in (held.y.to_numpy(), 1 - held.y):
        with pytest.raises(FairauditError, match="drop='hired'"):
            fairaudit.evaluate(rows, label=label, **roles)
    with pytest.raises(FairauditError, match="holdout has no column 'hired'"):
        fairaudit.evaluate(held.X, label=held.y, holdout_data=held.X[:100], **roles)


@pytest.mark.slow
def test_the_diagnoses_take_arrays_and_models(held):
    rows, roles = held.X.assign(hired=held.y, **{"model decision": held.pred}), {"favorable": 1, "sensitive": "sex"}
    named = fairaudit.run(rows, label="hired", prediction="model decision", **roles)
    given = fairaudit.run(held.X, label=held.y, model=held.model, **roles)
    assert given.explain.contributions == named.explain.contributions
    assert given.proxies.proxies == named.proxies.proxies
