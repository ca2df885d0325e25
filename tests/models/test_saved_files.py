"""Models that users save with skops open and decide as they did; code and damage in them are refused."""

import json
import warnings
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer, TargetEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

import fairaudit
from fairaudit.models.saved import load_model
from fairaudit.models.skops_files import VERSIONS, read_skops

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((80, 3)), columns=["a", "b", "c"]).assign(d=np.arange(80) % 3)
Y = (X["a"] + (X["d"] == 1) + RANDOM.random(80) > 1.3).astype(int)
DATA = X.assign(hired=Y, sex=["f", "m"] * 40)
ROLES = {"sensitive": "sex", "label": "hired", "favorable": 1}
LINEAR, MEMBERS = LogisticRegression(), [("a", LogisticRegression()), ("b", DecisionTreeClassifier(max_depth=2))]
ORDINARY = [
    *(CalibratedClassifierCV(LINEAR, method=method, cv=2) for method in ("sigmoid", "isotonic", "temperature")),
    CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(X, Y))),
    GridSearchCV(LINEAR, {"max_iter": range(50, 52)}, cv=StratifiedKFold(2), scoring=make_scorer(f1_score)),
    RandomizedSearchCV(
        LINEAR, {"fit_intercept": [True, False]}, n_iter=2, cv=2, scoring=["roc_auc", "accuracy"], refit="roc_auc"
    ),
    TunedThresholdClassifierCV(LINEAR, cv=2, thresholds=5),
    VotingClassifier(MEMBERS, voting="soft"),
    StackingClassifier(MEMBERS, cv=2),
    KNeighborsClassifier(),
    KNeighborsClassifier(algorithm="ball_tree", p=3),
    make_pipeline(SelectKBest(mutual_info_classif, k=2), FunctionTransformer(np.log1p), SplineTransformer(), LINEAR),
    make_pipeline(
        make_column_transformer(
            (TargetEncoder(), make_column_selector(dtype_include=int)),
            ("passthrough", make_column_selector(dtype_exclude=object)),
            ("passthrough", make_column_selector(dtype_include=np.number)),
        ),
        LINEAR,
    ),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.skops"


def selected(path, **options):
    return fairaudit.measure(DATA, model_file=path, **ROLES | options).audit.overall.counts["selected"]


def rewrite(path, member, change):
    with ZipFile(BytesIO(path.read_bytes())) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == member else old.read(name))


@pytest.mark.parametrize("model", ORDINARY, ids=lambda model: type(model).__name__)
def test_an_ordinary_model_opens_and_decides_as_by_hand(model, path):
    skops.io.dump(model.fit(X, Y), path)
    chances = model.predict_proba(X)
    np.testing.assert_array_equal(load_model(path).predict_proba(X), chances)
    assert selected(path) == model.predict(X).sum()
    assert selected(path, threshold=0.65) == (chances[:, 1] >= 0.65).sum()
    assert selected(path, threshold=0.65, favorable=0) == (chances[:, 0] >= 0.65).sum()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_every_classifier_and_transformer_that_skops_writes_opens():
    opened = 0
    for name, kind in all_estimators(["classifier", "transformer"]):
        if "Dictionary" in name or "SparsePCA" in name or name == "TSNE":  # These take seconds to fit.
            continue
        try:
            model = kind() if "estimator" not in kind._get_param_names() else kind(LogisticRegression())
            data = skops.io.dumps(model.fit(X, Y))
        except Exception:
            continue
        opened += type(read_skops(data, name)) is kind
    assert opened > 90


def test_a_margin_serves_select_and_not_a_threshold(path):
    skops.io.dump(LinearSVC().fit(X, Y), path)
    assert selected(path, select=0.25) == 20
    with pytest.raises(fairaudit.FairauditError, match="no probabilities"):
        selected(path, threshold=0.5)


def test_a_pipeline_with_a_sampler_opens(path):
    pipeline, samplers = (
        pytest.importorskip("imblearn.pipeline", exc_type=ImportError),
        pytest.importorskip("imblearn.over_sampling", exc_type=ImportError),
    )
    model = pipeline.make_pipeline(samplers.SMOTE(random_state=0), LogisticRegression()).fit(X, Y)
    skops.io.dump(model, path)
    assert selected(path) == model.predict(X).sum()


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_gives_the_types_that_the_model_was_fitted_on(style, path, tmp_path):
    rows = X.assign(d=X["d"].astype(str), c=X["c"] > 0.5)
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["c", "d"]), remainder="passthrough")
    skops.io.dump(model := make_pipeline(encoder, LogisticRegression()).fit(rows, Y), path)
    DATA.assign(**rows).to_csv(tmp_path / "rows.csv", index=False, **style)
    audit = fairaudit.measure(tmp_path / "rows.csv", model_file=path, threshold=0.7, **ROLES).audit
    assert audit.overall.counts["selected"] == (model.predict_proba(rows)[:, 1] >= 0.7).sum()


