"""All stages of a run use one reference and one split, and its gate judges as the gate alone does."""

import numpy as np
import polars as pl
import pytest
from support.printed import printed
from support.tables import ADULT

import fairaudit
from fairaudit.api import proxies

CONFIG = {"label": "hired", "favorable": "yes", "sensitive": ["team"], "models": ["logistic_regression"]}
RULES = [{"metric": "disparate_impact", "min": 0.8}, {"metric": "equal_opportunity_difference", "max": 0.1}]


def applicants(rows=3000):
    """Team A is hired most, for a reason that no model sees. Team B has the most skill, so models select it most."""
    rng = np.random.default_rng(0)
    team = rng.choice(["A", "B", "C"], rows)
    skill = rng.normal(size=rows) + np.select([team == "B", team == "C"], [0.7, -0.7])
    hired = skill + np.where(team == "A", 1.5, 0) + rng.normal(size=rows) > 0.5
    return pl.DataFrame({
        "team": team, "skill": skill, "city": rng.choice(["North", "N", "South"], rows), "noise": rng.normal(size=rows),
        "age": rng.integers(18, 70, rows), "w": rng.integers(1, 9, rows), "hired": np.where(hired, "yes", "no"),
    })  # fmt: skip


def evaluated_steps(report):
    return [[step for step in found.steps if step.is_evaluated_model] for found in report.proxies.proxies]


@pytest.mark.parametrize("more", [{}, {"rebalance": {"strategy": "reweigh"}}])
def test_every_stage_shows_the_datas_reference_and_the_gate_is_unchanged(more, tmp_path):
    frame, config = applicants(), CONFIG | more | {"gate": RULES}
    report, alone = fairaudit.run(frame, config=config), fairaudit.gate(frame, config=config, models=CONFIG["models"])
    audits = [report.measure.audit, report.evaluate.models[0].audit]
    if more:
        audits.append(report.rebalance.models[0].after.audit)
    assert {audit.attribute("team").reference_name for audit in audits} == {"A"}
    assert {each.against for each in (*report.explain.contributions, *report.explain.like_cases)} == {"A"}
    assert alone.judged_audits["logistic_regression"].attribute("team").reference_name == "B"
    assert report.gate.checks == alone.checks
    (tmp_path / "run.json").write_text(report.to_json())
    assert fairaudit.gate(tmp_path / "run.json", gate=RULES).checks == alone.checks


@pytest.mark.parametrize(
    "more",
    [
        {"weight": "w"},
        {"use_sensitive": True, "sensitive": ["team", "city"], "models": ["random_forest"]},
        {"preprocessing": [{"drop": ["noise"]}, {"recode": {"column": "city", "values": {"North": ["N"]}}}]},
        {"sensitive": ["team", "age"], "bins": {"age": [40]}, "use_sensitive": True},
    ],
)
def test_a_model_has_one_accuracy_in_a_run(more):
    report = fairaudit.run(applicants(1000), config=CONFIG | more)
    accuracy = report.evaluate.models[0].performance["accuracy"]
    assert all([step.accuracy for step in steps] == [accuracy] for steps in evaluated_steps(report))
    assert "(as evaluated)" in printed(report)


def test_a_model_has_one_accuracy_on_adult(tmp_path):
    path = tmp_path / "adult.csv"
    path.write_text("".join(ADULT.read_text().splitlines(keepends=True)[:3001]))
    report = fairaudit.run(path, config=CONFIG | {"label": "income", "favorable": ">50K", "sensitive": ["sex"]})
    ((step,),) = evaluated_steps(report)
    assert step.accuracy == report.evaluate.models[0].performance["accuracy"] and not step.sees_attribute


def test_a_holdout_file_is_the_holdout_of_every_stage(tmp_path):
    frame = applicants(1500)
    frame[:1000].write_csv(tmp_path / "train.csv")
    frame[1000:].write_csv(tmp_path / "test.csv")
    report = fairaudit.run(tmp_path / "train.csv", config=CONFIG | {"holdout": {"path": str(tmp_path / "test.csv")}})
    assert sum(report.explain.group_sizes.values()) == sum(report.proxies.proxies[0].group_sizes.values()) == 500


def test_explain_describes_the_model_that_was_evaluated():
    config = CONFIG | {"use_sensitive": True, "models": [{"name": "random_forest", "params": {"n_estimators": 5}}]}
    report = fairaudit.run(applicants(1000), config=config)
    counts = report.evaluate.models[0].audit.overall.counts
    share = counts["selected"] / counts["decided"]
    assert report.explain.surrogates[0].baseline == pytest.approx(max(share, 1 - share))


def test_an_accuracy_on_a_sample_says_so(monkeypatch):
    monkeypatch.setattr(proxies, "MAX_ROWS", 500)
    report = fairaudit.run(applicants(1000), config=CONFIG)
    assert evaluated_steps(report) == [[]]
    assert all(f"{step.accuracy.value:.1%} (sample)" in printed(report) for step in report.proxies.proxies[0].steps)
