"""The four-fifths rule, its tests, many groups, and hiring funnels."""

from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support.audits import assert_sound, values
from support.tables import HIRING, compared, repeated, selections, tallies

from fairaudit import FairauditError, gate, measure

pairs = st.integers(1, 40).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total)))
ANY_REFERENCE = {"label": "hired", "favorable": "yes", "sensitive": "sex"}


@pytest.mark.parametrize(
    ("group", "reference", "ratio", "z", "p", "shortfall", "reverses"),
    [
        ((12, 40), (48, 80), 0.5, -3.0984, 0.003409, 8, 0),
        ((3, 20), (16, 80), 0.75, -0.5098, 0.7571, 0.8, 1),
        ((4500, 10000), (5000, 10000), 0.9, -7.0799, 1.581e-12, 250, 0),
        ((0, 16), (15, 72), 0, -2.0046, 0.06287, 2.727, 0),
    ],
)
def test_known_analyses(group, reference, ratio, z, p, shortfall, reverses):
    names = ("disparate_impact", "z_score", "fisher_p", "shortfall", "one_selection_reverses", "four_fifths_flag")
    expected = [ratio, z, p, shortfall, reverses, ratio < 0.8]
    assert values(compared(group, reference), *names) == pytest.approx(list(map(float, expected)), rel=4e-4, abs=0)


def test_exactly_four_fifths_is_not_flagged_and_passes():
    assert values(compared((3, 5), (3, 4)), "disparate_impact", "four_fifths_flag") == [0.8, 0]
    assert gate(selections({"Female": (600, 1000), "Male": (750, 1000)}), min_di=0.8, **HIRING).verdict == "pass"
    assert gate(selections({"Female": (599, 1000), "Male": (750, 1000)}), min_di=0.8, **HIRING).verdict != "pass"


@pytest.mark.parametrize("weight", [0.1, 0.3, 1.7, 1 / 3])
def test_exactly_four_fifths_survives_equal_weights(weight):

    frame = selections({"Female": (33, 55), "Male": (51, 68)}).with_columns(w=pl.lit(weight))
    assert measure(frame, weight="w", **HIRING).audit.group(sex="Female").metrics["four_fifths_flag"].value == 0


@settings(max_examples=25)
@given(pairs, pairs)
def test_the_flag_and_the_reversal_follow_exact_fractions(group, reference):
    (x1, n1), (x0, n0) = group, reference
    frame = selections({"Female": group, "Male": reference, None: (1, 2)})
    found = measure(frame, min_group_size=1, **HIRING).audit.group(sex="Female").metrics
    own, other = Fraction(x1, n1), Fraction(x0, n0)
    assert found["four_fifths_flag"].value == (own < other * Fraction(4, 5) if x1 + x0 else None)
    step = 1 if own < other else -1
    after = Fraction(x1 + step, n1) - Fraction(x0 - step, n0)
    assert found["one_selection_reverses"].value == ((own - other) * after < 0)


def test_equal_rates_have_no_order_to_reverse():
    assert compared((5, 10), (10, 20))["one_selection_reverses"].value == 0


def test_the_flag_also_compares_with_the_highest_group():
    audit = measure(selections({"Female": (40, 100), "Male": (48, 100), "X": (60, 100)}), **HIRING).audit
    found = values(audit.group(sex="Female").metrics, "disparate_impact", "impact_ratio", "four_fifths_flag")
    assert found == pytest.approx([40 / 48, 40 / 60, 1])


def test_a_reference_rate_of_zero_leaves_the_ratio_undefined():
    ratio = compared((5, 40), (0, 40))["disparate_impact"]
    assert ratio.value is None
    assert "0" in ratio.reason


