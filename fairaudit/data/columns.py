"""Reads a raw column as categories or as numbers. Spellings are cleaned on the distinct values, not on every row."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl

from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.number_reading import NumberStyle, WrittenNumbers, missing_codes, proves_point
from fairaudit.numerals import INFINITIES, Mark
from fairaudit.spelling import NOT_RECORDED, TRUTH, natural_order, tidy, value_key
from fairaudit.stats.arrays import Bools, Floats, Ints, pieces

MISSING = -1
MANY_VALUES = 10_000
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"\s*(>=|<=|>|<)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(%?)\s*")

# From what is wrong with a column, the values that show it and the fix, to the error.
Refusal = Callable[[str, pl.Series, str], FairauditError]


class Categories(NamedTuple):
    """A categorical column. It has a code for each row, which indexes `levels` or is MISSING."""

    codes: Ints
    levels: tuple[str, ...]

    def take(self, rows: Ints | Bools) -> "Categories":
        """These rows only, with the same levels."""
        return Categories(self.codes[rows], self.levels)

    def recode(self, new_codes: Sequence[int] | Ints, levels: Sequence[str]) -> "Categories":
        """Rename or merge the levels. `new_codes` gives each old level's position among the new `levels`."""
        return Categories(np.array([*new_codes, MISSING], np.int32)[self.codes], tuple(levels))

    def sizes(self, people: Floats | None = None) -> Ints:
        """Count the rows of each level, or the `people` whom those rows stand for."""
        sizes = np.zeros(len(self.levels) + 1, np.int64)
        for piece in pieces(len(self.codes)):
            sizes += np.bincount(self.codes[piece] + 1, None if people is None else people[piece], len(sizes)).astype(
                int
            )
        return sizes[1:]

    def without(self, unwanted: Bools) -> "Categories":
        """The same rows, with the `unwanted` levels counted as missing."""
        if not unwanted.any():
            return self
        levels = [level for level, dropped in zip(self.levels, unwanted, strict=True) if not dropped]
        return self.recode(np.where(unwanted, MISSING, np.cumsum(~unwanted) - 1), levels)

    def present(self) -> "Categories":
        """The same rows, without the levels that no row has."""
        return self.without(self.sizes() == 0)

    def name(self, code: int) -> str | None:
        """The level that a code stands for, or None for MISSING."""
        return None if code == MISSING else self.levels[code]

    def is_in(self, codes: Sequence[int]) -> Bools:
        """Which rows have one of these codes."""
        wanted = np.zeros(len(self.levels) + 1, bool)
        wanted[list(codes)] = True
        return wanted[self.codes]


def distinct_texts(series: pl.Series) -> Categories:
    """The column's values as written. Null and NaN are missing."""
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        series = pl.Series([None if value is None else str(value) for value in series.to_list()], dtype=pl.String)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    distinct = series.unique().drop_nulls()
    texts = tuple(distinct.cast(pl.String).to_list())
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        series, distinct = series.to_physical(), distinct.to_physical()
    codes = np.full(len(series), MISSING, np.int32)
    if not texts:
        return Categories(codes, texts)
    numbering = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    # Each piece builds the lookup again, so a column of many values goes in one.
    for piece in pieces(len(series)) if len(texts) < MANY_VALUES else [slice(None)]:
        codes[piece] = series[piece].replace_strict(distinct, numbering, default=MISSING).to_numpy()
    return Categories(codes, texts)


def read_categories(
    series: pl.Series, missing: frozenset[str], people: Floats | None = None, *, outcome: bool = False
) -> tuple[Categories, list[list[str]]]:
    """Read a column as categories, with the spellings of one value merged.

    Also returns each set of spellings that became one level, the shown (most common) one first. In an `outcome` that
    holds nothing but words for true and false, `yes`, `Y` and `1` are one level too.
    """
    written = distinct_texts(series)
    sizes = written.sizes(people)
    keys = [value_key(text) for text in written.levels]
    keys = ["" if key in missing else key for key in keys]
    if outcome and all(key in TRUTH or key in NOT_RECORDED for key in keys if key):
        keys = [str(TRUTH.get(key, key)) for key in keys]
    spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for key, text, size in zip(keys, written.levels, sizes, strict=True):
        if key:
            spellings[key][tidy(text)] += size
    ranked = {key: sorted(found, key=lambda text: (-found[text], text)) for key, found in spellings.items()}
    order = sorted(ranked, key=lambda key: natural_order(ranked[key][0]))
    code_of = {key: code for code, key in enumerate(order)}
    merged = [ranked[key] for key in order if len(ranked[key]) > 1]
    return written.recode([code_of.get(key, MISSING) for key in keys], [ranked[key][0] for key in order]), merged


def try_numbers(
    series: pl.Series,
    missing: frozenset[str],
    style: NumberStyle | None = None,
    *,
    keep_infinite: bool = False,
    refuse: Refusal | None = None,
) -> tuple[Floats, list[str]]:
    """The column as numbers, NaN where missing, and the distinct values that are neither.

    Give `refuse` wherever the numbers are used, and not just recognised. It words the error for those that could be
    misread.
    """
    strays: list[str] = []
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        numbers = np.empty(len(series))
        for piece in pieces(len(series)):
            # Widened as it is, a single-precision 0.7 would fall just below a threshold of 0.7.
            written = series[piece].cast(pl.String) if series.dtype == pl.Float32 else series[piece]
            numbers[piece] = written.cast(pl.Float64).to_numpy()
    else:
        numbers, strays = _numbers_in_text(series, missing, style or NumberStyle(), refuse)
    unusable = np.isin(numbers, missing_codes(missing))
    for infinity in (np.inf, -np.inf):
        if not keep_infinite or any(INFINITIES.get(key) == infinity for key in missing):
            unusable |= numbers == infinity
    return (np.where(unusable, np.nan, numbers) if unusable.any() else numbers), strays


