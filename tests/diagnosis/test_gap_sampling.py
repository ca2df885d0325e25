"""A gap that is divided on a sample of the pairs. For a linear score, each column's true part is known."""

import numpy as np
import pytest

from fairaudit.diagnosis import contributions

SLOPES = np.linspace(-1, 2, 8)
SHIFTS = np.linspace(0.5, 0, 8)


@pytest.mark.parametrize("sizes", [(900, 1500), (1500, 70), (150, 160)])
def test_the_parts_sum_to_the_whole_gap_and_their_intervals_cover(monkeypatch, sizes):
    monkeypatch.setattr(contributions, "MAX_GAP_STEPS", 0)
    monkeypatch.setattr(contributions, "MIN_GAP_PAIRS", 200)
    monkeypatch.setattr(contributions, "GAP_BUDGET", 0)
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        group, reference = rng.normal(SHIFTS, 1, (sizes[0], 8)), rng.normal(0, 1, (sizes[1], 8))
        parts, errors = contributions.divide_gap(lambda rows: rows @ SLOPES, group, reference, rng)
        assert parts.sum() == pytest.approx((group.mean(0) - reference.mean(0)) @ SLOPES)
        covered.append(np.abs(parts - SLOPES * SHIFTS) <= 1.96 * errors)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)
