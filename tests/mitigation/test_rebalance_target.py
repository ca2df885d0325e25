import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support.training import ROLES, applicants

import fairaudit
from fairaudit.mitigation.search import search
from fairaudit.mitigation.search.folds import validate
from fairaudit.stats.paired import accuracy_change, auc_change


def outside_decisions(result):
    columns = ["skill", "signal"]
    model = LogisticRegression().fit(result.data[columns], result.data["hired"])
    return result.holdout.assign(selected=model.predict(result.holdout[columns]))


@pytest.fixture(scope="module")
def rebalanced():
    return fairaudit.rebalance(applicants(), seed=2, **ROLES)


def test_target_is_the_default_and_holds_for_a_model_trained_elsewhere(rebalanced):
    assert (rebalanced.report.strategy, rebalanced.report.target_met, rebalanced.report.exit_code) == (
        "target",
        True,
        0,
    )
    assert rebalanced.report.models[0].before.audit.group(group="b").metrics["disparate_impact"].value < 0.5
    rates = outside_decisions(rebalanced).groupby("group")["selected"].mean()
    assert 0.8 <= rates["b"] / rates["a"] <= 1.25
    assert len(rebalanced.data) < 2.2 * 9600


def test_real_rows_are_neither_changed_nor_lost(rebalanced):
    real = pd.concat([rebalanced.data[~rebalanced.data["_synthetic"]].drop(columns="_synthetic"), rebalanced.holdout])
    pd.testing.assert_frame_equal(*(t.sort_values("skill", ignore_index=True) for t in (real, applicants())))


def test_the_trade_off_is_reported(rebalanced):
    model = rebalanced.report.models[0]
    lost = model.after.performance["accuracy"].value - model.before.performance["accuracy"].value
    assert model.change["accuracy"].value == pytest.approx(lost)
    assert model.change["accuracy"].high < 0
    assert "precision_difference" in {entry.metric for entry in model.worsened}
    assert [step.round for step in rebalanced.report.target.path if step.is_chosen] != [0]
    assert "jurisdictions" in str(rebalanced)


@pytest.mark.slow
def test_the_holdout_has_no_say_in_the_search():
    training = applicants(5000)
    first, second = (
        fairaudit.rebalance(training, holdout_data=applicants(rows, gap, seed=seed), **ROLES).data
        for rows, gap, seed in ((1000, 1.0, 1), (3000, -1.0, 2))
    )
    assert first["_synthetic"].any()
    pd.testing.assert_frame_equal(first, second)


def test_no_fold_is_trained_on_the_rows_that_validate_it(monkeypatch):
    seen = []

    def spy(experiment, folds, fold_rows):
        for fold, rows in zip(folds, fold_rows, strict=True):
            seen.append((len(rows.source_rows) > len(fold.fitted), set(rows.source_rows) & set(fold.validated)))
        return validate(experiment, folds, fold_rows)

    monkeypatch.setattr(search, "validate", spy)
    fairaudit.rebalance(applicants(4000), dry_run=True, generator="copy", **ROLES)
    assert any(has_copies for has_copies, _ in seen)
    assert not any(shared for _, shared in seen)


def test_fair_data_gets_no_rows():
    result = fairaudit.rebalance(applicants(gap=0), **ROLES)
    assert result.report.target_met and not result.data["_synthetic"].any()


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["equal_opportunity_difference", "equalized_odds_difference"])
def test_error_rate_targets(metric):
    result = fairaudit.rebalance(applicants(25_000), target={metric: 0.08}, **ROLES)
    assert abs(result.report.models[0].before.audit.group(group="b").metrics[metric].value) > 0.15
    rates = outside_decisions(result).groupby(["hired", "group"])["selected"].mean().unstack()
    gaps = (rates["b"] - rates["a"]).abs()
    assert result.report.target_met
    assert (gaps.max() if "odds" in metric else gaps[1]) <= 0.08


@pytest.mark.slow
def test_many_groups_are_constrained_and_tiny_ones_named():
    result = fairaudit.rebalance(applicants(20_000, shares=(0.5, 0.3, 0.198, 0.002)), use_sensitive=True, **ROLES)
    assert result.report.target.too_small == ("group = d",)
    audit = result.report.models[0].after.audit
    rates = [audit.group(group=name).metrics["selection_rate"].value for name in "abc"]
    assert result.report.target_met and min(rates) / max(rates) >= 0.8


@pytest.mark.slow
def test_intersections_on_request():
    table = applicants(24_000, gap=0)
    table["shift"] = np.where(np.arange(len(table)) % 2, "day", "night")
    table["skill"] += np.where((table["group"] == "a") == (table["shift"] == "day"), 0.4, -0.4)
    table["hired"] = (table["skill"] + np.random.default_rng(3).normal(0, 0.7, len(table)) > 0).astype(int)
    options = ROLES | {"sensitive": ["group", "shift"], "use_sensitive": True, "models": "gradient_boosting"}
    report = fairaudit.rebalance(table, target={"intersections": True}, **options).report
    before, after = (
        [group.metrics["selection_rate"].value for group in side.audit.attribute("group", "shift").groups]
        for side in (report.models[0].before, report.models[0].after)
    )
    assert min(before) / max(before) < 0.65 and min(after) / max(after) >= 0.8 and report.target_met


