"""Two groups that are not the reference are compared in their own strata."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairaudit import gate, measure
from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.metrics import strata
from fairaudit.audit.pairs import pair_figure

ROLES = {"label": "y", "favorable": 1, "sensitive": "race", "strata": "dept", "count": "n"}
METRICS = ["adjusted_disparate_impact", "adjusted_odds_ratio"]
ALIKE = {(race, "x"): (2000, 4000) for race in "ABC"}
# The reference A is absent from the one department where B and C differ.
HIDDEN_GAP = ALIKE | {("B", "y"): (1800, 4000), ("C", "y"): (400, 4000)}
# B and C each share a department with A, and hardly any with each other.
APART = {("A", "x"): (2010, 4000), ("A", "y"): (2010, 4000), ("B", "x"): (2000, 4000), ("C", "y"): (2000, 4000)}


def table(hired):
    rows = [(*key, y, n) for key, (hits, size) in hired.items() for y, n in ((1, hits), (0, size - hits))]
    return pl.DataFrame(rows, ["race", "dept", "y", "n"], orient="row")


def rule(metric=METRICS[0], **more):
    return [{"metric": metric, "min": 0.8, **more}]


def pair_checks(report):
    return [check for check in report.checks if check.id.endswith(" v others")]


@pytest.mark.parametrize(("metric", "ratio"), [(METRICS[0], 2400 / 3800), (METRICS[1], (4e6 + 88e4) / (4e6 + 648e4))])
def test_a_gap_where_the_reference_is_absent_fails(metric, ratio, write):
    report = gate(table(HIDDEN_GAP), gate=rule(metric), **ROLES)
    (check,) = pair_checks(report)
    assert (check.group.name, check.against.name, check.verdict) == ("C", "B", "fail")
    assert check.figure.value == pytest.approx(ratio)
    saved = write(measure(table(HIDDEN_GAP), **ROLES).to_json(), "audit.json")
    assert gate(saved, gate=rule(metric)).checks == report.checks


@pytest.mark.parametrize("metric", METRICS)
def test_groups_that_are_alike_pass(metric):
    assert gate(table(ALIKE), gate=rule(metric), **ROLES).verdict == "pass"


@pytest.mark.parametrize("judge", ["point", "interval"])
@pytest.mark.parametrize(("shared", "reason"), [({}, "no stratum"), ({("C", "x"): (300, 600)}, "seldom")])
def test_a_pair_that_hardly_overlaps_does_not_pass(shared, reason, judge):
    report = gate(table(APART | shared), gate=rule(), policy={"judge": judge}, **ROLES)
    assert report.verdict == "inconclusive" and all(reason in check.reason for check in pair_checks(report))
    assert gate(table(APART | shared), gate=rule(against="reference"), **ROLES).verdict == "pass"


def test_without_the_counts_a_pair_does_not_pass(write, monkeypatch):
    saved = json.loads(measure(table(ALIKE), **ROLES).to_json())
    for group in saved["audit"]["attributes"][0]["groups"]:
        del group["stratum_counts"]
    assert gate(write(json.dumps(saved), "audit.json"), gate=rule()).verdict == "inconclusive"
    monkeypatch.setattr(strata, "MAX_KEPT_CELLS", 2)
    assert gate(table(ALIKE), gate=rule(), **ROLES).verdict == "inconclusive"


@pytest.mark.parametrize("options", [{"suppress_below": 5}, {"privileged": {"race": "A"}}])
def test_the_counts_are_left_out_when_suppressed_or_not_needed(options):
    assert "stratum_counts" in measure(table(HIDDEN_GAP), **ROLES).to_json()
    assert "stratum_counts" not in measure(table(HIDDEN_GAP), **ROLES | options).to_json()


CELLS = st.dictionaries(
    st.tuples(st.sampled_from("ABC"), st.sampled_from("xyz")), st.tuples(st.integers(0, 30), st.integers(30, 60))
)


@pytest.mark.slow
@settings(max_examples=20, deadline=None, derandomize=True)
@given(CELLS)
def test_a_pair_is_as_with_one_of_them_privileged_whichever_strata_are_empty(cells):
    frame = table({(race, race): (5, 10) for race in "ABC"} | cells)
    picked, named = (measure(frame, **ROLES | more).audit for more in ({}, {"privileged": {"race": "B"}}))
    for name in METRICS:
        found = pair_figure(CATALOGUE[name], picked, picked.attributes[0], *(picked.group(race=r) for r in "CB"))
        direct = named.group(race="C").metrics[name]
        assert (found.value, found.low, found.high) == pytest.approx((direct.value, direct.low, direct.high))


def test_little_overlap_can_be_accepted_for_a_pair():
    frame = table(APART | {("C", "x"): (300, 600)})
    assert gate(frame, gate=rule(), accept=["little_overlap"], **ROLES).verdict == "pass"
