"""Saved reports that no longer fit their config, and what suppression must not let through."""

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.reporting.log import report_entry

ROLES = {"label": "y", "favorable": "1", "sensitive": ["team"]}
RULES = [{"metric": "disparate_impact", "min": 0.8}]


def teams(**counts):
    rows = [(name, int(i < good)) for name, (good, size) in counts.items() for i in range(size)]
    frame = pd.DataFrame(rows, columns=["team", "y"])
    return frame.assign(x=np.random.default_rng(0).normal(size=len(frame)), sex=np.resize(["F", "M"], len(frame)))


@pytest.mark.parametrize(
    "newer", [{"sensitive": ["team", "sex"]}, {"min_group_size": 900}, {"prediction": "decided"}, {"favorable": "0"}]
)
def test_a_saved_report_cannot_pass_on_less_than_the_config_asks(newer):
    saved = fairaudit.measure(teams(A=(400, 800), B=(400, 800)), config=ROLES)
    assert fairaudit.gate(saved, config=ROLES | {"gate": RULES}).passed
    with pytest.raises(fairaudit.FairauditError, match="report"):
        fairaudit.gate(saved, config=ROLES | {"gate": RULES} | newer)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "now", "named"),
    [
        ({"privileged": {"team": "B"}}, {"privileged": {"team": "A"}}, "privileged"),
        ({"privileged": {"team": ["A", "B"]}}, {"privileged": {"team": "A"}}, "privileged"),
        ({}, {"privileged": {"team": "A"}}, "privileged"),
        ({"privileged": {"team": "B"}}, {}, "privileged"),
        ({"privileged": {"team": "A"}, "unprivileged": {"team": "B"}}, {"privileged": {"team": "A"}}, "uncompared"),
        ({"label": "z"}, {}, "label"),
        ({"prediction": "z"}, {"prediction": "w"}, "prediction"),
        ({"prediction": "z", "prediction_favorable": "0"}, {"prediction": "z"}, "favorable"),
        ({"label": "x", "favorable": ">=-2"}, {"label": "x", "favorable": ">=0"}, "favorable"),
        ({"label": "grade", "favorable": ["0", "1"]}, {"label": "grade", "favorable": "1"}, "favorable"),
        ({"score": "p", "threshold": 0.1}, {"score": "p", "threshold": 0.5}, "threshold"),
        ({"score": "p", "threshold": 0.5}, {"score": "p", "threshold": 0.5, "higher_is_better": False}, "higher_is"),
        ({}, {"weight": "p"}, "weight"),
        ({}, {"strata": "sex"}, "strata"),
        ({"bins": {"x": [-1]}, "sensitive": "x"}, {"bins": {"x": [0]}, "sensitive": "x"}, "bins"),
        ({"preprocessing": [{"keep_rows": {"column": "team", "values": ["A", "B"]}}]}, {}, "preprocessing"),
        ({"min_group_size": 2}, {}, "min_group_size"),
        ({"confidence": 0.5}, {}, "confidence"),
    ],
)
def test_a_report_made_with_other_roles_is_refused(then, now, named, write):
    frame = teams(A=(400, 800), B=(380, 800), C=(360, 800))
    frame = frame.assign(z=frame["y"], w=frame["y"], grade=frame.index % 3, p=frame["x"].rank(pct=True))
    older, newer = (
        write(fairaudit.measure(frame, config=ROLES | roles).to_json(), name)
        for roles, name in ((then, "older.json"), (now, "newer.json"))
    )
    config = ROLES | now | {"gate": RULES}
    with pytest.raises(fairaudit.FairauditError, match=named):
        fairaudit.gate(older, config=config)
    assert fairaudit.gate(newer, config=config).checks == fairaudit.gate(frame, config=config).checks
    assert fairaudit.gate(older, gate=RULES).checks


def test_a_report_may_spell_its_roles_otherwise_and_hold_more():
    saved = fairaudit.measure(
        teams(A=(400, 800), B=(400, 800)), config=ROLES | {"privileged": {"team": "A", "sex": "M"}}
    )
    assert fairaudit.gate(saved, label="Y", favorable="true", privileged={"Team": "a"}, gate=RULES).passed


