"""Findings agree with their tables, and say what they leave out."""

import re

import numpy as np
import polars as pl
import pytest
from support.printed import FUNNEL, JUSTIFIED, LL144, WORKBOOK, printed, said
from support.tables import ADULT, GERMAN, HIRING, ROOT, selections

import fairaudit
from fairaudit.audit.result import RowCounts
from fairaudit.reporting.blocks import TableBlock
from fairaudit.reporting.document import sections
from fairaudit.reporting.formatting import rows_text

ROLES = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
CREDIT = {
    "label": "credit_risk",
    "favorable": "good",
    "bins": {"age": [25]},
    "privileged": {"age": ">=25"},
    "preprocessing": [{"drop": ["sex", "personal_status"]}],
    "models": "logistic_regression",
    "holdout": {"fraction": 0.3},
}


def ticks(blank_one_in):
    rows = [("FM"[i % 2], None if i % blank_one_in == 0 else "x") for i in range(1200)]
    return pl.DataFrame(rows, schema=["sex", "hired"], orient="row")


@pytest.fixture(scope="module")
def many_teams():
    rng = np.random.default_rng(0)
    teams = rng.integers(0, 1000, 60_000)
    hired = np.where(rng.random(len(teams)) < 0.2 + teams / 2500, "yes", "no")
    return pl.DataFrame({"sex": [f"Team {team}" for team in teams], "hired": hired})


def assert_figures_are_in_tables(report):
    (section,) = sections(report)
    rows = [row.cells for block in section.details if isinstance(block, TableBlock) for row in block.rows]
    pattern = r"By .*?, (?:among [^,]*, )?(.+?) (?:is worse off|has \w+ lowe\w+ rate)[^:]*: (\S+%).*?, or (\S+) times"
    found = [match.groups() for text in said(report) if (match := re.match(pattern, text))]
    assert found
    for name, rate, ratio in found:
        assert any(row[0].rstrip(" *~") == name and rate in row and ratio in " ".join(row) for row in rows), name


@pytest.mark.parametrize(
    ("data", "options"),
    [(GERMAN, {}), (ADULT, {}), (WORKBOOK, {}), (WORKBOOK, FUNNEL), (WORKBOOK, LL144), (WORKBOOK, JUSTIFIED)],
)
def test_a_findings_figures_are_in_its_groups_row(data, options):
    assert_figures_are_in_tables(fairaudit.measure(data, **options))


def test_a_reference_with_the_lowest_rate_is_told_with_the_tables_ratio():
    report = fairaudit.measure(selections({"Male": (200, 1000), "Female": (400, 1000)}), **HIRING)
    assert "Male is worse off" in said(report)[0] and "2.000 times as high" in said(report)[0]


def test_a_reference_in_the_middle_hides_no_gap():
    frame = selections({"Male": (5000, 10000), "Female": (4400, 10000), "X": (6000, 10000)})
    assert "A wider gap lies between Female (44.0%) and X (60.0%)" in said(fairaudit.measure(frame, **HIRING))[0]


def test_a_funnel_names_the_lowest_group_and_the_stage():
    text = " ".join(said(fairaudit.measure(WORKBOOK, **FUNNEL)))
    assert "Two or More Races has the lowest rate: 11.0% pass every stage" in text
    assert "By Sex, the gap is widest at the stage Passed screen" in text and "By Race, the gap" not in text


@pytest.mark.parametrize("favorable", [{}, {"favorable": "x"}])
def test_ticks_and_blanks_lead_the_findings(favorable):
    (finding,) = said(fairaudit.measure(ticks(4), prediction="hired", sensitive="sex", **favorable))
    assert "holds only the value 'x'" in finding and "write No" in finding


@pytest.mark.parametrize("role", [{"prediction": "hired"}, {"stages": ["hired", "offered"]}])
@pytest.mark.parametrize("policy", [{}, {"judge": "point"}, {"inconclusive": "allow"}])
@pytest.mark.parametrize("blank_one_in", [4, 20])
def test_no_policy_passes_ticks_and_blanks(role, policy, blank_one_in):
    frame = ticks(blank_one_in).with_columns(offered="hired")
    with pytest.raises(fairaudit.FairauditError, match="only the value 'x'"):
        fairaudit.gate(frame, favorable="x", sensitive="sex", min_di=0.8, policy=policy, **role)


def test_a_largely_empty_outcome_leads_and_qualifies_every_comparison():
    first, *rest = said(fairaudit.measure(WORKBOOK))
    assert "1,773 of the 2,400 people (73.9%)" in first and "--stage" in first
    assert all("among those with an outcome" in text for text in rest if text.startswith("By "))


