"""The preprocessing steps. They act alike on rows and on counts of rows, so every command shares them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from fairaudit.config.periods import strata_columns
from fairaudit.config.schema import Config
from fairaudit.config.steps import Binarize, Discretize, KeepRows, Recode, Step, derived_columns, input_columns
from fairaudit.data.columns import MISSING, Categories, bin_numbers, find_level, read_categories, require_levels
from fairaudit.data.deduplication import deduplicate
from fairaudit.data.derived import age_groups, funnel_stages, race_ethnicity
from fairaudit.data.ranges import in_range
from fairaudit.data.roles import SYNTHETIC
from fairaudit.data.table import INCOMPLETE, Table
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.spelling import TRUTH, value_key, value_keys
from fairaudit.stats.arrays import Bools


def config_steps(config: Config) -> list[Step]:
    """The config's preprocessing steps in order, followed by one for each of its `bins`."""
    bins = [Step(discretize=Discretize(column, edges)) for column, edges in config.bins.items()]
    return [*config.preprocessing, *bins]


def step_columns(config: Config) -> list[str]:
    """The data's own columns whose values the steps read."""
    steps = config_steps(config)
    return [column for step in steps for column in step.reads if column not in derived_columns(steps)]


def deduplicates(config: Config) -> bool:
    """Whether some step compares rows with each other, and so needs all of them."""
    return any(step.deduplicate for step in config.preprocessing)


def audited_columns(config: Config, columns: Collection[str]) -> list[str]:
    """The data's own columns on which the figures of an audit depend."""
    roles = [
        config.label,
        *config.observed_attributes,
        *strata_columns(config.strata, columns),
        *config.control,
        config.weight,
    ]
    roles += [config.numeric_outcome, *config.stages, *(column for _, column in config.outcome_columns())]
    roles += [column for groups in config.group_probabilities.values() for column in groups.values()]
    return input_columns([*filter(None, roles), *step_columns(config)], config.preprocessing)


def apply_steps(table: Table, config: Config) -> Table:
    """Apply every preprocessing step. The table keeps count of the rows that each kind removes."""
    for position, step in enumerate(config_steps(config)):
        if step.drop:
            table = replace(table, dropped=table.dropped | set(step.drop))
        elif step.drop_missing:
            table = _drop_missing(table, step.drop_missing, f"{INCOMPLETE}{position}", config)
        elif step.keep_rows:
            table = table.remove(~_kept(table, step.keep_rows), "keep_rows")
        elif step.deduplicate:
            table = deduplicate(
                table, step.deduplicate, audited_columns(config, table.raw.columns), synthetic_rows(table)
            )
        elif step.writes:
            if step.discretize:
                table.require_fractions(step.discretize.column, step.discretize.edges)
            if step.recode:
                _require_match(table, step.recode)
            table = _write_columns(table, step, config)
        if not len(table):
            raise FairauditError(f"No row is left after preprocessing[{position}].", "Loosen or remove that step.")
    return table


def apply_recodings(table: Table, config: Config) -> Table:
    """Apply only the steps that write values, to new rows that a model is to predict.

    No row is removed, and a value that a step names need not occur.
    """
    for step in config_steps(config):
        if not step.writes or not set(step.reads) <= set(table.raw.columns):
            continue
        if step.binarize:
            levels = table.categories(step.binarize.column, quiet=True).levels
            present = tuple(value for value in step.binarize.keep if find_level(levels, value) is not None)
            table = _write_columns(table, Step(binarize=replace(step.binarize, keep=present)), config)
        else:
            table = _write_columns(table, step, config)
    return table


def _write_columns(table: Table, step: Step, config: Config) -> Table:
    for column, categories in zip(step.writes, _new_values(table, step, config), strict=True):
        table = replace(table, recoded=table.recoded | {column: categories})
        if column in step.adds:
            table = replace(table, raw=table.raw.with_columns(table.values(column)))
    return table


