"""Checks the shape of every record in a delimited file.

Polars reads only the fields it needs, so it would shift a ragged row, or join the rows between two stray quotes,
without a word. This pass counts separators as bits, 64 bytes to a word, and returns the few records in doubt.
"""

import mmap
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.stats.arrays import Ints
from fairaudit.threads import on_threads, thread_count

WINDOW = 1 << 23
MAX_RECORD = 64_000_000
MAX_DOUBTFUL = 100_000
QUOTE, NEWLINE, RETURN, SPACE = b'"\n\r '
BYTE_ORDER_MARK = 0xEF
ONE = np.uint64(1)

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]


class IrregularRecord(NamedTuple):
    """A record that needs a closer look, and its position among the file's records."""

    position: int
    text: bytes


class ScreenResult(NamedTuple):
    """How many records a file has, and those of them that need a closer look."""

    records: int
    doubtful: list[IrregularRecord]


class _IrregularError(Exception):
    """The quoting or line ends need a forgiving parser."""


class _RecordShape(NamedTuple):
    separator: int
    width: int
    header: bytes


def screen_records(path: Path, start: int, separator: str, width: int, header: bytes) -> ScreenResult | None:
    """ScreenResult the file from byte `start`. None means that only a forgiving parser can read it.

    A record is doubtful if it has not `width` fields, might be empty, or might repeat the `header` line.
    """
    size, shape = path.stat().st_size, _RecordShape(ord(separator), width, header)
    cuts = _cuts(path, start, size)
    parts = on_threads(partial(_screen, path, shape), cuts[:-1], cuts[1:])
    if len(parts) == 1:
        return parts[0]
    whole = ScreenResult(0, [])
    for part in parts:
        if part is None:
            return _screen(path, shape, start, size)  # A cut may have fallen on a line break inside quotes.
        shifted = [IrregularRecord(whole.records + position, text) for position, text in part.doubtful]
        whole = ScreenResult(whole.records + part.records, whole.doubtful + shifted)
    return whole


def first_window_beyond_ascii(path: Path) -> Bytes | None:
    """The first piece of the file that is not plain ASCII, from which to detect its encoding."""

    def search(start: int, stop: int) -> Bytes | None:
        with path.open("rb") as file:
            windows = (_map_bytes(file, i, min(WINDOW, stop - i))[1] for i in range(start, stop, WINDOW))
            # UTF-16 without a byte order mark shows itself by zero bytes.
            return next((window for window in windows if window.max() > 127 or window[:4].min() == 0), None)

    cuts = _cuts(path, 0, path.stat().st_size)
    found = on_threads(search, cuts[:-1], cuts[1:])
    return next((window for window in found if window is not None), None)


