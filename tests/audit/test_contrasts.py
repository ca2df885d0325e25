"""The choice of reference, and the number of comparisons that follows from it."""

import pytest
from support.tables import selections

import fairaudit
from fairaudit.audit.contrasts import CARRIED, PRIVILEGED, count_comparisons, highest_rate_group, picked_references

FRAME = selections({"A": (50, 100), "B": (60, 100), "C": (30, 100), "Tiny": (4, 4)})
ROLES = {"label": "hired", "favorable": "yes"}


def test_the_data_picks_the_highest_large_group():
    audit = fairaudit.measure(FRAME, sensitive="sex", **ROLES).audit
    assert picked_references(audit) == {("sex",): {"sex": "B"}}
    assert highest_rate_group(audit.attribute("sex"), audit.min_group_size).name == "B"


def test_a_reference_of_several_groups_is_not_tested_against_itself():
    audit = fairaudit.measure(FRAME, privileged={"sex": ["A", "B"]}, **ROLES).audit
    metrics = audit.attribute("sex").reference.metrics
    assert metrics["disparate_impact"].low is None and metrics["z_score"].reason == "the group is the reference"
    assert picked_references(audit) == {}


@pytest.mark.parametrize(("rule", "expected"), [(PRIVILEGED, 4), (CARRIED, 10), ("highest selection rate", 10)])
def test_every_pair_counts_unless_the_user_named_the_reference(rule, expected):
    assert count_comparisons(rule, groups=5, others=4) == expected
