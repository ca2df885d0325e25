"""Makes the config of a run from a config file and the flags or keywords that override it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from fairaudit.config.entries import Holdout
from fairaudit.config.fields import Section, head_count_of
from fairaudit.config.registry import OPTIONS, SECTIONS, OptionDefinition
from fairaudit.config.schema import Config, Rebalance
from fairaudit.config.steps import Step
from fairaudit.config.validation import validate
from fairaudit.errors import FairauditError, quoted, raise_together, suggestion

ConfigSource = Config | Mapping[str, Any] | str | PathLike[str] | None
Spelling = Callable[[OptionDefinition], str]

# An override of the key on the left makes the file's keys on the right stale.
DEPENDENT_KEYS = {
    "label": ("favorable",),
    "prediction": ("prediction_favorable",),
    "score": ("threshold", "higher_is_better"),
}
PER_ATTRIBUTE_KEYS = ("privileged", "unprivileged", "population")
# In the config that a report records, `intersections` says only whether they were audited, and this key says whether
# they were judged. Older reports lack it, and are known by spelling out keys that no one run can use together.
JUDGES_INTERSECTIONS = "judges_intersections"
RECORDED_ONLY_KEYS = {"count", "group_probabilities", "model_file", "numeric_outcome", "prediction", "score", "stages"}


def load_config(source: ConfigSource = None, options: Mapping[str, Any] | None = None) -> Config:
    """The config in `source`, with these keywords in place of its keys."""
    return override(read_config(source), read_options(options or {}))


def read_config(source: ConfigSource) -> Config:
    """Validate a config file or a mapping. Keys that depend on each other are checked by `override`."""
    if source is None or isinstance(source, Config):
        return source or Config()
    written, folder = source, None
    if not isinstance(source, Mapping):
        from fairaudit.config.yaml_reader import read_yaml  # PyYAML costs start-up time that flags need not pay.

        written, folder = read_yaml(Path(source)), Path(source).parent
    problems: list[str] = []
    judges_intersections = True
    if isinstance(written, Mapping) and _is_recorded(written):
        written = dict(written)
        judges_intersections = validate(bool, written.pop(JUDGES_INTERSECTIONS, False), JUDGES_INTERSECTIONS, problems)
    config: Config = validate(Config, written, "", problems, folder)
    raise_together(problems)
    return replace(config, intersections=None) if config.intersections and not judges_intersections else config


def _is_recorded(written: Mapping[str, Any]) -> bool:
    """Whether `dump_config` wrote these keys, and not a person."""
    if "intersections" not in written:
        return False
    return JUDGES_INTERSECTIONS in written or written.keys() >= RECORDED_ONLY_KEYS


def read_options(options: Mapping[str, Any], spell: Spelling = lambda each: each.key) -> dict[str, Any]:
    """Validate flags or keywords, and return them by name. A whole section stands for the options in it."""
    values: dict[str, Any] = {}
    problems: list[str] = []
    for name, value in _without_sections(options).items():
        if name in SECTIONS:
            values[name] = value
        elif name not in OPTIONS:
            problems.append(f"unknown key {quoted(name)}. {_nearest_keyword(name)}")
        else:
            values[name] = validate(OPTIONS[name].type, value, spell(OPTIONS[name]), problems)
            if name == "holdout" and values[name]:
                keys = Holdout.expand(value)  # The config's other keys stay.
                values[name] = {key: item for key, item in vars(values[name]).items() if key in keys}
    raise_together(problems)
    return values


def _nearest_keyword(name: str) -> str:
    """The keyword nearest to `lower_is_better` means the opposite, so a switch's opposite is spelled out."""
    for each in OPTIONS.values():
        opposite = each.option.flag.opposite if each.option.flag else None
        if opposite and opposite[0] == "--" + name.replace("_", "-"):
            return f"Write {each.name}=False."
    return suggestion(name, OPTIONS)


