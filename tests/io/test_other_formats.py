"""JSON, folders, and the files of statistical packages give the figures of the same rows in a frame."""

import json

import pandas as pd
import pyreadstat
import pytest

import fairaudit

COUNTS = {("F", "yes"): 100, ("F", "no"): 400, ("M", "yes"): 300, ("M", "no"): 200}
PEOPLE = pd.DataFrame([cell for cell, count in COUNTS.items() for _ in range(count)], columns=["sex", "hired"])
RECORDS = PEOPLE.to_dict("records")
CODES = pd.DataFrame({"sex": PEOPLE.sex.map({"F": 2, "M": 1}), "hired": PEOPLE.hired.map({"yes": 5, "no": 1})})
LABELS = {"sex": {1: "M", 2: "F"}, "hired": {1: "no", 5: "yes", 9: "not asked"}}
ROLES = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
ARFF = "% Note\n@relation h\n@attribute 'when' date \"yyyy-MM-dd\"\n@attribute sex {F,M}\n@attribute hired string\n"
WRITERS = {
    "array.json": lambda path: path.write_text(json.dumps(RECORDS, indent=1)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"count": 1000, "data": RECORDS})),
    "lines.json": lambda path: PEOPLE.to_json(path, orient="records", lines=True),
    "d.feather": PEOPLE.to_feather,
    "text.dta": lambda path: PEOPLE.to_stata(path, write_index=False),
    "labels.dta": lambda path: CODES.to_stata(path, write_index=False, value_labels=LABELS),
    "labels.sav": lambda path: pyreadstat.write_sav(CODES, str(path), variable_value_labels=LABELS),
    "d.xpt": lambda path: pyreadstat.write_xport(PEOPLE, str(path)),
    "d.arff": lambda path: path.write_text(f"{ARFF}@data\n" + "".join(f"?,{s},'{h}'\n" for s, h in PEOPLE.to_numpy())),
}


def rate(path, group="F", **options):
    audit = fairaudit.measure(path, **ROLES | options).audit
    return audit.group(**{audit.attributes[0].name: group}).metrics["selection_rate"].value


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read_and_gated_and_a_damaged_one_is_refused(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](path)
    assert (rate(path), rate(path, "M")) == (0.2, 0.6)
    assert fairaudit.gate(path, **ROLES, min_di=0.8).verdict == "fail"
    path.write_bytes(path.read_bytes()[:101])
    with pytest.raises(fairaudit.FairauditError):
        rate(path)


def test_an_amount_keeps_its_numbers_and_a_single_precision_score_its_digits(tmp_path):
    table = PEOPLE.assign(hours=[99, *range(999)], score=pd.Series([0.7, 0.1] * 500, dtype="float32"))
    table.to_stata(tmp_path / "d.dta", write_index=False, value_labels={"hours": {99: "refused"}})
    report = fairaudit.measure(tmp_path / "d.dta", sensitive="sex", numeric_outcome="hours")
    assert report.audit.overall.metrics["mean"].value == pytest.approx(table.hours.mean())
    assert "99 = refused" in next(check.message for check in report.input_checks if check.code == "value_labels")
    assert rate(tmp_path / "d.dta", score="score", threshold=0.7, higher_is_better=True) == 0.5


def test_a_key_that_changes_its_case_is_one_column_unless_a_record_has_both(tmp_path):
    path = tmp_path / "d.jsonl"
    changed = [{"sex": each["sex"], "Hired" if i % 3 else "hired": each["hired"]} for i, each in enumerate(RECORDS)]
    path.write_text("\n".join(map(json.dumps, changed)))
    assert rate(path) == 0.2
    path.write_text("\n".join(json.dumps(each | {"Hired": "yes"}) for each in RECORDS))
    assert rate(path) == 0.2


def test_a_folder_has_every_parquet_file_and_its_partitions_as_written(tmp_path):
    for site, sex, name in (("01", "F", "000000_0"), ("1", "M", "part.parquet")):
        (tmp_path / f"t/year=2030/site={site}").mkdir(parents=True)
        PEOPLE[PEOPLE.sex == sex].to_parquet(tmp_path / f"t/year=2030/site={site}/{name}")
    (tmp_path / "t" / "_SUCCESS").touch()
    assert [rate(tmp_path / "t", site, sensitive="site") for site in ("01", "1")] == [0.2, 0.6]
    assert fairaudit.gate(tmp_path / "t", **ROLES, min_di=0.2).verdict == "pass"
    PEOPLE.to_csv(tmp_path / "t" / "late.csv")
    assert fairaudit.gate(tmp_path / "t", **ROLES, min_di=0.2).verdict == "inconclusive"
