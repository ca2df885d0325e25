"""Training, the holdout, and what models are allowed to see."""

import numpy as np
import polars as pl
import pytest
from support.tables import HIRING, applicants

from fairaudit import FairauditError, evaluate

QUICK = HIRING | {"models": "logistic_regression"}


def test_every_model_learns_from_text_and_nulls():
    models = [
        "logistic_regression",
        "decision_tree",
        {"name": "random_forest", "params": {"n_estimators": 20}},
        {"name": "gradient_boosting", "params": {"max_iter": 20}},
        {"name": "mlp", "params": {"learning_rate_init": 0.01}},
    ]
    report = evaluate(applicants(), models=models, **HIRING)
    assert [model.name for model in report.models] == [m if isinstance(m, str) else m["name"] for m in models]
    for model in report.models:
        assert model.performance["auc"].value > 0.85
        assert model.performance["accuracy"].value > 0.75
        assert model.audit.group(sex="Female").metrics["disparate_impact"].value < 0.8


def test_figures_follow_from_known_predictions():
    # The training rows teach "hire whoever has a reference", so the decisions on the holdout are known.
    def rows(counts):
        cells = [row for row, count in counts.items() for _ in range(count)]
        return pl.DataFrame(cells, schema=["sex", "reference", "hired"], orient="row")

    kinds = [("with", "yes"), ("with", "no"), ("without", "yes"), ("without", "no")]
    sizes = {"Female": (10, 5, 10, 25), "Male": (30, 10, 5, 5)}
    training = rows({(sex, *kind): 50 for sex in sizes for kind in (kinds[0], kinds[3])})
    holdout = rows({(sex, *kind): n for sex in sizes for kind, n in zip(kinds, sizes[sex], strict=True)})
    model = evaluate(training, holdout_data=holdout, **QUICK).models[0]
    found = {name: figure.value for name, figure in model.performance.items()}
    assert (found["accuracy"], found["precision"]) == pytest.approx((0.7, 40 / 55))
    assert found["auc"] == pytest.approx((40 / 55 + 30 / 45) / 2)
    women = model.audit.group(sex="Female")
    names = ("true_positives", "false_positives", "false_negatives", "true_negatives")
    assert tuple(women.counts[name] for name in names) == sizes["Female"]
    assert women.metrics["disparate_impact"].value == pytest.approx(15 / 40)


def test_the_favorable_class_is_the_positive_one_whichever_sorts_first():
    hired, refused = (evaluate(applicants(), **QUICK | {"favorable": value}).models[0] for value in ("yes", "no"))
    assert refused.performance["auc"].value == pytest.approx(hired.performance["auc"].value)
    rates = [model.audit.overall.metrics["selection_rate"].value for model in (hired, refused)]
    assert sum(rates) == pytest.approx(1)


def test_the_holdout_is_stratified_by_group_and_label():
    frame = applicants()
    report = evaluate(frame, sensitive=["sex", "race"], holdout=0.25, **QUICK)
    assert (report.rows.training, report.rows.holdout) == (750, 250)
    for (sex, race), cell in frame.group_by("sex", "race"):
        group, hired = report.models[0].audit.group(sex=sex, race=race), (cell["hired"] == "yes").sum()
        assert group.counts["favorable"] == pytest.approx(hired / 4, abs=1)
        assert group.n - group.counts["favorable"] == pytest.approx((len(cell) - hired) / 4, abs=1)


def test_a_model_is_not_tested_on_its_training_rows():
    noise = applicants().with_columns(pl.col("hired").shuffle(seed=1))
    memoriser = {"name": "decision_tree", "params": {"min_samples_leaf": 1}}
    assert evaluate(noise, models=[memoriser], **HIRING).models[0].performance["auc"].value < 0.65


def test_models_see_no_identifier_sensitive_or_dropped_column():
    inputs = evaluate(applicants(), drop="bonus", **QUICK).inputs
    assert set(inputs.used) == {"race", "score", "years", "degree", "branch"}
    assert set(inputs.left_out) == {"applicant_id", "sex", "bonus"}


def test_the_sensitive_column_reaches_a_model_only_on_request():
    frame = applicants().select("sex", "score", hired=pl.col("sex").replace({"Male": "yes", "Female": "no"}))
    blind, seeing = (evaluate(frame, use_sensitive=allowed, **QUICK).models[0] for allowed in (False, True))
    assert blind.performance["accuracy"].value < 0.75
    assert seeing.performance["accuracy"].value == 1


def test_class_weights_move_the_decisions():
    models = [{"name": "logistic_regression", "class_weight": {"yes": weight}} for weight in (0.1, 1, 10)]
    report = evaluate(applicants(), models=models, **HIRING)
    low, middle, high = (model.audit.overall.counts["selected"] for model in report.models)
    assert low < middle < high


def test_opposite_gaps_do_not_cancel_in_the_mean():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 2000))
    skill = np.round(a - b + rng.normal(size=2000), 1)
    frame = pl.DataFrame({"a": a, "b": b, "skill": skill, "hired": np.where(skill > 0, "yes", "no")})
    model = evaluate(frame, **QUICK | {"privileged": {"a": 1, "b": 1}}).models[0]
    first, second = (model.audit.group(**{column: "0"}).metrics["parity_difference"].value for column in "ab")
    assert first < -0.2 < 0.2 < second
    assert model.mean_gaps["parity_difference"].value == pytest.approx((second - first) / 2)


def test_the_seed_decides_the_result():
    forest = HIRING | {"models": [{"name": "random_forest", "params": {"n_estimators": 10}}]}
    first, again, other = (evaluate(applicants(), seed=seed, **forest).models for seed in (1, 1, 2))
    assert first == again != other


def test_a_category_that_only_the_holdout_has_is_accepted():
    holdout = applicants(200, seed=1).with_columns(degree=pl.lit("Diploma"))
    report = evaluate(applicants(), holdout_data=holdout, **QUICK)
    assert report.rows.holdout == 200
    assert report.models[0].performance["auc"].value > 0.85


def test_the_training_file_cannot_be_its_own_holdout(applicants_csv):
    with pytest.raises(FairauditError, match="holdout"):
        evaluate(applicants_csv, holdout=applicants_csv, **QUICK)


def test_one_class_is_an_error():
    with pytest.raises(FairauditError, match="hired"):
        evaluate(applicants().filter(hired="yes"), **QUICK)


def test_a_misspelt_parameter_names_the_nearest():
    with pytest.raises(FairauditError, match="n_estimators"):
        evaluate(applicants(), models=[{"name": "random_forest", "params": {"n_estimator": 5}}], **HIRING)
