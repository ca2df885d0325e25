"""Measures a sheet of an `.xlsx` file before it is loaded, since one stray cell far out could exhaust the memory."""

import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from fairaudit.errors import FairauditError, quoted

MAX_CELLS = 200_000_000
# Past this many cells, a sheet must have a value in one of every MAX_CELLS_PER_VALUE.
MAX_SPARSE_CELLS = 5_000_000
MAX_CELLS_PER_VALUE = 50
CHUNK = 1 << 22
_ROW = re.compile(rb""" r=["'](\d+)""")
_FAR_COLUMN = re.compile(rb""" r=["']([A-Z]{2,3})""")
_FILLED = re.compile(rb""" r=["']([A-Z]{1,3})(\d+)[^>]*(?<!/)>(?!</)""")


class Extent(NamedTuple):
    """At most how many cells a sheet spans, about how many values it has, and whether it may have merged cells."""

    cells: int
    values: int
    has_merges: bool


def check_sheet_size(path: Path, title: str, name: str) -> Extent:
    """Refuse a sheet whose values span too many cells. The size that a sheet states for itself can be wrong."""
    with ZipFile(path) as book:
        part = _sheet_part(book, title)
        extent = _extent(_chunks(book, part))
        # The extent also counts cells that are only formatted, which do no harm.
        if extent.cells > (limit := _limit(extent.values)):
            _check_filled(_chunks(book, part), limit, f"The sheet {quoted(title)} of {name}")
    return extent


def _limit(values: int) -> int:
    return min(MAX_CELLS, max(MAX_SPARSE_CELLS, MAX_CELLS_PER_VALUE * values))


def _sheet_part(book: ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {each.get("name"): link for each in sheets for key, link in each.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.get("Target", "") for each in relations}[links[title]]
    parts = {part.replace("\\", "/").lower(): part for part in book.namelist()}
    return parts[str(PurePosixPath("/xl", target.removeprefix("xl/")))[1:].lower()]


def _chunks(book: ZipFile, part: str) -> Iterator[bytes]:
    """The sheet's XML, in pieces that overlap so that each tag is whole in one."""
    with book.open(part) as sheet:
        text = b""
        while more := sheet.read(CHUNK):
            yield (text := text[-200:] + more)


def _extent(chunks: Iterator[bytes]) -> Extent:
    column, row, values, has_merges = 26, 0, 0, False
    for text in chunks:
        column = max([column, *map(_column_number, set(_FAR_COLUMN.findall(text)))])
        row = max([row, *map(int, _ROW.findall(text))])
        values += text.count(b"c>")
        has_merges = has_merges or b"mergeCell" in text
    return Extent(column * row, values, has_merges)


def _check_filled(chunks: Iterator[bytes], limit: int, sheet: str) -> None:
    rightmost = lowest = ""
    column = row = 0
    for text in chunks:
        for letters, digits in _FILLED.findall(text):
            if _column_number(letters) > column:
                column, rightmost = _column_number(letters), (letters + digits).decode()
            if int(digits) > row:
                row, lowest = int(digits), (letters + digits).decode()
    if column * row > limit:
        corners = " and ".join(dict.fromkeys([rightmost, lowest]))
        raise FairauditError(
            f"{sheet} has values as far out as {corners}, so it spans {column * row:,} cells. The limit for a sheet "
            f"with so many values is {limit:,}.",
            "Delete any stray value there, choose another sheet with --sheet, or export the table as CSV.",
        )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)
