"""The table of names in other tools, against the installed packages."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn

from fairaudit import measure
from fairaudit.audit.catalogue import CATALOGUE

FAIRLEARN = {name: metric.peers[0].split()[0] for name, metric in CATALOGUE.items() if metric.peers[0]}


def test_every_fairlearn_name_exists_and_none_that_we_share_is_left_out():
    assert set(FAIRLEARN.values()) <= set(fairlearn.__all__)
    assert {name for name in CATALOGUE if name in fairlearn.__all__} <= set(FAIRLEARN)


def test_fairlearn_summaries_equal_ours_in_size_for_two_groups():
    rng = np.random.default_rng(0)
    g, y = rng.integers(0, 2, (2, 600))
    p = 1 * (rng.random(600) < 0.2 + 0.4 * y + 0.15 * g)
    frame = pd.DataFrame({"g": g, "y": y, "p": p})
    ours = measure(frame, label="y", favorable=1, prediction="p", sensitive="g").audit.group(g="0").metrics
    summaries = [name for name in FAIRLEARN if CATALOGUE[name].level == "vs_reference"]
    assert len(summaries) >= 14
    for name in summaries:
        value = ours[name].value
        size = min(value, 1 / value) if CATALOGUE[name].kind == "ratio" else abs(value)
        assert getattr(fairlearn, FAIRLEARN[name])(y, p, sensitive_features=g) == pytest.approx(size), name


@pytest.mark.slow
def test_every_aif360_name_is_a_method_of_its_metrics():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from aif360.metrics import ClassificationMetric

    names = {word for metric in CATALOGUE.values() for word in re.findall(r"\w+", metric.peers[1].split(" (")[0])}
    assert len(names) > 20
    assert {name for name in names if not hasattr(ClassificationMetric, name)} == set()
