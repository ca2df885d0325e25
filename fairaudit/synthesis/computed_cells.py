"""Writes a computed number or date as the real cells of its column are written."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
from pandas.tseries.api import guess_datetime_format

from fairaudit.data.dates import DAY
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.stats.arrays import Floats

SAMPLE = 60
# A way of writing is the column's own if it gives this share of a sample of the real cells.
MIN_MATCHED = 0.9
THOUSANDS = ("", ",", ".", " ", "'", "\u2019", "\u00a0", "\u202f")
MAX_DECIMALS = 12

Writer = Callable[[Floats], pl.Series]


def cell_writer(cells: pl.Series, values: Floats, encoder: ColumnEncoder) -> Writer | None:
    """What turns new values into cells like these, which hold `values`. None if their style is not understood."""
    if cells.dtype.is_numeric():
        return lambda new: pl.Series(np.round(new) if cells.dtype.is_integer() else new).cast(cells.dtype)
    if cells.dtype in (pl.Date, pl.Datetime):
        return lambda new: pl.Series(_milliseconds(new)).cast(pl.Datetime("ms")).cast(cells.dtype)
    if cells.dtype != pl.String:
        return None
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[:: len(rows) // SAMPLE + 1]
    texts = cells[rows].str.strip_chars()
    writers = _date_writers(texts, encoder) if encoder.kind == "date" else _number_writers(texts, values[rows])
    matched = {writer: (writer(values[rows]) == texts).to_numpy().mean() for writer in writers}
    return max((writer for writer in matched if matched[writer] >= MIN_MATCHED), key=matched.__getitem__, default=None)


def _milliseconds(days: Floats) -> np.ndarray:
    return np.round(days * DAY).astype(np.int64)


def _date_writers(texts: pl.Series, encoder: ColumnEncoder) -> Iterator[Writer]:
    def write(form: str, days: Floats) -> pl.Series:
        return pl.Series(pd.to_datetime(_milliseconds(days), unit="ms").strftime(form).tolist(), dtype=pl.String)

    with warnings.catch_warnings(action="ignore"):
        forms = {guess_datetime_format(text, dayfirst=encoder.day_first) for text in texts[:10]}
    return (partial(write, form) for form in sorted(filter(None, forms)))


def _number_writers(texts: pl.Series, values: Floats) -> Iterator[Writer]:
    """The styles that the largest of the numbers could be written in."""
    parts = re.fullmatch(r"(\D*?)-?(\d.*\d|\d)(\D*)", texts[int(np.abs(values).argmax())])
    if parts is None:
        return
    prefix, number, suffix = parts.groups()
    fixed = len(re.split(r"\D", number)[-1])
    # Either a fixed number of decimals, or as many as a value needs but at least none or one.
    decimals = {(0, 0), (fixed, fixed), (0, MAX_DECIMALS), (1, MAX_DECIMALS)}
    marks = [mark for mark in THOUSANDS if mark in number]
    for thousands, point, (least, most) in product(marks, ".,", sorted(decimals, reverse=True)):
        if thousands != point:
            yield partial(_written, f"{{}}{prefix.lstrip('-')}{{}}{suffix}".format, thousands, point, least, most)


def _written(
    around: Callable[[str, str], str], thousands: str, point: str, least: int, most: int, values: Floats
) -> pl.Series:
    texts = []
    for value in (values * 100 if "%" in around("", "") else values).tolist():
        digits = np.format_float_positional(abs(value), precision=most, trim="-")
        whole, _, fraction = digits.partition(".")
        fraction = fraction.ljust(least, "0")
        number = f"{int(whole):,}".replace(",", thousands) + (point + fraction if fraction else "")
        texts.append(around("-" if value < 0 else "", number))
    return pl.Series(texts, dtype=pl.String)