def test_a_model_that_a_saved_report_lacks_does_not_go_unchecked():
    saved = fairaudit.evaluate(teams(A=(400, 800), B=(400, 800)), config=ROLES, models="decision_tree")
    assert fairaudit.gate(saved, config=ROLES, models="decision_tree", gate=RULES).checks
    with pytest.raises(fairaudit.FairauditError, match="models"):
        fairaudit.gate(saved, config=ROLES, models=["decision_tree", "mlp"], gate=RULES)


def test_an_attribute_that_the_baseline_lacks_is_noted(tmp_path):
    frame, path = teams(A=(400, 800), B=(400, 800)), tmp_path / "last.json"
    path.write_text(fairaudit.measure(frame, config=ROLES).to_json())
    config = ROLES | {"sensitive": ["team", "sex"], "gate": RULES, "baseline": str(path)}
    assert any("baseline lacks 'sex'" in note for note in fairaudit.gate(frame, config=config).notes)


@pytest.mark.parametrize("privileged", [["R & D"], ["A", "R & D"]])
def test_a_hidden_reference_is_not_counted_in_a_check(privileged):
    frame = teams(A=(100, 200), B=(90, 200), C=(20, 50), **{"R & D": (3, 7)})
    config = ROLES | {"privileged": {"team": privileged}, "gate": RULES, "suppress_below": 10}
    report = fairaudit.gate(frame, config=config)
    checks = [check for check in report.checks if check.against.name == "(suppressed)"]
    assert checks and "R & D" not in report.to_json()
    assert all(check.against.n is None and check.figure.value is None for check in checks)


@pytest.mark.parametrize("dry_run", [True, False])
def test_the_label_of_a_hidden_group_is_not_told_by_notes_or_empty_cells(dry_run):
    frame = teams(A=(100, 200), B=(90, 200), C=(40, 100), Tiny=(0, 5))
    config = ROLES | {"models": ["logistic_regression"], "rebalance": {"strategy": "independent"}, "suppress_below": 10}
    report = fairaudit.rebalance(frame, config=config, dry_run=dry_run).report
    assert all("Tiny" not in report.render(form) for form in ("json", "terminal", "markdown", "html"))


def named_in(report, *names):
    forms = ["json", "terminal", "markdown", "html"]
    if '"command": "gate"' in report.to_json():
        forms.append("junit")
    texts = {form: report.render(form) for form in forms} | {"log": str(report_entry(report))}
    return [(form, name) for form, text in texts.items() for name in names if name.casefold() in text.casefold()]