def test_many_groups():
    counts = {"A": (30, 100), "B": (41, 90), "C": (20, 80), "Male": (60, 120)}
    named = measure(selections(counts), **HIRING).audit
    plain, adjusted = ([named.group(sex=g).metrics[name].value for g in "ABC"] for name in ("fisher_p", "adjusted_p"))
    assert adjusted == pytest.approx(multipletests(plain, method="holm")[1])
    table = [[hits, total - hits] for hits, total in counts.values()]
    assert named.attribute("sex").metrics["homogeneity_p"].value == pytest.approx(stats.chi2_contingency(table).pvalue)
    picked = measure(selections(counts), **ANY_REFERENCE).audit.group(sex="C").metrics
    assert picked["adjusted_p"].value == pytest.approx(6 * picked["fisher_p"].value)
    lows = [m["simultaneous_disparate_impact"].low for m in (picked, named.group(sex="C").metrics)]
    assert lows[0] < lows[1] < picked["disparate_impact"].low


def test_chance_alone_nearly_always_flags_one_of_fourteen_cells():
    sizes = [205, 412, 226, 87, 321, 24, 115, 190, 385, 164, 32, 295, 17, 98]
    frame = selections({f"g{i}": (round(size * 0.475), size) for i, size in enumerate(sizes)})
    found = measure(frame, min_group_size=1, **ANY_REFERENCE).audit.attribute("sex").metrics
    assert found["chance_of_flag"].value == pytest.approx(0.97, abs=0.04)
    assert (found["lowest_ratio"].low, found["lowest_ratio"].high) == (None, None)


FUNNEL = {
    ("Female", "no", None): 50,
    ("Female", "yes", "no"): 30,
    ("Female", "yes", "yes"): 15,
    ("Female", "yes", None): 5,
    ("Male", "no", "no"): 20,
    ("Male", "yes", "no"): 48,
    ("Male", "yes", "yes"): 32,
}
STAGES = {"stages": ["screen", "offer"], "favorable": "yes", "privileged": {"sex": "Male"}}


def test_each_stage_has_its_own_denominator():
    report = measure(repeated(["sex", "screen", "offer"], FUNNEL), **STAGES)
    assert tallies(report.stages["screen"]) == {"Female": (50, 100), "Male": (80, 100)}
    assert tallies(report.stages["offer"]) == {"Female": (15, 50), "Male": (32, 80)}
    # The five who are still waiting are not refusals.
    rates = [a.group(sex="Female").metrics["selection_rate"].value for a in (report.stages["offer"], report.audit)]
    assert rates == pytest.approx([15 / 45, 15 / 95])
    assert_sound(report)


def test_a_gate_sees_a_stage_that_the_overall_rate_hides():
    counts = {("Female", "no", None): 600, ("Female", "yes", "yes"): 320, ("Female", "yes", "no"): 80}
    counts |= {("Male", "no", None): 200, ("Male", "yes", "yes"): 320, ("Male", "yes", "no"): 480}
    report = gate(repeated(["sex", "screen", "offer"], counts), min_di=0.8, **STAGES)
    assert {check.model: check.verdict for check in report.checks} == {None: "pass", "screen": "fail", "offer": "fail"}


def test_a_stage_that_a_group_never_reaches():
    counts = {("Female", "yes", "yes"): 30, ("Female", "yes", "no"): 30, ("Male", "no", None): 40}
    report = measure(repeated(["sex", "screen", "offer"], counts), **STAGES)
    assert report.stages["offer"].group(sex="Female").metrics["disparate_impact"].value is None
    assert_sound(report)


def test_stages_may_use_different_words_but_a_gate_does_not_guess_them():
    counts = {(sex, *path): 40 for sex in ("Female", "Male") for path in [("yes", "A"), ("yes", "B"), ("no", None)]}
    frame = repeated(["sex", "screen", "offer"], counts)
    assert tallies(measure(frame, **STAGES | {"favorable": ["yes", "A"]}).audit)["Male"] == (40, 120)
    with pytest.raises(FairauditError, match="offer"):
        gate(frame, min_di=0.8, **STAGES)
