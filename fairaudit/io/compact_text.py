"""Keeps the repeated text of a large table as codes, which take a quarter of the memory."""

import polars as pl

# A type of its own tells these columns from those that the user gave as categories.
COMPACT_TEXT = pl.Categorical(pl.Categories("fairaudit_text"))
MIN_CELLS = 2_000_000
MAX_SAMPLE = 10_000
MAX_DISTINCT_SHARE = 0.25


def compacted(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its repetitive text columns as COMPACT_TEXT, if it is large enough for that to matter."""
    if table.height * table.width < MIN_CELLS:
        return table
    sample = table.select(pl.col(pl.String)).gather_every(table.height // MAX_SAMPLE + 1)
    repetitive = [series.name for series in sample if series.n_unique() <= MAX_DISTINCT_SHARE * len(series)]
    return table.with_columns(table[name].cast(COMPACT_TEXT) for name in repetitive)


def expanded(series: pl.Series) -> pl.Series:
    """The column with the type that it was read in."""
    return series.cast(pl.String) if series.dtype == COMPACT_TEXT else series
