"""Takes hidden groups' names out of a report's notes, and out of the config that it records."""

from collections.abc import Mapping
from typing import Any

from fairaudit.data.columns import find_level
from fairaudit.errors import quoted
from fairaudit.mitigation.result import SMALL_CELLS
from fairaudit.reporting.suppression.hidden import NO_NAME, Hidden
from fairaudit.spelling import value_key, value_keys

NO_DETAILS = "the details are suppressed"


def is_revealing(text: str, hidden: Hidden) -> bool:
    """Messages quote the values that they name. One on a column's contents can also name a group's rarer spellings."""
    return text.startswith(SMALL_CELLS) or any(
        quoted(value) in text or text.startswith(f"In {quoted(column)},") for column, value in hidden.values()
    )


def suppress_config(config: dict[str, Any], hidden: Hidden) -> dict[str, Any]:
    """Of an attribute that has a hidden group, only shown ones are named: a setting can name one that no audit has."""
    columns = value_keys(column for column, _ in hidden.values())
    entries = [entry for key in hidden.shown if len(key) == 1 for entry in key]
    shown = {column: [name for of, name in entries if name and value_key(of) == column] for column in columns}

    def masked(column: str, part: Any) -> Any:
        if (names := shown.get(value_key(column))) is None:
            return part
        if isinstance(part, Mapping):
            return {name: value for name, value in part.items() if masked(column, name) == name}
        if isinstance(part, list | tuple):
            return [masked(column, each) for each in part]
        return NO_NAME if isinstance(part, str) and part != "*" and find_level(names, part) is None else part

    def visit(part: Any, key: str = "") -> Any:
        if isinstance(part, list | tuple):
            return [visit(each, key) for each in part]
        if not isinstance(part, Mapping):
            return part
        if key in ("privileged", "unprivileged", "population", "group_probabilities", "groups", "values"):
            return {column: masked(column, value) for column, value in part.items()}
        if key in ("keep_rows", "binarize"):
            return {name: value if name == "column" else masked(part["column"], value) for name, value in part.items()}
        if key == "recode":
            return _masked_recode(part, masked(part["column"], part["values"]), hidden)
        if key == "waivers" and part["values"] and not _is_shown(part["values"], hidden):
            return {**part, "values": dict.fromkeys(part["values"], NO_NAME), "reason": NO_DETAILS}
        return {name: visit(value, name) for name, value in part.items()}

    return visit(config)


def _masked_recode(step: Mapping[str, Any], shown: Mapping[str, Any], hidden: Hidden) -> dict[str, Any]:
    """No audit says how many people had each spelling of an attribute, so any of them may name a small group."""
    attributes = value_keys(column for key in hidden.shown | hidden.keys for column, _ in key)
    if value_key(step["column"]) not in attributes:
        return dict(step)
    return {**step, "values": {name: [NO_NAME] for name in shown}}


def _is_shown(values: Mapping[str, str], hidden: Hidden) -> bool:
    wanted = {(value_key(column), value_key(name)) for column, name in values.items() if name != "*"}
    return not wanted or any(
        wanted == {(value_key(column), name and value_key(name)) for column, name in key} for key in hidden.shown
    )
