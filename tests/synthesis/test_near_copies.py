"""Copies found by hashes, against a comparison of every pair of rows."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fairaudit.synthesis.near_copies import find_copies
from fairaudit.synthesis.protocol import GeneratorInput


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.lists(st.booleans(), max_size=7))
def test_copies_are_those_that_a_comparison_of_every_pair_finds(seed, others_kept):
    rng, is_kept = np.random.default_rng(seed), np.array([True, *others_kept])
    real, rows = (rng.choice(np.float32([0, 1, 2, np.nan]), (size, len(is_kept))) for size in (30, 50))
    exact, near = find_copies(GeneratorInput((), real, 1, is_kept, np.zeros(30, int), np.zeros(30, bool)), rows)
    differs = np.nan_to_num(rows, nan=-1)[:, None] != np.nan_to_num(real, nan=-1)
    fewest = differs[:, :, is_kept].sum(axis=2).min(axis=1)
    assert exact.tolist() == (fewest == 0).tolist()
    assert near.tolist() == (fewest <= 1).tolist()
