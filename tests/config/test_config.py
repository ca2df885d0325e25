"""Config files, as people type them."""

import pytest
from support.tables import ROOT, repeated, selections, tallies

from fairaudit import FairauditError, measure
from fairaudit.config.load import load_config

ROLES = "label: hired\nfavorable: yes\nprivileged: {sex: Male}\n"


def problems(path):
    with pytest.raises(FairauditError) as raised:
        load_config(path)
    return str(raised.value)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_run_from_any_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = measure(config=path)
    assert report.rows.used >= 1000
    assert not report.assumed


def test_paths_are_relative_to_the_config(write, tmp_path):
    write(selections({"Female": (1, 4), "Male": (2, 4)}).write_csv(), "data/rows.csv")
    path = write("dataset: {path: ../data/rows.csv}\n" + ROLES, "configs/audit.yaml")
    assert tallies(measure(config=path).audit) == {"Female": (1, 4), "Male": (2, 4)}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("holdout: {folds:5}", "folds:5"),
        ("rebalance: {target: {disparate_impact:0.9}}", "disparate_impact:0.9"),
        ("gate: [{metric: disparate_impact, min: 0.8, max:1.1}]", "max:1.1"),
        ("lable:", "lable"),
    ],
)
def test_an_unknown_key_is_refused_even_without_a_value(write, text, key):
    assert f"unknown key '{key}'" in problems(write(text, "c.yaml"))


def test_an_option_overrides_the_config(write):
    frame = selections({"Female": (1, 4), "Male": (2, 4)})
    audit = measure(frame, config=write(ROLES, "c.yaml"), favorable="no", privileged={"sex": "Female"}).audit
    assert audit.group(sex="Male").metrics["disparate_impact"].value == pytest.approx(2 / 3)


def test_another_label_does_not_inherit_the_good_value(write):
    frame = repeated(["sex", "hired", "default"], {("Male", "yes", "yes"): 3, ("Female", "no", "no"): 3})
    assert measure(frame, config=write(ROLES, "c.yaml"), label="default").audit.label.favorable != ("yes",)


@pytest.mark.parametrize("value", ["yes", "NO", "off", "007", "1.10", "12:30", "2020-01-01", "0x1F", "1_000", "="])
def test_values_stay_as_typed(write, value):
    assert load_config(write(f"favorable: {value}\n", "c.yaml")).favorable == (value,)


@pytest.mark.parametrize(
    "content",
    [
        ROLES.replace("\n", "\r\n"),
        "\ufeff" + ROLES,
        ROLES.encode("utf-16"),
        "---\n# Hiring\n" + ROLES + "...\n",
        '{"label": "hired", "favorable": ["yes"], "privileged": {"sex": ["Male"]}}',
        "<<: {label: other, favorable: yes}\nlabel: hired\nprivileged:\n  sex:\n    - Male\n",
    ],
    ids=["windows", "byte order mark", "utf-16", "markers", "json", "merge"],
)
def test_ways_of_saving_a_config(write, content):
    assert load_config(write(content, "a.yaml")) == load_config(write(ROLES, "b.yaml"))


def test_all_problems_are_reported_together(write):
    text = "lable: hired\nseed: many\nholdout: {fraction: 2}\nmodels: [random_forrest]\ngate:\n  - {min: 0.8}\n"
    message = problems(write(text + "rebalance: {strategy: equal, generater: copy}\n", "c.yaml"))
    for named in ("'label'", "seed", "holdout.fraction", "'random_forest'", "'metric'", "'generator'"):
        assert named in message


def test_problems_between_keys_are_reported_with_the_others(write):
    message = problems(write(ROLES + "seed: many\nbins: {age: [60, 25]}\n", "c.yaml"))
    assert "seed" in message
    assert "bins" in message


def test_all_missing_columns_are_reported_together(applicants_csv):
    with pytest.raises(FairauditError) as raised:
        measure(applicants_csv, label="hird", favorable="yes", sensitive="sx", drop="bonnus")
    for nearest in ("'hired'", "'sex'", "'bonus'"):
        assert nearest in str(raised.value)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "empty"),
        ("label: hired\nsensitive: [sex\n", "line"),
        ("label: hired\nfavorable: >50K\n", "quotes"),
        ("dataset:\n\tpath: a.csv\n", "line 2"),
        ("label: a\nseed: 1\nlabel: b\n", "line 3"),
        ("label: !!python/name:os.getcwd\n", "not allowed"),
        ("- label\n- hired\n", "keys"),
        ("seed: !!int many\n", "many"),
        ("seed: 0x_\n", "0x_"),
        ("use_sensitive: !!bool perhaps\n", "perhaps"),
        ("sensitive: &loop [*loop]\n", "aliases"),
        ("label: sex\nsensitive: [sex]\n", "both"),
        ("preprocessing:\n  - drop: [a]\n    drop_missing: all\n", "exactly one"),
    ],
)
def test_a_bad_config_names_the_cause(write, text, named):
    assert named in problems(write(text, "c.yaml"))


def test_steps_apply_in_order():
    frame = selections({"Male": (2, 4), "Female": (1, 4), "X": (1, 2)})
    keep = {"keep_rows": {"column": "sex", "values": ["Male", "Female"]}}
    merge = {"binarize": {"column": "sex", "keep": ["Male"], "other": "Female"}}
    roles = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
    assert tallies(measure(frame, preprocessing=[keep, merge], **roles).audit)["Female"] == (1, 4)
    assert tallies(measure(frame, preprocessing=[merge, keep], **roles).audit)["Female"] == (2, 6)
