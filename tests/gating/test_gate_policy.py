"""Rules, baselines, waivers, and what a gate judges."""

from datetime import date, timedelta

import polars as pl
import pytest
from support.tables import HIRING, HIRING_FLAGS, applicants, repeated, selections

import fairaudit

LEVEL = {"Male": (5000, 10000), "Female": (4900, 10000)}
SLIPPED = {"Male": (5000, 10000), "Female": (4400, 10000)}
UNFAIR = {"Male": (5000, 10000), "Female": (2500, 10000), "X": (2000, 10000)}


def gate(groups, **options):
    return fairaudit.gate(selections(groups), **HIRING | {"min_di": 0.8} | options)


@pytest.fixture
def saved(tmp_path):
    def save(groups, **options):
        path = tmp_path / "baseline.json"
        path.write_text(fairaudit.measure(selections(groups), **HIRING | options).to_json(), encoding="utf-8")
        return path

    return save


def test_getting_worse_than_the_baseline_fails_though_the_bound_holds(saved):
    report = gate(SLIPPED, baseline=saved(LEVEL))
    failed, passed = report.checks
    assert (report.verdict, failed.baseline.value, failed.figure.value) == ("fail", 0.98, 0.88)
    assert (passed.verdict, passed.baseline) == ("pass", None)
    assert gate(SLIPPED, baseline=saved(LEVEL), tolerance=0.1).passed
    assert gate(LEVEL, baseline=saved(SLIPPED)).passed


def test_the_bound_still_applies_beside_a_baseline_that_was_as_bad(saved):
    assert gate(UNFAIR, baseline=saved(UNFAIR)).verdict == "fail"


def test_overshooting_parity_is_worse_too(saved):
    assert gate({"Male": (5000, 10000), "Female": (5900, 10000)}, baseline=saved(LEVEL)).verdict == "fail"


