"""Writes and reads skops files: their parts are checked on opening, and the libraries' versions are recorded."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from fairaudit.config.models import MODELS
from fairaudit.errors import FairauditError
from fairaudit.models import booster_checks
from fairaudit.models.array_checks import check_arrays
from fairaudit.models.resources import limited_and_quiet
from fairaudit.models.trusted_types import is_trusted

SCHEMA = "schema.json"
VERSIONS = "fairaudit_versions.json"
# The packages that may provide each library that a model can hold.
PACKAGES = {
    "catboost": ("catboost",),
    "imblearn": ("imbalanced-learn",),
    "lightgbm": ("lightgbm",),
    "numpy": ("numpy",),
    "scipy": ("scipy",),
    "sklearn": ("scikit-learn",),
    "skops": ("skops",),
    "xgboost": ("xgboost-cpu", "xgboost"),
}
STATE_CHECKS = {
    "lightgbm.basic.Booster": "LightGBMState",
    "xgboost.core.Booster": "XGBoostState",
    "catboost.core.CatBoost": "CatBoostState",
    "catboost.core.CatBoostClassifier": "CatBoostState",
    "catboost.core.CatBoostRegressor": "CatBoostState",
}


class UntrustedError(Exception):
    """A skops file holds parts, named in `types`, that could run code."""

    def __init__(self, types: list[str]) -> None:
        super().__init__(types)
        self.types = types


def require_library(library: str, path: str | Path) -> None:
    """Raise an error that says what to install, if a library that the model at `path` holds is absent."""
    if library in MODELS and (extra := MODELS[library].extra):
        extra.require(f"The model {path}", alternative="--prediction COL")
    elif find_spec(library) is None:
        package = PACKAGES[library][0]
        raise FairauditError(f"The model {path} needs {package}.", f"Run `pip install {package}`.")


def refused_types(data: bytes) -> list[str]:
    """The types in a skops file that are not trusted in the role that the file gives them."""
    import skops.io

    unknown = set(skops.io.get_untrusted_types(data=data))
    parts = {(node["__loader__"], node["__module__"], node["__class__"]) for node in _nodes(_schema(data))}
    verdicts = [(name, is_trusted(*part)) for part in parts if (name := f"{part[1]}.{part[2]}") in unknown]
    unplaced = unknown - {name for name, _ in verdicts}
    return sorted(unplaced | {name for name, trusted in verdicts if not trusted})


def write_skops(model: Any) -> bytes:
    """The model as a skops file, with the version of each library that it holds."""
    import skops.io

    data = skops.io.dumps(model)
    packages = [package for library in _libraries(_schema(data)) | {"skops"} for package in PACKAGES[library]]
    versions = {package: found for package in sorted(packages) if (found := _installed(package))}
    return _with_member(data, VERSIONS, versions)


def read_skops(data: bytes, path: str | Path) -> Any:
    """Restore a model, or raise an `UntrustedError` or a `DamageError`. `path` names it in messages."""
    import skops.io

    schema = _schema(data)
    for library in sorted(_libraries(schema)):
        require_library(library, path)
    if refused := refused_types(data):
        raise UntrustedError(refused)
    trusted = skops.io.get_untrusted_types(data=data)
    boosters = [(node, check) for node in _nodes(schema) if (check := STATE_CHECKS.get(_type_name(node)))]
    with limited_and_quiet(0):
        # A library reads a booster's state as soon as it is restored, so a first pass restores a check in its place.
        if boosters:
            for node, check in boosters:
                node.update(__module__=booster_checks.__name__, __class__=check)
            checks = [_type_name(node) for node, _ in boosters]
            skops.io.loads(_with_member(data, SCHEMA, schema), trusted=trusted + checks)
        model = skops.io.loads(data, trusted=trusted)
        check_arrays(model)
    return model


def other_versions(path: str | Path) -> list[str]:
    """The versions that a model was saved with and that are not the installed ones, as pip takes them."""
    if not is_zipfile(path):
        return []
    try:
        with ZipFile(path) as archive:
            if VERSIONS in archive.namelist():
                saved = dict(json.loads(archive.read(VERSIONS)))
            else:  # scikit-learn records its own version in each estimator.
                states = (node.get("content") for node in _nodes(json.loads(archive.read(SCHEMA))))
                state = next(each for each in states if isinstance(each, dict) and "_sklearn_version" in each)
                saved = {"scikit-learn": json.loads(state["_sklearn_version"]["content"])}
    except Exception:  # A damaged file, or one without an estimator, tells no version.
        return []
    # Users paste these into a shell, so only known names and plain versions pass.
    return [
        f"{package}=={saved[package]}"
        for packages in PACKAGES.values()
        for package in packages
        if re.fullmatch(r"\d[\w.]*", str(saved.get(package))) and saved[package] not in map(_installed, packages)
    ]


def version_advice(path: str | Path) -> str | None:
    """What to install for a model that fails, if it was saved with other versions."""
    pins = " ".join(other_versions(path))
    return f"It was saved with other versions. Run `pip install {pins}`, or train and save it again." if pins else None


def _installed(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _schema(data: bytes) -> Any:
    with ZipFile(BytesIO(data)) as archive:
        return json.loads(archive.read(SCHEMA))


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    """The description of each part of the model."""
    waiting = [schema]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            waiting.extend(item.values())
            if isinstance(item.get("__loader__"), str):
                yield item
        elif isinstance(item, list):
            waiting.extend(item)


def _type_name(node: dict[str, Any]) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _libraries(schema: Any) -> set[str]:
    return {node["__module__"].partition(".")[0] for node in _nodes(schema)} & PACKAGES.keys()


def _with_member(data: bytes, name: str, content: Any) -> bytes:
    """A copy of an archive, in which the member of this name holds `content` as JSON."""
    copy = BytesIO()
    with ZipFile(BytesIO(data)) as old, ZipFile(copy, "w") as new:
        for member in old.namelist():
            if member != name:
                new.writestr(member, old.read(member))
        new.writestr(name, json.dumps(content))
    return copy.getvalue()
