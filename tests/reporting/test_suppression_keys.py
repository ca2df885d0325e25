"""Suppression finds groups by their typed keys, whatever their columns and values are called."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec import inspect
from msgspec.structs import replace
from support.hostile import COLUMN, COMMANDS, ROLES, report_of, with_rare_group

import fairaudit
from fairaudit.audit.result import Result
from fairaudit.mitigation.result import SearchStep
from fairaudit.reporting.reports import AnyReport, Input
from fairaudit.reporting.suppression import suppress
from fairaudit.reporting.suppression.hidden import EMPTIED_FIELDS, Hidden
from fairaudit.reporting.suppression.rules import RULES, apply_rules

NAMES = ["Ash", "Birch", "Cedar", "Dogwood", "Yew"]
marks = st.lists(st.sampled_from([" = ", " & ", " or ", "'", '"', "Ash", ", "]), min_size=1, max_size=3).map("".join)


def reachable_structs(kind, found):
    if isinstance(kind, inspect.StructType):
        if kind.cls not in found:
            found.add(kind.cls)
            for field in kind.fields:
                if field.name not in EMPTIED_FIELDS:
                    reachable_structs(field.type, found)
        return found
    assert not isinstance(kind, inspect.DataclassType | inspect.NamedTupleType | inspect.TypedDictType), kind
    inner = [*getattr(kind, "types", ()), *getattr(kind, "item_types", ())]
    for each in filter(None, [*inner, getattr(kind, "item_type", None), getattr(kind, "value_type", None)]):
        reachable_structs(each, found)
    return found


def test_every_type_that_a_report_can_hold_has_a_rule():
    assert reachable_structs(inspect.type_info(AnyReport), set()) == set(RULES)


class Unplanned(Input, frozen=True):
    group: str = "Yew"


@pytest.mark.parametrize("part", [Unplanned("a", None), {"Yew"}])
def test_a_type_without_a_rule_is_refused(part):
    report = report_of("measure", with_rare_group("tree", NAMES), sensitive="tree")
    with pytest.raises(fairaudit.FairauditError, match=f"holds a {type(part).__name__}, and suppression has no rule"):
        suppress(replace(report, provenance=replace(report.provenance, inputs=(part,))), 10)


def test_findings_are_emptied_whatever_they_hold(monkeypatch):
    class WithFindings(Result, frozen=True):
        findings: tuple[Unplanned, ...]

    monkeypatch.setitem(RULES, WithFindings, lambda part, hidden: part)
    assert apply_rules(WithFindings((Unplanned("a", None),)), Hidden(set(), [], 10)).findings == ()


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=4)
@given(column=marks, joins=st.lists(marks, min_size=5, max_size=5), is_pooled=st.booleans())
@example(column=" = ", joins=[" or ", " & ", " = ", "'", " or Ash"], is_pooled=True)
def test_no_name_lets_a_small_group_through(command, column, joins, is_pooled):
    column = f"Q3{column}race"
    names = [f"{name}{join}{i}" for i, (name, join) in enumerate(zip(NAMES, joins, strict=True))]
    roles = {"privileged": {column: [names[0], names[-1]]}} if is_pooled else {"sensitive": column}
    full = report_of(command, with_rare_group(column, names), **roles)
    public = suppress(full, 10)
    assert "Yew" in full.to_json()
    assert public.exit_code == full.exit_code
    assert not any("Yew" in public.render(form) for form in ("json", "terminal", "markdown"))


@pytest.mark.parametrize("command", ["gate", "rebalance"])
def test_a_large_group_is_not_taken_for_a_pool_that_has_a_small_one(command):
    names = ["Ash or Yew", "Birch", "Cedar", "Dogwood", "Yew"]
    options = {"privileged": {COLUMN: "Ash or Yew"}, "suppress_below": 10}
    report = report_of(command, with_rare_group(COLUMN, names), **options)
    checks = report.checks if command == "gate" else report.models[0].target_checks
    birch = next(check for check in checks if check.values == {COLUMN: "Birch"})
    assert birch.against_groups == ({COLUMN: "Ash or Yew"},) and birch.figure.value is not None


@pytest.mark.parametrize("command", ["measure", "gate", "run"])
def test_a_saved_note_is_withheld_by_what_it_is_about(command, write):
    """The note quotes only a part of so long a value, so no search for the value would find it."""
    frame = with_rare_group(COLUMN, [*NAMES[:4], "Yew" + " tree" * 20])
    frame.loc[frame.index[frame[COLUMN].str.startswith("Yew")][0], COLUMN] = "YEW" + " tree" * 20
    frame.loc[0, "hired"] = frame.loc[0, "hired"].upper()
    options = {"measure": {}, "gate": {"min_di": 0.8}, "run": {"min_di": 0.8, "diagnose": False}}[command]
    full = getattr(fairaudit, command)(frame, sensitive=COLUMN, **ROLES | options)
    assert any("YEW" in note for note in full.notes)
    saved = write(full.to_json(), "full.json")
    for public in (fairaudit.report(saved, suppress_below=10), fairaudit.gate(saved, min_di=0.8, suppress_below=10)):
        assert "yew" not in public.to_json().casefold()
        assert any(note.startswith("In 'hired', these spellings") for note in public.notes)


@pytest.mark.parametrize(("minimum", "is_kept"), [(1, True), (10, False)])
def test_the_search_path_goes_whenever_a_group_is_hidden(minimum, is_kept):
    full = report_of("rebalance", with_rare_group("tree", NAMES, (200, 160, 120, 100, 30)), sensitive="tree")
    step = SearchStep(
        round=0, model="m", growth=1, accuracy=1, selection_rate=1, widest_gaps={"x": 0.5}, is_chosen=True
    )
    public = suppress(replace(full, target=replace(full.target, path=(step,))), minimum)
    assert public.target.path == ((step,) if is_kept else ())