def test_a_report_of_a_models_scores_is_judged_only_for_the_same_favorable_class(path):
    skops.io.dump(LogisticRegression().fit(X, Y), path)
    config = ROLES | {"model_file": str(path), "threshold": 0.5, "prediction_favorable": 1}
    report = fairaudit.measure(DATA, config=config)
    judged = [fairaudit.gate(given, config=config, min_di=0.1).passed for given in (report, DATA)]
    assert judged == [True, True]
    with pytest.raises(fairaudit.FairauditError, match="prediction_favorable"):
        fairaudit.gate(report, config=config | {"prediction_favorable": 0}, min_di=0.1)


def set_node(field, value):
    def damage(model):
        tree = np.ravel(getattr(model, "estimators_", [model]))[0].tree_
        state = tree.__getstate__()
        state["nodes"] = state["nodes"].copy()
        state["nodes"][field][0] = value
        tree.__setstate__(state | {"values": state["values"].copy()})

    return damage


def set_predictor(field, value):
    return lambda model: model._predictors[0][0].nodes[field].__setitem__(slice(None), value)


BOOSTING = HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2, categorical_features=["d"])


@pytest.mark.parametrize(
    ("model", "damage"),
    [
        (DecisionTreeClassifier(), set_node("left_child", 10**7)),
        (DecisionTreeClassifier(), set_node("right_child", 0)),
        (RandomForestClassifier(2), set_node("feature", 4)),
        (GradientBoostingClassifier(n_estimators=2), set_node("right_child", -5)),
        (GradientBoostingClassifier(n_estimators=2), lambda m: setattr(m, "estimators_", m.estimators_.T)),
        (BOOSTING, set_predictor("left", 10**7)),
        (BOOSTING, set_predictor("right", 0)),
        (BOOSTING, set_predictor("feature_idx", -1)),
        (BOOSTING, set_predictor("bitset_idx", 999)),
        (KNeighborsClassifier(), lambda model: model._tree.get_arrays()[1].__setitem__(0, 10**7)),
        (KNeighborsClassifier(), lambda model: model._tree.get_arrays()[2]["is_leaf"].fill(0)),
        (KNeighborsClassifier(), lambda model: model._y.fill(7)),
        (SVC(), lambda model: setattr(model, "_dual_coef_", model._dual_coef_[:, :2].copy())),
    ],
)
def test_a_damaged_array_is_refused(model, damage, path):
    model = sklearn.clone(model).fit(X, Y)
    skops.io.dump(model, path)
    assert selected(path) == model.predict(X).sum()
    damage(model)
    skops.io.dump(model, path)
    with pytest.raises(fairaudit.FairauditError, match="is damaged"):
        load_model(path)


def test_a_type_is_trusted_only_in_its_own_role_and_module(path):
    skops.io.dump(FunctionTransformer(StratifiedKFold, kw_args={"cv": StratifiedKFold()}), path)
    with pytest.raises(fairaudit.FairauditError, match=r"could run code.*StratifiedKFold"):
        load_model(path)
    skops.io.dump(FunctionTransformer(f1_score), path)
    rewrite(path, "schema.json", lambda text: text.replace("f1_score", "check_array"))
    with pytest.raises(fairaudit.FairauditError, match="could run code"):
        load_model(path)


def test_another_version_is_a_note_and_no_warning(path):
    skops.io.dump(LogisticRegression().fit(X, Y), path)
    rewrite(path, "schema.json", lambda text: text.replace(f'\\"{sklearn.__version__}\\"', '\\"1.2.0\\"'))
    with warnings.catch_warnings(action="error"):
        report = fairaudit.measure(DATA, model_file=path, **ROLES)
    assert any("scikit-learn==1.2.0" in check.message for check in report.input_checks)


def test_a_model_that_no_longer_loads_names_the_versions_to_install(path):
    options = {"remedies": "as_it_is", "min_di": 0.01, "judge": "point", "models": "decision_tree"}
    fairaudit.compare(pd.concat([DATA] * 3), **ROLES, **options, save_model=path)
    assert json.loads(ZipFile(path).read(VERSIONS))["scikit-learn"] == sklearn.__version__
    rewrite(path, VERSIONS, lambda text: text.replace(sklearn.__version__, "1.2.0"))
    rewrite(path, "schema.json", lambda text: text.replace("DecisionTreeClassifier", "_RemovedSince"))
    with pytest.raises(fairaudit.FairauditError, match=r"pip install scikit-learn==1\.2\.0"):
        load_model(path)
