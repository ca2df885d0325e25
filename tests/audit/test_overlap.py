"""How much of a comparison's information is left within strata, or after controls."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.audits import EVERY_ROLE, assert_sound, people
from support.tables import repeated

from fairaudit import measure

SEXES = {"sensitive": "sex", "privileged": {"sex": "m"}}


def strata_overlap(sizes):
    counts = {
        (f"d{i}", sex, hired): n
        for i, both in enumerate(sizes)
        for sex, n in zip("fm", both, strict=True)
        for hired in ("yes", "no")
        if n
    }
    frame = repeated(["dept", "sex", "hired"], counts)
    audit = measure(frame, label="hired", favorable="yes", strata="dept", **SEXES).audit
    return audit.group(sex="f").metrics["strata_overlap"].value


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([(450, 0), (0, 450), (10, 10)], 10 / 460), ([(10, 30), (20, 60)], 1), ([(10, 0), (0, 10)], 0)],
)
def test_strata_overlap_by_hand(sizes, expected):
    assert strata_overlap(sizes) == pytest.approx(expected)


def unscaled_variance(columns, weight):
    """Of the first column's coefficient."""
    design = np.column_stack([*columns, np.ones(len(weight))]).astype(float)
    return np.linalg.inv(design.T @ (design * weight[:, None]))[0, 0]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 30)), min_size=1, max_size=4))
def test_strata_overlap_is_that_of_a_regression_on_the_strata(sizes):
    sizes = [(3, 5), *sizes]
    dept, is_woman = np.array([(i, sex) for i, (f, m) in enumerate(sizes) for sex in [1] * f + [0] * m]).T
    dummies, ones = [dept == i for i in range(1, len(sizes))], np.ones(len(dept))
    expected = unscaled_variance([is_woman], ones) / unscaled_variance([is_woman, *dummies], ones)
    assert strata_overlap(sizes) == pytest.approx(expected)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_control_overlap_matches_the_design_matrix(is_weighted):
    rng = np.random.default_rng(0)
    race, dept = rng.choice(["a", "b", "c"], 400), rng.choice(["x", "y"], 400)
    years = rng.normal(size=400) + 3 * (race == "b") - (race == "c")
    weight = rng.uniform(0.5, 3, 400) if is_weighted else np.ones(400)
    frame = pl.DataFrame({"race": race, "dept": dept, "years": years, "pay": rng.normal(size=400), "w": weight})
    roles = {"numeric_outcome": "pay", "control": ["years", "dept"], "privileged": {"race": "a"}}
    audit = measure(frame, sensitive="race", **roles | ({"weight": "w"} if is_weighted else {})).audit
    for own, other in ("bc", "cb"):
        groups = [race == own, race == other]
        expected = unscaled_variance(groups, weight) / unscaled_variance([*groups, years, dept == "x"], weight)
        assert audit.group(race=own).metrics["control_overlap"].value == pytest.approx(expected)


def test_controls_that_tell_the_groups_apart_leave_no_overlap():
    frame = people().with_columns(job=pl.col("sex") + "-job")
    metrics = measure(frame, numeric_outcome="pay", control=["job", "years"], **SEXES).audit.group(sex="f").metrics
    assert (metrics["control_overlap"].value, metrics["adjusted_gap"].value) == (0, None)


def test_a_group_without_outcomes_has_no_overlap_figure():
    frame = people().with_columns(
        pl.when(pl.col("race") != "c").then(pl.col(name)).alias(name) for name in ("p", "pay")
    )
    report = measure(frame, **EVERY_ROLE, metrics=["strata_overlap", "control_overlap"])
    assert_sound(report)
    for name in ("strata_overlap", "control_overlap"):
        assert report.audit.group(race="c").metrics[name].value is None
        assert 0.9 < report.audit.group(sex="f").metrics[name].value <= 1
