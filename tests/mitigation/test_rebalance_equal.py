"""`rebalance` with equal cells: what is planned, what is written, and what must not leak."""

from collections import Counter

import polars as pl
import pytest
from support.tables import ADULT, ADULT_CELLS, ADULT_OPTIONS, HIRING, applicants, csv_rows

from fairaudit import FairauditError, evaluate, measure, rebalance

EQUAL = {"strategy": "equal", "models": "decision_tree"}
QUICK = HIRING | EQUAL


def split(rows):
    """The real rows and the synthetic ones of a written file, without the mark."""
    marks = [row.pop("_synthetic") for row in rows]
    assert marks == sorted(marks)
    real = marks.count("false")
    assert marks.count("true") == len(rows) - real
    return rows[:real], rows[real:]


def multiset(rows):
    return Counter(tuple(row.items()) for row in rows)


@pytest.fixture(scope="module")
def adult(tmp_path_factory):
    output = tmp_path_factory.mktemp("adult") / "balanced.csv"
    report = rebalance(ADULT, output=output, **ADULT_OPTIONS | EQUAL).report
    return report, *split(csv_rows(output)), csv_rows(output.with_name("balanced.holdout.csv"))


@pytest.mark.slow
def test_each_of_adults_cells_is_filled_to_the_largest(adult):
    report, real, synthetic, _ = adult
    planned = {(cell.values["sex"], cell.values["race"], cell.label): cell for cell in report.cells}
    training = {key: 0.8 * size for key, size in ADULT_CELLS.items()}
    assert {key: cell.real for key, cell in planned.items()} == pytest.approx(training, abs=1)
    (size,) = {cell.real + cell.synthetic for cell in report.cells}
    assert size == pytest.approx(14614, abs=1)
    written = Counter(
        (r["sex"], "White" if r["race"] == "White" else "Non-White", r["income"]) for r in real + synthetic
    )
    assert written == dict.fromkeys(ADULT_CELLS, size)


@pytest.mark.slow
def test_every_complete_row_of_adult_is_written_once_and_unchanged(adult):
    _, real, _, holdout = adult
    assert multiset(real + holdout) == multiset(row for row in csv_rows(ADULT) if "?" not in row.values())


@pytest.mark.slow
def test_synthetic_rows_use_the_inputs_spellings(adult):
    _, real, synthetic, _ = adult
    assert "Black" in {row["race"] for row in synthetic}
    for column in ("race", "workclass", "education", "native-country"):
        assert {row[column] for row in synthetic} <= {row[column] for row in real}


@pytest.mark.slow
def test_adults_model_becomes_fairer_on_the_same_holdout(adult):
    report, _, _, holdout = adult
    before, after = report.models[0].before.audit, report.models[0].after.audit
    assert before.overall.n == after.overall.n == len(holdout)
    assert before.overall.counts["favorable"] == after.overall.counts["favorable"]
    was, now = (audit.group(sex="Female").metrics["disparate_impact"].value for audit in (before, after))
    assert now > was + 0.1
    assert (report.target_met, report.exit_code) == (None, 0)


@pytest.mark.parametrize("generator", ["trees", "copy"])
def test_changing_the_holdouts_rows_changes_no_synthetic_row(generator):
    frame = applicants()
    first = rebalance(frame, generator=generator, **QUICK)
    # Group and label stay, so that the split does; every other value of a held-out row changes.
    is_held_out = pl.col("applicant_id").is_in(first.holdout["applicant_id"].to_list())
    changes = {"score": -999.5, "years": 77, "bonus": None, "degree": "Diploma", "branch": "999", "race": "Other"}
    changed = frame.with_columns(
        pl.when(is_held_out).then(pl.lit(value)).otherwise(column).alias(column) for column, value in changes.items()
    )
    second = rebalance(changed, generator=generator, **QUICK)
    assert set(second.holdout["degree"]) == {"Diploma"}
    assert first.data["_synthetic"].sum() > 100
    assert second.data.equals(first.data)


