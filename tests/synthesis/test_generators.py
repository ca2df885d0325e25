"""One contract, which every generator keeps."""

from datetime import date, timedelta
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

import fairaudit
from fairaudit.config.generators import GENERATORS
from fairaudit.io import compact_text

ROWS = 1200
ROLES = {"label": "hired", "favorable": "yes", "sensitive": "site", "strategy": "equal", "models": "decision_tree"}
QUICK_PARAMS = {"ctgan": {"epochs": 8, "batch_size": 100}, "tvae": {"epochs": 60, "batch_size": 100}}


def awkward_table():
    rng = np.random.default_rng(0)
    site = np.array(["north"] * 800 + ["south"] * 392 + ["isle"] * 8)
    hired = np.where(rng.random(ROWS) < np.where(site == "north", 0.5, 0.25), "yes", "no")
    hired[site == "isle"] = ["no"] * 8
    table = pl.DataFrame(
        {
            "employee_id": np.arange(5000, 5000 + ROWS),
            "name": [f"Person{row} Family{row % 300}" for row in range(ROWS)],
            "contact": [f"p{row % 400}@example.org" for row in range(ROWS)],
            "comment": [f"Spoke with person {row} about the role at length" for row in range(ROWS)],
            "site": site,
            "years": rng.integers(0, 40, ROWS),
            "bonus": np.where(rng.random(ROWS) < 0.7, 0, rng.gamma(2, 500, ROWS).round(2)),
            "test": pl.Series(np.where(rng.random(ROWS) < 0.25, np.nan, rng.normal(60, 9, ROWS))).fill_nan(None),
            "zip": rng.choice(["00501", "01001", "90210"], ROWS),
            "grade": rng.choice([10, 20, 70], ROWS),
            "joined": [date(2020, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 900, ROWS)],
            "hired": hired,
        }
    )
    town = pl.col("zip").replace_strict({"00501": "Holtsville", "01001": "Agawam", "90210": "Beverly Hills"})
    return table.with_columns(
        town=town,
        base=rng.normal(50_000, 8000, ROWS).round(2),
        reviewed=pl.col("joined") + pl.duration(days=pl.Series(rng.integers(0, 60, ROWS))),
        examiner=pl.when(pl.col("test").is_not_null()).then(pl.Series(rng.choice(["inside", "outside"], ROWS))),
        # A few people applied twice, so not every number is different.
        tag=(rng.choice(899_999_999, ROWS, replace=False) + 100_000_000)[np.minimum(np.arange(ROWS), ROWS - 2)],
    ).with_columns(total=(pl.col("base") + pl.col("bonus")).round(2))


def generate(name, table=None, **options):
    generator = {"name": name, "params": QUICK_PARAMS.get(name, {})}
    return fairaudit.rebalance(awkward_table() if table is None else table, generator=generator, **ROLES | options)


EVERY_GENERATOR = [pytest.param(name, marks=pytest.mark.slow if GENERATORS[name].extra else ()) for name in GENERATORS]


@pytest.fixture(scope="module", params=EVERY_GENERATOR)
def made(request):
    extra = GENERATORS[request.param].extra
    if extra and not extra.is_installed:
        pytest.skip(f"needs the {extra.name} extra")
    result = generate(request.param)
    return request.param, result, result.data.filter(~pl.col("_synthetic")), result.data.filter("_synthetic")


def test_every_row_is_in_the_cell_asked_for(made):
    _, result, real, synthetic = made
    largest = real.group_by("site", "hired").len()["len"].max()
    sizes = result.data.group_by("site", "hired").len()
    assert sizes.height == 5 and set(sizes["len"]) == {largest}
    assert sum(cell.synthetic for cell in result.report.cells) == synthetic.height


def test_an_empty_cell_gets_no_rows_and_small_cells_are_named(made):
    _, result, _, synthetic = made
    assert synthetic.filter(site="isle", hired="yes").is_empty()
    notes = " ".join(result.report.notes)
    assert "isle, yes" in notes and "isle, no" in notes


def test_types_ranges_and_codes_are_those_of_the_real_rows(made):
    _, result, real, synthetic = made
    assert result.data.drop("_synthetic").schema == awkward_table().schema
    for column in ("years", "bonus", "test", "joined"):
        assert real[column].min() <= synthetic[column].min() <= synthetic[column].max() <= real[column].max()
    for column in ("zip", "grade"):
        assert set(synthetic[column]) <= set(real[column])


def test_nulls_and_a_spike_at_zero_survive(made):
    synthetic = made[3]
    rows = synthetic.filter(pl.col("site") != "isle")
    assert rows["test"].is_null().mean() == pytest.approx(0.25, abs=0.08)
    assert (rows["bonus"] == 0).mean() == pytest.approx(0.7, abs=0.08)


