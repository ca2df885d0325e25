"""Checks the shape of every record in a delimited file.

Polars reads only the fields it needs, so it would shift a ragged row, or join the rows between two stray quotes,
without a word. This pass counts separators as bits, 64 bytes to a word, and returns the few records in doubt.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.stats.arrays import Ints

WINDOW = 1 << 20
MAX_RECORD = 1 << 26
MAX_DOUBTFUL = 100_000
QUOTE, NEWLINE, RETURN, SPACE = b'"\n\r '
ONE = np.uint64(1)

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]


class Doubtful(NamedTuple):
    position: int
    text: bytes


class Screen(NamedTuple):
    records: int
    doubtful: list[Doubtful]


class _IrregularError(Exception):
    """The quoting or line ends need a forgiving parser."""


def screen_records(path: Path, start: int, separator: str, width: int, header: bytes) -> Screen | None:
    """Screen the file from byte `start`. None means that only a forgiving parser can read it.

    A record is doubtful if it has not `width` fields, might be empty, or might repeat the `header` line.
    """
    records = 0
    doubtful: list[Doubtful] = []
    try:
        for window, ends, separators in _windows(path, start, ord(separator)):
            starts = np.concatenate([[0], ends[:-1] + 1])
            odd = (separators != width - 1) | _might_be_filler(window, starts, ends, ord(separator), header)
            doubtful += [Doubtful(records + at, window[starts[at] : ends[at]].tobytes()) for at in np.flatnonzero(odd)]
            records += len(ends)
            if len(doubtful) > MAX_DOUBTFUL:
                return None
    except _IrregularError:
        return None
    return Screen(records, doubtful)


def mapped_windows(path: Path) -> Iterator[Bytes]:
    """The file in pieces, each mapped on its own so that memory stays flat."""
    size = path.stat().st_size
    with path.open("rb") as file:
        for offset in range(0, size, 8 * WINDOW):
            yield _map(file.fileno(), offset, min(8 * WINDOW, size - offset))


def _map(descriptor: int, offset: int, length: int) -> Bytes:
    slack = offset % mmap.ALLOCATIONGRANULARITY
    mapped = mmap.mmap(descriptor, length + slack, access=mmap.ACCESS_READ, offset=offset - slack)
    return np.frombuffer(mapped, np.uint8)[slack:]


def _windows(path: Path, start: int, separator: int) -> Iterator[tuple[Bytes, Ints, Ints]]:
    size, length = path.stat().st_size, WINDOW
    with path.open("rb") as file:
        while start < size:
            window = _map(file.fileno(), start, min(length, size - start))
            is_last = start + len(window) == size
            if is_last and window[-1] != NEWLINE:
                window = np.append(window, np.uint8(NEWLINE))
            ends, separators = _record_ends(window, separator)
            if len(ends):
                yield window, ends, separators
                start, length = start + int(ends[-1]) + 1, WINDOW
            elif is_last or length >= MAX_RECORD:
                raise _IrregularError
            else:
                length *= 4


def _record_ends(window: Bytes, separator: int) -> tuple[Ints, Ints]:
    """Where each whole record ends, and how many separators it has outside quotes."""
    separators, newlines, quotes = (_bits(window, byte) for byte in (separator, NEWLINE, QUOTE))
    if quotes.any():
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


def _might_be_filler(window: Bytes, starts: Ints, ends: Ints, separator: int, header: bytes) -> NDArray[np.bool_]:
    blank = np.zeros(256, bool)
    blank[[separator, QUOTE, SPACE, RETURN, NEWLINE, ord("\t")]] = True
    telling = blank.copy()
    opening = header.removeprefix(b"\xef\xbb\xbf")[:1]
    telling[[0xEF, *opening.lower(), *opening.upper()]] = True
    suspects = np.flatnonzero(telling[window[starts]])
    first, last = starts[suspects], ends[suspects]
    # A few bytes are enough to clear nearly every ordinary record.
    empty, repeat = np.ones(len(suspects), bool), np.full(len(suspects), bool(header))
    for offset in range(6):
        byte = window[np.minimum(first + offset, last)]
        empty &= blank[byte] & blank[window[np.clip(last - 1 - offset, first, last)]]
        empty &= blank[window[first + (last - first) * offset // 6]]
        if offset < len(header):
            repeat &= (byte | 0x20) == (header[offset] | 0x20)
    filler = np.zeros(len(starts), bool)
    filler[suspects] = empty | repeat | (window[first] == 0xEF)
    return filler
