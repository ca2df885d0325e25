"""Measures a workbook's sheets before they are loaded, since one stray cell far out could exhaust the memory."""

import re
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from fairaudit.errors import FairauditError

MAX_CELLS = 200_000_000
CHUNK = 1 << 22
_STATED = re.compile(rb'<dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</c>)')


def check_sheet_sizes(path: Path, name: str) -> None:
    """Refuse a workbook in which some sheet's values span more than MAX_CELLS cells."""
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
