"""Intervals and tests, against published values and against their definitions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests
from support.tables import compared

from fairaudit.stats.distribution import Distribution, area_under_curve
from fairaudit.stats.proportions import critical_value, difference_interval, ratio_interval, wilson_interval
from fairaudit.stats.significance import chi_square_p, fisher_p, holm, pooled_z

Z = 1.959963984540054


def counts(most=400, margin=0):
    """(selected, total), with at least `margin` people on each side."""
    totals = st.integers(max(1, 2 * margin), most)
    return totals.flatmap(lambda total: st.tuples(st.integers(margin, total - margin), st.just(total)))


def arrays(*numbers):
    return [np.array([number], float) for number in numbers]


def limits(interval, group, reference, z=Z):
    low, high = interval(*arrays(*group, *reference), z)
    return low.item(), high.item()


# The test suites of the R packages contingencytables and ratesci, and one zero cell worked out separately.
@pytest.mark.parametrize(
    ("group", "reference", "low", "high", "digits"),
    [
        ((7, 34), (1, 34), 1.2086, 43.0330, 4),
        ((24, 73), (53, 65), 0.280, 0.560, 3),
        ((29, 55), (11, 11), 0.397, 0.742, 3),
        ((0, 16), (15, 72), 0, 0.9715, 4),
    ],
)
def test_published_ratio_intervals(group, reference, low, high, digits):
    figure = compared(group, reference)["disparate_impact"]
    assert (figure.low, figure.high) == pytest.approx((low, high), abs=10**-digits)


def test_ratio_to_a_rate_of_zero_has_no_upper_limit():
    assert limits(ratio_interval, (3, 4), (0, 2)) == (pytest.approx(0.7113, abs=1e-4), math.inf)


@pytest.mark.parametrize(
    ("group", "reference", "low", "high"),
    [
        ((5, 56), (0, 29), -0.0326, 0.1933),
        ((0, 16), (15, 72), -0.3164, -0.0056),
        ((0, 10), (0, 20), -0.1658, 0.2844),
        ((56, 70), (48, 80), 0.0528, 0.3382),
        ((10, 10), (0, 20), 0.7156, 1),
    ],
)
def test_published_difference_intervals(group, reference, low, high):
    assert limits(difference_interval, group, reference) == pytest.approx((low, high), abs=1e-4)


def test_the_report_holds_the_difference_interval():
    figure = compared((56, 70), (48, 80))["parity_difference"]
    assert (figure.value, figure.low, figure.high) == pytest.approx((0.2, 0.0528, 0.3382), abs=1e-4)


@pytest.mark.parametrize(
    ("group", "reference", "z", "p"),
    [
        ((12, 40), (48, 80), -3.0984, 0.003409),
        ((3, 20), (16, 80), -0.5098, 0.7571),
        ((4500, 10000), (5000, 10000), -7.0799, 1.581e-12),
        ((0, 16), (15, 72), -2.0046, 0.06287),
    ],
)
def test_known_significance_tests(group, reference, z, p):
    assert pooled_z(*arrays(*group, *reference)).item() == pytest.approx(z, abs=1e-4)
    assert fisher_p(*group, *reference) == pytest.approx(p, rel=1e-3, abs=0)


def score(group, reference, first_rate, lowest, highest, slope):
    """Miettinen and Nurminen's statistic, with the constrained rates found by search and not by formula."""
    (x1, n1), (x0, n0) = group, reference

    def misfit(q0):
        q1 = first_rate(q0)
        return -(x1 * math.log(q1) + (n1 - x1) * math.log(1 - q1) + x0 * math.log(q0) + (n0 - x0) * math.log(1 - q0))

    q0 = optimize.minimize_scalar(misfit, bounds=(lowest, highest), method="bounded", options={"xatol": 1e-12}).x
    q1 = first_rate(q0)
    variance = (q1 * (1 - q1) / n1 + slope**2 * q0 * (1 - q0) / n0) * (n1 + n0) / (n1 + n0 - 1)
    return (x1 / n1 - first_rate(x0 / n0)) / math.sqrt(variance)


