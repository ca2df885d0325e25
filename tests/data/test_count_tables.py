"""Tables of counts are told from tables of people by their values."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.count_tables import ROLES, population, suspects, table_of_counts, table_of_people
from support.engines import SPARK, stored
from support.sources import opened
from support.tables import ADULT, GERMAN

from fairaudit.config.load import load_config
from fairaudit.data.checks.count_tables import find_count_columns
from fairaudit.data.counts import unnamed_counts
from fairaudit.io.source import polars_source


def crossed(seed=0, **levels):
    """Every combination of sex, outcome and these keys, with a count in `v`."""
    keys = {name: [f"{name}{i}" for i in range(size)] for name, size in levels.items()}
    keys |= {"sex": "FM", "hired": ["yes", "no"]}
    frame = pl.DataFrame(list(product(*keys.values())), schema=list(keys), orient="row")
    return frame.with_columns(v=np.random.default_rng(seed).geometric(0.02, frame.height))


def shuffled(frame, seed=0):
    return frame.sample(fraction=1, shuffle=True, seed=seed)


def checks_of(data, **options):
    with opened(data, load_config(None, ROLES | options)) as (config, source):
        return find_count_columns(source, config)


def test_the_check_blocks_and_names_the_flag():
    (check,) = checks_of(crossed(dept=40).rename({"v": "no of staff"}))
    assert (check.code, check.columns, check.blocking) == ("table_of_counts", ("no of staff",), True)
    assert "--count 'no of staff'" in check.fix
    assert checks_of(crossed(dept=40), count="v") == []


@given(st.lists(st.integers(2, 7), max_size=3), st.integers(0, 999), st.booleans(), st.booleans(), st.data())
def test_any_full_cross_is_found_in_any_order(sizes, seed, is_text, is_numbered, data):
    frame = shuffled(crossed(seed, **dict(zip("abc", sizes, strict=False))), seed)
    frame = frame.with_row_index("row", 1) if is_numbered else frame
    frame = frame.select(data.draw(st.permutations(frame.columns)))
    assert suspects(frame.cast(pl.String) if is_text else frame) == ["v"]


@given(st.integers(0, 10**6))
def test_rows_that_repeat_are_people(seed):
    frame = table_of_people(seed).drop("row", strict=False).head(900)
    assert suspects(pl.concat([frame, frame]).with_row_index()) == []


@pytest.mark.slow
def test_simulated_tables_are_told_from_simulated_people():
    tables = [table for table in map(table_of_counts, range(60)) if table["v"].cast(int).mean() > 1.1]
    assert len(tables) > 40
    assert [suspects(table)[:1] for table in tables] == [["v"]] * len(tables)
    assert not any(suspects(table_of_people(seed)) for seed in range(150))


@pytest.mark.parametrize("order", [None, ["hired", "sex"], ["sex"], ["v"], ["zip"]])
def test_a_long_table_is_found_in_any_order(order):
    frame = shuffled(crossed(zip=20_000, year=2))
    assert suspects((frame.sort(order) if order else frame).with_row_index()) == ["v"]


@pytest.mark.parametrize("engine", ["csv", "parquet", "sqlite", "duckdb", SPARK])
def test_every_engine_finds_a_long_table(engine, tmp_path):
    frame = crossed(dept=2500).sort("hired", "sex")
    if engine in ("csv", "parquet"):
        getattr(frame, f"write_{engine}")(path := tmp_path / f"d.{engine}")
        checks = checks_of(path)
    else:
        checks = checks_of(None, **stored(engine, frame, tmp_path))
    assert [check.columns for check in checks] == [("v",)]


@pytest.mark.parametrize(
    "written",
    [
        lambda n: f"{37 * n:,}",
        lambda n: "<5" if n < 5 else str(n),
        lambda n: "*" if n < 50 else str(n),
        lambda n: None if n < 10 else str(n),
        lambda n: f"{1.37 * n:.2f}",
    ],
)
def test_counts_that_need_reading_or_cannot_be_read(written):
    frame = crossed(dept=30)
    assert suspects(frame.with_columns(v=pl.Series([written(n) for n in frame["v"]], dtype=pl.String))) == ["v"]


def test_counts_come_before_shares_and_means():
    frame = crossed(dept=30)
    share = (100 * pl.col("v") / pl.col("v").sum().over("dept", "sex")).round()
    age = pl.Series(np.random.default_rng(0).integers(35, 45, frame.height))
    total = pl.col("v").sum().over("dept")
    frame = frame.select(pl.exclude("v"), share=share, age=age, total=total, v="v", other=pl.col("v").reverse())
    assert suspects(frame) == ["v", "other", "age"]


def test_scores_and_predictions_as_keys():
    people = population(np.random.default_rng(0), 5000).rename({"years": "score"})
    people = people.with_columns(chosen=pl.col("score") > 4, guess=pl.col("children") > 0)

    def by(*keys):
        return people.group_by("sex", *keys, maintain_order=True).len("v")

    assert suspects(by("site", "score"), sensitive="sex", score="score") == ["v"]
    assert suspects(by("hired", "guess"), prediction="guess", **ROLES) == ["v"]
    assert suspects(by("site", "score", "chosen"), sensitive="sex", prediction="chosen") == ["v"]
    assert suspects(by("day"), sensitive="sex") == ["v"]
    means = people.group_by("sex", "day").agg(pl.col("pay").mean(), v=pl.len())
    assert suspects(means, sensitive="sex", numeric_outcome="pay") == ["v"]
    assert suspects(means, sensitive="sex", score="pay") == ["v"]


def test_a_row_pasted_twice_and_a_dropped_count():
    frame = crossed(dept=100)
    assert suspects(pl.concat([frame, frame.head(1)])) == ["v"]
    assert suspects(frame, drop="v", **ROLES) == ["v"]


def test_adult_grouped_by_many_columns():
    keys = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "income"]
    table = shuffled(pl.read_csv(ADULT).group_by(keys, maintain_order=True).len("v"))
    assert suspects(table, sensitive=["sex", "race"], label="income") == ["v"]


@pytest.mark.parametrize(("path", "label"), [(ADULT, "income"), (GERMAN, "credit_risk")])
def test_real_people_raise_nothing_whichever_columns_are_kept(path, label):
    frame, rng = pl.read_csv(path), np.random.default_rng(0)
    for _ in range(40):
        columns = dict.fromkeys(["sex", label, "age", *rng.choice(frame.columns, rng.integers(0, 6))])
        assert (
            suspects(frame.select(list(columns)).head(rng.choice([40, 300, 5000])), sensitive="sex", label=label) == []
        )


@pytest.mark.parametrize("role", ["label", "score", "numeric_outcome"])
@pytest.mark.parametrize("rows", [12, 100, 3000])
def test_an_outcome_that_never_repeats_is_no_key(role, rows):
    people = population(np.random.default_rng(0), rows).select("sex", "pay", "years")
    assert suspects(people, sensitive="sex", **{role: "pay"}) == []
    assert suspects(people.filter(sex="M"), sensitive="sex", **{role: "pay"}) == []


def test_panels_pairs_and_rankings_are_people():
    rng = np.random.default_rng(0)
    people = population(rng, 1200).select("sex", "hired", "children", "age")
    in_fours, in_twos, place = pl.int_range(1200) // 4, pl.int_range(1200) // 2, pl.int_range(1200) % 4
    panel = people.with_columns(id=in_fours, year=2020 + place).with_columns(pl.col("sex", "age").first().over("id"))
    assert suspects(panel) == []
    assert suspects(panel.with_columns(pl.col("age") + place), sensitive=["sex", "age"], numeric_outcome="year") == []
    assert suspects(people.with_columns(couple=in_twos, sex=pl.Series(["F", "M"] * 600))) == []
    assert suspects(people.with_columns(job=in_fours, rank=place), sensitive="sex", score="rank") == []
    matched = people.with_columns(pair=in_twos, hired=pl.Series(["yes", "no"] * 600))
    assert suspects(matched.with_columns(pl.col("sex").first().over("pair"))) == []


def test_only_a_named_and_readable_count_of_a_small_table_is_assumed():
    def assumed(frame):
        return unnamed_counts(polars_source("data", frame), load_config())

    frame = crossed(dept=6)
    assert assumed(frame.rename({"v": "Freq"})) == "Freq"
    assert assumed(frame.with_columns(Freq=5).drop("v")) == "Freq"
    assert assumed(frame) is None
    assert assumed(frame.with_columns(Freq=pl.col("v") / 7).drop("v")) is None
    assert assumed(crossed(dept=600).rename({"v": "Freq"})) is None
