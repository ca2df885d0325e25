"""The config that a report records gives that report's checks again."""

import gzip
import json

import pytest
from support.tables import ROOT, repeated

import fairaudit
from fairaudit.config.load import load_config

STORED = ROOT / "tests" / "stored" / "format_1"
ROLES = {"label": "hired", "favorable": "yes", "sensitive": ["sex", "age"]}
RULE = {"metric": "disparate_impact", "min": 0.8}
# Each attribute is at parity, and two of the intersections are at 3/7.
HIRED = {("F", "old"): 90, ("F", "young"): 210, ("M", "old"): 210, ("M", "young"): 90}
CROSSED = repeated(
    ["sex", "age", "hired"],
    {(*group, "yes"): n for group, n in HIRED.items()} | {(*group, "no"): 300 - n for group, n in HIRED.items()},
)


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({}, "pass"),
        ({"intersections": False}, "pass"),
        ({"intersections": True}, "fail"),
        ({"gate": [RULE | {"intersections": True}]}, "fail"),
    ],
)
def test_a_recorded_config_gives_the_same_checks(more, verdict, write):
    report = fairaudit.gate(CROSSED, config=ROLES | {"gate": [RULE]} | more)
    assert report.verdict == verdict
    for config in (report.provenance.config, write(json.dumps(report.provenance.config), "recorded.yaml")):
        again = fairaudit.gate(CROSSED, config=config)
        assert (again.checks, again.provenance.config) == (report.checks, report.provenance.config)


def test_a_rule_added_to_a_recorded_config_judges_intersections_only_on_request():
    plain, strict = (fairaudit.measure(CROSSED, config=ROLES | more) for more in ({}, {"intersections": True}))
    assert fairaudit.gate(CROSSED, config=plain.provenance.config, min_di=0.8).verdict == "pass"
    assert fairaudit.gate(CROSSED, config=plain.provenance.config, min_di=0.8, intersections=True).verdict == "fail"
    assert fairaudit.gate(CROSSED, config=strict.provenance.config, min_di=0.8).verdict == "fail"


def test_a_config_recorded_by_the_first_release_does_not_judge_intersections():
    recorded = json.loads(gzip.decompress((STORED / "gate.json.gz").read_bytes()))["provenance"]["config"]
    assert recorded["intersections"] is True
    config = load_config(recorded)
    assert config.audits_intersections and not config.intersections
    assert [rule.intersections for rule in config.gate] == [rule["intersections"] for rule in recorded["gate"]]


def test_a_starter_config_of_the_first_release_does_not_judge_intersections():
    config = load_config(STORED / "starter.yaml")
    assert config.audits_intersections and [rule.intersections for rule in config.gate] == [False]
