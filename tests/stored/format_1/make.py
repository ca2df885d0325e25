"""Writes the files of format 1 that `tests/test_format_1.py` opens. All the people in them are made up.

Run it in this folder, with release c2f8749 first on PYTHONPATH. The files stand for what users of that release have
stored, so never make them again with later code.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import sklearn
import skops.io
import yaml
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairaudit
from fairaudit.config import schema
from fairaudit.config.load import load_config
from fairaudit.models.saved import load_model

DATA = "people.csv"
ROLES = {"label": "hired", "favorable": "yes", "privileged": {"sex": "Male"}, "missing": "?"}
DECIDED = ROLES | {"prediction": "offer"}
TRAINED = ROLES | {"drop": ["offer", "chance", "pay"], "models": "logistic_regression"}
ROWS_PREDICTED = 60

# The keywords of each gate whose verdicts are recorded.
GATES = [
    {"data": "measure.json", "min_di": 0.8},
    {"data": "measure.json", "min_di": 0.3},
    {"data": "measure.json", "min_di": 0.6},
    {"data": "measure.json", "gate": [{"metric": "equal_opportunity_difference", "max": 0.1}]},
    {"data": "score.json", "min_di": 0.8},
    {"data": "ll144.json", "min_di": 0.8},
    {"data": "gate.json", "min_di": 0.8},
    {"data": "evaluate.json", "min_di": 0.8},
    {"data": "rebalance.json", "min_di": 0.8},
    {"data": "run.json", "config": "configs/models.yaml"},
    {"data": DATA, "min_di": 0.3, "baseline": "gate.json", **DECIDED},
    {"data": DATA, "min_di": 0.3, "baseline": "baseline.json", **DECIDED},
    {"data": "measure.json", "min_di": 0.3, "baseline": "baseline.json"},
]


def people(rows=600):
    rng = np.random.default_rng(0)
    is_male, skill = rng.random(rows) < 0.6, rng.normal(size=rows)
    years = rng.poisson(3 + 3 * is_male)
    merit = skill + 0.2 * (years - 5) + 0.2 * is_male
    chance = 1 / (1 + np.exp(-merit - rng.normal(scale=0.5, size=rows)))
    return pd.DataFrame(
        {
            "id": [f"A{i:03}" for i in range(rows)],
            "sex": np.where(is_male, "Male", "Female"),
            "race": rng.choice(["White", "Black", "Asian"], rows, p=[0.6, 0.385, 0.015]),
            "age": rng.integers(20, 60, rows),
            "skill": skill.round(1),
            "years": years,
            "degree": rng.choice(["BA", "MSc", "PhD", "?"], rows),
            "branch": rng.choice(["007", "012", "100"], rows),
            "pay": (50 + 4 * merit + rng.normal(size=rows)).round(),
            "chance": chance.round(2),
            "offer": np.where(chance > 0.5, "yes", "no"),
            "hired": np.where(merit + rng.normal(scale=0.6, size=rows) > 0, "yes", "no"),
        }
    )


def reports(table):
    fairer = table.assign(offer=np.where(table["skill"] > 0, "yes", "no"))
    by_race = {"sensitive": ["sex", "race"], "prediction": "offer", "favorable": "yes"}
    return {
        "measure": fairaudit.measure(DATA, **DECIDED, strata="branch", numeric_outcome="pay", control="years"),
        "evaluate": fairaudit.evaluate(DATA, **TRAINED),
        "rebalance": fairaudit.rebalance(DATA, **TRAINED).report,
        "gate": fairaudit.gate(DATA, **DECIDED, min_di=0.8),
        "proxies": fairaudit.proxies(DATA, **TRAINED),
        "explain": fairaudit.explain(DATA, **DECIDED),
        "compare": fairaudit.compare(DATA, **TRAINED, remedies=["reweigh", "group_thresholds"]),
        "run": fairaudit.run(config="configs/models.yaml", diagnose=True),
        "suppressed": fairaudit.measure(DATA, **by_race, suppress_below=15),
        "score": fairaudit.measure(DATA, **ROLES, score="chance", threshold=0.5),
        "ll144": fairaudit.measure(DATA, **by_race, preset="nyc-ll144", ll144={"audit_date": "2026-05-04"}),
        "baseline": fairaudit.gate(fairer, **DECIDED, min_di=0.8),
    }


def verdicts(keywords):
    report = fairaudit.gate(**keywords)
    checks = {check.id: [check.verdict, check.figure.value] for check in report.checks}
    return {"keywords": keywords, "verdict": report.verdict, "exit_code": report.exit_code, "checks": checks}


def keys_in(value):
    """The keys at every depth."""
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def configs():
    """What each config is read as. Some keys exclude each other, so it takes several files to use them all."""
    paths = sorted(Path("configs").glob("*.yaml"))
    known = {name for section in schema.Section.__subclasses__() for name in section.__struct_fields__}
    unused = known - keys_in([yaml.safe_load(path.read_text()) for path in paths])
    assert unused == {"estimator"}, unused  # That key is for the Python API alone.
    return {path.as_posix(): msgspec.to_builtins(load_config(path)) for path in [*paths, Path("starter.yaml")]}


def saved_model(name, model, table):
    """Saves the model whole, and again without its estimator, which is the part that needs this scikit-learn."""
    steps = [
        {"binarize": {"column": "race", "keep": ["White"]}},
        {"discretize": {"column": "age", "edges": [30, 45]}},
    ]
    path = Path(f"{name}.skops")
    keywords = TRAINED | {"models": [model], "preprocessing": steps, "remedies": "as_it_is", "min_di": 0.1}
    fairaudit.compare(DATA, **keywords, save_model=path)
    saved, rows = load_model(path), table.head(ROWS_PREDICTED)
    inputs = saved._inputs(rows)
    recorded = {
        "inputs": inputs.to_dict("list") if isinstance(inputs, pd.DataFrame) else inputs.tolist(),
        "predictions": saved.predict(rows).tolist(),
        "probabilities": saved.predict_proba(rows).tolist(),
    }
    saved.estimator = None
    skops.io.dump(saved, f"{name}_without_estimator.skops")
    return recorded


def models(table):
    text = ["race", "age", "degree", "branch"]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text), (StandardScaler(), ["skill", "years"])
    )
    kinds = {
        "boosting": {"name": "gradient_boosting", "params": {"max_iter": 8, "max_depth": 3}},
        "logistic": "logistic_regression",
        "pipeline": make_pipeline(encoder, LogisticRegression()),
    }
    return {name: saved_model(name, model, table) for name, model in kinds.items()}


def write_log():
    """A report, a gate that fails, and a refusal."""
    Path("audit.jsonl").unlink(missing_ok=True)
    for arguments in (["measure", DATA], ["gate", "measure.json", "--min-di", "0.8"], ["measure", "absent.csv"]):
        subprocess.run([sys.executable, "-m", "fairaudit", *arguments, "--log", "audit.jsonl"], capture_output=True)


def main():
    table = people()
    table.to_csv(DATA, index=False)
    for name, report in reports(table).items():
        Path(f"{name}.json").write_text(report.to_json(), encoding="utf-8")
    Path("starter.yaml").write_text(fairaudit.init(DATA), encoding="utf-8")
    write_log()
    expected = {
        "gates": [verdicts(keywords) for keywords in GATES],
        "configs": configs(),
        "starter_audit": fairaudit.measure(config="starter.yaml").to_dict()["audit"],
        "scikit-learn": sklearn.__version__,
        "models": models(table),
    }
    Path("expected.json").write_text(json.dumps(expected), encoding="utf-8")
    for path in [Path(DATA), *Path().glob("*.json"), *Path().glob("*.skops")]:
        Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()


if __name__ == "__main__":
    main()
