"""What every strategy must do. A new entry in the table is tested here without further work."""

from dataclasses import fields

import msgspec
import pandas as pd
import pytest
from support.training import ROLES, applicants

import fairaudit
from fairaudit.config.schema import Rebalance
from fairaudit.config.strategies import STRATEGIES, RowEffect, reported_strategy

ROWS, TRAINING_ROWS = 1000, 800
COLUMNS = list(applicants(1).columns)
every_strategy = pytest.mark.parametrize("name", STRATEGIES)


def rebalance(name, table=None, **options):
    if STRATEGIES[name].needs_cells:
        options["cells"] = [{"favorable_rate": 0.5}]
    return fairaudit.rebalance(applicants(ROWS) if table is None else table, strategy=name, **ROLES | options)


@pytest.fixture(scope="module", params=STRATEGIES)
def applied(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return request.param, rebalance(request.param, output=folder / "rows.csv"), folder


def test_it_has_the_effect_that_its_entry_states(applied):
    name, result, folder = applied
    effect = STRATEGIES[name].effect
    assert result.data["_synthetic"].any() == (effect is RowEffect.ADDS_ROWS)
    assert ("_weight" in result.data) == (effect is RowEffect.WEIGHTS_ROWS)
    assert (len(result.left_out) > 0) == (folder / "rows.left_out.csv").exists() == (effect is RowEffect.TAKES_SUBSET)
    assert (result.report.generator == "none") == (effect is not RowEffect.ADDS_ROWS)


def test_no_real_row_is_changed_or_lost(applied):
    _, result, _ = applied
    real = pd.concat([result.data[~result.data["_synthetic"]], result.holdout, result.left_out])[COLUMNS]
    assert sorted(real.itertuples(index=False)) == sorted(applicants(ROWS).itertuples(index=False))


def test_no_held_out_value_reaches_the_training_rows(applied):
    _, result, _ = applied
    assert not set(result.data["skill"]) & set(result.holdout["skill"])


def test_the_report_counts_the_rows(applied):
    name, result, _ = applied
    report = result.report
    assert report.strategy == name
    assert report.synthetic_rows == result.data["_synthetic"].sum()
    assert len(result.data) == TRAINING_ROWS + report.synthetic_rows - report.left_out_rows


def test_the_same_seed_gives_the_same_rows(applied):
    name, result, _ = applied
    assert rebalance(name).data.equals(result.data)


def test_the_saved_report_renders_as_the_fresh_one(applied, cli, write):
    name, result, _ = applied
    done = cli("report", write(result.report.to_json(), "saved.json"), "--markdown", "-")
    assert done.out.strip() == result.report.to_markdown().strip()
    assert f"The strategy {name}" in done.out.replace("\\", "")


def test_the_report_does_not_say_that_nothing_changed(applied):
    _, result, _ = applied
    assert "adds no rows" not in result.report.to_markdown()


@every_strategy
def test_it_needs_the_attributes_if_its_entry_says_so(name):
    if STRATEGIES[name].uses_attributes:
        with pytest.raises(fairaudit.FairauditError, match="needs the sensitive attributes"):
            rebalance(name, privileged=None)
    else:
        assert len(rebalance(name, privileged=None).data) > 0


@every_strategy
def test_its_options_exist_and_others_are_refused(name):
    options = STRATEGIES[name].options
    assert set(options) <= {field.name for field in fields(Rebalance)}
    for option, value in {"generator": "copy", "max_growth": 2, "size": 900, "smoothing": 0.5}.items():
        if option not in options:
            with pytest.raises(fairaudit.FairauditError, match=f"{option} has no effect"):
                rebalance(name, **{option: value})


@pytest.mark.parametrize("name", [name for name, entry in STRATEGIES.items() if not entry.needs_cells])
def test_compare_tries_it(name):
    tried = fairaudit.compare(applicants(ROWS), remedies=name, **ROLES).remedies
    assert [(remedy.name, remedy.error) for remedy in tried] == [("as_it_is", None), (name, None)]


def test_a_report_that_names_an_unknown_strategy_renders(cli, write):
    report = msgspec.structs.replace(rebalance("equal").report, strategy="retired")
    assert "The strategy retired added" in cli("report", write(report.to_json(), "saved.json"), "--markdown", "-").out
    assert reported_strategy("retired").uses_attributes
