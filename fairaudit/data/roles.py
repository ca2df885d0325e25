"""Matches the columns that a config names to those of a source."""

from collections.abc import Iterator
from dataclasses import replace

from fairaudit.config.columns import named_columns, rename_columns
from fairaudit.config.load import check_config
from fairaudit.config.periods import split_period, strata_columns
from fairaudit.config.schema import Config
from fairaudit.config.steps import derived_columns
from fairaudit.data.derived import YES
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck
from fairaudit.io.source import Source
from fairaudit.spelling import value_key, value_keys

SYNTHETIC = "_synthetic"
WEIGHT = "_weight"


def bind(config: Config, source: Source) -> tuple[Config, Source, dict[str, str]]:
    """Give each column one name in both: the user's spelling, so reports match across exports that differ in case.

    Also returns the source's own name for each column that was renamed.
    """
    spelling, derived = marker_names(source), _derived_names(config, source)

    def spell(name: str) -> str:
        if value_key(name) in derived:
            return derived[value_key(name)]
        return name if name in config.group_probabilities else spelling.setdefault(source.resolve(name), name)

    def spell_period(name: str) -> str:
        column, period = split_period(name, source.columns) if name in config.strata else (name, None)
        return f"{spell(column)}:{period}" if period else spell(name)

    bound = rename_columns(config, spell_period)
    check_config(bound)  # Two names may have turned out to be one column.
    _check_steps(bound, source)
    original = {name: column for column, name in spelling.items() if name not in (column, SYNTHETIC, WEIGHT)}
    return bound, renamed(source, spelling), original


def _derived_names(config: Config, source: Source) -> dict[str, str]:
    """The columns that steps add, by their keys. Each needs a name of its own."""
    taken, names = {value_key(column) for column in (*source.columns, SYNTHETIC, WEIGHT, "")}, {}
    for name in (name for step in config.preprocessing for name in step.adds):
        if value_key(name) in taken:
            raise FairauditError(
                f"A step adds the column {quoted(name)}, but that name is taken.",
                "For a funnel's stage, recode that status to another name first. Any other step takes `as`.",
            )
        taken.add(value_key(name))
        names[value_key(name)] = name
    return names


def _check_steps(config: Config, source: Source) -> None:
    later = set(derived_columns(config.preprocessing))
    for position, step in enumerate(config.preprocessing):
        if early := later.intersection([*step.reads, *(step.drop_missing or ())]):
            raise FairauditError(
                f"preprocessing[{position}] reads {listing(sorted(early))}, which no earlier step has added.",
                "Move it below the step that adds that column.",
            )
        later -= set(step.adds)
        if step.age and step.age.born in (*config.attributes, *strata_columns(config.strata), *config.control):
            raise FairauditError(
                f"{quoted(step.age.born)} holds dates of birth, which a report would then show.",
                f"Name {quoted(step.age.as_)} in its place.",
            )
        if step.deduplicate and config.count:
            raise FairauditError("deduplicate needs a row for each person, and these rows are counts.", "Remove it.")
        if step.deduplicate and not step.deduplicate.order_by and not source.is_numbered:
            raise FairauditError(
                f"The rows of {source.name} have no order, so none of them is a person's {step.deduplicate.keep}.",
                "Add `order_by: COL` to deduplicate, naming a column of dates.",
            )


def with_step_roles(config: Config) -> Config:
    """The config with the roles that its steps imply: their outcomes if none is named, and `yes` as favorable."""
    flags: list[str] = []
    for step in config.preprocessing:
        if step.funnel:
            flags += step.adds
            config = config if config.has_outcome else replace(config, stages=step.adds)
        elif counts := step.selection_counts:
            flags.append(counts.selected)
            config = config if config.has_outcome else replace(config, label=counts.selected)
            config = replace(config, count=config.count or counts.applicants)
    keys = value_keys(flags)
    if not config.favorable and keys & value_keys([config.label or "", *config.stages]):
        config = replace(config, favorable=(YES,))
    if not config.prediction_favorable and not config.favorable and keys & value_keys(config.prediction):
        config = replace(config, prediction_favorable=(YES,))
    return config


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
