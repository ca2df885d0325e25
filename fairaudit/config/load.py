"""Joins a config file with the flags or keyword arguments that override it."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from fairaudit.config.build import build_config, section_fields
from fairaudit.config.schema import Compare, Config, Dataset, Explain, Holdout, LocalLaw144, Policy, Rebalance, Section

ConfigSource = Config | Mapping[str, Any] | str | PathLike[str] | None

NESTED_OPTIONS: dict[str, type[Section]] = {
    "dataset": Dataset,
    "rebalance": Rebalance,
    "policy": Policy,
    "explain": Explain,
    "compare": Compare,
    "ll144": LocalLaw144,
}
# An override of the key on the left makes the file's keys on the right stale.
DEPENDENT_KEYS = {
    "label": ("favorable",),
    "prediction": ("prediction_favorable", "threshold"),
    "score": ("threshold", "higher_is_better"),
}
PER_ATTRIBUTE_KEYS = ("privileged", "unprivileged", "population")


def load_config(source: ConfigSource = None, options: Mapping[str, Any] | None = None) -> Config:
    """`options` are config keys; those of the NESTED_OPTIONS may be given without their section."""
    base = _base(source)
    given = {key: value for key, value in (options or {}).items() if value is not None}
    if not given:
        return base
    written = asdict(base)
    for key, dependents in DEPENDENT_KEYS.items():
        if key in given and written[key] and _names(given[key]) != _names(written[key]):
            written.update(dict.fromkeys(dependents))
    if "table" in given or "query" in given:
        written["dataset"] = replace(base.dataset, table=None, query=None)
    if "sensitive" in given:
        _narrow_attributes(written, given["sensitive"])
    for key, value in given.items():
        _override(written, key, value)
    return build_config(written)


def _base(source: ConfigSource) -> Config:
    if source is None:
        return Config()
    if isinstance(source, Config | Mapping):
        return build_config(source)
    from fairaudit.config.yaml_reader import read_yaml  # PyYAML costs start-up time that flags alone need not pay.

    path = Path(source)
    return build_config(read_yaml(path), folder=path.parent)


def _names(given: Any) -> set[str]:
    return {str(name).casefold() for name in ([given] if isinstance(given, str | int) else given)}


def _narrow_attributes(written: dict[str, Any], sensitive: Any) -> None:
    kept = _names(sensitive)
    for key in PER_ATTRIBUTE_KEYS:
        written[key] = {column: value for column, value in written[key].items() if column.casefold() in kept}


def _override(written: dict[str, Any], key: str, value: Any) -> None:
    if key in (*PER_ATTRIBUTE_KEYS, "bins") and isinstance(value, Mapping):
        replaced = {str(column).casefold() for column in value}
        value = {column: old for column, old in written[key].items() if column.casefold() not in replaced} | {**value}
    if key == "holdout":
        value = asdict(written[key]) | dict(Holdout.expand(value))
    if key == "drop":
        key, value = "preprocessing", [{"drop": value}, *written["preprocessing"]]
    for name, section in NESTED_OPTIONS.items():
        if key in section_fields(section) and key not in section_fields(Config):
            current = written[name] or {}
            written[name] = (asdict(current) if isinstance(current, Section) else current) | {key: value}
            return
    written[key] = value
