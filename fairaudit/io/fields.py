"""Splits lines of delimited text into records and fields, however long a field is.

The `csv` module does nearly all of it, but refuses a field beyond a limit that the whole process shares. That limit
is the calling program's to set, so a record that the module refuses is split here, by the same rules.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

# The text up to a closing quote or the line's end. Within it, a quote is written twice.
_QUOTED_TEXT = re.compile(r'(?:[^"]++|"")*+')


class RecordTooLongError(Exception):
    """A record has more characters than the reader was told to accept."""


class SplitRecord(NamedTuple):
    """One record's fields, and the lines that they came from. A quoted field may span several lines."""

    fields: list[str]
    lines: list[str]


def split_records(
    lines: Iterable[str], separator: str, max_length: int, *, strict: bool = False
) -> Iterator[SplitRecord]:
    """Yield each record of the lines, without the spaces that follow a separator.

    If `strict`, a quote that never closes, or that closes before its field ends, raises `csv.Error`.
    """
    taken: list[str] = []

    def remembered_lines() -> Iterator[str]:
        length = 0
        for line in lines:
            length = length + len(line) if taken else len(line)
            if length >= max_length:
                raise RecordTooLongError
            taken.append(line)
            yield line

    unread = remembered_lines()
    reader = csv.reader(unread, delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        try:
            fields = next(reader)
        except StopIteration:
            return
        except csv.Error:
            fields = _split_record(chain(taken.copy(), unread), separator, strict=strict)
        yield SplitRecord(fields, taken)
        taken = []


def _split_record(lines: Iterator[str], separator: str, *, strict: bool) -> list[str]:
    """The fields of the first record. No line after that record is taken."""
    field_start = re.compile(' *("?)')
    plain_text = re.compile(rf"[^{re.escape(separator)}\r\n]*")
    fields: list[str] = []
    line, position = next(lines), 0
    while True:
        start = _match(field_start, line, position)
        is_quoted, position = bool(start[1]), start.end()
        parts = []
        while is_quoted:
            inside = _match(_QUOTED_TEXT, line, position)
            parts.append(inside[0].replace('""', '"'))
            if inside.end() < len(line):
                position = inside.end() + 1
                break
            next_line = next(lines, None)
            if next_line is None:
                if strict:
                    raise csv.Error("a quote never closes")
                return [*fields, "".join(parts)]
            line, position = next_line, 0
        rest = _match(plain_text, line, position)
        if strict and is_quoted and rest[0]:
            raise csv.Error("text follows a closing quote")
        fields.append("".join(parts) + rest[0])
        if not line.startswith(separator, rest.end()):
            return fields
        position = rest.end() + 1


def _match(pattern: re.Pattern[str], line: str, position: int) -> re.Match[str]:
    found = pattern.match(line, position)
    assert found is not None  # Each of the patterns matches empty text too.
    return found
