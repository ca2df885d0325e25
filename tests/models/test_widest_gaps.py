"""Which groups stand for an attribute, when one figure has to."""

import pytest
from support.tables import HIRING, applicants, selections

import fairaudit
from fairaudit.audit.result import sizeable
from fairaudit.models.gaps import lowest_ratio


@pytest.mark.parametrize(
    ("sizes", "fewest", "kept"), [([30, 29, 90], 1, [30, 90]), ([3, 29], 1, [3, 29]), ([90, 29], 2, [90, 29])]
)
def test_small_groups_count_only_when_too_few_are_large(sizes, fewest, kept):
    assert sizeable(sizes, 30, size=float, fewest=fewest) == kept


@pytest.mark.parametrize(
    ("others", "ratio"),
    [
        ({"Female": (5, 20)}, 0.5),
        ({"Female": (16, 20)}, 0.625),
        ({"Female": (40, 100), "X": (0, 3)}, 0.8),
        ({}, None),
    ],
)
def test_a_lone_large_group_is_not_compared_with_itself(others, ratio):
    audit = fairaudit.measure(selections({"Male": (50, 100)} | others), **HIRING).audit
    assert lowest_ratio(audit, audit.attribute("sex")).value == ratio


def test_compare_shows_the_gap_of_a_group_that_is_small_in_the_holdout():
    options = HIRING | {"models": "logistic_regression", "remedies": ["as_it_is"], "min_group_size": 100}
    remedy = fairaudit.compare(applicants(), **options).remedies[0]
    women = remedy.audit.group(sex="Female")
    assert women.n < 100 < remedy.audit.group(sex="Male").n
    assert remedy.gaps == {name: women.metrics[name] for name in remedy.gaps}