@pytest.mark.parametrize(("size", "verdict"), [(1000, "fail"), (4, "inconclusive")])
def test_a_vanished_group_is_a_finding(saved, size, verdict):
    report = gate(LEVEL, baseline=saved(LEVEL | {"X": (size // 2, size)}))
    assert (report.verdict, report.checks[0].values, report.passed) == (verdict, {"sex": "X"}, False)


def test_a_baseline_with_the_opposite_favorable_value_is_refused(saved):
    with pytest.raises(fairaudit.FairauditError, match="favorable"):
        gate(LEVEL, baseline=saved(LEVEL, favorable="no"))


def waiver(group, days=30):
    expires = date.today() + timedelta(days)
    return {"metric": "disparate_impact", "values": {"sex": group}, "reason": "Under review", "expires": expires}


def test_a_waiver_covers_one_group_until_it_expires():
    assert gate(UNFAIR, waivers=[waiver("Female")]).verdict == "fail"
    both = gate(UNFAIR, waivers=[waiver("Female"), waiver("x")])
    assert both.passed and {(check.verdict, check.waiver.reason) for check in both.checks} == {("fail", "Under review")}
    lapsed = gate(UNFAIR, waivers=[waiver("Female"), waiver("X", days=-2)])
    assert lapsed.verdict == "fail" and "expired" in " ".join(lapsed.notes)


@pytest.mark.parametrize("key", ["reason", "expires"])
def test_a_waiver_needs_a_reason_and_an_expiry(key):
    with pytest.raises(fairaudit.FairauditError, match=key):
        gate(UNFAIR, waivers=[waiver("X") | {key: None}])


def test_a_saved_report_is_judged_as_its_data_is(saved):
    groups = {"Male": (300, 1000), "Female": (215, 1000), "X": (2, 9)}
    direct, later = gate(groups), fairaudit.gate(saved(groups), min_di=0.8)
    assert later.checks == direct.checks and "baseline.json" in later.judged


def test_a_report_that_rests_on_a_guess_or_hides_groups_is_not_judged(saved):
    with pytest.raises(fairaudit.FairauditError, match="guess"):
        fairaudit.gate(fairaudit.measure(selections(LEVEL)), min_di=0.8)
    with pytest.raises(fairaudit.FairauditError, match="suppressed"):
        fairaudit.gate(saved(LEVEL | {"X": (0, 8), "Y": (0, 9)}, suppress_below=10), min_di=0.8)


def test_a_run_that_could_check_no_figure_never_passes():
    frame = pl.concat([selections({"Male": (50, 100)}), pl.DataFrame({"sex": ["Female"] * 100, "hired": [None] * 100})])
    report = fairaudit.gate(frame, min_di=0.8, inconclusive="allow", **HIRING)
    assert (report.passed, report.exit_code) == (False, 3)


def test_rules_narrow_to_groups_and_widen_to_intersections():
    counts = {}
    for sex, site, hired in [("Male", "a", 600), ("Male", "b", 300), ("Female", "a", 300), ("Female", "b", 600)]:
        counts |= {(sex, site, "yes"): hired, (sex, site, "no"): 1000 - hired}
    frame = repeated(["sex", "site", "hired"], counts)

    def verdict(**rule):
        rules = [{"metric": "disparate_impact", "min": 0.8, **rule}]
        return fairaudit.gate(frame, gate=rules, sensitive=["sex", "site"], **HIRING).verdict

    assert (verdict(), verdict(intersections=True)) == ("pass", "fail")
    assert gate(
        UNFAIR | {"Y": (5000, 10000)},
        min_di=None,
        gate=[{"metric": "disparate_impact", "min": 0.8, "groups": {"sex": "Y"}}],
    ).passed


def test_without_data_the_models_are_judged_after_rebalancing(applicants_csv, tmp_path):
    rules = [{"metric": "accuracy", "min": 0.5}]
    config = HIRING | {"dataset": {"path": applicants_csv}, "models": "logistic_regression", "gate": rules}
    plain = fairaudit.gate(config=config)
    assert "models" in plain.judged and {check.subject for check in plain.checks} == {
        "everyone",
        "sex = Male",
        "sex = Female",
    }
    rebalanced = fairaudit.gate(config=config | {"rebalance": {"strategy": "equal", "output": tmp_path / "rows.csv"}})
    expected = fairaudit.rebalance(config=config, strategy="equal").report.models[0].after.performance["accuracy"]
    assert "rebalancing" in rebalanced.judged and not (tmp_path / "rows.csv").exists()
    assert next(check.figure for check in rebalanced.checks if not check.values) == expected


def test_a_config_without_models_has_its_data_judged(applicants_csv):
    report = fairaudit.gate(config=HIRING | {"dataset": {"path": applicants_csv}}, min_di=0.8)
    assert "data" in report.judged and report.rows.used == len(applicants())


def test_reports_are_written_whatever_the_verdict(cli, tmp_path):
    selections(UNFAIR).write_csv(tmp_path / "data.csv")
    outputs = ["--json", "a.json", "--junit", "a.xml", "--markdown", "a.md", "--html", "a.html", "--log", "a.jsonl"]
    assert cli("gate", "data.csv", *HIRING_FLAGS, "--min-di", 0.8, *outputs).code == 1
    assert all("Female" in (tmp_path / name).read_text(encoding="utf-8") for name in outputs[1::2])
    assert cli("gate", "data.csv", *HIRING_FLAGS, "--min-di", 0.8, "--baseline", "a.json", "--json", "a.json").code == 2


def scored(sex, label, score):
    return pl.DataFrame({"sex": sex, "hired": label, "score": score}, strict=False)


def test_a_metric_without_an_interval_needs_people_of_both_labels():
    labels = ["yes"] * 100 + ["no"] * 100 + ["yes"] + ["no"] * 199
    frame = scored(["Male"] * 200 + ["Female"] * 200, labels, [0.9 if label == "yes" else 0.1 for label in labels])
    rules = [{"metric": "abroca", "max": 0.05}]
    assert fairaudit.gate(frame, score="score", gate=rules, **HIRING).verdict == "inconclusive"


def test_missing_labels_and_missing_scores_add_up():
    rows = range(20_000)
    labels = [None if row % 100 < 18 else "yes" if row // 100 % 2 else "no" for row in rows]
    scores = [None if row % 100 >= 82 else row % 7 / 10 + row // 100 % 2 * 0.3 for row in rows]
    frame = scored(["Male" if row < 10_000 else "Female" for row in rows], labels, scores)
    check = fairaudit.gate(frame, score="score", gate=[{"metric": "auc_difference", "max": 0.05}], **HIRING).checks[0]
    assert check.verdict == "inconclusive" and "fifth" in check.reason