def test_an_outcome_that_one_group_lacks_leads_too():
    frame = selections({"Male": (500, 1000), "Female": (50, 100)})
    frame = pl.concat([frame, pl.DataFrame({"sex": ["Female"] * 100, "hired": [None] * 100}, frame.schema)])
    assert "100 of the 200 people with sex = Female" in said(fairaudit.measure(frame, **HIRING))[0]


def test_only_a_given_population_makes_a_finding_on_shares():
    frame = selections({"Male": (500, 1000), "Female": (50, 100)})
    assumed, given = (fairaudit.measure(frame, population=p, **HIRING) for p in ({}, {"sex": {"Male": 1, "Female": 1}}))
    assert "expected share" not in " ".join(said(assumed)) and "Expected shares are equal" in printed(assumed)
    assert "expected share: sex = Female" in said(given)[-1]


def test_ll144_points_to_the_justification_and_keeps_one_table():
    plain, justified = (fairaudit.measure(WORKBOOK, **options) for options in (LL144, JUSTIFIED))
    assert "--small-category-justification" in " ".join(said(plain))
    assert "--small-category-justification" not in " ".join(said(justified))
    assert len(re.findall("^Category ", str(justified), re.MULTILINE)) == 3


def test_a_picture_rules_on_nothing_and_cuts_no_name():
    page = fairaudit.measure(WORKBOOK, **LL144).to_html()
    pictures = "".join(re.findall(r"<text[^>]*>([^<]*)", page))
    assert "is allowed" not in page and "Local Law 144 sets no threshold" in page
    assert "Islander" in pictures and "..." not in pictures


def test_a_heat_map_gives_the_people_that_a_rate_is_of():
    report = fairaudit.measure(WORKBOOK)
    assert report.audit.group(Sex="Female", Race="White").n == 439
    assert ">of 98<" in report.to_html() and ">of 439<" not in report.to_html()


@pytest.mark.slow
def test_a_rebalance_owns_up_to_a_target_met_before_and_to_false_alarms():
    first, _, price, *_ = said(fairaudit.rebalance(GERMAN, config=CREDIT).report)
    assert "already met before rebalancing" in first and re.search(r"False alarms .* rise from", price)


@pytest.mark.parametrize(
    ("strategy", "why"), [("target", "already met"), ("independent", "already in the proportions")]
)
def test_a_rebalance_without_rows_says_why_and_has_no_before_and_after(strategy, why):
    frame = selections({"Male": (1000, 2000), "Female": (1000, 2000)}).with_columns(x=pl.col("hired") == "yes")
    frame = frame.with_columns(pl.col("x") + pl.Series(np.random.default_rng(0).normal(size=4000)))
    config = HIRING | {"models": "logistic_regression", "rebalance": {"strategy": strategy}}
    text = printed(fairaudit.rebalance(frame, config=config).report)
    assert why in text and "Before" not in text and "As it is" in text


def test_a_run_ends_with_a_summary_of_every_stage():
    report = fairaudit.report(ROOT / "tests" / "stored" / "run_format_1.json")
    summary = printed(report).partition("== Summary")[2]
    assert all(f"{section.title}. " in summary for section in sections(report))
    assert report.gate.verdict.upper() in summary and "## Summary" in report.to_markdown()


def test_a_check_reads_in_one_unit_and_asks_for_no_absurd_sample():
    rules = [{"metric": "disparate_impact", "min": 0.8}, {"metric": "selection_rate", "min": 0.25}]
    text = printed(fairaudit.gate(selections({"Male": (500, 1000), "Female": (397, 1000)}), gate=rules, **HIRING))
    assert "bound at least 25%" in text and "would not settle it" in text and "more rows" not in text


def test_the_ledger_and_bins_read_plainly():
    rows = RowCounts(read=1000, used=700, removed={"synthetic": 200, "sampling": 100})
    assert rows_text(rows) == "1,000 rows read: 700 used, 200 left out as synthetic and 100 not in the sample."
    text = printed(fairaudit.gate(GERMAN, config=CREDIT, min_di=0.8))
    assert "age <25" in text and "= <" not in text


@pytest.mark.slow
def test_a_thousand_groups_give_short_reports_that_say_what_they_lack(many_teams):
    measured, gated = fairaudit.measure(many_teams, **ROLES), fairaudit.gate(many_teams, min_di=0.8, **ROLES)
    assert len(measured.audit.attributes[0].groups) == 1000 == len(gated.checks) + 1
    assert_figures_are_in_tables(measured)
    for report in (measured, gated):
        assert all(len(report.render(form).splitlines()) < 250 for form in ("terminal", "markdown"))
        assert report.to_html().count("<tr") < 100 and "The JSON report has" in printed(report)
    worst = min(gated.checks, key=lambda check: check.figure.value)
    assert f"{worst.subject} (" in printed(gated)