def _numbers_in_text(
    series: pl.Series, missing: frozenset[str], style: NumberStyle, refuse: Refusal | None
) -> tuple[Floats, list[str]]:
    if series.dtype != pl.String:
        distinct = distinct_texts(series)
        numbers, strays = _numbers_in_text(pl.Series(series.name, distinct.levels, pl.String), missing, style, refuse)
        return np.append(numbers, np.nan)[distinct.codes], strays
    stripped = series.str.strip_chars()
    if proves_point(series, style) or not series.str.contains(".", literal=True).any():
        cast = stripped.cast(pl.Float64, strict=False)
        leftovers = series.filter(cast.is_null()).drop_nulls().unique().head(len(NOT_RECORDED) + len(missing))
        if all(_is_blank(text, missing) for text in leftovers):
            return cast.to_numpy(), []
    is_recorded = ~stripped.str.to_lowercase().is_in(sorted(missing))
    texts = series.filter(is_recorded).unique(maintain_order=True)
    written = WrittenNumbers(texts)
    mark = style.mark_for(written)
    read = written.values(mark or "point")
    others = [text for text in texts.filter(read.is_null()) if not _is_blank(text, missing)]
    infinite = {text: INFINITIES[key] for text in others if (key := value_key(text)) in INFINITIES}
    if refuse and 2 * len(others) <= len(texts):
        _refuse_doubts(texts, written, read, mark, refuse)
    if infinite:
        read = read.fill_null(texts.replace_strict(infinite, default=None))
    numbers = series.replace_strict(texts, read, default=None, return_dtype=pl.Float64).to_numpy()
    return numbers, sorted(text for text in others if text not in infinite)


def _refuse_doubts(
    texts: pl.Series, written: WrittenNumbers, read: pl.Series, mark: Mark | None, refuse: Refusal
) -> None:
    if len(currencies := written.currencies) > 1:
        rarest = min(currencies, key=lambda currency: written.count(lambda each: each.currency == currency))
        problem = f"mixes the currencies {listing(currencies, 4)}"
        raise refuse(problem, texts.filter(written.where(lambda each: each.currency == rarest)), "Convert them to one.")
    if mark is None:
        raise refuse(
            "has numbers whose mark could be for decimals or for thousands",
            texts.filter(written.where(lambda each: each.is_ambiguous)),
            "Add --decimal point if a half is written 0.5, or --decimal comma if it is 0,5 (dataset.decimal).",
        )
    if written.count(lambda each: each.is_percent):
        bare = texts.filter(written.where(lambda each: not each.is_percent) & (read.abs() > 1))
        if len(bare):
            raise refuse("mixes percentages with larger numbers", bare, "Give every value its % sign, or none.")


def _is_blank(text: str, missing: frozenset[str]) -> bool:
    key = value_key(text)
    return not key or key in missing or key in NOT_RECORDED


def comparison(text: str) -> tuple[str, float] | None:
    """Split a condition such as `>=70` or `>=70%` into its operator and its number. Other text gives None."""
    found = _COMPARISON.fullmatch(text)
    return (found[1], float(Decimal(found[2]).scaleb(-2) if found[3] else found[2])) if found else None


def find_level(levels: Sequence[str], value: str) -> int | None:
    """The code of the level that a user's value means, whatever its spelling, or None."""
    keys = [value_key(level) for level in levels]
    wanted = value_key(value)
    if wanted in keys:
        return keys.index(wanted)
    # `--favorable 1` means `true` in a column of true and false.
    if wanted in TRUTH and all(key in TRUTH or key in NOT_RECORDED for key in keys):
        return next((i for i, key in enumerate(keys) if TRUTH.get(key) is TRUTH[wanted]), None)
    return None


def require_levels(levels: Sequence[str], values: Sequence[str], column: str, setting: str) -> list[int]:
    """The codes of these values. One that does not occur is an error that names the `setting`."""
    found = [find_level(levels, value) for value in values]
    for value, code in zip(values, found, strict=True):
        if code is None:
            raise FairauditError(
                f"The value {quoted(value)} does not occur in {quoted(column)}, which has {listing(levels)}.",
                f"Give one of those to {setting}.",
            )
    return [code for code in found if code is not None]


def bin_numbers(numbers: Floats, edges: Sequence[float]) -> Categories:
    """Group numbers into the ranges between the `edges`. Each range includes its lower edge."""
    shown = [f"{edge:.15g}" for edge in edges]
    inner = [f"{shown[i]} to <{shown[i + 1]}" for i in range(len(edges) - 1)]
    codes = np.where(np.isnan(numbers), MISSING, np.searchsorted(edges, numbers, side="right")).astype(np.int32)
    return Categories(codes, (f"<{shown[0]}", *inner, f">={shown[-1]}"))
