"""What every built-in model must do. A new entry in the table is tested here without further work."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy
from support.training import ROLES, applicants

import fairaudit
from fairaudit.config.code import Extra
from fairaudit.config.models import MODELS, ModelEntry
from fairaudit.models.saved import load_model

TREE = "sklearn.tree:DecisionTreeClassifier"


@pytest.fixture(params=MODELS)
def roles(request, monkeypatch):
    extra = MODELS[request.param].extra
    if extra and not extra.is_installed:
        pytest.skip(f"needs the {extra.name} extra")
    if request.param == "catboost":  # Its thousand trees take seconds.
        monkeypatch.setitem(MODELS, "catboost", replace(MODELS["catboost"], params={"iterations": 30}))
    return ROLES | {"models": request.param}


def mixed_table():
    """Numbers and categories, each with empty cells."""
    table = applicants(1200)
    table["site"] = np.array(["north", "south", "east", None])[table.index % 4]
    table["signal"] = table["signal"].mask(table.index % 9 == 0)
    return table


def test_it_learns_from_mixed_columns_and_repeats_with_the_seed(roles):
    first, second = (fairaudit.evaluate(mixed_table(), **roles).models[0] for _ in range(2))
    assert first.performance["auc"].value > 0.8
    assert first.performance == second.performance


def test_it_follows_row_weights(roles):
    weighted = {"name": roles["models"], "class_weight": {0: 1, 1: 20}}
    models = fairaudit.evaluate(mixed_table(), **roles | {"models": [roles["models"], weighted]}).models
    assert models[0].performance != models[1].performance


def test_each_point_of_its_grid_can_be_fitted(roles):
    tried = fairaudit.compare(applicants(600), remedies="parameter_search", **roles).remedies[1:]
    assert len([remedy for remedy in tried if not remedy.error]) == len(MODELS[roles["models"]].grid)


def test_it_decides_the_same_once_saved(roles, tmp_path):
    table, paths = mixed_table(), {"save_model": tmp_path / "m.skops", "save_predictions": tmp_path / "p.csv"}
    fairaudit.compare(table, remedies="as_it_is", min_di=0.01, **paths, **roles)
    saved = pd.read_csv(paths["save_predictions"])
    decisions = load_model(paths["save_model"]).predict(table.iloc[saved["_row"] - 1])
    assert decisions.astype(int).tolist() == saved["prediction"].tolist()


def test_a_missing_extra_is_named_before_the_data_is_read(monkeypatch):
    monkeypatch.setitem(MODELS, "mlp", ModelEntry("not_installed:Model", extra=Extra("boost", ("not_installed",))))
    with pytest.raises(fairaudit.FairauditError, match=r'mlp needs the extra fairaudit\[boost\].*install "\.\[boost'):
        fairaudit.evaluate("absent.csv", **ROLES | {"models": "mlp"})


def test_a_report_records_the_versions_of_an_extras_libraries(monkeypatch):
    monkeypatch.setitem(MODELS, "mlp", ModelEntry(TREE, extra=Extra("testing", ("pytest",))))
    versions = fairaudit.evaluate(applicants(300), **ROLES | {"models": "mlp"}).provenance.versions
    assert (versions["pytest"], versions["scipy"]) == (pytest.__version__, scipy.__version__)
