"""Matches the columns that a config names to those of a source."""

from dataclasses import replace

from fairaudit.config.build import build_config
from fairaudit.config.schema import Config
from fairaudit.data.source import Source

SYNTHETIC = "_synthetic"
WEIGHT = "_weight"


def named_columns(config: Config) -> list[str]:
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return name

    build_config(config, column=note)
    return list(dict.fromkeys(names))


def bind(config: Config, source: Source) -> tuple[Config, Source, dict[str, str]]:
    """Give each column one name in both: the user's spelling, so reports match across exports that differ in case.

    Also returns the source's own name for each column that was renamed.
    """
    spelling: dict[str, str] = {}

    def spell(name: str) -> str:
        return name if name in config.group_probabilities else spelling.setdefault(source.resolve(name), name)

    bound = build_config(config, column=spell)
    return bound, renamed(source, spelling), {name: column for column, name in spelling.items() if name != column}


def renamed(source: Source, new_names: dict[str, str]) -> Source:
    return replace(source, columns=[new_names.get(column, column) for column in source.columns])
