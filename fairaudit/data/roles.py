"""Matches the columns that a config names to those of a source."""

from collections.abc import Iterator
from dataclasses import replace

from fairaudit.config.columns import named_columns, rename_columns
from fairaudit.config.load import check_config
from fairaudit.config.schema import Config
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck
from fairaudit.io.source import Source
from fairaudit.spelling import value_key

SYNTHETIC = "_synthetic"
WEIGHT = "_weight"


def bind(config: Config, source: Source) -> tuple[Config, Source, dict[str, str]]:
    """Give each column one name in both: the user's spelling, so reports match across exports that differ in case.

    Also returns the source's own name for each column that was renamed.
    """
    spelling = marker_names(source)

    def spell(name: str) -> str:
        return name if name in config.group_probabilities else spelling.setdefault(source.resolve(name), name)

    bound = rename_columns(config, spell)
    check_config(bound)  # Two names may have turned out to be one column.
    original = {name: column for column, name in spelling.items() if name not in (column, SYNTHETIC, WEIGHT)}
    return bound, renamed(source, spelling), original


def marker_names(source: Source) -> dict[str, str]:
    """The columns that mark synthetic rows and hold training weights, in any letter case, with their plain names."""
    names: dict[str, str] = {}
    for marker in (SYNTHETIC, WEIGHT):
        found = [column for column in source.columns if value_key(column) == marker]
        if len(found) > 1:
            raise FairauditError(f"{source.name} has the columns {listing(found)}.", "Keep one of them.")
        names |= dict.fromkeys(found, marker)
    return names


def ambiguous_columns(source: Source, config: Config) -> Iterator[InputCheck]:
    """A check for each column with a role whose name a later, different column has too."""
    for repeat in (check for check in source.checks if check.code == "repeated_column_name"):
        written, later = repeat.columns
        first = next(
            (
                name
                for name in named_columns(replace(config, preprocessing=()))
                if value_key(name) == value_key(written)
            ),
            None,
        )
        if first not in source.columns or later not in source.columns:
            continue
        assert first is not None
        both = source.sample([first, later])
        if not both[first].equals(both[later]):
            yield InputCheck(
                code="ambiguous_column",
                columns=(first, later),
                message=f"Two different columns are called {quoted(first)}, and the first was used.",
                fix=f"To use the other, name it as {quoted(later)}.",
                blocking=True,
            )


def renamed(source: Source, new_names: dict[str, str]) -> Source:
    """The source with some of its columns under new names."""
    columns = [new_names.get(column, column) for column in source.columns]
    return replace(source, columns=columns, own_names=source.own_names or source.columns)
