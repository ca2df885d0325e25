"""The boosting models, against their own libraries."""

import numpy as np
import pandas as pd
import pytest
from support.loans import ROLES, assert_among, loans, recorded_scores, scores_by_hand

import fairaudit
from fairaudit.config.entries import ModelSettings
from fairaudit.data.columns import Categories
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.outcome import Outcome
from fairaudit.models.features import Features
from fairaudit.models.training import train

LIBRARIES = ["lightgbm", "xgboost", "catboost"]
ODD_NAMES = {"income": 'net [€], "año"', "job": "job: <kind>", "years": "年 {x}"}
FEATURES = Features(
    (ColumnEncoder("x", "number"), ColumnEncoder("y", "number"), ColumnEncoder("kind", "category", ("b", "a"))), {}
)


def settings_of(name, **params):
    if name in LIBRARIES:
        pytest.importorskip(name)
    return {"name": name, "params": {"n_estimators" if name in LIBRARIES else "max_iter": 25, **params}}


def random_rows(rows=800):
    rng = np.random.default_rng(0)
    return np.column_stack([rng.normal(size=(rows, 2)), rng.integers(2, size=rows)]).astype(np.float32)


def outcome(codes, levels=("Yes", "no"), good=(0,)):
    return Outcome("paid", Categories(np.asarray(codes, np.int32), levels), good)


@pytest.mark.parametrize("name", LIBRARIES)
def test_it_equals_the_library_by_hand_quietly_and_without_files(name, monkeypatch, tmp_path, capfd):
    library = pytest.importorskip(name)
    data, other = (loans(500, seed)[["income", "job", "years", "sex", "paid"]] for seed in (0, 1))
    for part in (data, other):
        part["job"], part["income"] = part["job"].replace("Clerk ", "cook"), part["income"].round()
    other["job"] = other["job"].replace("smith", "pilot")
    model = settings_of(name, monotone_constraints={ODD_NAMES["income"]: 1}) | {"class_weight": {"no": 2}}
    scores = recorded_scores(monkeypatch)
    monkeypatch.chdir(tmp_path)
    odd, odd_other = (part.rename(columns=ODD_NAMES) for part in (data, other))
    fairaudit.evaluate(odd, holdout_data=odd_other, models=[model], seed=7, numeric=ODD_NAMES["income"], **ROLES)
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")
    # The library's positive class is `no`, which sorts last.
    params = {"n_estimators": 25, "random_state": 7, "monotone_constraints": (-1, 0, 0)}
    jobs = data["job"].astype("category").dtype
    for part in (data, other):
        known = part["job"].where(part["job"].isin(jobs.categories))
        part["job"] = part["job"].fillna("(missing)") if name == "catboost" else known.astype(jobs)
        part["paid"] = (part["paid"] == "no") * 1
    if name == "lightgbm":
        by_hand = library.LGBMClassifier(**params, n_jobs=1)
    elif name == "xgboost":
        by_hand = library.XGBClassifier(**params, enable_categorical=True, n_jobs=1)
    else:
        by_hand = library.CatBoostClassifier(**params | {"monotone_constraints": [-1, 0, 0]}, cat_features=["job"])
    assert_among(scores_by_hand(by_hand, data, other, 0, sample_weight=1 + data["paid"]), scores)


@pytest.mark.parametrize("levels", [("Yes", "no"), ("no", "Yes")])
@pytest.mark.parametrize("good", [0, 1])
@pytest.mark.parametrize("name", [*LIBRARIES, "gradient_boosting"])
def test_a_monotone_constraint_points_to_the_favorable_label(name, good, levels):
    key = "monotone_constraints" if name in LIBRARIES else "monotonic_cst"
    matrix = random_rows()
    is_good = np.sin(4 * matrix[:, 1]) + matrix[:, 1] > 0
    label = outcome(np.where(is_good, good, 1 - good), levels, (good,))
    trained = train(ModelSettings(**settings_of(name, **{key: {"Y": 1}})), FEATURES, matrix, label, 0)
    line = np.zeros((50, 3), np.float32)
    line[:, 1] = np.linspace(-2, 2, 50)
    score = trained.predict(line).score
    assert (np.diff(score) >= -1e-7).all() and score[-1] > score[0] + 0.3


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "gradient_boosting"])
def test_only_the_columns_of_one_group_interact(name):
    key = "interaction_constraints" if name in LIBRARIES else "interaction_cst"
    matrix = random_rows()
    label = outcome((matrix[:, 0] > 0.3) ^ (matrix[:, 2] > 0))

    def accuracy(groups):
        trained = train(ModelSettings(**settings_of(name, **{key: groups})), FEATURES, matrix, label, 0)
        return np.mean(trained.predict(matrix).classes == label.classes.codes)

    assert accuracy([["x", "kind"]]) > 0.95 and accuracy([["x", "y"], ["kind"]]) < 0.85


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_class_may_be_absent_from_the_rows(name):
    matrix = random_rows()
    label = outcome(np.array([0, 2, 3])[np.digitize(matrix[:, 0], [-0.5, 0.5])], ("a", "b", "c", "D"), (1, 3))
    predictions = train(ModelSettings(**settings_of(name)), FEATURES, matrix, label, 0).predict(matrix)
    assert np.mean(predictions.classes == label.classes.codes) > 0.95
    assert np.mean((predictions.score > 0.5) == (label.classes.codes == 3)) > 0.95


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"learning_rat": 0.1}, "Did you mean 'learning_rate'"),
        ({"monotone_constraints": {"incme": 1}}, "Did you mean 'income'"),
        ({"monotone_constraints": {"sex": 1}}, r"do not see 'sex' \(sensitive\)"),
        ({"monotone_constraints": {"job": 1}}, "have no order"),
        ({"monotone_constraints": {"income": 2}}, "1, -1 or 0"),
        ({"monotone_constraints": [1, 0]}, "name the columns"),
        ({"learning_rate": "fast"}, "could not be trained"),
    ],
)
def test_a_mistake_is_named(name, params, said):
    with pytest.raises(fairaudit.FairauditError, match=said):
        fairaudit.evaluate(loans(200), models=[settings_of(name, **params)], **ROLES)


@pytest.mark.parametrize(("name", "key"), [("lightgbm", "forcedsplits_filename"), ("catboost", "train_dir")])
def test_a_parameter_cannot_name_a_file(name, key, tmp_path):
    with pytest.raises(fairaudit.FairauditError, match="would use files"):
        fairaudit.evaluate(loans(200), models=[settings_of(name, **{key: str(tmp_path)})], **ROLES)


@pytest.mark.parametrize("model", [{"name": "gradient_boosting", "params": {"max_iter": 3}}, "mlp"])
def test_built_in_models_never_stop_early_so_a_stray_label_does_no_harm(model):
    data = loans(10_100)[["income", "sex", "paid"]]
    data = pd.concat([data, data[:1].assign(paid="maybe")])
    report = fairaudit.evaluate(data, holdout_data=loans(200, 1), models=[model], **ROLES)
    assert report.rows.training == 10_101 and report.models[0].performance["auc"].value > 0.7
