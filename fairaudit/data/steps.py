"""The preprocessing steps. They act alike on rows and on counts of rows, so every command shares them."""

from dataclasses import replace

import numpy as np

from fairaudit.config.entries import Binarize, Discretize, KeepRows, Step
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories, bin_numbers, find_level, require_levels
from fairaudit.data.roles import SYNTHETIC
from fairaudit.data.spelling import TRUTH, value_key, value_keys
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.stats.arrays import Bools

INCOMPLETE = "_fairaudit_incomplete_"


def config_steps(config: Config) -> list[Step]:
    bins = [Step(discretize=Discretize(column, edges)) for column, edges in config.bins.items()]
    return [*config.preprocessing, *bins]


def step_columns(config: Config) -> list[str]:
    """The columns whose values the steps read."""
    actions = (step.keep_rows or step.binarize or step.discretize for step in config_steps(config))
    return [action.column for action in actions if action]


def apply_steps(table: Table, config: Config) -> Table:
    for position, step in enumerate(config_steps(config)):
        if step.drop:
            table = replace(table, dropped=table.dropped | set(step.drop))
        elif step.binarize:
            table = _recode(table, step.binarize.column, _binarize(table, step.binarize))
        elif step.discretize:
            numbers = table.numbers(step.discretize.column)
            table = _recode(table, step.discretize.column, bin_numbers(numbers, step.discretize.edges))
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
    """For new rows to predict: none is removed, and a value that binarize keeps need not occur."""
    for step in config_steps(config):
        if step.discretize and step.discretize.column in table.raw.columns:
            table = _recode(
                table, step.discretize.column, bin_numbers(table.numbers(step.discretize.column), step.discretize.edges)
            )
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
