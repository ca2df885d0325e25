"""Reports word groups from their typed keys, whatever signs their names hold."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import fairaudit
from fairaudit.audit.group_key import GroupFigure, figures_by_name
from fairaudit.audit.result import MetricValue
from fairaudit.comparison.findings import HelpsAndHarms, compare_findings
from fairaudit.comparison.result import Remedy
from fairaudit.diagnosis.findings import ScoreGap, explain_findings
from fairaudit.diagnosis.result import Condition, GapByColumn, LinearTerm, Surrogates, TreeRule
from fairaudit.reporting.formatting import named
from fairaudit.reporting.sections.explain import _surrogate_tables

HALF = MetricValue(0.5)


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [("age", ">=25", "age >=25"), ("Q = <5", "a = >b", "Q = <5 = a = >b"), ("sex", "F", "sex = F")],
)
def test_only_a_values_own_sign_replaces_the_equals_sign(column, value, text):
    assert named(column, value) == text


def test_attributes_that_begin_alike_each_keep_their_column():
    shares = (GroupFigure({"Q = race": "B"}, 0.25), GroupFigure({"Q = age": "<25"}, 0.75))
    condition = Condition(column="pay = <low>", text="pay = <low> = yes", equals="yes")
    rule = TreeRule(
        conditions=(condition,), n=40, rate=HALF, make_up=figures_by_name(shares), group_shares=shares,
        sensitive=(), proxies=(),
    )  # fmt: skip
    found = Surrogates(
        model=None, baseline=0.5, tree_fidelity=HALF, rules=(rule,), linear_fidelity=HALF,
        coefficients={condition.text: 1},
        terms=(LinearTerm(column=condition.column, text=condition.text, condition=condition, coefficient=1),),
    )  # fmt: skip
    rules, terms = _surrogate_tables(found)
    assert rules.header[3:] == ["Q = race = B", "Q = age <25"]
    assert rules.rows[0].cells == ["pay = <low> = yes", "40", "50.0%", "25.0%", "75.0%"]
    assert terms.rows[0].cells == ["pay = <low> = yes", "+1.00"]
    untyped, _ = _surrogate_tables(replace(found, rules=(replace(rule, group_shares=None),), terms=None))
    assert untyped.header[3:] == ["Q = race = B", "Q = age = <25"]


def test_findings_hold_the_groups_that_they_display():
    a, b = {"team": "A or B"}, {"team": "C"}
    gap = GapByColumn(
        model=None, is_surrogate=False, values=b, against="A or B", against_groups=(a,), gap=1, columns=()
    )
    assert [each.against_groups for each in explain_findings([gap], []) if isinstance(each, ScoreGap)] == [(a,)]
    remedy = Remedy(
        name="r", family="pre", model="m", seconds=0, is_recommended=True, gaps={"disparate_impact": HALF},
        performance={"accuracy": HALF}, change={"accuracy": HALF},
        helps=("team = C",), harms=("team = A or B",), helped_groups=(b,), harmed_groups=(a,),
    )  # fmt: skip
    [finding] = [each for each in compare_findings([remedy]) if isinstance(each, HelpsAndHarms)]
    assert (finding.helped_groups, finding.harmed_groups) == ((b,), (a,))


def test_a_column_that_is_named_like_a_models_decisions_is_judged_as_a_column():
    frame = pl.DataFrame({"sex": ["F", "M"] * 200, "hired": ["yes", "yes", "no", "no"] * 100})
    roles = {"label": "hired", "favorable": "yes", "sensitive": "sex", "prediction": "predicted hired"}
    text = str(fairaudit.gate(frame.with_columns(pl.col("hired").alias("predicted hired")), min_di=0.8, **roles))
    assert "the column 'predicted hired'" in " ".join(text.split()) and "the model" not in text


def test_a_small_group_is_hidden_in_the_audit_for_rules_and_in_the_findings():
    """Team A is hired most and team B has the most skill, so the model's own reference is not the data's."""
    rng = np.random.default_rng(0)
    team = np.array([*rng.choice(["A", "B", "C", "D"], 3000, p=[0.33, 0.33, 0.3, 0.04]), *["Yew"] * 25])
    skill = rng.normal(size=len(team)) + np.select([team == "B", team == "C", team == "Yew"], [0.7, -0.7, -3])
    hired = skill + np.where(team == "A", 1.5, 0) + rng.normal(size=len(team)) > 0.5
    frame = pl.DataFrame({"team": team, "skill": skill, "hired": np.where(hired, "yes", "no")})
    options = {"label": "hired", "favorable": "yes", "sensitive": "team", "models": "logistic_regression"}
    full, public = (
        fairaudit.run(frame, min_di=0.8, min_group_size=3, diagnose=False, suppress_below=minimum, **options)
        for minimum in (None, 10)
    )
    before, after = (report.evaluate.models[0].audit_for_rules.attribute("team") for report in (full, public))
    assert "Yew" in [group.name for group in before.groups]
    assert any("Yew" in finding.text for finding in full.findings)
    assert after.reference_name == "B" and public.findings
    assert "Yew" not in public.to_json()