def _new_values(table: Table, step: Step, config: Config) -> list[Categories]:
    if step.binarize:
        return [_binarize(table, step.binarize)]
    if step.discretize:
        return [bin_numbers(table.numbers(step.discretize.column), step.discretize.edges)]
    if step.recode:
        is_outcome = step.writes[0] in (config.label, *config.prediction, *config.stages)
        return [_merge_spellings(table, step.recode, is_outcome=is_outcome)]
    if step.race_ethnicity:
        return [race_ethnicity(table, step.race_ethnicity)]
    if step.age:
        return [age_groups(table, step.age)]
    assert step.funnel is not None
    return funnel_stages(table, step.funnel)


def _drop_missing(table: Table, columns: tuple[str, ...], flag: str, config: Config) -> Table:
    """The engine has set the `flag` for the data's own columns; derived ones are checked here."""
    is_incomplete = np.zeros(len(table), bool)
    if flag in table.raw.columns:
        is_incomplete |= table.raw[flag].fill_null(False).cast(bool).to_numpy()
    for column in derived_columns(config.preprocessing):
        if column in table.recoded and (column in columns or ("all" in columns and column not in table.dropped)):
            is_incomplete |= table.recoded[column].codes == MISSING
    return replace(table, raw=table.raw.drop(flag, strict=False)).remove(is_incomplete, "drop_missing")


def synthetic_rows(table: Table) -> Bools:
    """Which rows are marked as synthetic."""
    if SYNTHETIC not in table.raw.columns:
        return np.zeros(len(table), bool)
    marks = table.categories(SYNTHETIC, quiet=True)
    truths = [TRUTH.get(value_key(level)) for level in marks.levels]
    if None in truths:
        raise FairauditError(
            f"The column {quoted(SYNTHETIC)} must hold true or false, but it has {listing(marks.levels)}.",
            "Correct it, or rename it if it does not mark synthetic rows.",
        )
    return marks.is_in([code for code, truth in enumerate(truths) if truth])


def _new_names(step: Recode) -> dict[str, str]:
    """The value that each listed spelling becomes, by the spelling's key."""
    names: dict[str, str] = {}
    for name, spellings in step.values.items():
        for spelling in spellings:
            if (other := names.setdefault(value_key(spelling), name)) != name:
                raise FairauditError(
                    f"recode lists {quoted(spelling)} under both {quoted(other)} and {quoted(name)}.",
                    "List each spelling once.",
                )
    return names


def _require_match(table: Table, step: Recode) -> None:
    # The usual note on spellings is discarded, since it could name a small group that this step merges away.
    levels = replace(table, checks=[]).categories(step.column).levels
    if value_keys(levels) & _new_names(step).keys():
        return
    if table.removed["sampling"]:  # A rare spelling may be only in the rows that were not sampled.
        table.note("sampled_rows", f"In {quoted(step.column)}, recode matches no value of the sample.", step.column)
        return
    raise FairauditError(
        f"recode matches no value of {quoted(step.column)}, which has {listing(levels)}.",
        "List some of those after the value that they are to become, as in `Female: [F, Woman]`, or remove the step.",
    )


def _merge_spellings(table: Table, step: Recode, *, is_outcome: bool = False) -> Categories:
    """The new values are read as if the data held them, so in an outcome `Y` still counts as `yes`."""
    categories = table.categories(step.column, quiet=True)
    names = {value_key(name): name for name in step.values} | _new_names(step)
    renamed = pl.Series([names.get(value_key(level), level) for level in categories.levels], dtype=pl.String)
    merged, _ = read_categories(
        renamed, table.missing, categories.sizes(table.people).astype(float), outcome=is_outcome
    )
    return categories.recode(merged.codes, merged.levels)


def _kept(table: Table, step: KeepRows) -> Bools:
    if step.values is None:
        return in_range(table, step)
    categories = table.categories(step.column)
    return categories.is_in(require_levels(categories.levels, step.values, step.column, "keep_rows"))


def _binarize(table: Table, step: Binarize) -> Categories:
    categories = table.categories(step.column)
    kept = sorted(set(require_levels(categories.levels, step.keep, step.column, "binarize")))
    names = [categories.levels[code] for code in kept]
    if value_key(step.other) in value_keys(names):
        raise FairauditError(f"binarize keeps {quoted(step.other)} and gives the rest that name.", "Change `other`.")
    codes = [kept.index(code) if code in kept else len(kept) for code in range(len(categories.levels))]
    return categories.recode(codes, (*names, step.other))
