"""People who are in many rows: in an audit of a source, and in the splits of an experiment."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.engines import SPARK, stored
from support.sources import opened
from support.tables import ADULT, GERMAN, selections

import fairaudit
from fairaudit.audit.build import build_audit
from fairaudit.audit.person_readings import BEST, FIRST, LAST, SHARED, person_readings
from fairaudit.audit.read_observations import observe
from fairaudit.config.load import load_config
from fairaudit.data.checks import people
from fairaudit.data.checks.people import find_repeated_people
from fairaudit.data.loading import load_rows
from fairaudit.diagnosis.data import prepare_diagnosis
from fairaudit.errors import FairauditError
from fairaudit.io.source import polars_source
from fairaudit.models.experiment import one_row_per_person, prepare_experiment
from fairaudit.models.split import holdout_rows

ROLES = {"label": "hired", "favorable": "yes", "sensitive": ["sex"]}
IDENTIFIERS = {
    "serial": lambda i: 1000 + i,
    "float": lambda i: 1000.0 + i,
    "spread": lambda i: 100_000 + i * 7919 % 900_000,
    "prefixed": lambda i: f"B-{i:05}",
    "dashed": lambda i: f"{100 + i % 800}-{10 + i % 83}-{1000 + i}",
    "email": lambda i: f"p{i}@example.org",
}


def applicants(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "sex": rng.choice(["F", "M"], rows),
            "x": rng.normal(size=rows).round(3),
            "z": rng.normal(size=rows).round(3),
            "hired": rng.choice(["yes", "no"], rows),
        }
    )


def numbered(frame, name="Kennung", start=1000):
    return frame.with_columns((pl.int_range(pl.len()) + start).alias(name))


def found(data, **options):
    with opened(data, load_config(None, ROLES | options)) as (config, source):
        return find_repeated_people(source, config)


def rates(data, **options):
    """Each reading's number of women and their selection rate."""
    with opened(data, load_config(None, ROLES | options)) as (config, source):
        tables = person_readings(source, config, find_repeated_people(source, config))
        audits = {name: build_audit(observe(table, source, config), config) for name, table in tables.items()}
    women = {name: audit.group(sex="F") for name, audit in audits.items()}
    return {name: (group.n, pytest.approx(group.metrics["selection_rate"].value)) for name, group in women.items()}


def experiment(*frames, **options):
    sources = [polars_source(f"file {i}", frame) for i, frame in enumerate(frames)]
    return prepare_experiment(sources, load_config(None, ROLES | options))


def checks(prepared):
    return {check.code: check for check in prepared.training_table.checks}


def staged():
    """40 women with four rows each, and 100 men with one.

    10 women have yes, no, no, no; 20 have no, no, yes, yes; and 10 have no throughout.
    """
    outcomes = [["yes", "no", "no", "no"]] * 10 + [["no", "no", "yes", "yes"]] * 20 + [["no"] * 4] * 10
    women = [(f"K{i}", "F", each[stage], stage) for stage in range(4) for i, each in enumerate(outcomes)]
    men = [(f"K{100 + i}", "M", "yes" if i % 2 else "no", 3) for i in range(100)]
    return pl.DataFrame(women + men, ["Kennung", "sex", "hired", "stage"], orient="row")


STAGED_RATES = {SHARED: (40, 12.5 / 40), FIRST: (40, 10 / 40), LAST: (40, 20 / 40), BEST: (40, 30 / 40)}


@pytest.mark.parametrize("style", IDENTIFIERS)
def test_an_identifier_is_recognised_by_its_values(style):
    frame = applicants(300).with_columns(pl.Series("番号", [IDENTIFIERS[style](i) for i in range(300)]))
    assert found(frame) is None
    check = found(pl.concat([frame, frame]))
    assert (check.code, check.columns, check.blocking) == ("repeated_people", ("番号",), True)
    assert "300 people repeat and have 600 of the 600 rows" in check.message
    assert str(IDENTIFIERS[style](7)) not in check.message + check.fix


def test_a_few_people_at_the_end_of_a_streamed_file_are_seen(tmp_path):
    few = numbered(applicants(4), start=90_000).with_columns(sex=pl.lit("F"))
    pl.concat([numbered(applicants(30_000)), *[few] * 25]).write_csv(tmp_path / "d.csv")
    assert "4 people repeat and have 100 of the 30,100 rows" in found(tmp_path / "d.csv").message


