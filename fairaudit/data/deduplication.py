"""Keeps one row for each person."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np
import polars as pl

from fairaudit.config.steps import Deduplicate
from fairaudit.data.columns import distinct_texts, try_numbers
from fairaudit.data.dates import date_keys, read_dates
from fairaudit.data.ranges import microseconds
from fairaudit.data.table import HELD_OUT, INCOMPLETE, Table
from fairaudit.errors import FairauditError, quoted
from fairaudit.spelling import NOT_RECORDED, TRUTH, value_key
from fairaudit.stats.arrays import Bools, Floats, Ints

NO_KEY = NOT_RECORDED | {"", "none"}
MIN_PLACEHOLDER_ROWS = 20
PLACEHOLDER_MULTIPLE = 10


def deduplicate(table: Table, step: Deduplicate, audited: Sequence[str], is_synthetic: Bools) -> Table:
    """The table with one row for each key. Synthetic rows and rows with an empty key all stay.

    Rows that tie are told apart by their values, first those in the `audited` columns, and never by their position.
    """
    keys = pl.DataFrame({str(i): key_texts(table, column) for i, column in enumerate(step.columns)})
    has_key = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series().to_numpy() & ~is_synthetic
    if not has_key.any():
        raise FairauditError("No row has a value in every column of deduplicate.", "Name a column of identifiers.")
    if keyless := table.size(~has_key & ~is_synthetic):
        table.note("missing_values", f"deduplicate kept every row with an empty key: {keyless:,}.", *step.columns)
    _refuse_placeholder(table, keys, has_key, step)
    if HELD_OUT in table.raw.columns:  # Someone in both files is an overlap to report, and no repeat.
        keys = keys.with_columns(table.raw[HELD_OUT])
    order = _order(table, step) * (1 if step.keep == "last" else -1)
    rows = pl.DataFrame(
        {
            "person": keys.select(pl.struct(pl.all()).rank("dense")).to_series(),
            "order": np.where(np.isnan(order), -np.inf, order),
        }
    ).with_row_index("row")
    best = rows.filter(has_key).filter(pl.col("order") == pl.col("order").max().over("person"))
    is_tied = best["person"].is_duplicated()
    is_kept = ~has_key
    is_kept[best.filter(~is_tied)["row"].to_numpy()] = True
    if is_tied.any():
        is_kept[_break_ties(table, step, best.filter(is_tied), audited)] = True
    kept = table.take(is_kept)
    if kept.people is not None:  # Rows that are alike in every column were counted together.
        kept = replace(kept, people=np.where(has_key[is_kept], 1.0, kept.people))
    return replace(kept, removed=table.removed + Counter(deduplicate=table.size() - kept.size()))


def _refuse_placeholder(table: Table, keys: pl.DataFrame, has_key: Bools, step: Deduplicate) -> None:
    """A key that far more rows have than any other, such as 0, stands for many people and not for one."""
    people = pl.Series("people", np.ones(len(table)) if table.people is None else table.people)
    sizes = keys.with_columns(people).filter(has_key).group_by(keys.columns).sum()["people"].top_k(2).sort().to_list()
    if len(sizes) > 1 and sizes[1] >= max(MIN_PLACEHOLDER_ROWS, PLACEHOLDER_MULTIPLE * sizes[0]):
        raise FairauditError(
            f"One value of {quoted(step.columns[0])} is in {sizes[1]:,.0f} rows and no other in more than "
            f"{sizes[0]:,.0f}, so deduplicate would merge different people.",
            "If it is a placeholder such as 0, name it with --missing; or else add a column to the key.",
        )


def key_texts(table: Table, column: str) -> pl.Series:
    """Identifiers as they are compared: trimmed, with 1001.0 as 1001, and null where empty.

    Letter case counts, as it does in some systems' identifiers, except in an email address.
    """
    trimmed = pl.first().cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)\.0+$", "$1")
    lowered = trimmed.str.to_lowercase()
    key = pl.when(trimmed.str.contains("@", literal=True)).then(lowered).otherwise(trimmed)
    return (
        table.values(column)
        .to_frame()
        .select(pl.when(~lowered.is_in(list(NO_KEY | table.missing))).then(key))
        .to_series()
    )


def _order(table: Table, step: Deduplicate) -> Floats:
    if step.order_by is None:
        return np.arange(len(table), dtype=float)
    numbers, strays = np.full(1, np.nan), [""]
    if not table.raw[step.order_by].dtype.is_temporal() and step.day_first is None:
        numbers, strays = try_numbers(table.values(step.order_by), table.missing, table.number_style)
    order = microseconds(read_dates(table, step.order_by, step.day_first)) if strays else numbers
    if np.isnan(order).all():
        raise FairauditError(f"{quoted(step.order_by)} is empty, so it orders no rows.", "Name another in order_by.")
    return order


def _break_ties(table: Table, step: Deduplicate, tied: pl.DataFrame, audited: Sequence[str]) -> Ints:
    """The row with the lowest hash of its values. Unlike an alphabetical order, that favors no outcome."""
    rows = table.take(tied["row"].to_numpy())
    flags = [name for name in rows.raw.columns if name.startswith(INCOMPLETE)]
    first = sorted({*audited, *flags}.intersection(rows.raw.columns) - {step.order_by}, key=value_key)
    rest = [name for name in rows.raw.columns if name not in first and not name.startswith("_fairaudit_")]
    tied = tied.with_columns(first=_hashes(rows, first), rest=_hashes(rows, rest))
    if differing := tied.filter(pl.col("first").n_unique().over("person") > 1)["person"].n_unique():
        table.note(
            "tied_rows",
            f"For {differing:,} of the people, rows that differ tie in {quoted(step.order_by)}. "
            "One of each was drawn, and the same one is drawn in every run.",
            *step.columns,
            fix="To choose between them, order by a column that has the time too.",
        )
    return tied.sort("first", "rest").unique("person", keep="first")["row"].to_numpy()


def _hashes(table: Table, columns: Sequence[str]) -> pl.Series:
    parts = [[""] * len(table)]
    for column in columns:
        codes, texts = distinct_texts(table.raw[column])
        plain = [*(day or _plain(text, table.missing) for text, day in zip(texts, date_keys(texts), strict=True)), ""]
        parts.append([plain[code] for code in codes])
    return pl.Series([blake2b("\n".join(row).encode(), digest_size=8).hexdigest() for row in zip(*parts, strict=True)])


def _plain(text: str, missing: frozenset[str]) -> str:
    """One spelling for a value, whether an engine holds it as text, a number or a boolean."""
    key = value_key(text)
    if key in missing or key in NO_KEY:
        return ""
    if re.fullmatch(r"-?\d*\.\d+", key):
        return f"{float(key):.6g}"
    return str(int(TRUTH[key])) if key in TRUTH else key