def test_every_row_keeps_the_constraints_of_the_real_rows(made):
    name, result, real, synthetic = made
    assert set(synthetic.select("zip", "town").rows()) <= set(real.select("zip", "town").rows())
    assert (synthetic["total"] - synthetic["base"] - synthetic["bonus"]).abs().max() < 0.001
    assert (synthetic["joined"] <= synthetic["reviewed"]).all()
    assert (synthetic["test"].is_null() == synthetic["examiner"].is_null()).all()
    assert {each.kind for each in result.report.constraints} == {"determines", "sum", "order", "empty"}
    assert result.report.quality.added.broken_constraints.value == 0
    assert synthetic["total"].is_in(real["total"].implode()).all() == (name == "copy")


def test_no_real_identifier_name_or_free_text_is_on_a_synthetic_row(made):
    synthetic, everyone = made[3], awkward_table()
    for column in ("employee_id", "name", "contact", "comment", "tag"):
        assert not set(synthetic[column].drop_nulls()) & set(everyone[column])
    assert synthetic["employee_id"].n_unique() == synthetic.height


def test_the_same_seed_gives_the_same_rows(made):
    name, result, *_ = made
    assert generate(name).data.equals(result.data)


@pytest.mark.slow
def test_quality_tells_copies_from_new_rows():
    copies, trees = (generate(name).report.quality for name in ("copy", "trees"))
    assert copies.added.exact_copies.value == 1
    assert trees.added.exact_copies.value == trees.added.holdout_exact_copies.value == 0
    assert trees.generator.column_similarity.value > 0.95
    assert trees.generator.detection_auc.value < 0.58


def test_trees_keep_the_relation_between_columns():
    rng = np.random.default_rng(1)
    years = rng.uniform(0, 40, 3000)
    table = pl.DataFrame(
        {
            "site": rng.choice(["north", "south"], 3000, p=[0.8, 0.2]),
            "years": years,
            "pay": 1000 * years + rng.normal(0, 4000, 3000),
            "hired": np.where(years + rng.normal(0, 8, 3000) > 20, "yes", "no"),
        }
    )
    result = generate("trees", table)
    synthetic = result.data.filter("_synthetic")
    assert np.corrcoef(synthetic["years"], synthetic["pay"])[0, 1] == pytest.approx(0.945, abs=0.02)
    quality = result.report.quality
    assert quality.utility_auc.value == pytest.approx(quality.real_auc.value, abs=0.03)


@pytest.mark.slow
def test_trees_take_a_hundred_columns_and_very_many_categories():
    rng = np.random.default_rng(2)
    columns = {f"x{number}": rng.normal(size=1500).round(2) for number in range(100)}
    towns = np.array([f"town{code}" for code in rng.zipf(1.4, 1500)])
    labels = {"site": rng.choice(["north", "south"], 1500, p=[0.6, 0.4]), "hired": rng.choice(["yes", "no"], 1500)}
    data = generate("trees", pl.DataFrame(columns | labels | {"town": towns})).data
    shared = data.filter(~pl.col("_synthetic"))["town"].value_counts().filter(pl.col("count") > 1)["town"]
    assert data.width == 104 and set(data.filter("_synthetic")["town"]) <= set(shared)


@pytest.mark.skipif(find_spec("ctgan") is not None, reason="the extra is installed")
def test_without_the_extra_the_error_says_how_to_install_it():
    with pytest.raises(fairaudit.FairauditError, match=r"pip install .*ctgan"):
        generate("ctgan")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_text_kept_as_codes_changes_no_figure_and_no_row(tmp_path, monkeypatch, suffix):
    table = awkward_table().with_columns(
        note=pl.Series(["", " padded ", 'a "b", c', None] * (ROWS // 4)),
        amount=pl.Series([" 1.50", "NA", "2e3", "7"] * (ROWS // 4)),
        manager_name=pl.Series([f"Boss {row % 30}" for row in range(ROWS)]),
    )
    table.write_csv(tmp_path / "people.csv")
    output = tmp_path / f"rows.{suffix}"

    def outcome():
        from_file, from_frame = generate("trees", tmp_path / "people.csv", output=output), generate("trees", table)
        rows = pl.read_parquet(output).to_dict(as_series=False) if suffix == "parquet" else output.read_text()
        frames = (pl.from_pandas(from_file.data), from_frame.data, from_frame.holdout)
        return rows, from_file.report.quality, from_file.report.models, [(each.schema, each.rows()) for each in frames]

    as_text = outcome()
    monkeypatch.setattr(compact_text, "MIN_CELLS", 0)
    assert compact_text.compacted(table)["note"].dtype == compact_text.COMPACT_TEXT
    assert outcome() == as_text