@given(st.integers(0, 10_000), st.integers(30, 3000), st.sampled_from([5, 40, 400, 4000]))
@settings(max_examples=25, deadline=None, derandomize=True)
def test_codes_and_amounts_that_repeat_are_no_people(seed, rows, values):
    rng = np.random.default_rng(seed + 1)
    frame = applicants(rows, seed)
    code = rng.integers(values, size=rows)
    leaning = 2 * code + ((frame["sex"] == "F").to_numpy() ^ (rng.random(rows) < 0.25))
    frame = frame.with_columns(
        department_id=code, Stelle=pl.Series([f"J{each}" for each in leaning]), Betrag=500 * rng.poisson(60, rows)
    )
    assert found(frame) is None


def test_what_follows_from_sex_is_no_person():
    frame = applicants(600)
    is_woman, turn = (frame["sex"] == "F").to_numpy(), np.arange(600) % 40
    names = [f"{'Ann' if woman else 'Bo'}{'x' * i}" for woman, i in zip(is_woman, turn, strict=True)]
    full_names = [f"{name} Roe" for name in names]
    assert found(frame.with_columns(Vorname=pl.Series(names), job_code=200 + 2 * turn + is_woman)) is None
    assert found(numbered(frame).with_columns(Name=pl.Series(full_names))) is None


@pytest.mark.parametrize(("path", "label", "good"), [(ADULT, "income", ">50K"), (GERMAN, "credit_risk", "good")])
def test_the_sample_data_raises_nothing_and_is_split_as_ever(path, label, good):
    frame = pl.read_csv(path).rename({"fnlwgt": "Gewicht"}, strict=False)
    roles = {"label": label, "favorable": good}
    assert found(frame, **roles) is None
    prepared = experiment(frame, **roles)
    assert prepared.training.entities is None
    assert not checks(prepared)


def test_placeholders_synthetic_rows_and_counts_are_no_repeats():
    frame = numbered(applicants(400))
    for placeholder in (None, 0, 99_999):
        assert (
            found(frame.with_columns(Kennung=pl.when(pl.col("x") > 0).then("Kennung").otherwise(placeholder))) is None
        )
    marked = pl.concat([frame.with_columns(_synthetic=mark) for mark in (False, True)])
    assert found(marked) is None
    assert found(pl.concat([frame, frame]).with_columns(n=2), count="n") is None


