"""The regression estimates for groups that are known only as probabilities."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from fairaudit import gate, measure

GROUPS = {"group_probabilities": {"race": {"a": "pa", "b": "pb", "c": "pc"}}, "privileged": {"race": "a"}}
TWO = {"group_probabilities": {"race": {"a": "pa", "b": "pb"}}, "privileged": {"race": "a"}}
DECIDED = {"prediction": "ok", "prediction_favorable": 1}


def borrowers(rows=3000, rates=(0.6, 0.45, 0.6)):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([0.8, 0.5, 0.4], rows)
    group = (rng.random((rows, 1)) > chances.cumsum(1)).sum(1)
    return pl.DataFrame(chances, schema=["pa", "pb", "pc"]).with_columns(
        apr=5 + 0.4 * (group == 1) + rng.normal(0, 0.3, rows),
        ok=1 * (rng.random(rows) < np.array(rates)[group]),
        w=rng.uniform(0.5, 3, rows),
        k=rng.integers(1, 4, rows),
    )


def least_squares(frame, outcome, weight=None):
    weights = frame[weight].to_numpy() if weight else 1.0
    chances = frame.select("pa", "pb", "pc").to_numpy()
    return sm.WLS(frame[outcome].to_numpy(), chances, weights).fit(cov_type="HC1", use_t=True)


def amount_gap(frame, **options):
    audit = measure(frame, numeric_outcome="apr", **GROUPS | options).audit
    figure = audit.group(race="b").metrics["regression_mean_difference"]
    return figure.value, figure.low, figure.high


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_gap_in_amounts_and_its_interval_equal_statsmodels(weight):
    frame = borrowers().with_columns(apr=pl.when(pl.col("w") < 2.8).then("apr"))
    expected = least_squares(frame.drop_nulls(), "apr", weight).t_test([-1, 1, 0])
    found = amount_gap(frame, **({"weight": weight} if weight else {}))
    assert found == pytest.approx((expected.effect[0], *expected.conf_int()[0]), abs=1e-5)
    assert found[1] < 0.4 < found[2]


def test_counts_give_the_figures_of_one_row_for_each_person():
    frame = borrowers(500)
    assert amount_gap(frame, count="k") == pytest.approx(amount_gap(frame[np.repeat(np.arange(500), frame["k"])]))


def test_a_pooled_reference_is_the_weighted_mean_of_its_groups():
    frame = borrowers()
    means, sizes = least_squares(frame, "apr").params, [frame["pa"].sum(), frame["pc"].sum()]
    found, *_ = amount_gap(frame, privileged={"race": ["a", "c"]})
    assert found == pytest.approx(means[1] - np.average(means[[0, 2]], weights=sizes), abs=1e-5)


def test_the_ratio_equals_statsmodels_and_its_limits_are_where_the_test_turns():
    frame = borrowers()
    fit = least_squares(frame, "ok")
    found = measure(frame, **DECIDED, **GROUPS).audit.group(race="b").metrics["corrected_disparate_impact"]
    assert found.value == pytest.approx(fit.params[1] / fit.params[0], abs=1e-5)
    statistics = [fit.t_test([-limit, 1, 0]).tvalue.item() for limit in (found.low, found.high)]
    assert statistics == pytest.approx([1.96, -1.96], abs=0.05)


def test_the_findings_give_a_range_and_call_neither_end_corrected_or_true():
    report = measure(borrowers(), numeric_outcome="apr", **DECIDED, **GROUPS)
    text = " ".join([*(finding.text for finding in report.findings), *report.notes])
    assert text.count("by weighting to") == 2
    assert "correct" not in text and "true" not in text


def test_probabilities_that_say_almost_nothing_do_not_pass_a_gate():
    chance = np.tile([0.48, 0.48, 0.52, 0.52], 500)
    frame = pl.DataFrame({"pa": chance, "pb": 1 - chance, "ok": np.tile([0, 1], 1000)})
    assert measure(frame, **DECIDED, **TWO).audit.group(race="b").metrics["disparate_impact"].low > 0.9
    assert gate(frame, min_di=0.8, **DECIDED, **TWO).verdict == "inconclusive"
