"""Reads a column of written numbers, with the decimal mark that the column or the rest of its table shows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from fairaudit.numerals import Mark, Numeral, parse_numeral

# A mark shown by fewer values than one in so many ambiguous ones could be a slip.
SLIP_RATIO = 20
FIRST_VALUES = 1000
DOLLAR_AND_POUND = frozenset("$£")
_TWO_READINGS = r"^\s*[+-]?[1-9][0-9]{0,2}\.[0-9]{3}\s*$"
_EXPONENT = r"[eE][+-]?[0-9]+"


class WrittenNumbers:
    """Texts, grouped by their shape, such as `$1,111.11`. Even a million amounts have few shapes to take apart."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.str.normalize("NFKC")
        text = pl.col("text")
        ones = text.str.replace_many(list("023456789"), ["1"] * 9)
        shape = (
            pl.when(text.str.contains(f"[0-9.,]{_EXPONENT}"))
            .then(text)
            .when(text.str.contains("^[^0-9]*0"))  # 0,125 cannot be 125.
            .then(ones.str.replace("1", "0", literal=True))
            .otherwise(ones)
        )
        self.shapes = self.texts.to_frame("text").select(shape.alias("shape")).to_series()
        self.sizes: dict[str, int] = dict(self.shapes.drop_nulls().value_counts().iter_rows())
        found = {shape: numeral for shape in self.sizes if (numeral := parse_numeral(shape))}
        if len({numeral.unit for numeral in found.values()}) > 1:
            found = {shape: numeral for shape, numeral in found.items() if not numeral.unit}
        self.numerals = found

    def count(self, test: Callable[[Numeral], object]) -> int:
        """How many of the texts are numbers that pass the test."""
        return sum(self.sizes[shape] for shape, numeral in self.numerals.items() if test(numeral))

    def where(self, test: Callable[[Numeral], object]) -> pl.Series:
        """Which of the texts are numbers that pass the test."""
        return self.shapes.is_in([shape for shape, numeral in self.numerals.items() if test(numeral)])

    @property
    def currencies(self) -> list[str]:
        """The currencies that occur."""
        return sorted({numeral.currency for numeral in self.numerals.values()} - {""})

    @property
    def mark(self) -> Mark | None:
        """The decimal mark that most of the numbers prove, if any does."""
        proofs: Counter[Mark] = Counter()
        for shape, numeral in self.numerals.items():
            if numeral.only_mark:
                proofs[numeral.only_mark] += self.sizes[shape]
        return max(proofs, key=lambda mark: (proofs[mark], mark), default=None)

    def values(self, mark: Mark) -> pl.Series:
        """The numbers under this decimal mark, and null for what is none."""
        read = {shape: numeral for shape, numeral in self.numerals.items() if numeral.power(mark) is not None}
        signs = {shape: "-" if numeral.is_negative else "" for shape, numeral in read.items()}
        powers = {shape: f"e{numeral.power(mark)}" for shape, numeral in read.items()}
        if not read:
            return pl.repeat(None, len(self.texts), dtype=pl.Float64, eager=True)
        digits = self.texts.str.replace_all(f"{_EXPONENT}|[^0-9]+?", "")
        # Scaling by the exponent rounds once, so 7% is exactly the 0.07 of a threshold.
        sign, power = (self.shapes.replace_strict(part, default=None) for part in (signs, powers))
        return (sign + digits + power).cast(pl.Float64, strict=False)


