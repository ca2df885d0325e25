"""Brings a source into memory as a Table: either counted, or row by row."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.config.steps import derived_columns, input_columns
from fairaudit.data.columns import try_numbers
from fairaudit.data.counts import read_counts
from fairaudit.data.preprocessing import (
    apply_steps,
    audited_columns,
    config_steps,
    deduplicates,
    step_columns,
    synthetic_rows,
)
from fairaudit.data.queries import EMPTY, ROWS, coarsened, counted, flagged
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import HELD_OUT, Table
from fairaudit.errors import FairauditError, listing
from fairaudit.io.source import Query, Scan, Source
from fairaudit.io.text_scan import TextScan
from fairaudit.number_reading import in_one_style, proves_point
from fairaudit.spelling import value_keys

ORIGIN = "_fairaudit_origin"
LEFTOVER = "_fairaudit_leftover_"
# Past this share of distinct numbers in a sample, counting would hardly shrink the table.
MOSTLY_DISTINCT = 0.25
MAX_REMOTE_COUNTS = 10_000_000


def load_counts(source: Source, config: Config, categorical: Sequence[str], numeric: Sequence[str]) -> Table:
    """One streaming pass that counts the rows with each combination of these columns, then preprocesses the counts.

    With `missingness`, an EMPTY column holds the share of each count's rows that lack that column.
    """
    marks = [SYNTHETIC] if SYNTHETIC in source.columns else []
    needed = audited_columns(config, source.columns) if deduplicates(config) else step_columns(config)
    columns = input_columns(
        [*categorical, *numeric, *filter(None, [config.count]), *needed, *marks], config.preprocessing
    )
    watched = [column for column in source.columns if config.missingness and column not in marks]

    def rows(scan: Scan) -> tuple[Query, set[str]]:
        return coarsened(flagged(replace(source, scan=scan), config, columns, watched), config)

    query, binned = rows(source.scan)
    continuous = [] if source.remote else _continuous_columns(source, config, categorical, numeric, binned)
    if deduplicates(config) and not source.remote:  # Counting would lose the rows' order.
        table = _table(source, config, source.collect(query))
    elif continuous:
        table = _table(source, config, _read_compact(source, config, query.embedded(), continuous))
    else:
        counts = _collect_counts(source, query, columns, lambda scan: rows(scan)[0])
        table = replace(_table(source, config, counts.drop(ROWS)), people=counts[ROWS].cast(pl.Float64).to_numpy())
    if config.count:
        people = read_counts(table, config.count)
        table = replace(table, people=people if table.people is None else people * table.people)
    if not config.dataset.include_synthetic:
        table = table.remove(synthetic_rows(table), "synthetic")
        if not len(table):
            raise FairauditError(f"Every row of {source.name} is synthetic.", "Use real rows, or --include-synthetic.")
    return apply_steps(table, config)


def _collect_counts(
    source: Source, query: Query, columns: Sequence[str], query_of: Callable[[Scan], Query]
) -> pl.DataFrame:
    """Count where the rows are read. `query_of` makes the same query of another engine's scan."""
    table, names = counted(query)
    if isinstance(source.scan, TextScan):
        keys = [source.columns.index(column) for column in columns]
        counts = source.scan.count(lambda scan: counted(query_of(scan)).table, keys)
        counts.columns = list(names)
    else:
        counts = source.collect(Query(table.head(MAX_REMOTE_COUNTS + 1) if source.remote else table, names))
    if source.remote and counts.height > MAX_REMOTE_COUNTS:
        raise FairauditError(
            f"The audited columns of {source.name} have over {MAX_REMOTE_COUNTS:,} different combinations of values.",
            "Round the scores, amounts or weights, in a view or in --query.",
        )
    counts = counts.with_columns(
        counts[name].cast(pl.Float64) / counts[ROWS] for name in names if name.startswith(EMPTY)
    )
    # Engines return groups in any order, and a sum of floats depends on its order.
    return counts.sort(pl.exclude(pl.List, pl.Struct)) if source.remote or counts.height < 100_000 else counts


def load_rows(sources: Sequence[Source], config: Config) -> Table:
    """Every column of every row, preprocessed. ORIGIN numbers the rows read; HELD_OUT marks a second source's."""
    columns = sources[0].columns
    frames = []
    for source in sources:
        present = [column for column in dict.fromkeys([*columns, SYNTHETIC]) if column in source.columns]
        if lacking := [column for column in columns if column not in (*present, SYNTHETIC, WEIGHT)]:
            raise FairauditError(
                f"{source.name} lacks the columns {listing(lacking)}.", "Give both files the same ones."
            )
        frames.append(_table(source, config, source.collect(flagged(source, config, present))).raw)
    frames[1:] = [in_one_style(frame, sources[1].number_style, sources[0].number_style) for frame in frames[1:]]
    marked = [frame.with_columns(pl.lit(i > 0).alias(HELD_OUT)) for i, frame in enumerate(frames)]
    table = _table(sources[0], config, pl.concat(marked, how="diagonal_relaxed").with_row_index(ORIGIN))
    return apply_steps(table, config)