def _without_sections(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    for name, section in SECTIONS.items():
        if name not in given:
            continue
        assert section is not None
        keys, known = section.expand(given[name]), [field.name for field in fields(section)]
        if not isinstance(keys, Mapping):
            raise FairauditError(f"{name}: expected keys such as `{known[0]}:`, but found {quoted(keys)}.")
        for key, value in keys.items():
            if key not in known:
                raise FairauditError(f"{name}: unknown key {quoted(key)}.", suggestion(str(key), known))
            if key in given:
                raise FairauditError(f"{key} is given twice: alone, and within {name}.", "Give one of them.")
            if value is not None:
                given[key] = value
    return given


def override(config: Config, values: Mapping[str, Any]) -> Config:
    """The config with these validated options in place of its own keys. The result is checked as a whole."""
    config = _without_stale_keys(config, values)
    if "rebalance" in values and config.rebalance is None:
        config = replace(config, rebalance=Rebalance())
    for name, value in values.items():
        if name in OPTIONS and OPTIONS[name].owner is Config:
            config = _with_option(config, OPTIONS[name], value)
    if values.get("drop"):
        config = replace(config, preprocessing=(Step(drop=values["drop"]), *config.preprocessing))
    if config.intersections:
        config = _judging_intersections(config)
    check_config(config)
    return config


def check_config(config: Config) -> None:
    """Refuse keys that do not go together."""
    problems = list(config.problems())
    for name in SECTIONS:
        section: Section | None = getattr(config, name)
        if section:
            problems += [f"{name}: {problem}" for problem in section.problems()]
    raise_together(problems)


def _without_stale_keys(config: Config, values: Mapping[str, Any]) -> Config:
    stale: dict[str, Any] = {}
    for key, dependents in DEPENDENT_KEYS.items():
        if key in values and getattr(config, key) and _folded(values[key]) != _folded(getattr(config, key)):
            stale |= {name: OPTIONS[name].default for name in dependents}
    if "table" in values or "query" in values:
        stale["dataset"] = replace(config.dataset, table=None, query=None)
    if "sensitive" in values:
        kept = _folded(values["sensitive"])
        for key in PER_ATTRIBUTE_KEYS:
            stale[key] = {column: each for column, each in getattr(config, key).items() if column.casefold() in kept}
    return replace(config, **stale)


def _folded(names: str | Iterable[str]) -> list[str]:
    return [name.casefold() for name in ([names] if isinstance(names, str) else names)]


def _with_option(config: Config, definition: OptionDefinition, value: Any) -> Config:
    if definition.name in (*PER_ATTRIBUTE_KEYS, "bins"):
        others = getattr(config, definition.name).items()
        value = {column: each for column, each in others if column.casefold() not in _folded(value)} | value
    if definition.name == "holdout":
        value = replace(config.holdout, **value)
    if definition.section is None:
        return replace(config, **{definition.name: value})
    section: Any = getattr(config, definition.section) or Rebalance()
    return replace(config, **{definition.section: replace(section, **{definition.name: value})})


def _judging_intersections(config: Config) -> Config:
    rebalance = config.rebalance
    if rebalance and rebalance.chosen_target:
        rebalance = replace(rebalance, target=replace(rebalance.chosen_target, intersections=True))
    return replace(config, rebalance=rebalance, gate=tuple(replace(rule, intersections=True) for rule in config.gate))


def _given_keys(step: dict[str, Any]) -> dict[str, Any]:
    """A step as it is written, without the keys that it leaves unset. `as_` is `as`."""
    ((name, action),) = (item for item in step.items() if item[1] is not None)
    if isinstance(action, dict):
        action = {key.removesuffix("_"): value for key, value in action.items() if value is not None}
    return {name: action}


def dump_config(config: Config) -> dict[str, Any]:
    """The config as the plain values that a report records, in the spellings of format 1."""
    config = replace(config, select=head_count_of(config.select) or config.select)
    written: dict[str, Any] = msgspec.to_builtins(config, enc_hook=repr, str_keys=True)
    written["preprocessing"] = [_given_keys(step) for step in written["preprocessing"]]
    for model in written["models"] or ():
        if model["file"] is None:
            del model["file"]
    written["intersections"] = config.audits_intersections
    written[JUDGES_INTERSECTIONS] = bool(config.intersections)
    for section, key in ((written, "score"), (written, "threshold"), (written["dataset"], "sheet")):
        if len(section[key]) < 2:
            section[key] = next(iter(section[key]), None)
    return written