@given(counts(margin=1), counts(margin=1))
def test_the_score_is_z_at_each_limit_of_a_ratio(group, reference):
    def score_at(ratio):
        return score(group, reference, lambda rate: rate * ratio, 0, min(1, 1 / ratio), ratio)

    assert [score_at(limit) for limit in limits(ratio_interval, group, reference)] == pytest.approx([Z, -Z], abs=1e-3)


@given(counts(margin=1), counts(margin=1))
def test_the_score_is_z_at_each_limit_of_a_difference(group, reference):
    def score_at(gap):
        return score(group, reference, lambda rate: rate + gap, max(0, -gap), min(1, 1 - gap), 1)

    assert [score_at(limit) for limit in limits(difference_interval, group, reference)] == pytest.approx(
        [Z, -Z], abs=1e-3
    )


@given(counts(10**7), counts(10**7))
def test_a_difference_interval_holds_its_estimate_and_mirrors(group, reference):
    low, high = limits(difference_interval, group, reference)
    assert -1 <= low <= group[0] / group[1] - reference[0] / reference[1] <= high <= 1
    assert limits(difference_interval, reference, group) == pytest.approx((-high, -low), abs=1e-6)


@given(counts(10**7).filter(lambda pair: pair[0]), counts(10**7).filter(lambda pair: pair[0]))
def test_a_ratio_interval_holds_its_estimate_and_mirrors(group, reference):
    low, high = limits(ratio_interval, group, reference)
    assert 0 < low < group[0] / group[1] / (reference[0] / reference[1]) < high
    assert limits(ratio_interval, reference, group) == pytest.approx((1 / high, 1 / low), rel=1e-5)


@given(counts(), counts())
def test_more_confidence_never_narrows_an_interval(group, reference):
    for interval in (ratio_interval, difference_interval):
        low, high = limits(interval, group, reference)
        wider_low, wider_high = limits(interval, group, reference, critical_value(0.99))
        assert wider_low <= low <= high <= wider_high


@pytest.mark.parametrize(("rate", "reference_rate"), [(0.1, 0.3), (0.3, 0.3), (0.5, 0.6), (0.9, 0.9)])
def test_exact_coverage_with_groups_of_10_and_100(rate, reference_rate):
    x1, x0 = (grid.ravel().astype(float) for grid in np.meshgrid(np.arange(11), np.arange(101)))
    chance = stats.binom.pmf(x1, 10, rate) * stats.binom.pmf(x0, 100, reference_rate)
    for interval, truth in ((ratio_interval, rate / reference_rate), (difference_interval, rate - reference_rate)):
        low, high = interval(x1, np.full_like(x1, 10), x0, np.full_like(x0, 100), Z)
        assert 0.93 < chance[(low <= truth) & (truth <= high)].sum() < 0.99


@given(counts())
def test_wilson_agrees_with_scipy(pair):
    low, high = wilson_interval(*arrays(*pair), Z)
    assert (low.item(), high.item()) == pytest.approx(tuple(stats.binomtest(*pair).proportion_ci(method="wilson")))


@given(counts(), counts())
def test_fisher_agrees_with_scipy(group, reference):
    table = [[selected, total - selected] for selected, total in (group, reference)]
    assert fisher_p(*group, *reference) == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=1e-300)


@given(st.floats(0, 500), st.integers(1, 60))
def test_chi_square_agrees_with_scipy(statistic, degrees):
    assert chi_square_p(statistic, degrees) == pytest.approx(stats.chi2.sf(statistic, degrees), rel=1e-8, abs=0)


def test_holm_agrees_with_statsmodels():
    p_values = np.array([0.04, 0.001, 0.3, 0.011, 0.011, 0.9])
    assert holm(p_values, 6) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(*[st.lists(st.integers(0, 8), min_size=1, max_size=30)] * 2)
def test_auc_with_ties_agrees_with_scikit_learn(positives, negatives):
    area, _ = area_under_curve(Distribution(np.array(positives, float)), Distribution(np.array(negatives, float)))
    assert area == pytest.approx(roc_auc_score([1] * len(positives) + [0] * len(negatives), positives + negatives))