@dataclass(frozen=True, eq=False)
class NumberStyle:
    """What a table shows about its decimal mark: the one `stated` by the user, its separator, and its other columns.

    `sample` gives the first rows of its text columns, and is called only for a column that leaves the mark open.
    """

    stated: Mark | None = None
    separator: str | None = None
    sample: Callable[[], pl.DataFrame] = pl.DataFrame

    def of_rows(self, rows: pl.DataFrame) -> "NumberStyle":
        """The same settings, for a table that is in memory."""
        return replace(self, sample=lambda: rows.head(FIRST_VALUES).select(pl.col(pl.String, pl.Categorical)))

    def sampled(self) -> "NumberStyle":
        """The same style, for use after its table is closed."""
        return replace(self, sample=self.sample().clone)

    @cached_property
    def marks(self) -> dict[str, Mark]:
        """The mark of each column that proves one or, failing any, whose amounts imply one. 1,2,3 proves nothing."""
        marks: dict[str, Mark] = {}
        implied: dict[str, Mark] = {}
        for column in self.sample().iter_columns():
            texts = column.cast(pl.String).drop_nulls().unique()
            texts = texts.filter(texts.str.contains("[0-9]"))
            if not texts.str.contains("[.,][0-9]").any():
                continue
            written = WrittenNumbers(texts)
            if (mark := written.mark) and written.values(mark).null_count() * SLIP_RATIO < len(texts):
                marks[column.name] = mark
            elif not mark and written.currencies and self._customary_mark(written) == "comma":
                implied[column.name] = "comma"
        return marks or implied

    @property
    def mark(self) -> Mark | None:
        """The table's one decimal mark, if it is stated or its columns agree on it."""
        shown = {self.stated} if self.stated else set(self.marks.values())
        return shown.pop() if len(shown) == 1 else None

    def mark_for(self, written: WrittenNumbers) -> Mark | None:
        """The decimal mark by which to read a column, or None if that is open and changes its numbers."""
        if self.stated:
            return self.stated
        own, ambiguous = written.mark, written.count(lambda numeral: numeral.is_ambiguous)
        if ambiguous <= SLIP_RATIO * written.count(lambda numeral: numeral.only_mark):
            return own or "point"
        if not own and written.texts.name in self.marks:  # These are only some of the column's rows.
            return self.marks[written.texts.name]
        shown = {*self.marks.values(), *([own] if own else [])}
        if not shown:
            return self._customary_mark(written)
        if len(shown) > 1 or (not own and shown == {"point"} and _has_points_for_thousands(written)):
            return None
        return shown.pop()

    def _customary_mark(self, written: WrittenNumbers) -> Mark | None:
        """Where no number proves a mark, the separator decides, unless the numbers look otherwise."""
        has_points = written.texts.filter(written.where(lambda each: each.is_ambiguous)).str.contains(r"[0-9]\.[0-9]")
        currencies = set(written.currencies)
        if self.separator != ";":
            is_doubtful = _has_points_for_thousands(written) or (has_points.any() and currencies - DOLLAR_AND_POUND)
            return None if is_doubtful else "point"
        if has_points.any():
            return "comma" if has_points.all() and currencies - DOLLAR_AND_POUND else None
        return None if currencies or _has_hundreds(written) else "comma"


def _has_hundreds(written: WrittenNumbers) -> bool:
    """Whether there are whole numbers such as 950, which suggest that 1,200 and 1.200 beside them are thousands."""
    return bool(written.shapes.str.contains("^[^01]*111[^01]*$").any())


def _has_points_for_thousands(written: WrittenNumbers) -> bool:
    """Whoever writes 950 for a whole number does not pad 2.5 to 2.500."""
    return _has_hundreds(written) and bool(written.texts.str.contains(r"[0-9]\.[0-9]{2}0").any())


def proves_point(texts: pl.Series, style: NumberStyle) -> bool:
    """Whether the first of these texts settle that a plain cast reads the column's points rightly."""
    if style.stated:
        return style.stated == "point"
    first = texts.head(FIRST_VALUES).drop_nulls()
    ambiguous = int(first.str.contains(_TWO_READINGS).sum())
    return ambiguous < SLIP_RATIO * (int(first.str.contains(r"^\s*[+-]?[0-9]*\.[0-9]").sum()) - ambiguous)


def read_numbers(texts: Sequence[str], style: NumberStyle | None = None) -> list[float | None]:
    """Read a few values of one column, with a decimal point if in doubt. None marks what is no number."""
    written = WrittenNumbers(pl.Series(texts, dtype=pl.String))
    return written.values((style or NumberStyle()).mark_for(written) or "point").to_list()


def missing_codes(missing: frozenset[str]) -> list[float]:
    """Those spellings of an empty cell that are numbers, such as -999."""
    numbers = [text for text in sorted(missing) if (numeral := parse_numeral(text)) and not numeral.unit]
    return [number for number in read_numbers(numbers) if number is not None] if numbers else []


def in_one_style(rows: pl.DataFrame, style: NumberStyle, wanted: NumberStyle) -> pl.DataFrame:
    """A second table's rows, with points and commas swapped in its numbers if the first has the other mark."""
    if not style.mark or not wanted.mark or style.mark == wanted.mark:
        return rows
    swapped = []
    for texts in rows.select(pl.col(pl.String)).iter_columns():
        is_number = WrittenNumbers(texts).values(style.mark).is_not_null()
        swapped.append(texts.str.replace_many([".", ","], [",", "."]).zip_with(is_number, texts))
    return rows.with_columns(swapped)
