"""Finds the names of columns in a config, wherever the schema has one, and gives them another spelling."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Annotated, Any, get_args, get_origin

from fairaudit.config.fields import COLUMN, COLUMN_OR_ALL, Section
from fairaudit.config.periods import strata_columns
from fairaudit.config.schema import Config
from fairaudit.errors import FairauditError, raise_together


def named_columns(config: Config) -> list[str]:
    """Every column that the config names."""
    names: dict[str, str] = {}
    rename_columns(config, lambda name: names.setdefault(name, name))
    # Only the data can tell whether `decided:month` is a column itself, so both names are listed.
    return list(dict.fromkeys([*names, *strata_columns(config.strata)]))


def rename_columns(config: Config, rename: Callable[[str], str]) -> Config:
    """The config with each column's name replaced. The errors that `rename` raises are reported together."""
    problems: list[str] = []

    def visit(value: Any, kind: Any, place: str) -> Any:
        if value is None:
            return value
        if isinstance(value, Section):
            parts = {f.name: visit(getattr(value, f.name), f.type, f"{place}.{f.name}") for f in fields(value)}
            return replace(value, **parts)
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Annotated and (COLUMN in arguments or (COLUMN_OR_ALL in arguments and value != "all")):
            try:
                return rename(value)
            except FairauditError as error:
                problems.append(f"{place.lstrip('.')}: {error}")
                return value
        if origin is tuple:
            return tuple(visit(item, arguments[0], f"{place}[{i}]") for i, item in enumerate(value))
        if origin is dict:
            return {visit(k, arguments[0], place): visit(v, arguments[1], f"{place}.{k}") for k, v in value.items()}
        # An annotated or optional type has the type that matters first.
        return visit(value, arguments[0], place) if arguments else value

    renamed: Config = visit(config, Config, "")
    raise_together(problems)
    return renamed
