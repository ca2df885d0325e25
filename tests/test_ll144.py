"""New York City's Local Law 144, with the selection example of 6 RCNY 5-301."""

import polars as pl
import pytest
from audit_helpers import assert_sound, people

from fairaudit import FairauditError, measure

# Selected, total and the published impact ratio: men, then women.
EXAMPLE = {
    "Hispanic or Latino": ((90, 205, 0.841), (82, 190, 0.827)),
    "White": ((215, 412, 1.0), (197, 385, 0.981)),
    "Black": ((95, 226, 0.806), (75, 164, 0.876)),
    "Native Hawaiian or Pacific Islander": ((37, 87, 0.815), (15, 32, 0.898)),
    "Asian": ((167, 321, 0.997), (135, 295, 0.877)),
    "Native American or Alaska Native": ((11, 24, 0.878), (7, 17, 0.789)),
    "Two or more races": ((52, 115, 0.866), (44, 98, 0.860)),
}
CELLS = {(sex, race): cell for race, two in EXAMPLE.items() for sex, cell in zip(("Male", "Female"), two, strict=True)}
PRESET = {"preset": "nyc-ll144", "sensitive": ["sex", "race"]}
SELECTIONS = PRESET | {"prediction": "hired", "favorable": "yes", "count": "n"}
FIELDS = {"audit_date": "2024-03-01", "auditor": "Example LLP", "data_source": "2023", "in_use_since": "2022-01-10"}


def example(more=None):
    rows = [
        (*cell, outcome, count)
        for cell, (hired, total, *_) in (CELLS | (more or {})).items()
        for outcome, count in (("yes", hired), ("no", total - hired))
    ]
    return pl.DataFrame(rows, schema=["sex", "race", "hired", "n"], orient="row")


def table(report, *columns, basis="selection"):
    (found,) = (each for each in report.ll144.tables if (each.basis, each.columns) == (basis, columns))
    return {tuple(category.values.values()): category for category in found.categories}


def test_the_rules_own_example():
    report = measure(example(), **SELECTIONS)
    women = table(report, "sex")["Female",]
    assert (women.selected, women.assessed, round(women.impact_ratio.value, 3)) == (555, 1181, 0.979)
    cells = table(report, "sex", "race")
    assert {key: (c.selected, c.assessed, round(c.impact_ratio.value, 3)) for key, c in cells.items()} == CELLS
    assert_sound(report)


def test_ratios_are_to_the_highest_rate_whoever_is_privileged_and_however_small():
    report = measure(example({("Female", "Other"): (3, 4)}), privileged={"race": "Black"}, **SELECTIONS)
    assert table(report, "race")["White",].impact_ratio.value == pytest.approx(412 / 797 / 0.75)


def test_a_justified_small_category_keeps_its_count_and_rate():
    settings = {"small_category_justification": "Too few applied."}
    report = measure(example({("Female", "Other"): (3, 4)}), ll144=settings, **SELECTIONS)
    races = table(report, "race")
    assert (races["Other",].assessed, races["Other",].rate.value, races["Other",].impact_ratio.value) == (4, 0.75, None)
    assert races["White",].impact_ratio.value == 1
    assert "Too few applied." in str(report)
    assert_sound(report)


def test_people_of_unknown_category_are_counted():
    report = measure(example({(None, "White"): (1, 7), ("Male", None): (5, 5)}), **SELECTIONS)
    assert [each.unknown for each in report.ll144.tables] == [7, 5, 12]


@pytest.mark.parametrize("lacking", [None, *FIELDS])
def test_it_is_a_draft_while_a_field_is_missing(lacking):
    report = measure(example(), ll144={k: v for k, v in FIELDS.items() if k != lacking}, **SELECTIONS)
    assert report.ll144.missing_fields == ((lacking,) if lacking else ())
    assert report.ll144.is_draft == ("DRAFT" in str(report)) == bool(lacking)


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_scoring_rate_is_the_share_strictly_beyond_the_median(higher_is_better):
    frame = people()
    report, median = measure(frame, score="s", higher_is_better=higher_is_better, **PRESET), frame["s"].median()
    assert report.ll144.median_score == median
    own = frame.filter(sex="f")["s"]
    expected = (own > median if higher_is_better else own < median).mean()
    assert table(report, "sex", basis="scoring")["f",].rate.value == pytest.approx(expected)
    assert_sound(report)


def test_each_assigned_class_has_its_tables():
    frame = people()
    report = measure(frame, prediction="dept", **PRESET)
    assert len(report.ll144.tables) == 9
    assert table(report, "sex", basis="class y")["f",].selected == len(frame.filter(sex="f", dept="y"))


def test_it_needs_sex_and_race():
    with pytest.raises(FairauditError, match="race"):
        measure(example(), **SELECTIONS | {"sensitive": "sex"})


def test_the_flags(cli):
    example().write_csv("counts.csv")
    flags = [part for name, value in FIELDS.items() for part in ("--" + name.replace("_", "-"), value)]
    roles = ["--prediction", "hired", "--favorable", "yes", "--count", "n", "--sensitive", "sex", "--sensitive", "race"]
    done = cli("measure", "counts.csv", "--preset", "nyc-ll144", *roles, *flags, "--json", "-")
    assert (done.code, done.report["ll144"]["is_draft"]) == (0, False)
