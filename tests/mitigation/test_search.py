"""The target search, against finite differences and against models that are trained outside fairaudit."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter
from support.training import ROLES, applicants

import fairaudit
from fairaudit.config.load import load_config
from fairaudit.mitigation.search import constants, search, solver
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.constraints import ANY_LABEL, RATIO, Constraints, PairConstraint, Slice
from fairaudit.mitigation.search.forecast import Forecast, ObservedRates
from fairaudit.mitigation.search.forms import SyntheticRows
from fairaudit.mitigation.search.surrogate import SurrogateScores, are_all_linear

COLUMNS = ["skill", "signal"]
STEP = 1e-6
SEEDS = st.integers(0, 2**32 - 1)
CUTOFFS = st.floats(-2, 2)
both_forms = pytest.mark.parametrize("is_linear", [True, False], ids=["linear", "probability"])


def random_scores(rng, rows=200):
    """The slices are two groups, those of each with the favorable label, and everyone."""
    log_odds, in_first = rng.normal(0, 2, rows), rng.random(rows)
    groups = np.column_stack([in_first, 1 - in_first])
    return SurrogateScores(log_odds, np.column_stack([groups, groups * expit(log_odds)[:, None], np.ones(rows)]))


def random_constraints(rng, scores):
    """A ratio of selection rates and a difference in recall, on rows that are drawn as the scores say."""
    rows = len(scores.log_odds)
    groups, labels = rng.random(rows) > scores.chances[:, 0], rng.random(rows) < expit(scores.log_odds)
    return Constraints(
        groupings=[],
        group_of_row=groups[None].astype(int),
        labels=labels.astype(int),
        weight=np.ones(rows),
        slices=[Slice(0, group, label) for label in (ANY_LABEL, 1) for group in (0, 1)],
        pairs=[
            PairConstraint(RATIO, 0, 1, bound=0.22, aim=0.05, error=0.07),
            PairConstraint("equal_opportunity_difference", 2, 3, bound=0.1, aim=0.02, error=0.03),
        ],
        too_small=[],
    )


@both_forms
@given(seed=SEEDS, cutoff=CUTOFFS, size=st.floats(0, 3))
def test_the_derivative_of_a_shift_matches_finite_differences(is_linear, seed, cutoff, size):
    rng = np.random.default_rng(seed)
    scores, multipliers = random_scores(rng), rng.normal(0, 1, 5) * size

    def shift(step):
        # Everyone's chance of the last slice is 1, so its multiplier moves every row alike.
        return Boundary(cutoff, cutoff, multipliers + step * np.eye(5)[-1], is_linear).shift(scores)

    step = STEP / 100
    assert shift(0)[1] == pytest.approx((shift(step)[0] - shift(-step)[0]) / (2 * step), rel=1e-3, abs=1e-4)


@both_forms
@given(seed=SEEDS, cutoff=CUTOFFS, rounds=st.integers(1, 3), models=st.integers(1, 2), may_move_share=st.booleans())
def test_the_gradient_of_the_solver_matches_finite_differences(is_linear, seed, cutoff, rounds, models, may_move_share):
    rng = np.random.default_rng(seed)
    scores = random_scores(rng)
    constraints = random_constraints(rng, scores)
    forecast = Forecast(scores, constraints.averaging(np.arange(len(scores.log_odds))), width=rng.uniform(0.1, 1))
    boundaries = [Boundary(cutoff, cutoff, rng.normal(0, 0.2, 5), is_linear) for _ in range(rounds)]
    observed = [ObservedRates(each, forecast.rates(each) * rng.uniform(0.7, 1, (models, 5))) for each in boundaries]
    costs = []

    def keep_cost(cost, start, **_):
        costs.append(cost)
        return SimpleNamespace(x=start)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "minimize", keep_cost)
        solver.Solver(constraints, forecast, is_share_fixed=False)._optimise(observed, may_move_share=may_move_share)
    (cost,), point = costs, boundaries[-1].multipliers + rng.normal(0, 0.2, 5)
    expected = [(cost(point + step)[0] - cost(point - step)[0]) / (2 * STEP) for step in STEP * np.eye(5)]
    assert cost(point)[1] == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("multiplier", [-0.8, 0.5, 1.2])
@pytest.mark.parametrize("cutoff", [0, 1.1])
def test_extra_weights_shift_the_log_odds_of_a_logistic_regression_near_the_boundary(multiplier, cutoff):
    # Every point has a row of each label, weighted by its true chance, so the fit has no sampling error.
    log_odds, in_group, is_favorable = (each.ravel() for each in np.meshgrid(np.linspace(-5, 5, 201), [0, 1], [0, 1]))
    chance = np.where(is_favorable, expit(log_odds), expit(-log_odds))
    scores = SurrogateScores(log_odds, np.column_stack([in_group, np.ones(len(log_odds))]))
    boundary = Boundary(cutoff, cutoff, np.array([multiplier, 0]), is_linear=True)
    extra = boundary.extra_weights(scores, is_favorable == 1)
    is_near = np.abs(log_odds + multiplier * in_group - cutoff) < 1
    features = np.column_stack([log_odds, in_group])
    weights = 1e6 * chance * (1 + extra)  # So large that the penalty does not count.
    model = LogisticRegression(tol=1e-9, max_iter=1000)
    model.fit(features[is_near], is_favorable[is_near], sample_weight=weights[is_near])
    shifts = (model.decision_function(features) - log_odds)[is_near]
    assert shifts == pytest.approx(boundary.shift(scores)[0][is_near], abs=1e-3)
    assert shifts == pytest.approx(multiplier * in_group[is_near], abs=0.02)
    assert extra.min() == 0 and not extra[in_group == 0].any()


def decisions(model, training, people, threshold=0.5, select=None):
    """Whom a model selects once it is trained outside fairaudit."""
    weights = {"sample_weight": training["_weight"]} if "_weight" in training else {}
    chances = model.fit(training[COLUMNS], training["hired"], **weights).predict_proba(people[COLUMNS])[:, 1]
    return chances >= (np.quantile(chances, 1 - select) if select else threshold)


def assert_met_at_the_same_share(model, result, rule):
    """It is judged on so many new people that chance plays no part."""
    people, data = applicants(100_000, seed=9), result.data
    real = (data[~data["_synthetic"]] if "_synthetic" in data else data)[[*COLUMNS, "hired"]]
    before, after = (decisions(model, training, people, **rule) for training in (real, data))
    in_a = people["group"] == "a"
    assert before[~in_a].mean() / before[in_a].mean() < 0.5
    assert 0.8 <= after[~in_a].mean() / after[in_a].mean() <= 1.25
    assert after.mean() == pytest.approx(before.mean(), abs=0.02)
    assert not result.report.target.moves_share


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.7}, {"select": 0.3}], ids=["default", "threshold", "select"])
@pytest.mark.parametrize("form", ["rows", "weights"])
def test_a_model_trained_outside_meets_the_target_and_selects_the_same_share(form, rule):
    result = fairaudit.rebalance(applicants(6000), form=form, **ROLES | rule)
    assert_met_at_the_same_share(LogisticRegression(), result, rule)
    if "select" in rule:
        # An outside model selects that share by construction, so the report's own model is checked too.
        assert result.report.models[0].after.performance["selection_rate"].value == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize("max_growth", [1.1, 3])
def test_weights_add_no_rows_and_keep_within_their_limits(max_growth):
    config = ROLES | {"rebalance": {"form": "weights", "max_growth": max_growth}}
    result = fairaudit.rebalance(applicants(3000), config=config)
    assert sorted([*result.data["skill"], *result.holdout["skill"]]) == sorted(applicants(3000)["skill"])
    assert not any(cell.synthetic for cell in result.report.cells)
    assert result.data["_weight"].min() >= 1
    assert 1.05 < result.data["_weight"].mean() <= max_growth + 1e-9


def test_a_target_that_needs_another_share_says_so_first():
    # With skill alone, a model can only move its cut-off, and the ratio nears 1 as it selects more people.
    frame = applicants(40_000, gap=0.44).drop(columns="signal")
    frame["hired"] = (frame["skill"] + np.random.default_rng(1).normal(0, 0.7, len(frame)) > -0.2).astype(int)
    in_a = frame["group"] == "a"
    report = fairaudit.rebalance(frame, **ROLES).report
    first = report.findings[0]
    assert report.target.moves_share and report.target_met
    assert (first.kind, first.reason) == ("share_moved", "needed")
    assert first.selected.after > first.selected.before + 0.02
    held = frame["skill"] >= frame["skill"].quantile(1 - first.selected.before - 0.02)
    assert held[~in_a].mean() / held[in_a].mean() < 0.8


@pytest.mark.parametrize("generator", ["trees", "copy"])
def test_no_generator_of_a_fold_takes_a_value_from_the_rows_that_validate_it(monkeypatch, generator):
    forms = []
    monkeypatch.setattr(search, "SyntheticRows", lambda *parts: forms.append(SyntheticRows(*parts)) or forms[-1])
    frame = applicants(2000)
    # Rows without a group are left out of a generator's input, whose positions then differ from the training rows'.
    frame.loc[::15, "group"] = None
    fairaudit.rebalance(frame, dry_run=True, generator=generator, **ROLES)
    (form,) = forms
    context = form.context
    assert len(form.folds) == constants.FOLDS and len(context.rows) < len(form.training)
    for fold, fitted in zip(form.folds, form.generators, strict=True):
        donors = fitted.draw(np.tile(context.generator_input.cells, 5), np.random.default_rng(0))
        assert donors.shape[1] == frame.shape[1]
        assert not np.isin(context.rows[donors], fold.validated).any()


def test_an_estimator_that_takes_no_weights_is_rebalanced_with_rows():
    estimator = LinearDiscriminantAnalysis()
    assert not has_fit_parameter(estimator, "sample_weight")
    result = fairaudit.rebalance(applicants(6000), **ROLES | {"models": [estimator]})
    assert result.data["_synthetic"].any() and result.report.target_met
    assert_met_at_the_same_share(estimator, result, {})


def test_a_users_linear_pipeline_is_led_along_a_straight_boundary():
    def is_linear(estimator):
        return are_all_linear(load_config({"models": [estimator]}))

    assert is_linear(make_pipeline(StandardScaler(), LogisticRegression()))
    assert not is_linear(make_pipeline(StandardScaler(), DecisionTreeClassifier()))
