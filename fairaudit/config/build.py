"""Turns plain values into a Config, and reports every problem at once."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from os import PathLike, fspath
from os.path import normpath
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import msgspec
from msgspec import Meta
from msgspec.structs import FieldInfo, asdict

from fairaudit.config.schema import COLUMN, COLUMN_OR_ALL, PATH, Config, Section
from fairaudit.config.urls import is_url
from fairaudit.errors import FairauditError, quoted, raise_together, suggestion

EXPECTED = {int: "a whole number", float: "a number", bool: "true or false"}
LIMIT_WORDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


class Unquoted(str):
    """YAML text that YAML itself would read as a number, a boolean or null (`typed`)."""

    typed: Any

    @classmethod
    def of(cls, text: str, typed: Any) -> Self:
        scalar = cls(text)
        scalar.typed = typed
        return scalar


def build_config(written: Any, *, folder: Path | None = None, column: Callable[[str], str] = str) -> Config:
    """Validate `written`. Paths are taken from `folder`; `column` checks each column name and gives its spelling."""
    builder = _Builder(folder, column)
    config: Config = builder.convert(written, Config, "")
    raise_together(builder.problems)
    return config


@cache
def section_fields(section: type[Section]) -> dict[str, FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(section)}


def _plain(value: Any) -> Any:
    if isinstance(value, Unquoted):
        return value.typed
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Unquoted) and value.typed is None)


def _is_sequence(value: Any) -> bool:
    # Arrays and indexes have a length too, and so do some estimators.
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping) and not hasattr(value, "fit")


class _Builder:
    def __init__(self, folder: Path | None, column: Callable[[str], str]) -> None:
        self.folder = folder
        self.column = column
        self.problems: list[str] = []

    def fail(self, where: str, problem: str) -> None:
        self.problems.append(f"{where}: {problem}" if where else problem)

    def convert(self, value: Any, kind: Any, where: str) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if kind is Any:
            return _plain(value)
        if origin is Annotated:
            return self.annotated(value, arguments[0], arguments[1], where)
        if origin in (Union, UnionType):
            return self.union(value, arguments, where)
        if origin is Literal:
            return self.choice(value, arguments, where)
        if origin is tuple:
            items = value if _is_sequence(value) else [value]
            return tuple(self.convert(item, arguments[0], f"{where}[{at}]") for at, item in enumerate(items))
        if origin is dict:
            return self.mapping(value, arguments[0], arguments[1], where)
        if issubclass(kind, Section):
            return self.section(value, kind, where)
        return self.text(value, where) if kind is str else self.scalar(value, kind, where)

    def union(self, value: Any, options: tuple[Any, ...], where: str) -> Any:
        if _is_null(value) and NoneType in options:
            return None
        fitting = (option for option in options if (get_origin(option) is dict) == isinstance(value, Mapping))
        return self.convert(value, next((kind for kind in fitting if kind is not NoneType), options[0]), where)

    def choice(self, value: Any, choices: tuple[str, ...], where: str) -> str:
        word = str(value).strip().casefold()
        if word not in choices:
            self.fail(where, f"{quoted(value)} is not known. {suggestion(word, choices)}")
        return word

    def mapping(self, value: Any, key_kind: Any, item_kind: Any, where: str) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            self.fail(where, f"expected `name: value` pairs, but found {quoted(value)}.")
            return {}
        return {
            self.convert(key, key_kind, where): self.convert(item, item_kind, f"{where}.{key}")
            for key, item in value.items()
        }

    def text(self, value: Any, where: str) -> str | None:
        if isinstance(value, PathLike):
            return str(fspath(value))
        if value is None or isinstance(value, Mapping) or _is_sequence(value):
            self.fail(where, f'expected one value, but found {quoted(value)}. Put quotes around text such as "?".')
            return None
        return str(value)

    def scalar(self, value: Any, kind: type, where: str) -> Any:
        # The text, not YAML's reading of it, so that 010 is ten and not octal eight.
        as_text = str(value.typed if isinstance(value, Unquoted) and kind is bool else value).strip().casefold()
        try:
            converted = kind(as_text) if kind in (int, float) else msgspec.convert(as_text, kind, strict=False)
        except (ValueError, msgspec.ValidationError):
            converted = None
        if converted is None or (kind is float and not math.isfinite(converted)):
            self.fail(where, f"expected {EXPECTED.get(kind, 'a date such as 2030-01-31')}, but found {quoted(value)}.")
            return None
        return converted

    def annotated(self, value: Any, kind: Any, meta: Meta, where: str) -> Any:
        known_problems = len(self.problems)
        converted = self.convert(value, kind, where)
        if len(self.problems) > known_problems:
            return converted
        if meta == PATH and is_url(converted):
            if where != "dataset.path":
                self.fail(where, "must be a file on this machine, not a URL.")
        elif meta == PATH:
            path = Path(converted).expanduser()
            if self.folder is None or converted == "-":
                return str(path)
            # `configs/../data.csv` reads better as `data.csv`, unless a link makes them different files.
            joined, short = self.folder / path, normpath(self.folder / path)
            return short if Path(short).resolve() == joined.resolve() else str(joined)
        if meta == COLUMN or (meta == COLUMN_OR_ALL and converted != "all"):
            try:
                return self.column(converted)
            except FairauditError as error:
                self.fail(where, str(error))
        if meta.min_length and not converted:
            self.fail(where, "is empty. Give at least one value.")
        limits = [f"{word} {getattr(meta, key)}" for key, word in LIMIT_WORDS.items() if getattr(meta, key) is not None]
        if limits:
            try:
                msgspec.convert(converted, Annotated[kind, meta])
            except msgspec.ValidationError:
                self.fail(where, f"must be {' and '.join(limits)}, but is {converted}.")
        return converted

    def section(self, value: Any, section: type[Section], where: str) -> Section | None:
        written = asdict(value) if isinstance(value, section) else section.expand(value)
        fields = section_fields(section)
        if not isinstance(written, Mapping):
            self.fail(where or "config", f"expected keys such as `{next(iter(fields))}:`, but found {quoted(value)}.")
            return None
        known_problems = len(self.problems)
        values, sound = {}, {}
        for key, item in written.items():
            if key not in fields:
                self.fail(where, f"unknown key {quoted(key)}. {suggestion(str(key), fields)}")
            elif not _is_null(item):
                before = len(self.problems)
                values[key] = self.convert(item, fields[key].type, f"{where}.{key}".lstrip("."))
                if len(self.problems) == before:
                    sound[key] = values[key]
        for name, field in fields.items():
            if field.required and name not in values:
                self.fail(where, f"the key {name!r} is missing. Add it.")
        # The top level's keys are all optional, so the sound ones can still be checked against each other.
        if len(self.problems) > known_problems and section is not Config:
            return None
        built = section(**sound)
        for problem in built.problems():
            self.fail(where, problem)
        return built