def test_the_users_word_decides():
    frame = applicants(200).with_columns(family=pl.int_range(200) // 2)
    assert found(frame) is None
    assert found(frame, holdout={"entity": "family"}).columns == ("family",)
    once_more = pl.concat([numbered(applicants(200)), numbered(applicants(200)).head(1)])
    assert found(once_more) is None
    assert "1 person repeats" in found(once_more, dataset={"identifiers": ["Kennung"]}).message
    assert found(staged(), dataset={"categorical": ["Kennung"]}) is None


def test_only_the_rows_that_are_audited_count():
    assert found(staged(), preprocessing=[{"keep_rows": {"column": "stage", "values": ["3"]}}]) is None
    steps = [{"drop_missing": "all"}, {"drop": ["Kennung"]}]
    assert "40 people repeat and have 160 of the 260 rows" in found(staged(), preprocessing=steps).message


def test_a_person_may_grow_older():
    frame = numbered(applicants(300)).with_columns(age=20 + pl.int_range(300) * 7 % 40)
    years = pl.concat([frame.with_columns(pl.col("age") + 10 * i) for i in range(3)])
    assert found(years, sensitive=["sex", "age"], bins={"age": [40]}).columns == ("Kennung",)


def test_each_reading_counts_a_person_once():
    assert rates(staged()) == STAGED_RATES
    assert rates(staged(), missingness=True, missing=["3"]) == STAGED_RATES


def test_too_many_people_are_reported_without_readings(monkeypatch):
    monkeypatch.setattr(people, "MAX_PEOPLE", 30)
    assert "at least 30 people" in found(staged()).message
    assert rates(staged()) == {}


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres", SPARK])
def test_every_engine_finds_the_same_people(engine, tmp_path):
    where = stored(engine, staged(), tmp_path)
    assert found(None, **where) == found(staged())
    assert rates(None, **where) == {name: STAGED_RATES[name] for name in (SHARED, BEST)}


def test_a_recognised_person_stays_on_one_side_and_is_no_feature():
    frame = pl.concat([numbered(applicants(300)).with_columns(pl.col("z") + i) for i in range(4)])
    prepared = experiment(frame)
    assert set(prepared.training_table.raw["Kennung"]).isdisjoint(prepared.holdout_table.raw["Kennung"])
    assert prepared.features.left_out["Kennung"] == "identifier"
    assert {code: check.blocking for code, check in checks(prepared).items()} == {
        "people_kept_together": False,
        "repeated_people": True,
    }
    chosen = prepared.holdout_table.raw["Kennung"][one_row_per_person(prepared.holdout)]
    assert len(chosen) == chosen.n_unique() == 60


@pytest.mark.parametrize("row_numbers", [False, True])
def test_copied_rows_stay_on_one_side(row_numbers):
    frame = pl.concat([applicants(300)] * 3)
    prepared = experiment(numbered(frame) if row_numbers else frame)
    assert prepared.training_table.raw.join(prepared.holdout_table.raw, on=["x", "z"]).is_empty()
    assert checks(prepared)["people_kept_together"].columns == ()
    assert len(one_row_per_person(prepared.holdout)) == 60


def test_rows_that_are_equal_by_chance_are_split_as_ever():
    rng = np.random.default_rng(0)
    level = rng.integers(8, size=5000)
    related = {f"c{i}": level + (rng.random(5000) < 0.05) for i in range(12)}
    frame = applicants(5000).select("sex", "hired").with_columns(**related)
    prepared = experiment(frame)
    cells = 2 * (frame["sex"] == "M").to_numpy() + (frame["hired"] == "yes").to_numpy()
    assert prepared.holdout_table.raw.select(frame.columns).equals(frame.filter(holdout_rows(cells, 0.2, 0)))
    assert not checks(prepared)
    assert list(one_row_per_person(prepared.holdout)) == list(range(1000))


def test_the_diagnosis_keeps_people_together():
    source = polars_source("file", pl.concat([numbered(applicants(200))] * 3))
    config = load_config(None, ROLES)
    table = load_rows([source], config)
    scene = prepare_diagnosis(table, source.columns, observe(table, source, config), config)
    identifiers = table.raw["Kennung"].to_numpy()
    assert set(identifiers[scene.is_held_out]).isdisjoint(identifiers[~scene.is_held_out])
    assert "Kennung" not in scene.features.names


def test_people_in_both_files_block():
    frame = numbered(applicants(1000))
    later = frame.tail(100).with_columns(pl.col("x") + 1, pl.col("Kennung").cast(pl.Float64).cast(pl.String))
    check = checks(experiment(frame, later))["holdout_overlap"]
    assert (check.columns, check.blocking) == (("Kennung",), True)
    assert "100 of the 100 held-out rows" in check.message
    with pytest.raises(FairauditError, match="both the data and the holdout"):
        experiment(frame, later, holdout={"entity": "Kennung"})


@pytest.mark.parametrize("prepare", [lambda frame: frame, numbered])
def test_copies_in_the_holdout_file_block(prepare):
    holdout = pl.concat([applicants(500, seed=1), applicants(2000).tail(50)])
    check = checks(experiment(prepare(applicants(2000)), prepare(holdout)))["holdout_overlap"]
    assert "50 of the 550 held-out rows" in check.message


def test_copies_are_seen_where_one_file_writes_whole_numbers_with_a_point():
    frame = applicants(2000).with_columns(years=pl.int_range(2000) % 7)
    copied = frame.tail(200).cast({"years": pl.Float64})
    check = checks(experiment(frame.cast(pl.String), copied.cast(pl.String)))["holdout_overlap"]
    assert "200 of the 200 held-out rows" in check.message


@pytest.mark.parametrize("name", ["row", "applicant_id"])
@pytest.mark.parametrize("order", ["x", "sex"])
def test_row_numbers_that_restart_are_no_overlap(name, order):
    files = [numbered(applicants(1000, seed).sort(order), name, start=1) for seed in (0, 1)]
    assert not checks(experiment(*files))


def test_people_repeat_within_files_whose_identifiers_restart():
    files = [pl.concat([numbered(applicants(200, seed))] * 3) for seed in (0, 1)]
    assert set(checks(experiment(*files))) == {"people_kept_together", "repeated_people"}


def test_a_rebalanced_file_does_not_overlap_its_holdout():
    frame = pl.concat([numbered(applicants(400))] * 2).filter((pl.col("sex") == "M") | (pl.col("x") > 0))
    result = fairaudit.rebalance(frame, **ROLES, strategy="equal", models=["logistic_regression"])
    synthetic = result.data.filter(_synthetic=True)
    assert len(synthetic) and set(synthetic["Kennung"]).isdisjoint(frame["Kennung"])
    assert "holdout_overlap" not in checks(experiment(result.data, result.holdout))


def test_a_table_of_groups_and_outcomes_raises_nothing():
    assert found(selections({"F": (40, 100), "M": (50, 100)})) is None
