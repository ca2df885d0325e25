"""The preprocessing step that merges spellings."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.engines import stored
from support.tables import tallies

import fairaudit
from fairaudit import FairauditError
from fairaudit.models.saved import load_model

ROLES = {"label": "hired", "favorable": "yes", "sensitive": "sex"}


def recode(column, **values):
    return {"recode": {"column": column, "values": values}}


def rows(*counts):
    return pl.DataFrame([row[:2] for row in counts for _ in range(row[2])], schema=["sex", "hired"], orient="row")


PEOPLE = rows(("F", "offer", 10), ("woman ", "no", 20), ("female", "yes", 5), ("Male", "yes", 30), ("Male", "no", 10))
STEPS = [recode("sex", Female=["F", "Woman", "absent"]), recode("hired", yes=["offer"])]


@pytest.mark.parametrize("place", ["frame", "csv", "parquet", "sqlite", "duckdb", "postgres", "spark"])
def test_attributes_and_labels_are_merged_wherever_the_data_is(place, tmp_path):
    if place in ("csv", "parquet"):
        getattr(PEOPLE, f"write_{place}")(path := tmp_path / f"people.{place}")
        data = {"data": path}
    else:
        data = {"data": PEOPLE} if place == "frame" else stored(place, PEOPLE, tmp_path)
    audit = fairaudit.measure(**data, preprocessing=STEPS, **ROLES).audit
    assert tallies(audit) == {"Female": (15, 35), "Male": (30, 40)}


@pytest.mark.slow
@given(st.lists(st.sampled_from(["a", "b", "c", "d", None]), max_size=30), st.permutations("abcd"))
def test_it_is_the_same_as_editing_the_data(values, order):
    frame = pl.DataFrame({"sex": [*"abcd", *values], "hired": (["yes", "no"] * 20)[: len(values) + 4]})
    step = recode("sex", **{order[0]: order[1:3], order[1]: [order[0]]})
    edited = frame.with_columns(pl.col("sex").replace({order[1]: order[0], order[2]: order[0], order[0]: order[1]}))
    assert fairaudit.measure(frame, preprocessing=[step], **ROLES).audit == fairaudit.measure(edited, **ROLES).audit


def test_words_for_yes_stay_one_class():
    frame = rows(("F", "Y", 4), ("F", "rejected", 6), ("M", "yes", 7), ("M", "no", 3))
    audit = fairaudit.measure(frame, preprocessing=[recode("hired", no=["rejected"])], **ROLES).audit
    assert tallies(audit) == {"F": (4, 10), "M": (7, 10)}


def test_a_letter_is_not_taken_for_a_truth_value():
    frame = rows((1, "yes", 4), (1, "no", 6), (0, "yes", 7), (0, "no", 3))
    audit = fairaudit.measure(frame, preprocessing=[recode("sex", Female=["F", 1], Male=["M", 0])], **ROLES).audit
    assert tallies(audit) == {"Female": (4, 10), "Male": (7, 10)}


def test_later_steps_see_the_new_values():
    frame = pl.DataFrame({"age": [*map(str, range(20, 60)), "90+", "90+"], "hired": ["yes", "no"] * 21})
    options = ROLES | {"sensitive": "age", "bins": {"age": [50]}, "preprocessing": [recode("age", **{"90": "90+"})]}
    assert tallies(fairaudit.measure(frame, **options).audit, "age") == {"<50": (15, 30), ">=50": (6, 12)}


@pytest.mark.parametrize(
    ("values", "message"),
    [({"Female": ["W"]}, "matches no value of 'sex'"), ({"Female": ["F"], "Male": ["f"]}, "under both")],
)
def test_a_step_that_cannot_be_meant_is_refused(values, message):
    with pytest.raises(FairauditError, match=message):
        fairaudit.measure(PEOPLE, preprocessing=[recode("sex", **values)], **ROLES)


def test_a_saved_model_recodes_new_rows(tmp_path):
    rng = np.random.default_rng(0)
    site = rng.choice(["North", "N", "S"], 600)
    frame = pl.DataFrame(
        {"sex": rng.choice(["F", "M"], 600), "site": site, "hired": np.where(site == "S", "no", "yes")}
    )
    steps, path = [recode("site", North=["N"], South=["S"])], tmp_path / "model.skops"
    options = {"remedies": "as_it_is", "min_di": 0.5, "models": "logistic_regression", "save_model": path}
    fairaudit.compare(frame, preprocessing=steps, **options, **ROLES)
    model = load_model(path)
    assert model.predict(pl.DataFrame({"site": ["N", "S"]})).tolist() == ["yes", "no"]
    assert model.predict(pl.DataFrame({"site": ["South"]})).tolist() == ["no"]


@pytest.mark.parametrize("merged_into", ["Male", "Third"])
def test_suppression_masks_the_recorded_step(merged_into):
    frame = pl.concat([PEOPLE, rows(("Rare", "no", 2), ("RARE", "no", 1), ("Large", "no", 20), ("Large", "yes", 20))])
    steps = [*STEPS, recode("sex", **{merged_into: ["Rare"]})]
    report = fairaudit.measure(frame, preprocessing=steps, suppress_below=10, **ROLES)
    assert not any(name in report.to_json() for name in ("Rare", "RARE", "Third"))
    assert report.to_dict()["provenance"]["config"]["preprocessing"][1] == STEPS[1]