def load_sample(source: Source, config: Config, most: int, wanted: Sequence[int] = ()) -> Table:
    """The real rows, preprocessed; of a larger source about `most`, at random, with the `wanted` ones (from 1)."""
    lazy, total = flagged(source, config, source.columns).embedded().with_row_index(ORIGIN), source.height()
    if total > most:
        is_sampled = pl.col(ORIGIN).hash(config.seed) < int(2**64 * most / total)
        is_sampled |= (pl.col(ORIGIN) + 1).is_in(list(wanted))
        if deduplicates(config):  # A sample would miss most of the repeats.
            table = _table(source, config, source.collect(lazy))
            table = apply_steps(table.remove(synthetic_rows(table), "synthetic"), config)
            is_left_out = ~table.raw.select(is_sampled).to_series().to_numpy()
            table.note("sampled_rows", f"This uses a random sample of {(~is_left_out).sum():,} of the {total:,} rows.")
            return table.remove(is_left_out, "sampling")
        lazy = lazy.filter(is_sampled)
        # Filtered text still points into the buffers of every row read. Appending nothing makes a compact copy.
        lazy = lazy.with_columns(pl.col(pl.String) + "")
    table = _table(source, config, source.collect(lazy))
    if total > len(table):
        table.note("sampled_rows", f"This uses a random sample of {len(table):,} of the {total:,} rows.")
        table = replace(table, removed=table.removed + Counter(sampling=total - len(table)))
    return apply_steps(table.remove(synthetic_rows(table), "synthetic"), config)


def _table(source: Source, config: Config, raw: pl.DataFrame) -> Table:
    if not raw.height and not source.is_numbered:
        raise FairauditError(f"{source.name} has no rows.", "Check the table or query.")
    if not raw.height:
        raise FairauditError(f"{source.name} has no rows below its header.", "Export it again, with its rows.")
    missing, removed = value_keys(config.dataset.missing), +Counter(sampling=source.unsampled_rows)
    return Table(raw, missing, source.number_style, removed=removed, checks=list(source.checks), source=source)


def _continuous_columns(
    source: Source, config: Config, categorical: Collection[str], numeric: Collection[str], lowered: set[str]
) -> list[str]:
    """The columns to read as floats, if some number differs in nearly every row; otherwise none."""
    steps = config_steps(config)
    binned = {step.discretize.column for step in steps if step.discretize}
    as_text = {name for step in steps if not step.discretize for name in step.reads} | set(derived_columns(steps))
    numbers = sorted((set(numeric) - set(categorical) | binned) - as_text - lowered - {config.count})
    if not numbers:
        return []
    sample = source.sample(numbers)
    return numbers if sample.n_unique() > MOSTLY_DISTINCT * sample.height else []


def _read_compact(source: Source, config: Config, lazy: pl.LazyFrame, numbers: list[str]) -> pl.DataFrame:
    """Rows as small codes and floats. A column whose numbers need more than a plain cast stays text."""
    texts = [name for name, kind in lazy.collect_schema().items() if kind == pl.String]
    casts = {name: pl.col(name).str.strip_chars().cast(pl.Float64, strict=False) for name in texts if name in numbers}
    leftovers = {LEFTOVER + name: cast.is_null() & pl.col(name).is_not_null() for name, cast in casts.items()}
    for name in (name for name in casts if not proves_point(source.sample([name])[name], source.number_style)):
        leftovers[LEFTOVER + name] |= pl.col(name).str.contains(".", literal=True).fill_null(False)
    compact = lazy.with_columns(**casts, **leftovers).with_columns(pl.col(pl.String).cast(pl.Categorical))
    rows = source.collect(compact)
    for name in (name for name in casts if rows[LEFTOVER + name].any()):
        odd = source.collect(lazy.filter(leftovers[LEFTOVER + name]).select(name).unique())[name]
        read, strays = try_numbers(odd, value_keys(config.dataset.missing), keep_infinite=True)
        if strays or not np.isnan(read).all():
            rows = rows.with_columns(source.read([name]))
    return rows.drop(leftovers)
