"""Opens CSV and its relatives as a lazy table of text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.errors import FairauditError, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.fields import RecordTooLongError, SplitRecord, split_records
from fairaudit.io.header import Header, find_header
from fairaudit.io.margins import TOTAL, read_footer
from fairaudit.io.records import MAX_RECORD, first_window_beyond_ascii, screen_records
from fairaudit.io.tempfiles import TemporaryFolder

SEPARATORS = ",;\t|"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
HEAD_LINES = 200
POSITION = "_fairaudit_position"
ENCODING_SAMPLE = 20_000
_SEP_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LONE_RETURN = re.compile(rb"\r(?!\n)")
# A last line that is added to the file. A quote that never closes shows itself by swallowing it.
_SENTINEL = "\x01end\x01"


class Delimited(NamedTuple):
    """An opened text file: its rows, its separator, the filler rows that were skipped, and what was noticed."""

    frame: pl.LazyFrame
    separator: str
    skipped: Counter[str]
    checks: list[InputCheck]


def open_delimited(
    path: Path, name: str, dataset: Dataset, wanted: Collection[str], temporary_folder: TemporaryFolder
) -> Delimited:
    """Find the file's encoding, separator and header, and open its rows.

    A regular UTF-8 file is read where it lies. Any other is first copied to a regular one in `temporary_folder`.
    """
    encoding = dataset.encoding or _detect_encoding(path, name)
    try:
        encoding = codecs.lookup(encoding).name
        is_utf8 = encoding in ("utf-8", "utf-8-sig", "ascii")
        with path.open(encoding="utf-8-sig" if is_utf8 else encoding, newline="") as file:
            lines = list(islice(_lines(file), HEAD_LINES))
            separator = find_separator(lines, dataset.separator)
            rows, line_counts = [], [0]
            for record in _split(lines, separator):
                rows.append(record.fields)
                line_counts.append(line_counts[-1] + len(record.lines))
            header = find_header(rows, dataset.columns, wanted, name)
            above = lines[: line_counts[header.first_data_row]]
            checks = list(header.checks)
            if not is_utf8:
                checks.append(note("encoding", f"Read the text as {encoding}; --encoding chooses another."))
            header_line = header.written[0] if header.row is None else lines[line_counts[header.row]]
            is_plain = is_utf8 and separator != " "
            scanned = _scan_in_place(path, above, separator, header, header_line) if is_plain else None
            if scanned is None:
                file.seek(0)
                skipped: Counter[str] = Counter()
                records = _records(file, len(above), separator, header, name, skipped)
                scanned = _scan_rewritten(records, header, temporary_folder, skipped, checks), skipped
    except (UnicodeError, LookupError) as error:
        raise FairauditError(
            f"{name} cannot be read as {encoding} text.", "Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    except RecordTooLongError as error:
        raise FairauditError(
            f"{name} has a row of over {MAX_RECORD:,} characters.", "Is it a table, and does every quote close?"
        ) from error
    return Delimited(scanned[0], separator, scanned[1], checks)


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_RECORD):
        if len(line) == MAX_RECORD:
            raise RecordTooLongError
        yield line


def _detect_encoding(path: Path, name: str) -> str:
    # The first accent can be anywhere, and ASCII tells a detector nothing.
    window = first_window_beyond_ascii(path)
    if window is None:
        return "utf-8"
    import chardet

    start = max(int((window > 127).argmax()) - 200, 0) // 4 * 4
    sample = window[start : start + ENCODING_SAMPLE].tobytes()
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=False)["encoding"]
    if encoding is None:
        raise FairauditError(f"{name} is not a text file.", "Give it its true extension, or export it as CSV.")
    return encoding


def find_separator(lines: list[str], given: str | None) -> str:
    """The separator that the user has `given`, or else the one that these first lines appear to use."""
    if given is not None:
        separator = SEPARATOR_NAMES.get(given.casefold(), given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise FairauditError(f"The separator {quoted(given)} is not usable.", "Give one character, or `tab`.")
        return separator
    if lines and (announced := _SEP_LINE.fullmatch(lines[0].rstrip("\r\n"))):
        return announced[1]
    filled = [line for line in lines if line.strip()]
    common = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in filled) >= len(filled)]
    if len(common) > 1 and filled:
        import clevercsv

        sample = "".join(line[:5000] for line in filled[:40]).replace("\x00", "")
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=common)
        return dialect.delimiter if dialect and dialect.delimiter else common[0]
    if common:
        return common[0]
    widths = Counter(len(line.split()) for line in filled).most_common(1)
    return " " if widths and widths[0][0] > 1 and widths[0][1] > 0.9 * len(filled) else ","


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[SplitRecord]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return split_records(lines, separator, MAX_RECORD, strict=strict)


def _scan(path: Path, names: list[str], **options: Any) -> pl.LazyFrame:
    schema = dict.fromkeys(names, pl.String)
    return pl.scan_csv(path, has_header=False, schema=schema, glob=False, raise_if_empty=False, **options)


def _scan_in_place(
    path: Path, above: list[str], separator: str, header: Header, header_line: str
) -> tuple[pl.LazyFrame, Counter[str]] | None:
    """Scan the file as it lies, if every record is regular or mere filler."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
        file.seek(max(file.seek(0, io.SEEK_END) - (1 << 16), 0))
        last_line = file.read().rstrip(f'{separator}" \t\r\n'.encode()).rpartition(b"\n")[2].decode(errors="replace")
    if _LONE_RETURN.search(head.rstrip(b"\r")) or TOTAL.fullmatch(
        last_line.lstrip(f'{separator}" ').partition(separator)[0].strip('" ')
    ):
        return None
    start = len("".join(above).encode())
    if head.startswith(codecs.BOM_UTF8):
        start += len(codecs.BOM_UTF8)
    screen = screen_records(path, start, separator, len(header.names), header_line.rstrip("\r\n").encode())
    if screen is None or not screen.records:
        return None
    filler = {}
    for position, text in screen.doubtful:
        lines = io.StringIO(text.decode("utf-8-sig"), newline="")
        rows = [record.fields for record in _split(lines, separator)] or [[]]
        kind = header.filler(rows[0])
        if len(rows) > 1 or len(rows[0]) > len(header.names) or not (kind or len(rows[0]) == len(header.names)):
            return None
        if kind:
            filler[position] = kind
    if 0 in filler:
        return None  # Polars treats blank lines at the very start differently from later ones.
    frame = _scan(path, header.names, separator=separator, skip_lines=len(above), missing_columns="insert")
    if filler:
        frame = frame.with_row_index(POSITION).filter(~pl.col(POSITION).is_in(list(map(int, filler)))).drop(POSITION)
    return frame, Counter(filler.values())