@pytest.mark.slow
def test_a_label_of_three_classes():
    table = applicants()
    table["hired"] = np.where(table["hired"] == 1, "offer", np.where(table["skill"] > -0.3, "waitlist", "reject"))
    result = fairaudit.rebalance(table, **ROLES | {"favorable": "offer"})
    decisions = outside_decisions(result)
    rates = (decisions["selected"] == "offer").groupby(decisions["group"]).mean()
    assert result.report.target_met and 0.8 <= rates["b"] / rates["a"] <= 1.25


@pytest.mark.slow
def test_out_of_reach_writes_the_best_found_and_says_why(tmp_path):
    table = applicants(gap=3).drop(columns="signal")
    report = fairaudit.rebalance(table, output=tmp_path / "best.csv", max_growth=1.05, **ROLES).report
    assert (report.target_met, report.exit_code) == (False, 1)
    assert report.target.why_missed and (tmp_path / "best.csv").exists() and (tmp_path / "best.holdout.csv").exists()


@pytest.mark.slow
def test_the_gap_is_not_closed_by_selecting_everyone():
    report = fairaudit.rebalance(applicants(gap=2).drop(columns="signal"), **ROLES).report
    rates = [side.performance["selection_rate"].value for side in (report.models[0].before, report.models[0].after)]
    assert 1 - rates[1] > 0.4 * (1 - rates[0]) and report.target_met is False


def counted(sizes):
    rows = [(group, label) for (group, label), size in sizes.items() for _ in range(size)]
    return pd.DataFrame(rows, columns=["group", "hired"]).assign(skill=lambda table: np.arange(len(table)) % 7)


def planned(sizes, **options):
    report = fairaudit.rebalance(
        counted(sizes), holdout_data=counted(sizes)[1:], dry_run=True, **ROLES | options
    ).report
    assert report.models == () and report.target_met is None
    return {(cell.values["group"], int(cell.label)): cell.wanted for cell in report.cells}


SIZES = {("a", 1): 60, ("a", 0): 40, ("b", 1): 10, ("b", 0): 50, ("c", 1): 30, ("c", 0): 45}


def test_independent_adds_the_fewest_rows_for_one_label_rate():
    plan = planned(SIZES, strategy="independent")
    totals = {cell: SIZES[cell] + plan[cell] for cell in SIZES}
    rates = [totals[group, 1] / (totals[group, 0] + totals[group, 1]) for group in "abc"]
    by_brute_force = min(
        sum(max(SIZES[group, 1] / rate, SIZES[group, 0] / (1 - rate)) for group in "abc")
        for rate in np.linspace(0.01, 0.99, 9801)
    )
    assert max(rates) - min(rates) < 0.01
    assert sum(totals.values()) == pytest.approx(by_brute_force, abs=1.5)


def test_explicit_sizes_and_rates():
    cells = [
        {"values": {"group": "b"}, "favorable_rate": 0.5},
        {"values": {"group": "c"}, "favorable": True, "size": 99},
    ]
    assert planned(SIZES, cells=cells) == dict.fromkeys(SIZES, 0) | {("b", 1): 40, ("c", 1): 69}
    with pytest.raises(fairaudit.FairauditError, match="never removed"):
        planned(SIZES, cells=[{"size": 20}])


def test_a_dry_run_writes_nothing(tmp_path):
    assert sum(planned(SIZES, strategy="equal", output=tmp_path / "rows.csv").values()) == 6 * 60 - 235
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_paired_intervals_match_a_bootstrap():
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(0)
    is_good = rng.random(600) < 0.4
    before = is_good + rng.normal(0, 1, 600)
    after = before + rng.normal(0, 0.7, 600)
    right = [(score > 0.5) == is_good for score in (before, after)]
    draws = [rng.integers(0, 600, 600) for _ in range(400)]
    areas = [roc_auc_score(is_good[rows], after[rows]) - roc_auc_score(is_good[rows], before[rows]) for rows in draws]
    accuracies = [right[1][rows].mean() - right[0][rows].mean() for rows in draws]
    value, *limits = auc_change(before, after, is_good, np.ones(600), 1.96)
    assert value == pytest.approx(roc_auc_score(is_good, after) - roc_auc_score(is_good, before))
    assert limits == pytest.approx(np.quantile(areas, [0.025, 0.975]), abs=0.006)
    assert accuracy_change(*right, np.ones(600), 1.96)[1:] == pytest.approx(
        np.quantile(accuracies, [0.025, 0.975]), abs=0.007
    )
