"""The steps that read an export as it comes, each against the same work done in pandas."""

import re
import sqlite3

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairaudit
from fairaudit.data.dates import read_dates
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError
from fairaudit.models.saved import load_model

FURTHEST = {"Applied": 0, "Screened": 1, "Rejected after screen": 1, "Hired": 2, "Withdrew": 0}
YEAR = {"keep_rows": {"column": "applied", "min": "2026-01-01", "max": "2026-12-31"}}
LAST = {"deduplicate": {"columns": ["candidate_id"], "order_by": "applied"}}
SEX = {"recode": {"column": "gender", "values": {"Female": ["F"]}, "as": "sex"}}
AGE = {"age": {"born": "dob", "at_column": "applied"}}
RACE = {"race_ethnicity": {"race": "race", "hispanic": "hispanic"}}
FUNNEL = {
    "funnel": {
        "column": "status",
        "stages": ["Applied", "Screened", "Hired"],
        "rejected": {"Screened": ["Rejected after screen"]},
        "undecided": {"Applied": ["Withdrew"]},
    }
}
STEPS = [YEAR, LAST, SEX, AGE, RACE, FUNNEL]


@pytest.fixture
def export():
    rng, n = np.random.default_rng(0), 600
    applied = pd.Timestamp("2025-11-01") + pd.to_timedelta(rng.permutation(n) * 19, "h")
    born = pd.Timestamp("1965-01-01") + pd.to_timedelta(rng.integers(0, 13_000, n), "D")
    return pd.DataFrame(
        {
            "candidate_id": [f"C{i}" if i > 20 else None for i in rng.integers(0, 700, n)],
            "applied": applied.strftime("%m/%d/%Y %I:%M %p"),
            "dob": born.strftime("%d %b %Y"),
            "gender": rng.choice(["F", "Female", "Male"], n),
            "race": rng.choice(["White", "Asian", None], n),
            "hispanic": rng.choice(["Yes", "No", "No"], n),
            "years": rng.integers(0, 9, n),
            "status": rng.choice(list(FURTHEST), n),
        }
    )


def by_hand(export):
    rows = export.assign(at=pd.to_datetime(export.applied, format="%m/%d/%Y %I:%M %p"), born=pd.to_datetime(export.dob))
    rows = rows[rows["at"].dt.year == 2026].sort_values("at")
    rows = rows[rows.candidate_id.isna() | ~rows.duplicated("candidate_id", keep="last")]
    furthest = rows.status.map(FURTHEST).where(rows.status != "Withdrew")
    return pd.DataFrame(
        {
            "sex": rows.gender.replace("F", "Female"),
            "age_group": np.where(rows.born + pd.DateOffset(years=40) <= rows["at"], ">=40", "<40"),
            "race_ethnicity": rows.race.mask(rows.hispanic == "Yes", "Hispanic or Latino"),
            "Screened": furthest.map({0: "no", 1: "yes", 2: "yes"}),
            "Hired": furthest.map({0: "no", 1: "no", 2: "yes"}),
        }
    )


def figures(report):
    audits = {"": report.audit, **report.stages}
    return {name: msgspec.to_builtins(msgspec.structs.replace(audit, rows=None)) for name, audit in audits.items()}


ROLES = {"sensitive": ["sex", "age_group", "race_ethnicity"], "intersections": False}


def test_the_steps_give_what_pandas_gives(export):
    report = fairaudit.measure(export, preprocessing=STEPS, **ROLES)
    clean = by_hand(export)
    assert figures(report) == figures(fairaudit.measure(clean, stages=["Screened", "Hired"], favorable="yes", **ROLES))
    assert (report.rows.read, report.rows.used) == (600, len(clean))
    assert set(report.rows.removed) == {"keep_rows", "deduplicate"}
    assert "repeated_people" not in [check.code for check in report.input_checks]


@pytest.mark.parametrize("keep", ["first", "last"])
def test_without_a_date_the_order_is_the_files(export, keep):
    export, roles = export.assign(hired=export.status == "Hired"), {"sensitive": "gender", "label": "hired"}
    clean = export[export.candidate_id.isna() | ~export.duplicated("candidate_id", keep=keep)]
    steps = [{"deduplicate": {"columns": "candidate_id", "keep": keep}}]
    assert figures(fairaudit.measure(export, preprocessing=steps, **roles)) == figures(
        fairaudit.measure(clean, **roles)
    )


def test_ties_do_not_depend_on_the_order_of_rows_or_on_types(export):
    tied = export.assign(applied="2026-05-01")
    typed = tied[::-1].assign(dob=pd.to_datetime(tied.dob))
    one, other = (fairaudit.measure(rows, preprocessing=STEPS, **ROLES) for rows in (tied, typed))
    assert figures(one) == figures(other)
    assert "tied_rows" in [check.code for check in one.input_checks]


@pytest.mark.slow
def test_a_database_gives_the_same_figures(export, tmp_path):
    pytest.importorskip("ibis")
    export = pd.concat([export, export[:50], export[50:150].assign(status="Hired")])
    database = sqlite3.connect(tmp_path / "ats.db")
    export[::-1].to_sql("ats", database, index=False)
    database.close()
    remote = {"data": f"sqlite:///{tmp_path / 'ats.db'}", "table": "ats"}
    expected = figures(fairaudit.measure(export, preprocessing=STEPS, **ROLES))
    assert figures(fairaudit.measure(**remote, preprocessing=STEPS, **ROLES)) == expected
    with pytest.raises(FairauditError, match="have no order"):
        fairaudit.measure(**remote, preprocessing=[{"deduplicate": {"columns": "candidate_id"}}, *STEPS[2:]], **ROLES)


