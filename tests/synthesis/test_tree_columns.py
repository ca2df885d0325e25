"""The trees learn codes whose numbers mean nothing, and the report's classifier sees rows that are wrong."""

import numpy as np
import polars as pl
import pytest

import fairaudit
from fairaudit.synthesis.tree_columns import BinnedRows, Levels, order_by_target, ranked

ROLES = {"label": "hired", "favorable": "yes", "sensitive": "site", "strategy": "equal", "models": "decision_tree"}


def coded_table(rows, occupations=120):
    """Nine in ten people work in the sector of their occupation, and neither code's order means anything."""
    rng = np.random.default_rng(0)
    occupation = rng.integers(0, occupations, rows)
    usual = rng.integers(0, 12, occupations)[occupation]
    table = {
        "site": rng.choice(["north", "south"], rows, p=[0.7, 0.3]),
        "hired": rng.choice(["yes", "no"], rows),
        "occupation": occupation,
        "sector": np.where(rng.random(rows) < 0.9, usual, rng.integers(0, 12, rows)),
        "hours": rng.normal(40, 5, rows),
        "age": rng.integers(20, 60, rows),
    }
    return pl.DataFrame(table), dict(zip(occupation.tolist(), usual.tolist(), strict=True))


@pytest.mark.slow
def test_codes_written_as_numbers_keep_their_relation():
    table, usual = coded_table(6000)
    result = fairaudit.rebalance(table, **ROLES)
    synthetic = result.data.filter("_synthetic")
    share = (synthetic["occupation"].replace_strict(usual) == synthetic["sector"]).mean()
    assert share == pytest.approx(0.9 + 0.1 / 12, abs=0.04)
    assert result.report.quality.generator.detection_auc.value == pytest.approx(0.5, abs=0.06)


@pytest.mark.slow
def test_rows_with_unrelated_columns_are_detected():
    generator = {"name": "trees", "params": {"leaf_size": 5000}}
    quality = fairaudit.rebalance(coded_table(6000, 15)[0], generator=generator, **ROLES).report.quality
    assert quality.generator.detection_auc.value > 0.8


def test_too_few_held_out_rows_leave_detection_undefined():
    auc = fairaudit.rebalance(coded_table(80)[0], **ROLES).report.quality.generator.detection_auc
    assert auc.value is None and "held-out" in auc.reason


def test_an_empty_cell_is_the_lowest_number():
    ranks, levels = ranked(np.array([5, np.nan, -2, 5], np.float32), np.zeros(4, bool), is_number=True)
    assert ranks.tolist() == [2, 0, 1, 2] and levels.sizes.tolist() == [1, 1, 2] and levels.has_missing


def test_a_few_categories_are_one_hot():
    targets = Levels(np.array([30, 20, 10])).targets(np.array([2, 0, 1, 0]), np.random.default_rng(0))
    assert targets.tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 0]]


def test_values_with_like_targets_become_neighbours():
    ranks = np.repeat(np.arange(4), 10)
    order = order_by_target(np.arange(4), ranks, (ranks % 2.0)[:, None])
    # Each mean is 0.5 from the overall one, and ten rows are shrunk by half.
    assert order.tolist() == [-0.25, 0.25, -0.25, 0.25]


def test_a_column_gets_no_credit_for_having_many_values():
    ranks = np.column_stack([np.arange(100) % 2, np.arange(100)]).astype(np.float32)
    explained = BinnedRows(ranks, [np.arange(2), np.arange(100)]).explained(ranks[:, :1].astype(float))
    assert explained == pytest.approx([2 * (25**2 - 50 * 0.25) / 51, 0])
