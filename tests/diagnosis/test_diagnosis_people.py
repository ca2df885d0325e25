"""The splits within a diagnosis keep a person's rows together."""

from importlib import import_module

import numpy as np
import polars as pl
import pytest

import fairaudit
from fairaudit.diagnosis import subgroups, surrogates

PEOPLE, ROWS_EACH = 300, 10
ROLES = {"label": "repaid", "favorable": 1, "prediction": "approved", "sensitive": "sex"}


@pytest.fixture(scope="module")
def panel():
    """Each person's outcomes are a coin's toss, and the same in all their rows."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=PEOPLE).round(3) for i in range(6)}
    columns |= {name: rng.integers(0, 2, PEOPLE) for name in ("repaid", "approved")}
    people = pl.DataFrame(
        columns | {"customer_id": np.arange(1000, 1000 + PEOPLE), "sex": rng.choice(["f", "m"], PEOPLE)}
    )
    return people[np.repeat(np.arange(PEOPLE), ROWS_EACH)]


def test_surrogates_and_subgroups_are_tested_on_other_people(panel, monkeypatch):
    splits, split, fit = [], surrogates.holdout_rows, surrogates.fit_surrogates
    prepared = []

    def watched(strata, fraction, seed, entities=None):
        splits.append((entities, split(strata, fraction, seed, entities)))
        return splits[-1][1]

    monkeypatch.setattr(surrogates, "holdout_rows", watched)
    monkeypatch.setattr(
        import_module("fairaudit.api.explain"),
        "fit_surrogates",
        lambda data, *rest: prepared.append(data) or fit(data, *rest),
    )
    fairaudit.explain(panel, **ROLES)
    ((entities, testing),) = splits
    assert len(set(entities)) == PEOPLE and not set(entities[testing]) & set(entities[~testing])

    data, is_bad = prepared[0], panel["approved"].to_numpy() == 0
    by_row, by_person = (
        subgroups.confirmed(subgroups.candidates(data, data.matrix, is_bad, "refusals", None, codes), 0.95)
        for codes in (None, data.entities)
    )
    assert by_row and not by_person


def test_explain_finds_no_subgroup_in_repeated_noise(panel):
    assert not fairaudit.explain(panel, **ROLES).subgroups