@pytest.fixture(scope="module")
def with_rare_teams():
    """Tiny is small everywhere, Solo has nobody held out, and Cover is hidden with them."""
    frame = teams(A=(300, 600), B=(100, 600), Cover=(42, 120), Tiny=(1, 7), Solo=(1, 1))
    frame.loc[frame.index[frame["team"] == "Tiny"][0], "team"] = "TINY"
    frame = frame.assign(x=frame["x"] + 2 * frame["y"], hint=frame.index // 300)
    return frame[frame["team"] != "Solo"], frame


STAGES = {
    "measure": {},
    "gate": {"gate": [RULES[0] | {"intersections": True}, RULES[0] | {"groups": {"team": "tiny"}}]},
    "evaluate": {},
    "rebalance": {},
    "proxies": {},
    "explain": {},
    "compare": {"remedies": ["reweigh", "group_thresholds"]},
    "run": {"gate": RULES, "rebalance": {}},
}


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
def test_no_stage_or_format_names_a_hidden_group(stage, with_rare_teams, write):
    waiver = {
        "metric": "disparate_impact",
        "values": {"team": "tiny"},
        "reason": "Seven so far",
        "expires": "2999-01-01",
    }
    config = ROLES | {"sensitive": ["team", "sex"], "models": "logistic_regression", "waivers": [waiver]}
    config["population"] = {"team": {"A": 600, "B": 600, "Cover": 120, "Tiny": 7}}
    result = getattr(fairaudit, stage)(with_rare_teams[0], config=config, **STAGES[stage])
    full = getattr(result, "report", result)
    public = fairaudit.report(write(full.to_json(), "full.json"), suppress_below=10)
    assert "Tiny" in full.to_json() and public.exit_code == full.exit_code
    assert named_in(public, "Tiny", "Seven so far", "= Cover", '"Cover"') == []


def test_hidden_checks_keep_their_verdicts_and_distinct_ids(with_rare_teams):
    full, public = (fairaudit.gate(with_rare_teams[0], config=ROLES, gate=RULES, suppress_below=n) for n in (None, 10))
    assert [check.verdict for check in public.checks] == [check.verdict for check in full.checks]
    names = ["B", "(suppressed)", "(suppressed) #2"]
    assert {check.id for check in public.checks} == {f"disparate_impact: team = {name}" for name in names}


@pytest.mark.slow
@pytest.mark.parametrize("dry_run", [True, False])
def test_a_group_with_nobody_held_out_is_not_named(dry_run, with_rare_teams):
    config = ROLES | {"models": "logistic_regression", "suppress_below": 10}
    report = fairaudit.rebalance(with_rare_teams[1], config=config, dry_run=dry_run).report
    assert named_in(report, "Tiny", "Solo") == [] and "team = (suppressed)" in report.target.too_small


def test_a_small_group_that_has_vanished_is_not_told_of(write):
    baseline = write(
        fairaudit.measure(teams(A=(400, 800), B=(400, 800), Tiny=(1, 7)), config=ROLES).to_json(), "b.json"
    )
    options = {"gate": RULES, "baseline": baseline, "suppress_below": 10}
    report = fairaudit.gate(teams(A=(400, 800), B=(400, 800)), config=ROLES, **options)
    assert named_in(report, "Tiny") == [] and (report.verdict, report.checks[0].baseline.value) == (
        "inconclusive",
        None,
    )


@pytest.mark.parametrize(("others", "is_shown"), [({}, False), ({"B": (150, 600)}, True)])
def test_a_widest_gap_stays_only_if_it_is_a_shown_groups(others, is_shown):
    frame = teams(A=(360, 600), Cover=(90, 200), Tiny=(3, 7), **others)
    frame["x"] += 9 * frame["y"]
    config = ROLES | {"models": "logistic_regression", "suppress_below": 10}
    remedy = fairaudit.compare(frame, config=config, remedies=["as_it_is"]).remedies[0]
    model = fairaudit.evaluate(frame, config=config).models[0]
    assert [gaps["disparate_impact"].value is not None for gaps in (remedy.gaps, model.mean_gaps)] == [is_shown] * 2


def test_proxies_give_no_ratio_of_a_hidden_group():
    frame = teams(A=(300, 600), Tiny=(5, 20))
    full, public = (fairaudit.proxies(frame, config=ROLES, suppress_below=n).proxies[0] for n in (None, 10))
    assert full.steps[0].disparate_impact.value is not None and full.group_sizes["team = Tiny"] == 6
    assert {step.disparate_impact.value for step in public.steps} == {None} and not public.group_sizes


def test_ll144_tables_give_no_hidden_category_away():
    frame = teams(White=(100, 200), Black=(70, 200), Asian=(20, 50), Hispanic=(6, 7), Unknown=(1, 3))
    frame["team"] = frame["team"].mask(frame["team"] == "Unknown")
    config = {"prediction": "y", "prediction_favorable": "1", "sensitive": ["sex", "team"], "preset": "nyc-ll144"}
    report = fairaudit.measure(frame, config=config | {"suppress_below": 10})
    table = next(table for table in report.ll144.tables if table.columns == ("team",))
    assert [each.values["team"] for each in table.categories] == ["Black", "White"]
    assert all(each.impact_ratio.value is None for each in table.categories)


def test_a_lower_bound_of_zero_on_a_difference_is_taken_as_written():
    config = ROLES | {"privileged": {"team": "A"}, "gate": [{"metric": "parity_difference", "min": 0, "max": 0.1}]}
    assert fairaudit.gate(teams(A=(2500, 5000), B=(2200, 5000)), config=config).verdict == "fail"


@pytest.mark.parametrize(("size", "is_recorded"), [(2, True), (200, False)])
def test_a_figure_for_a_whole_attribute_does_not_pass_over_a_group_without_evidence(size, is_recorded):
    frame = teams(A=(500, 1000), B=(500, 1000), C=(size // 2, size))
    frame["y"] = frame["y"].where((frame["team"] != "C") | is_recorded)
    config = ROLES | {"gate": [{"metric": "lowest_ratio", "min": 0.8}]}
    assert fairaudit.gate(frame, config=config).verdict == "inconclusive"
    assert fairaudit.gate(frame[frame["team"] != "C"], config=config).passed