def _scan_rewritten(
    records: Iterator[list[str]],
    header: Header,
    temporary_folder: TemporaryFolder,
    skipped: Counter[str],
    checks: list[InputCheck],
) -> pl.LazyFrame:
    """Copy the records to a regular UTF-8 file, without a last row of totals."""
    head = list(islice(records, HEAD_LINES))
    with temporary_folder.file("regular.csv") as path, path.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL)
        before = last = None
        for row in chain(head, records):
            if last:
                writer.writerow(last)
            before, last = last, row
        above = [row for row in head if row is not last and row is not before] + ([before] if before else [])
        if last and not read_footer(last, above, skipped, checks):
            writer.writerow(last)
    return _scan(path, header.names, null_values=[""])


def _records(
    file: TextIO, skip: int, separator: str, header: Header, name: str, skipped: Counter[str]
) -> Iterator[list[str]]:
    """The rows of data, up to the first ragged one. Filler is counted in `skipped`."""
    width = len(header.names)
    line = skip + 1
    for row, lines in _split(chain(islice(_lines(file), skip, None), [_SENTINEL]), separator):
        if row == [_SENTINEL]:
            return
        if (row and _SENTINEL in row[-1]) or (len(lines) > 1 and not _is_well_quoted(lines, separator)):
            break
        if kind := header.filler([cell.lstrip("\ufeff") for cell in row[:1]] + row[1:]):
            skipped[kind] += 1
        elif len(row) == width or (len(row) == width - 1 and not header.written[-1].strip()):
            yield row + [""] * (width - len(row))
        else:
            found = "1 field" if len(row) == 1 else f"{len(row)} fields"
            raise FairauditError(
                f"Line {line:,} of {name} has {found}, but the table has {width}.",
                f"Repair or remove that line. A value that holds {separator!r} needs double quotes around it.",
            )
        line += len(lines)
    raise FairauditError(
        f"Line {line:,} of {name} opens a quote that never closes.", "Close it, or export the file again in full."
    )


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """Loose quotes do no harm within a line, but two of them on different lines would join every row between."""
    try:
        list(_split(lines, separator, strict=True))
    except csv.Error:
        return False
    return True
