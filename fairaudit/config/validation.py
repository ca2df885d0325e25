"""Validates what the user wrote with pydantic, and words each problem that it finds."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from fairaudit.config.fields import PAIRS, SINGLE, Section
from fairaudit.errors import quoted, suggestion

# By the first word of pydantic's type of error.
EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "date": "a date such as 2030-01-31",
    "dict": "`name: value` pairs",
    "dataclass": "keys, as `name: value` pairs",
}
LIMIT_WORDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def validate(kind: Any, written: Any, name: str, problems: list[str], folder: Path | None = None) -> Any:
    """The value as its type, or None with the reasons added to `problems`. Relative paths start at `folder`."""
    try:
        return _adapter(kind).validate_python(written, context=folder)
    except ValidationError as failure:
        problems += [_sentence(error, kind, name) for error in failure.errors()]
        return None


def json_schema(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a type, for editors."""
    return _adapter(kind).json_schema()


def section_in(kind: Any) -> type[Section] | None:
    """The section that a type holds, perhaps as an optional value or in a list."""
    if isinstance(kind, type) and issubclass(kind, Section):
        return kind
    return next(filter(None, map(section_in, get_args(kind))), None)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _sentence(error: ErrorDetails, kind: Any, name: str) -> str:
    path = [part for part in error["loc"] if part not in (SINGLE, PAIRS, "[key]")]
    found, context = error["input"], error.get("ctx", {})
    if error["type"] == "unexpected_keyword_argument":
        key = str(path.pop())
        problem = f"unknown key {quoted(key)}. {suggestion(key, _keys_at(kind, path))}"
    elif error["type"] == "missing":
        problem = f"the key {path.pop()!r} is missing. Add it."
    elif error["type"] == "value_error":
        problem = str(context["error"])
    elif limits := [f"{word} {context[key]:.10g}" for key, word in LIMIT_WORDS.items() if key in context]:
        problem = f"must be {limits[0]}, but is {found}."
    elif expected := EXPECTED.get(error["type"].partition("_")[0]):
        problem = f"expected {expected}, but found {quoted(found)}."
    else:
        problem = f"{error['msg']}."
    place = name + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return f"{place.lstrip('.') or 'config'}: {problem}"


def _keys_at(kind: Any, path: Sequence[str | int]) -> list[str]:
    section = section_in(kind)
    assert section is not None
    types = {field.name: field.type for field in fields(section)}
    keys = [part for part in path if isinstance(part, str)]
    return _keys_at(types[keys[0]], keys[1:]) if keys else list(types)