def test_another_holdout_file_changes_no_synthetic_row():
    others = applicants(200, seed=1), applicants(300, seed=2).with_columns(race=pl.lit("Other"), years=pl.lit(99))
    first, second = (rebalance(applicants(), holdout_data=other, **QUICK).data for other in others)
    assert first["_synthetic"].any()
    assert second.equals(first)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "jsonl", "xlsx"])
def test_the_same_seed_gives_identical_files(applicants_csv, tmp_path, suffix):
    def files(folder, seed):
        rebalance(applicants_csv, output=tmp_path / folder / f"out.{suffix}", seed=seed, **QUICK)
        return [(tmp_path / folder / f"{stem}.{suffix}").read_bytes() for stem in ("out", "out.holdout")]

    assert files("first", 3) == files("again", 3) != files("other", 4)


def test_untidy_real_rows_are_written_as_they_came(tmp_path):
    untidy = applicants().with_columns(
        pl.col("score").cast(pl.String).str.replace(".", ",", literal=True) + "0",
        pl.col("degree").replace({"BA": 'B;A "hons"', "MSc": "M\nSc"}),
        sex=pl.when(pl.col("years") == 5).then(pl.col("sex").str.to_uppercase() + " ").otherwise("sex"),
    )
    untidy.rename({"sex": "Sex"}).write_csv(tmp_path / "in.csv", separator=";")
    rebalance(tmp_path / "in.csv", output=tmp_path / "out.csv", holdout_output=tmp_path / "test.csv", **QUICK)
    real, _ = split(csv_rows(tmp_path / "out.csv", ";"))
    assert multiset(real + csv_rows(tmp_path / "test.csv", ";")) == multiset(csv_rows(tmp_path / "in.csv", ";"))


def test_before_is_what_evaluate_reports():
    before = rebalance(applicants(), **QUICK).report.models[0].before
    assert before.performance == evaluate(applicants(), models="decision_tree", **HIRING).models[0].performance


def test_the_written_files_reproduce_the_result_after(applicants_csv, tmp_path):
    output, linear = tmp_path / "out.csv", {"models": "logistic_regression"}
    after = rebalance(applicants_csv, output=output, **QUICK | linear).report.models[0].after
    again = evaluate(output, holdout=tmp_path / "out.holdout.csv", **HIRING | linear)
    assert "_synthetic" not in again.inputs.used
    assert again.models[0].performance["auc"].value == pytest.approx(after.performance["auc"].value, abs=1e-3)
    assert measure(output, **HIRING).rows.used == 800
    with pytest.raises(FairauditError, match="holdout"):
        evaluate(output, **HIRING | linear)


def test_no_rows_are_invented_for_an_empty_cell():
    result = rebalance(applicants().filter((pl.col("sex") == "Male") | (pl.col("hired") == "no")), **QUICK)
    assert result.data.filter(sex="Female", hired="yes").is_empty()
    assert any("Female" in note for note in result.report.notes)


def test_rows_without_a_group_or_a_label_are_kept_and_never_multiplied():
    frame = applicants().with_columns(
        sex=pl.when(pl.col("years") != 4).then("sex"), hired=pl.when(pl.col("years") != 6).then("hired")
    )
    result = rebalance(frame, **QUICK)
    assert len(result.data.filter(_synthetic=False)) + len(result.holdout) == len(frame)
    assert result.data.filter("_synthetic").select("sex", "hired").null_count().row(0) == (0, 0)


def test_an_entitys_rows_stay_together():
    frame = applicants().with_columns(household=pl.int_range(pl.len()) // 4)
    result = rebalance(frame, holdout={"entity": "household"}, **QUICK)
    assert len(result.holdout) == 200
    assert set(result.holdout["household"]).isdisjoint(result.data.filter(_synthetic=False)["household"])


def test_the_input_is_never_overwritten(applicants_csv):
    content = applicants_csv.read_bytes()
    with pytest.raises(FairauditError, match=r"applicants\.csv"):
        rebalance(applicants_csv, output=applicants_csv, **QUICK)
    assert applicants_csv.read_bytes() == content
