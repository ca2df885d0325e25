"""The preprocessing steps. They act alike on rows and on counts of rows, so every command shares them."""

from dataclasses import replace

import numpy as np
import polars as pl

from fairaudit.config.entries import Binarize, Discretize, KeepRows, Recode, Step
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories, bin_numbers, find_level, read_categories, require_levels
from fairaudit.data.roles import SYNTHETIC
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.spelling import TRUTH, value_key, value_keys
from fairaudit.stats.arrays import Bools

INCOMPLETE = "_fairaudit_incomplete_"


def config_steps(config: Config) -> list[Step]:
    """The config's preprocessing steps in order, followed by one for each of its `bins`."""
    bins = [Step(discretize=Discretize(column, edges)) for column, edges in config.bins.items()]
    return [*config.preprocessing, *bins]


def step_columns(config: Config) -> list[str]:
    """The columns whose values the steps read."""
    actions = (step.keep_rows or step.binarize or step.discretize or step.recode for step in config_steps(config))
    return [action.column for action in actions if action]


def apply_steps(table: Table, config: Config) -> Table:
    """Apply every preprocessing step. The table keeps count of the rows that each kind removes."""
    for position, step in enumerate(config_steps(config)):
        if step.drop:
            table = replace(table, dropped=table.dropped | set(step.drop))
        elif step.binarize:
            table = _recode(table, step.binarize.column, _binarize(table, step.binarize))
        elif step.discretize:
            numbers = table.numbers(step.discretize.column)
            table.require_fractions(step.discretize.column, step.discretize.edges)
            table = _recode(table, step.discretize.column, bin_numbers(numbers, step.discretize.edges))
        elif step.recode:
            _require_match(table, step.recode)
            is_outcome = step.recode.column in (config.label, *config.prediction, *config.stages)
            table = _recode(table, step.recode.column, _merge_spellings(table, step.recode, is_outcome=is_outcome))
        elif step.drop_missing:
            flag = f"{INCOMPLETE}{position}"
            table = table.remove(table.raw[flag].fill_null(False).cast(bool).to_numpy(), "drop_missing")
            table = replace(table, raw=table.raw.drop(flag))
        elif step.keep_rows:
            table = table.remove(~_kept(table, step.keep_rows), "keep_rows")
        if not len(table):
            raise FairauditError(f"No row is left after preprocessing[{position}].", "Loosen or remove that step.")
    return table


def apply_recodings(table: Table, config: Config) -> Table:
    """Apply only the steps that change values, to new rows that a model is to predict.

    No row is removed, and a value that a step names need not occur.
    """
    for step in config_steps(config):
        if step.discretize and step.discretize.column in table.raw.columns:
            table = _recode(
                table, step.discretize.column, bin_numbers(table.numbers(step.discretize.column), step.discretize.edges)
            )
        elif step.recode and step.recode.column in table.raw.columns:
            table = _recode(table, step.recode.column, _merge_spellings(table, step.recode))
        elif step.binarize and step.binarize.column in table.raw.columns:
            levels = table.categories(step.binarize.column, quiet=True).levels
            present = tuple(value for value in step.binarize.keep if find_level(levels, value) is not None)
            table = _recode(
                table,
                step.binarize.column,
                _binarize(table, Binarize(step.binarize.column, present, step.binarize.other)),
            )
    return table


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


def _recode(table: Table, column: str, categories: Categories) -> Table:
    return replace(table, recoded=table.recoded | {column: categories})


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
