"""Opens one sheet of a workbook as a table of text."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.header import EMPTY_ROWS, REPEATED_HEADERS, find_header
from fairaudit.io.margins import read_footer
from fairaudit.io.sheet_sizes import check_sheet_sizes
from fairaudit.spelling import value_key

HEAD_ROWS = 200


def open_workbook(
    path: Path, name: str, dataset: Dataset, wanted: Collection[str]
) -> tuple[pl.DataFrame, Counter[str], list[InputCheck]]:
    """Read the likeliest sheet, and return its table, the filler rows that were skipped, and what was noticed."""
    check_sheet_sizes(path, name)
    try:
        book = fastexcel.read_excel(path)
        titles = _candidate_sheets(book.sheet_names, dataset.sheet, name)
        sheets = {title: book.load_sheet(title, header_row=None, dtypes="string").to_polars() for title in titles}
    except fastexcel.FastExcelError as error:
        raise FairauditError(
            f"{name} cannot be opened as a workbook: {str(error).splitlines()[0]}.",
            "Save it again without a password, or export it as CSV.",
        ) from error
    heads = {title: _rows(sheet) for title, sheet in sheets.items()}
    keys = {value_key(column) for column in wanted}

    def sheet_rank(title: str) -> tuple[int, int]:
        named = keys & {value_key(cell) for row in heads[title] for cell in row} if keys else set()
        return len(named), sum(len(column) - column.null_count() for column in sheets[title])

    title = max(sheets, key=sheet_rank)
    header = find_header(heads[title], dataset.columns, wanted, name)
    table = sheets[title].slice(header.first_data_row)
    table.columns = header.names
    folded = [pl.nth(i).fill_null("").str.strip_chars().str.to_lowercase() for i in range(table.width)]
    empty = pl.all_horizontal(cell == "" for cell in folded)
    repeat = pl.all_horizontal(cell == text.strip().lower() for cell, text in zip(folded, header.written, strict=True))
    skipped = Counter(table.select(**{EMPTY_ROWS: empty.sum(), REPEATED_HEADERS: repeat.sum()}).row(0, named=True))
    table, checks = table.filter(~empty & ~repeat), list(header.checks)
    alike = [other for other in sheets if other != title and keys and sheet_rank(other)[0] == len(keys)]
    if alike:
        message = f"Only the sheet {quoted(title)} was read, but the same columns are in {listing(alike)} too."
        checks.insert(
            0, InputCheck(code="other_sheets", message=message, fix="Name the sheet with --sheet.", blocking=True)
        )
    elif len(titles) > 1:
        message = f"Read the sheet {quoted(title)} of {listing(titles)}; --sheet chooses another."
        checks.insert(0, note("chosen_sheet", message))
    if table.height > 1:
        before, last = _rows(table.tail(2))
        if read_footer(last, [*_rows(table.head(-2)), before], skipped, checks):
            table = table.head(-1)
    return table, +skipped, checks


def _rows(sheet: pl.DataFrame) -> list[tuple[str, ...]]:
    return sheet.head(HEAD_ROWS).fill_null("").rows()


def _candidate_sheets(titles: list[str], given: str | None, name: str) -> list[str]:
    if given is None:
        return titles
    if matching := [title for title in titles if value_key(title) == value_key(given)]:
        return matching[:1]
    if given.isdecimal() and 1 <= int(given) <= len(titles):
        return [titles[int(given) - 1]]
    raise FairauditError(f"{name} has no sheet {quoted(given)}.", f"Give --sheet one of {listing(titles)}.")
