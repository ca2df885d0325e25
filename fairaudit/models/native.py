"""Opens the own files of LightGBM, XGBoost and CatBoost as classifiers that take a frame."""

import codecs
import re
from pathlib import Path
from typing import Any

import numpy as np

from fairaudit.config.schema import Dataset
from fairaudit.errors import FairauditError, quoted
from fairaudit.io.opening import open_source
from fairaudit.models.array_checks import require
from fairaudit.models.booster_checks import check_catboost, check_lightgbm, check_xgboost, xgboost_learner
from fairaudit.models.class_positions import class_positions
from fairaudit.models.fitted_inputs import model_frame
from fairaudit.models.skops_files import require_library

# How each library's files begin.
SIGNATURES = {
    "lightgbm": re.compile(rb"tree\r?\n"),
    "catboost": re.compile(rb"CBM1"),
    "xgboost": re.compile(rb'\{(\s*"|L\0{7}.)(learner|version|Config)', re.DOTALL),
}
LIGHTGBM_OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")
XGBOOST_OBJECTIVES = ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax")


class NativeModel:
    """A boosting library's model that takes any frame with its columns, and matches categories by their values.

    The classes of LightGBM and XGBoost are numbers from 0, since their files do not hold the label's values.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.classes_ = np.asarray(estimator.classes_)

    def predict(self, frame: Any) -> Any:
        """The predicted class of each row."""
        return self.classes_[class_positions(self.estimator, self.estimator.predict(self._inputs(frame)))]

    def predict_proba(self, frame: Any) -> Any:
        """Each row's probability of each class."""
        return self.estimator.predict_proba(self._inputs(frame))

    def _inputs(self, frame: Any) -> Any:
        with open_source(frame, Dataset()) as source:
            return model_frame(self.estimator, source, source.read(), Dataset())


class LightGBMBooster:
    """A LightGBM booster with the methods of a classifier."""

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        self.classes_ = np.arange(max(booster.num_model_per_iteration(), 2))

    def predict(self, frame: Any) -> Any:
        """The likeliest class of each row."""
        return self.predict_proba(frame).argmax(1)

    def predict_proba(self, frame: Any) -> Any:
        """Each row's probability of each class."""
        chances = self.booster_.predict(frame)
        return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances


def native_library(data: bytes) -> str | None:
    """The library whose own file this is, if any."""
    start = data[:100].removeprefix(codecs.BOM_UTF8)
    return next((library for library, signature in SIGNATURES.items() if signature.match(start)), None)


def read_native(library: str, data: bytes, path: str | Path) -> NativeModel:
    """Check and open a library's own file. `path` names it in messages."""
    require_library(library, path)
    read = {"lightgbm": _read_lightgbm, "xgboost": _read_xgboost, "catboost": _read_catboost}[library]
    return NativeModel(read(data.removeprefix(codecs.BOM_UTF8), path))


def as_classifier(model: Any, name: str | Path) -> Any:
    """The model itself, or a `NativeModel` if it is a bare booster of LightGBM or XGBoost."""
    kind = f"{type(model).__module__}.{type(model).__name__}"
    if kind == "lightgbm.basic.Booster":
        return read_native("lightgbm", model.model_to_string().encode(), name)
    return read_native("xgboost", bytes(model.save_raw()), name) if kind == "xgboost.core.Booster" else model


def _require_classifier(is_classifier: bool, objective: str, path: str | Path) -> None:
    if not is_classifier:
        raise FairauditError(
            f"The model {path} gives no probabilities of classes: its objective is {quoted(objective)}.",
            "Write its output to a column, and audit that with --score COL.",
        )


def _read_lightgbm(data: bytes, path: str | Path) -> Any:
    import lightgbm

    text = data.decode().replace("\r\n", "\n")  # Git may have changed the line ends.
    check_lightgbm(text)
    # Python's LightGBM ends the file with this line, and other bindings end it before the line.
    last = text.rpartition("\nend of parameters\n")[2].strip()
    require(not last or last.startswith("pandas_categorical:"), "it ends early")
    found = re.search(r"^objective=(\S+)", text, re.MULTILINE)
    objective = found[1] if found else "custom"
    _require_classifier(objective in LIGHTGBM_OBJECTIVES, objective, path)
    booster = lightgbm.Booster(model_str=text)
    if not last and re.search(r"^num_cat=[1-9]", text, re.MULTILINE):
        raise FairauditError(
            f"The model {path} splits by category, and lacks its last line, which lists the categories.",
            "Save it again from Python, or audit its predictions with --prediction COL.",
        )
    return LightGBMBooster(booster)


def _read_xgboost(data: bytes, path: str | Path) -> Any:
    import xgboost

    check_xgboost(data)
    objective = xgboost_learner(data)["objective"]["name"]
    _require_classifier(objective in XGBOOST_OBJECTIVES, objective, path)
    model = xgboost.XGBClassifier(enable_categorical=True)
    model.load_model(bytearray(data))
    return model


def _read_catboost(data: bytes, path: str | Path) -> Any:
    import catboost

    check_catboost(data)
    model = catboost.CatBoost().load_model(blob=data)
    objective = model.get_all_params().get("loss_function", "unknown")
    _require_classifier(objective.startswith(("Logloss", "CrossEntropy", "MultiClass", "Focal")), objective, path)
    return catboost.CatBoostClassifier().load_model(blob=data)
