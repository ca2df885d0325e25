"""Opens one sheet of a workbook as a table of text."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import fastexcel
import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.header import EMPTY_ROWS, REPEATED_HEADERS, find_header
from fairaudit.io.margins import read_footer
from fairaudit.spelling import value_key

HEAD_ROWS = 200


def open_workbook(
    path: Path, name: str, dataset: Dataset, wanted: Collection[str]
) -> tuple[pl.DataFrame, Counter[str], list[InputCheck]]:
    """The table, the filler rows that were skipped, and what was noticed."""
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

    def promise(title: str) -> tuple[int, int]:
        named = keys & {value_key(cell) for row in heads[title] for cell in row} if keys else set()
        return len(named), sum(len(column) - column.null_count() for column in sheets[title])

    title = max(sheets, key=promise)
    header = find_header(heads[title], dataset.columns, wanted, name)
    table = sheets[title].slice(header.first_data_row)
    table.columns = header.names
    folded = [pl.nth(i).fill_null("").str.strip_chars().str.to_lowercase() for i in range(table.width)]
    empty = pl.all_horizontal(cell == "" for cell in folded)
    repeat = pl.all_horizontal(cell == text.strip().lower() for cell, text in zip(folded, header.written, strict=True))
    skipped = Counter(table.select(**{EMPTY_ROWS: empty.sum(), REPEATED_HEADERS: repeat.sum()}).row(0, named=True))
    table, checks = table.filter(~empty & ~repeat), list(header.checks)
    alike = [other for other in sheets if other != title and keys and promise(other)[0] == len(keys)]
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


MAX_CELLS = 200_000_000
CHUNK = 1 << 22
_STATED = re.compile(rb'<dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</c>)')


def check_sheet_sizes(path: Path, name: str) -> None:
    with suppress(BadZipFile), ZipFile(path) as book:
        for part in (part for part in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)):
            with book.open(part) as sheet:
                stated = _STATED.search(head := sheet.read(4096))
                # The stated size also counts cells that are only formatted, which do no harm.
                if stated and _cells(stated[1], int(stated[2])) > MAX_CELLS:
                    _check_filled(head, sheet, name)


def _check_filled(text: bytes, sheet: IO[bytes], name: str) -> None:
    column, row = b"A", 1
    while True:
        for letters, digits in _FILLED.findall(text):
            column, row = max(column, letters, key=lambda each: (len(each), each)), max(row, int(digits))
        if _cells(column, row) > MAX_CELLS:
            raise FairauditError(
                f"A sheet of {name} has values as far as column {column.decode()} and row {row:,}, which spans over "
                f"{MAX_CELLS:,} cells.",
                "Delete the stray value; Ctrl-End goes to it.",
            )
        if not (more := sheet.read(CHUNK)):
            return
        text = text[-200:] + more


def _cells(column: bytes, row: int) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, column, 0) * row