def _cuts(path: Path, start: int, size: int) -> list[int]:
    """Line starts that share the file among the cores, with its two ends."""
    parts = min(thread_count(), (size - start) // (2 * WINDOW) + 1)
    cuts = {start, size}
    with path.open("rb") as file:
        for part in range(1, parts):
            file.seek(start + (size - start) * part // parts)
            if file.readline(MAX_RECORD).endswith(b"\n"):
                cuts.add(file.tell())
    return sorted(cuts) if size > start else [start, start]


def _screen(path: Path, shape: _RecordShape, start: int, stop: int) -> ScreenResult | None:
    records = 0
    doubtful: list[IrregularRecord] = []
    try:
        for window, ends, separators in _windows(path, start, stop, shape.separator):
            starts = np.concatenate([[0], ends[:-1] + 1])
            odd = separators != shape.width - 1
            odd[_possible_filler(window, starts, ends, shape)] = True
            doubtful += [
                IrregularRecord(records + i, window[starts[i] : ends[i]].tobytes())
                for i in np.flatnonzero(odd).tolist()
            ]
            records += len(ends)
            if len(doubtful) > MAX_DOUBTFUL:
                return None
    except _IrregularError:
        return None
    return ScreenResult(records, doubtful)


def _windows(path: Path, start: int, stop: int, separator: int) -> Iterator[tuple[Bytes, Ints, Ints]]:
    length = WINDOW
    with path.open("rb") as file:
        while start < stop:
            mapped, window = _map_bytes(file, start, min(length, stop - start))
            is_last = start + len(window) == stop
            if is_last and window[-1] != NEWLINE:
                window = np.append(window, np.uint8(NEWLINE))
            ends, separators = _record_ends(window, separator, has_quotes=mapped.find(b'"') >= 0)
            if len(ends):
                yield window, ends, separators
                start, length = start + int(ends[-1]) + 1, WINDOW
            elif is_last or length >= MAX_RECORD:
                raise _IrregularError
            else:
                length *= 4


def _map_bytes(file: BinaryIO, offset: int, length: int) -> tuple[mmap.mmap, Bytes]:
    """A piece of the file, mapped on its own so that memory stays flat. The map may start a little earlier."""
    slack = offset % mmap.ALLOCATIONGRANULARITY
    mapped = mmap.mmap(file.fileno(), length + slack, access=mmap.ACCESS_READ, offset=offset - slack)
    return mapped, np.frombuffer(mapped, np.uint8)[slack:]


def _record_ends(window: Bytes, separator: int, *, has_quotes: bool) -> tuple[Ints, Ints]:
    """Where each whole record ends, and how many separators it has outside quotes."""
    separators, newlines = _bits(window, separator), _bits(window, NEWLINE)
    if has_quotes:
        quotes = _bits(window, QUOTE)
        inside = _inside_quotes(quotes)
        boundary = separators | newlines | quotes
        after_boundary = _shift_up(boundary)
        after_boundary[0] |= ONE
        stray = (quotes & inside & ~after_boundary) | (
            _shift_up(quotes & ~inside) & ~(boundary | _bits(window, RETURN))
        )
        # The bit past the window's end belongs to a record that the next window reads again.
        stray[len(window) // 64] &= (ONE << np.uint64(len(window) % 64)) - ONE
        if stray.any():
            raise _IrregularError
        separators &= ~inside
        newlines &= ~inside
    seen = np.cumsum(np.bitwise_count(separators), dtype=np.int32)
    ends, counts = [], []
    word = np.flatnonzero(newlines != 0)
    remaining = newlines[word]
    while len(word):
        below = (remaining - ONE) & ~remaining
        ends.append(word * 64 + np.bitwise_count(below))
        counts.append(seen[word] - np.bitwise_count(separators[word] & ~below))
        remaining &= remaining - ONE
        word, remaining = word[remaining != 0], remaining[remaining != 0]
    if not ends:
        return word, word
    if len(ends) == 1:
        return ends[0], np.diff(counts[0], prepend=0)
    # Both rise through the window, so sorting them apart keeps them paired.
    every_end, every_count = (np.sort(np.concatenate(parts), kind="stable") for parts in (ends, counts))
    return every_end, np.diff(every_count, prepend=0)


def _bits(window: Bytes, byte: int) -> Words:
    padded = np.zeros((len(window) // 64 + 1) * 8, np.uint8)
    packed = np.packbits(window == byte, bitorder="little")
    padded[: len(packed)] = packed
    return padded.view("<u8")


def _shift_up(words: Words) -> Words:
    shifted = words << ONE
    shifted[1:] |= words[:-1] >> np.uint64(63)
    return shifted


def _inside_quotes(quotes: Words) -> Words:
    """A running parity of the quotes: set from each opening quote up to its closing one."""
    inside = quotes.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(distance)
    open_at_end = np.bitwise_xor.accumulate(inside >> np.uint64(63))
    inside[1:] ^= -open_at_end[:-1]
    return inside


def _possible_filler(window: Bytes, starts: Ints, ends: Ints, shape: _RecordShape) -> Ints:
    blank = np.zeros(256, bool)
    blank[[shape.separator, QUOTE, SPACE, RETURN, NEWLINE, ord("\t")]] = True
    is_suspect_start = blank.copy()
    header = shape.header
    is_suspect_start[[BYTE_ORDER_MARK, *header[:1].lower(), *header[:1].upper()]] = True
    suspects = np.flatnonzero(is_suspect_start.take(window.take(starts)))
    if not len(suspects):
        return suspects
    first, last = starts[suspects], ends[suspects]
    # A few bytes are enough to clear nearly every ordinary record.
    empty, repeat = np.ones(len(suspects), bool), np.ones(len(suspects), bool)
    for offset in range(6):
        byte = window[np.minimum(first + offset, last)]
        empty &= blank[byte] & blank[window[first + (last - first) * (offset + 1) // 7]]
        if offset < len(header):
            repeat &= (byte | 0x20) == (header[offset] | 0x20)
        if not (empty.any() or repeat.any()):
            break
    return suspects[empty | repeat | (window[first] == BYTE_ORDER_MARK)]