@pytest.mark.parametrize(
    "text",
    [
        "2026-12-31T23:30:00-05:00",
        "31.12.2026 23:30",
        "12/31/26 11:30 PM",
        "Thu, Dec 31st, 2026 at 11:30pm",
        "31-Dec-26 23:30",
    ],
)
def test_dates_are_read_as_written(text):
    assert str(read_dates(Table(pl.DataFrame({"d": [text]})), "d", None)[0]) == "2026-12-31 23:30:00"


def test_an_open_order_of_day_and_month_is_never_guessed():
    table = Table(pl.DataFrame({"d": ["03/04/2026"] * 9 + ["soon", None]}))
    with pytest.raises(FairauditError, match="day first or month first"):
        read_dates(table, "d", None)
    assert read_dates(table, "d", True)[0].month == 4
    assert "1 of the 10 values" in table.checks[0].message
    with pytest.raises(FairauditError, match="partly"):
        read_dates(Table(pl.DataFrame({"d": ["13/04/2026", "04/13/2026"]})), "d", None)


def test_someone_is_forty_from_their_birthday():
    rows = pd.DataFrame({"dob": ["6/15/86", "6/16/86", "6/15/86", "6/16/66"], "hired": ["yes", "no", "no", "no"]})
    steps = [{"age": {"born": "dob", "at": "2026-06-15"}}]
    clean = rows.assign(age_group=[">=40", "<40", ">=40", ">=40"])
    roles = {"sensitive": "age_group", "label": "hired"}
    assert figures(fairaudit.measure(rows, preprocessing=steps, **roles)) == figures(fairaudit.measure(clean, **roles))


def test_a_range_of_numbers_includes_both_ends(export):
    steps = [{"keep_rows": {"column": "years", "min": 2, "max": 5}}, FUNNEL]
    assert (
        fairaudit.measure(export, preprocessing=steps, sensitive="race").rows.used == export.years.between(2, 5).sum()
    )


def test_applicants_and_selected_stand_for_their_rows():
    table = pd.DataFrame({"sex": ["F", "M"], "pool": [80, 100], "took": [20, 50]})
    rows = pd.DataFrame({"sex": ["F"] * 80 + ["M"] * 100, "took": np.repeat(["yes", "no"] * 2, [20, 60, 50, 50])})
    options = {"sensitive": "sex", "preprocessing": [{"selection_counts": {"applicants": "pool", "selected": "took"}}]}
    expected = fairaudit.measure(rows, sensitive="sex", label="took", favorable="yes")
    assert figures(fairaudit.measure(table, **options)) == figures(expected)
    with pytest.raises(FairauditError, match="is above"):
        fairaudit.measure(table.assign(took=[81, 50]), **options)


@pytest.mark.slow
def test_no_source_reaches_a_model_and_a_saved_one_derives_its_columns(export, tmp_path):
    export = export[export.status != "Withdrew"].fillna({"race": "White"})
    options = {"preprocessing": STEPS, "label": "Hired", "models": "logistic_regression", **ROLES}
    assert set(fairaudit.evaluate(export, **options).inputs.used) == {"applied", "years"}
    options |= {"use_sensitive": True, "allow_attribute": True, "min_di": 0.01, "min_group_size": 1, "select": 0.8}
    fairaudit.compare(export, remedies="reweigh", save_model=str(tmp_path / "m.skops"), **options)
    model = load_model(tmp_path / "m.skops")
    assert {column[0] for column in model.columns} == {"applied", "years", *ROLES["sensitive"]}
    assert len(model.predict(export.drop(columns="status"))) == len(export)


@pytest.mark.slow
def test_rebalanced_rows_keep_their_cells_and_carry_no_date_of_birth(export, tmp_path):
    options = {"preprocessing": STEPS, "label": "Hired", "sensitive": ["sex", "age_group"]}
    output = tmp_path / "out.csv"
    fairaudit.rebalance(export, strategy="equal", models="logistic_regression", output=str(output), **options)
    written = pd.read_csv(output).assign(candidate_id=None)
    assert list(written.columns) == [*export.columns, "_synthetic"]
    assert by_hand(written).groupby(["sex", "Hired"]).size().nunique() == 1
    (born,) = (step["age"]["born"] for step in STEPS if "age" in step)
    assert written[born].isna().tolist() == (written["_synthetic"] | written[born].isna()).tolist()


def test_a_suppressed_config_names_no_source_of_a_small_group(export):
    export.loc[:2, "gender"] = "Agender"
    steps = [{"recode": {"column": "gender", "values": {"Another": ["Agender"]}, "as": "sex"}}, FUNNEL]
    steps.insert(0, {"keep_rows": {"column": "gender", "values": ["Agender", "F", "Female", "Male"]}})
    written = fairaudit.measure(export, preprocessing=steps, sensitive="sex", suppress_below=10).to_json()
    assert "Agender" not in written and "Another" not in written


def test_init_suggests_steps_that_run(export, tmp_path):
    export.to_csv(tmp_path / "ats.csv", index=False)
    text = fairaudit.init(tmp_path / "ats.csv")
    assert re.findall(r"#   - (\w+):", text) == ["deduplicate", "recode", "race_ethnicity", "age", "funnel"]
    (tmp_path / "c.yaml").write_text(re.sub(r"(?m)^# (preprocessing:|  [ #-])", r"\1", text))
    assert list(fairaudit.measure(config=tmp_path / "c.yaml").stages) == ["Screened", "Hired"]
