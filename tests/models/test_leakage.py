"""Features that give away the label or an attribute are named, and honest predictors are not."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from support.tables import ADULT, GERMAN

from fairaudit.api.experiment import prepare
from fairaudit.api.opening import open_data
from fairaudit.api.request import read_request
from fairaudit.models.leakage import find_leaks
from fairaudit.stats.association import cut_into_classes, log_likelihood_ratio

ROWS = 3000
ROLES = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
RNG = np.random.default_rng(0)
MALE, NOISE, UNIFORM = RNG.random(ROWS) < 0.5, RNG.normal(size=ROWS), RNG.random(ROWS)
MERIT = NOISE + MALE + RNG.normal(size=ROWS)
HIRED = MERIT > 1
AGE = RNG.integers(18, 70, ROWS)
RACE = RNG.choice(["W", "B", "A", "O"], ROWS, p=[0.6, 0.2, 0.15, 0.05])
DAYS = (np.datetime64("2024-01-01") + RNG.integers(0, 300, ROWS)).astype(str)
AMOUNT = RNG.integers(30, 900, ROWS) * 100


def people(**columns):
    base = {"sex": np.where(MALE, "M", "F"), "x": NOISE, "hired": np.where(HIRED, "yes", "no")}
    return pl.DataFrame(base | columns)


def checks_of(data, holdout=None, **options):
    with open_data(read_request("evaluate", data, None, ROLES | options | {"holdout_data": holdout})) as opened:
        return find_leaks(prepare(opened).experiment)


def leaks(data, **options):
    return {check.code: check.columns for check in checks_of(data, **options)}


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("label_copy", np.where(HIRED, "set", "none")),
        ("label_copy", np.where(HIRED ^ (UNIFORM < 0.01), 7, 3)),
        ("label_copy", np.char.add(np.where(HIRED, "offer ", "refusal "), (AGE % 5).astype(str))),
        ("label_copy", np.where(HIRED, DAYS, "")),
        ("label_copy", np.where(HIRED, AMOUNT, 0)),
        ("label_copy", np.where(HIRED, NOISE, 0)),
        ("label_copy", -MERIT),
        ("filled_for_one_outcome", np.where(~HIRED & (UNIFORM < 0.3), RACE, "")),
        ("filled_for_one_outcome", np.where(~HIRED & (UNIFORM < 0.3), RACE, "None")),
        ("filled_for_one_outcome", np.where(HIRED & (UNIFORM < 0.4), AMOUNT, 0)),
        ("filled_for_one_outcome", np.where(HIRED & (UNIFORM < 0.4), AMOUNT, -1)),
        ("filled_for_one_outcome", np.where(HIRED & (UNIFORM < 0.7), 1, 0)),
        ("filled_for_one_outcome", np.where(HIRED | (UNIFORM < 0.7), AMOUNT, np.nan)),
        ("filled_for_one_outcome", np.where(HIRED | (UNIFORM < 0.3), AMOUNT, 0)),
        ("attribute_copy", MALE * 1),
        ("attribute_copy", np.where(UNIFORM < 0.1, "Dr", np.where(MALE, "Mr", np.where(AGE < 30, "Ms", "Mrs")))),
    ],
)
def test_a_leak_is_named_once(code, values):
    assert leaks(people(f=values)) == {code: ("f",)}


@pytest.mark.parametrize(
    "values",
    [
        MERIT + 0.3 * RNG.normal(size=ROWS),
        HIRED ^ (UNIFORM < 0.08),
        MALE ^ (UNIFORM < 0.08),
        np.where(HIRED & (UNIFORM < 0.05), "referred", RACE),
        (~HIRED & (UNIFORM < 0.2)) * 1,
        np.where(HIRED | (UNIFORM < 0.5), "engineering", RACE),
        np.where(np.where(HIRED, 0.5, 0.9) < UNIFORM, AMOUNT, np.nan),
        np.char.add("c", RNG.integers(0, 1000, ROWS).astype(str)),
        np.full(ROWS, 3),
    ],
)
def test_an_honest_feature_is_not(values):
    assert leaks(people(f=values)) == {}


def test_one_check_holds_all_its_columns():
    (check,) = checks_of(people(a=HIRED, **{"b c": MERIT}))
    assert check.blocking and check.columns == ("a", "b c")
    assert "--drop a --drop 'b c'" in check.fix
    assert leaks(people(a=HIRED), drop="a") == {}


def test_one_hot_columns():
    frame = people(race=RACE, **{level: (level == RACE) * 1 for level in "BAO"})
    assert leaks(frame, sensitive="race", drop="sex") == {"attribute_copy": ("B", "A", "O")}
    two_groups = [{"binarize": {"column": "race", "keep": ["W"]}}]
    assert leaks(frame, sensitive="race", preprocessing=two_groups) == {"attribute_copy": ("B", "A", "O")}
    assert leaks(frame, sensitive="race", use_sensitive=True) == {}


@pytest.mark.parametrize("bins", [{}, {"age": [25, 40, 60]}])
def test_what_an_age_was_made_from(bins):
    born = np.datetime64("2024-01-01") - ((AGE + UNIFORM) * 365.25).astype(int)
    frame = people(age=AGE, born=born.astype(str), year=2024 - AGE, career=AGE - RNG.integers(16, 30, ROWS))
    # The date of birth is an identifier, which no model sees.
    assert leaks(frame, sensitive="age", bins=bins) == {"attribute_copy": ("year",)}


def test_a_rare_outcome_in_a_large_table():
    rng = np.random.default_rng(0)
    is_hired = rng.random(150_000) < 0.0005
    columns = {"sex": rng.integers(0, 2, len(is_hired)), "x": rng.random(len(is_hired)), "copy": is_hired * 1}
    assert leaks(pl.DataFrame(columns | {"hired": is_hired})) == {"label_copy": ("copy",)}


def test_held_out_rows_are_not_read():
    frame = people(f=HIRED ^ (np.arange(ROWS) < 60) & (UNIFORM < 0.5))
    assert leaks(frame.head(60), holdout=frame.tail(-60)) == {}
    assert leaks(frame.tail(-60), holdout=frame.head(60)) == {"label_copy": ("f",)}


def test_a_persons_repeated_rows_are_no_recoding():
    assert leaks(pl.concat([people(town=AMOUNT.astype(str)).head(300)] * 5), categorical="town") == {}


@pytest.mark.slow
@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(16, 80))
def test_coincidences_in_small_tables(seed, rows):
    rng = np.random.default_rng(seed)
    columns = {f"n{i}": np.where(rng.random(rows) < i / 8, np.nan, rng.normal(size=rows)) for i in range(7)}
    columns |= {f"c{i}": rng.choice(list("abcdefghijklmnop")[: 2 + 2 * i], rows) for i in range(7)}
    roles = {"sex": rng.choice(["F", "M"], rows), "hired": np.where(np.arange(rows) % 3, "no", "yes")}
    assert leaks(pl.DataFrame(columns | roles)) == {}


def test_the_sample_data():
    assert leaks(ADULT, label="income", favorable=">50K", sensitive=["sex", "race"]) == {}
    assert leaks(GERMAN, label="credit_risk", favorable="good") == {"attribute_copy": ("personal_status",)}


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(1, 500)), min_size=2, max_size=6))
def test_the_likelihood_ratio_is_half_of_scipys_g(table):
    g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert log_likelihood_ratio(np.array(table)) == pytest.approx(g / 2, abs=1e-9)


@given(st.lists(st.integers(0, 50), min_size=1), st.sets(st.integers(0, 50), max_size=4))
def test_cuts_recover_any_bins(numbers, edges):
    bins = np.digitize(numbers, sorted(edges))
    assert (
        cut_into_classes(np.array(numbers, float), 4 - bins).tolist()
        == np.unique(bins, return_inverse=True)[1].tolist()
    )
