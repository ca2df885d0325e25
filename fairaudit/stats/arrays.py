"""Array types, and the arithmetic that keeps an undefined figure undefined."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

PIECE = 1 << 18


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide element by element, with NaN wherever the denominator is zero."""
    top, bottom = np.broadcast_arrays(np.asarray(numerator, float), np.asarray(denominator, float))
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)


def pieces(rows: int) -> Iterator[slice]:
    """Slices that cover this many rows. Working piece by piece keeps temporary arrays small and in the cache."""
    return (slice(start, start + PIECE) for start in range(0, rows, PIECE))


def combine_codes(codes: list[Ints], sizes: list[int]) -> tuple[Ints, Ints]:
    """Number the combinations that occur, in sorted order. Returns each row's number and one row for each number.

    A code runs from -1 to its size less one.
    """
    is_small = math.prod(size + 1 for size in sizes) < 2**31
    combined: Ints = np.zeros(len(codes[0]), np.int32 if is_small else np.int64)
    span = 1
    for column, size in zip(codes, sizes, strict=True):
        if span * (size + 1) >= 2**62:
            combined, examples = _densify(combined, span)
            span = len(examples)
        combined *= size + 1
        combined += column
        combined += 1
        span *= size + 1
    return _densify(combined, span)


def _densify(combined: Ints, span: int) -> tuple[Ints, Ints]:
    if span > max(4 * len(combined), 1024):
        _, examples, dense = np.unique(combined, return_index=True, return_inverse=True)
        return dense, examples
    example_of = np.full(span, -1)
    for piece in pieces(len(combined)):
        example_of[combined[piece]] = np.arange(*piece.indices(len(combined)))
    present = example_of >= 0
    return (np.cumsum(present, dtype=np.int32) - 1)[combined], example_of[present]
