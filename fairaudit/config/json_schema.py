"""The config's JSON Schema, for editors. It allows the short spellings that the reader does."""

from datetime import date
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from fairaudit.config.build import section_fields
from fairaudit.config.schema import Config, Section

SCALARS: dict[Any, dict[str, Any]] = {
    str: {"type": ["string", "number", "boolean"]},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    date: {"type": "string", "format": "date"},
    NoneType: {"type": "null"},
    Any: {},
}
LIMITS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}


def config_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fairaudit config", **_schema(Config)}


def _schema(kind: Any) -> dict[str, Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        limits = {word: limit for key, word in LIMITS.items() if (limit := getattr(arguments[1], key)) is not None}
        return _schema(arguments[0]) | limits
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(option) for option in arguments]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is tuple:
        return {"anyOf": [{"type": "array", "items": _schema(arguments[0])}, _schema(arguments[0])]}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    return SCALARS[kind] if kind in SCALARS else _section(kind)


def _section(section: type[Section]) -> dict[str, Any]:
    fields = section_fields(section)
    full = {
        "type": "object",
        "properties": {name: _schema(field.type) for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.required],
        "additionalProperties": False,
    }
    has_short_spelling = "expand" in vars(section)
    return {"anyOf": [full, {"type": ["string", "number"]}]} if has_short_spelling else full
