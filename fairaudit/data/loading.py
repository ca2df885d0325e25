"""Brings a source into memory as a Table: either counted, or row by row."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data.columns import try_numbers
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.source import Source
from fairaudit.data.spelling import value_keys
from fairaudit.data.steps import EMPTY, apply_steps, config_steps, scan_for_steps, step_columns, synthetic_rows
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing, quoted

ROWS = "_fairaudit_rows"
ORIGIN = "_fairaudit_origin"
HELD_OUT = "_fairaudit_held_out"
LEFTOVER = "_fairaudit_leftover_"
# Past this share of distinct numbers in a sample, counting would hardly shrink the table.
MOSTLY_DISTINCT = 0.25


def load_counts(source: Source, config: Config, categorical: Sequence[str], numeric: Sequence[str]) -> Table:
    """One streaming pass that counts the rows with each combination of these columns, then preprocesses the counts.

    With `missingness`, an EMPTY column holds the share of each count's rows that lack that column.
    """
    marks = [SYNTHETIC] * (SYNTHETIC in source.columns)
    counts = [config.count] if config.count else []
    columns = list(dict.fromkeys([*categorical, *numeric, *counts, *step_columns(config), *marks]))
    watched = [column for column in source.columns if config.missingness and column not in marks]
    query = scan_for_steps(source, config, columns, watched)
    continuous = _continuous_columns(source, config, categorical, numeric)
    if continuous:
        table = _table(source, config, _read_compact(source, config, query, continuous))
    else:
        sums = [nw.col(EMPTY + column).sum() for column in watched]
        keys = [name for name in query.collect_schema().names() if not name.startswith(EMPTY)]
        query = query.with_columns(nw.col(EMPTY + column).cast(nw.Int64) for column in watched) if watched else query
        counted = source.collect(query.group_by(keys).agg(nw.len().alias(ROWS), *sums))
        counted = counted.with_columns(pl.col(EMPTY + column) / pl.col(ROWS) for column in watched)
        # Threads return groups in any order, and a sum of floats depends on its order.
        counted = counted.sort(pl.exclude(pl.List, pl.Struct)) if counted.height < 100_000 else counted
        table = replace(_table(source, config, counted.drop(ROWS)), people=counted[ROWS].cast(pl.Float64).to_numpy())
    if config.count:
        table = _with_counts(table, config.count)
    if not config.dataset.include_synthetic:
        table = table.remove(synthetic_rows(table), "synthetic")
        if not len(table):
            raise FairauditError(f"Every row of {source.name} is synthetic.", "Use real rows, or --include-synthetic.")
    return apply_steps(table, config)


def load_rows(sources: Sequence[Source], config: Config) -> Table:
    """Every column of every row, preprocessed. ORIGIN numbers the rows read; HELD_OUT marks a second source's."""
    columns = sources[0].columns
    frames = []
    for source in sources:
        present = [column for column in columns if column in source.columns]
        if lacking := [column for column in columns if column not in (*present, SYNTHETIC, WEIGHT)]:
            raise FairauditError(
                f"{source.name} lacks the columns {listing(lacking)}.", "Give both files the same ones."
            )
        frames.append(_table(source, config, source.collect(scan_for_steps(source, config, present))).raw)
    marked = [frame.with_columns(pl.lit(at > 0).alias(HELD_OUT)) for at, frame in enumerate(frames)]
    table = _table(sources[0], config, pl.concat(marked, how="diagonal_relaxed").with_row_index(ORIGIN))
    return apply_steps(table, config)


def load_sample(source: Source, config: Config, most: int, wanted: Sequence[int] = ()) -> Table:
    """The real rows, preprocessed; of a larger source about `most`, at random, with the `wanted` ones (from 1)."""
    lazy: pl.LazyFrame = scan_for_steps(source, config, source.columns).to_native().with_row_index(ORIGIN)
    first = nw.col(source.columns[0])
    # A bare length would map the whole file at once.
    total = source.collect(source.scan(source.columns[:1]).select(first.count() + first.null_count())).item()
    if total > most:
        is_drawn = pl.col(ORIGIN).hash(config.seed) < int(2**64 * most / total)
        lazy = lazy.filter(is_drawn | (pl.col(ORIGIN) + 1).is_in(list(wanted)))
        # Filtered text still points into the buffers of every row read. Appending nothing makes a compact copy.
        lazy = lazy.with_columns(pl.col(pl.String) + "")
    table = _table(source, config, source.collect(nw.from_native(lazy)))
    if total > len(table):
        table.note(f"This uses a random sample of {len(table):,} of the {total:,} rows.")
        table = replace(table, removed=Counter({"sampling": total - len(table)}))
    return apply_steps(table.remove(synthetic_rows(table), "synthetic"), config)


def _table(source: Source, config: Config, raw: pl.DataFrame) -> Table:
    if not raw.height:
        raise FairauditError(f"{source.name} has no rows below its header.", "Export it again, with its rows.")
    return Table(raw, value_keys(config.dataset.missing), source.decimal_comma, notes=list(source.notes))


def _continuous_columns(
    source: Source, config: Config, categorical: Collection[str], numeric: Collection[str]
) -> list[str]:
    """The columns to read as floats, if some number differs in nearly every row; otherwise none."""
    steps = config_steps(config)
    binned = {step.discretize.column for step in steps if step.discretize}
    as_text = {action.column for step in steps if (action := step.keep_rows or step.binarize)}
    numbers = sorted((set(numeric) - set(categorical) | binned) - as_text)
    if not numbers:
        return []
    sample = source.sample(numbers)
    return numbers if sample.n_unique() > MOSTLY_DISTINCT * sample.height else []


def _read_compact(source: Source, config: Config, query: nw.LazyFrame[Any], numbers: list[str]) -> pl.DataFrame:
    """Rows as small codes and floats. A column whose numbers need more than a plain cast stays text."""
    lazy: pl.LazyFrame = query.to_native()
    texts = [name for name, kind in lazy.collect_schema().items() if kind == pl.String]
    casts = {name: pl.col(name).str.strip_chars().cast(pl.Float64, strict=False) for name in texts if name in numbers}
    leftovers = {LEFTOVER + name: cast.is_null() & pl.col(name).is_not_null() for name, cast in casts.items()}
    compact = lazy.with_columns(**casts, **leftovers).with_columns(pl.col(pl.String).cast(pl.Categorical))
    rows = source.collect(nw.from_native(compact))
    for name in (name for name in casts if rows[LEFTOVER + name].any()):
        odd = source.collect(nw.from_native(lazy.filter(leftovers[LEFTOVER + name]).select(name).unique()))[name]
        read, strays = try_numbers(odd, value_keys(config.dataset.missing))
        if strays or not np.isnan(read).all():
            rows = rows.with_columns(source.read([name]))
    return rows.drop(leftovers)


def _with_counts(table: Table, column: str) -> Table:
    counts = table.numbers(column)
    if not (np.isfinite(counts) & (counts >= 0) & (counts == np.round(counts))).all():
        raise FairauditError(
            f"The count column {quoted(column)} must hold a whole number of people, 0 or more, in every row.",
            "Fill in or correct the counts. For survey weights, use --weight.",
        )
    if not counts.any():
        raise FairauditError(f"Every count in {quoted(column)} is 0.", "Check --count.")
    return replace(table, people=counts if table.people is None else counts * table.people)
