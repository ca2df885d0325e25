"""A report that names its groups in text only gets typed ones when it is opened, or is suppressed with caution."""

import json

import pytest
from support.hostile import COLUMN, COMMANDS, report_of, with_rare_group
from support.tables import ROOT

import fairaudit
from fairaudit.reporting.suppression import suppress

NAMES = ["Ash or Elm", "Birch & Fir", "Cedar = 'red'", "Dogwood", "Yew or Ash"]
STORED = ROOT / "tests" / "stored"
TYPED_KEYS = {
    *("against_groups", "pairing", "too_small_groups", "helped_groups", "harmed_groups"),
    *("group_importances", "group_shares", "terms", "mentions", "note_subjects"),
}


def without_typed_keys(part):
    if isinstance(part, list):
        return [without_typed_keys(each) for each in part]
    if not isinstance(part, dict):
        return part
    dropped = TYPED_KEYS | {"groups"} if "group_sizes" in part else TYPED_KEYS
    return {key: without_typed_keys(value) for key, value in part.items() if key not in dropped}


@pytest.fixture
def as_text_only(write):
    """Saves a report without its typed fields."""
    return lambda report: write(json.dumps(without_typed_keys(report.to_dict())), "old.json")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("roles", [{"sensitive": COLUMN}, {"privileged": {COLUMN: [NAMES[1], NAMES[0]]}}])
def test_the_typed_groups_are_recovered(command, roles, as_text_only):
    report = report_of(command, with_rare_group(COLUMN, NAMES), **roles)
    opened = fairaudit.report(as_text_only(report))
    assert opened.to_dict() | {"note_subjects": []} == report.to_dict() | {"note_subjects": []}
    assert "Yew" not in suppress(opened, 10).to_json()


@pytest.mark.parametrize("command", ["gate", "explain"])
def test_a_report_of_the_first_release_is_suppressed_by_its_groups(command):
    path = STORED / f"odd_names_{command}_format_1.json"
    full, public = (fairaudit.report(path, suppress_below=n) for n in (None, 10))
    assert any("YEW" in note for note in full.notes) and "yew" not in public.to_json().casefold()
    compared = public.checks if command == "gate" else public.contributions
    shown = next(each for each in compared if each.values[COLUMN] in NAMES)
    assert shown.against_groups == ({COLUMN: NAMES[0]}, {COLUMN: NAMES[1]})


def test_a_reference_that_could_be_one_group_or_two_is_withheld(as_text_only):
    names = ["Ash or Birch", "Ash", "Birch", "Dogwood", "Yew"]
    report = report_of("gate", with_rare_group(COLUMN, names), privileged={COLUMN: names[0]})
    path = as_text_only(report)
    assert {check.against_groups for check in fairaudit.report(path).checks} == {None}
    public = fairaudit.report(path, suppress_below=10)
    assert {(check.against.name, check.figure.value) for check in public.checks} == {("(suppressed)", None)}
    assert public.exit_code == report.exit_code


def test_sizes_that_could_be_of_either_of_two_columns_are_refused(as_text_only):
    frame = with_rare_group(COLUMN, NAMES).assign(Q3=lambda rows: rows.index % 2)
    report = report_of("explain", frame, sensitive=["Q3", COLUMN])
    assert "Yew" not in suppress(report, 10).to_json()
    path = as_text_only(report)
    assert fairaudit.report(path).group_sizes == report.group_sizes
    with pytest.raises(fairaudit.FairauditError, match="small groups cannot be found"):
        fairaudit.report(path, suppress_below=10)


def test_a_note_of_unknown_origin_stays_only_if_it_quotes_nothing(write):
    saved = without_typed_keys(report_of("measure", with_rare_group(COLUMN, NAMES), sensitive=COLUMN).to_dict())
    saved["notes"] = ["Nothing was merged.", "Merged 'Yew'."]
    public = fairaudit.report(write(json.dumps(saved), "old.json"), suppress_below=10)
    assert public.notes[:-1] == ("Nothing was merged.",)
