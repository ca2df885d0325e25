"""Finds the table among a sheet's cells: its header, its rows, and the totals and notes under it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from fairaudit.errors import listing
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.header import EMPTY_ROWS, REPEATED_HEADERS, Header, find_header
from fairaudit.io.margins import FOOTNOTES, TOTAL, is_footnote, read_footer
from fairaudit.io.sheet_cells import Cells, Merge
from fairaudit.numerals import is_number

HEAD_ROWS = 200
MAX_NOTES = 30
SENTENCE_WORDS = 4
HEADINGS = "headings within the table"


class SheetTable(NamedTuple):
    """A sheet's table as text, the filler rows that were skipped, and what was noticed."""

    rows: pl.DataFrame
    skipped: Counter[str]
    checks: list[InputCheck]


def first_rows(texts: pl.DataFrame) -> list[tuple[str, ...]]:
    """The rows among which a header is looked for."""
    return texts.head(HEAD_ROWS).fill_null("").rows()


def find_table(cells: Cells, given: Sequence[str], wanted: Collection[str], source: str) -> SheetTable:
    """Read the sheet's table. `given` and `wanted` are as for `find_header`."""
    header = _find_header(cells, given, wanted, source)
    start, skipped, checks = header.first_data_row, Counter[str](), list(header.checks)
    # Totals and notes are told before merged ranges are filled, while a note is still one cell.
    end = start + _body_height(cells.texts.slice(start), header, skipped, checks)
    texts = _without_spanning_rows(cells, start, end, skipped)
    empty = pl.all_horizontal(pl.nth(i).fill_null("").str.strip_chars() == "" for i in range(texts.width))
    repeat = pl.all_horizontal(
        pl.nth(i).fill_null("").str.strip_chars().str.to_lowercase() == text.strip().lower()
        for i, text in enumerate(header.written)
    )
    is_empty, is_repeat = texts.select(empty=empty, repeat=repeat & ~empty)
    skipped.update({EMPTY_ROWS: int(is_empty.sum()), REPEATED_HEADERS: int(is_repeat.sum())})
    texts = texts.filter(~is_empty & ~is_repeat)
    columns = [
        column.alias(name)
        for column, name, written in zip(texts, header.names, header.written, strict=True)
        if written.strip() or column.count()
    ]
    return SheetTable(pl.DataFrame(columns), +skipped, checks)


def _find_header(cells: Cells, given: Sequence[str], wanted: Collection[str], source: str) -> Header:
    """A merged title counts as one cell. Names that are merged downwards make their last row the header."""
    header = find_header(first_rows(cells.texts), given, wanted, source)
    row = header.row
    if row is None or not (bottoms := [each.bottom for each in cells.merges if each.top <= row <= each.bottom]):
        return header
    rows = first_rows(_filled(cells.texts, cells.merges))
    last = min(max(bottoms), len(rows) - 1)
    return find_header([*[("",) * cells.texts.width] * last, *rows[last:]], given, wanted, source)


def _filled(texts: pl.DataFrame, merges: Sequence[Merge]) -> pl.DataFrame:
    """The cells, with the value of each merged range in all of it."""
    if not merges:
        return texts
    columns = [column.to_list() for column in texts]
    for top, left, bottom, right in merges:
        for column in columns[left : right + 1]:
            column[top : bottom + 1] = [columns[left][top]] * (bottom - top + 1)
    return pl.DataFrame(columns, schema=texts.schema, orient="col")


def _without_spanning_rows(cells: Cells, start: int, end: int, skipped: Counter[str]) -> pl.DataFrame:
    """The filled rows from `start` to `end`, less two kinds that would be taken for people.

    One range across every column is a heading. Rows that are merged alike in every column are one tall row.
    """
    by_rows: dict[tuple[int, int], list[Merge]] = defaultdict(list)
    for merge in cells.merges:
        by_rows[merge.top, merge.bottom].append(merge)
    merges, headings = [], []
    for (top, _), alike in by_rows.items():
        if sum(each.right - each.left + 1 for each in alike) < cells.texts.width:
            merges += alike
        elif len(alike) > 1 or cells.texts.width == 1:
            merges += [each._replace(bottom=top) for each in alike]
        elif start <= top < end:
            headings.append(top - start)
    skipped[HEADINGS] += len(headings)
    return _filled(cells.texts, merges)[start:end].filter(~pl.int_range(pl.len()).is_in(headings))


def _body_height(body: pl.DataFrame, header: Header, skipped: Counter[str], checks: list[InputCheck]) -> int:
    """How many rows stand above the total and the notes, if there are any."""
    is_filled = body.select(pl.any_horizontal(pl.all().str.strip_chars().str.len_bytes() > 0)).to_series()
    filled = is_filled.arg_true().to_list()
    height = body.height
    if notes := _notes(body, filled, header):
        height, filled = filled[-len(notes)], filled[: -len(notes)]
        skipped[FOOTNOTES] += len(notes)
        checks.append(note("skipped_lines", f"Skipped under the table: {listing(notes, 3)}.", mentions="any_values"))
    if len(filled) > 1:
        above = (row for row in first_rows(body[filled[:-2][:HEAD_ROWS]]) if not header.filler(row))
        before, last = first_rows(body[filled[-2:]])
        if read_footer(last, [*above, before], skipped, checks):
            return int(filled[-1])
    return height


def _notes(body: pl.DataFrame, filled: list[int], header: Header) -> list[str]:
    """The last rows, if each is one text that is no value of its column, and the first shows that it is a note."""
    lone: list[tuple[int, int, str]] = []
    for row in reversed(filled[1:][-MAX_NOTES:]):
        cells = [(i, cell.strip()) for i, cell in enumerate(body.row(row)) if cell and cell.strip()]
        is_labelled = len(cells) == 2 and cells[0][1].endswith(":") and not is_number(cells[1][1])
        if body.width == 1 or not (len(cells) == 1 or is_labelled):
            break
        lone.insert(0, (row, cells[0][0], " ".join(text for _, text in cells)))
    notes: list[str] = []
    for row, place, text in lone:
        values = body.to_series(place).head(lone[0][0]).drop_nulls().str.strip_chars()
        is_outside = values.is_empty() and not header.written[place].strip()
        if not is_outside and (
            is_number(text) or TOTAL.fullmatch(text) or text.lower() in values.str.to_lowercase().to_list()
        ):
            notes = []
            continue
        is_set_off = filled[filled.index(row) - 1] < row - 1
        is_sentence = text.count(" ") + 1 >= SENTENCE_WORDS and (values.str.count_matches(" ") < text.count(" ")).all()
        if notes or is_outside or is_set_off or is_sentence or is_footnote([text], []):
            notes.append(text)
    return notes
