"""Reads the Universal Binary JSON that XGBoost writes, so that a model can be checked before XGBoost reads it."""

from io import BytesIO
from typing import Any

import numpy as np

from fairaudit.models.array_checks import DamageError, require

NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def read_ubjson(data: bytes) -> Any:
    """The document, with NumPy arrays for its typed arrays."""
    stream = BytesIO(data)

    def take(size: int) -> bytes:
        require(0 <= size <= len(data) - stream.tell(), "it ends early")
        return stream.read(size)

    def numbers(marker: bytes, count: int) -> Any:
        kind = np.dtype(NUMBERS[marker])
        return np.frombuffer(take(kind.itemsize * count), kind)

    def length(marker: bytes) -> int:
        return int(numbers(marker, 1)[0])

    def array() -> Any:
        marker = take(1)
        if marker == b"$":
            kind = take(1)
            require(take(1) == b"#", "an array has no length")
            return numbers(kind, length(take(1)))
        require(marker == b"#", "an array has no length")
        return [value() for _ in range(length(take(1)))]

    def value() -> Any:
        marker = take(1)
        if marker in NUMBERS:
            return numbers(marker, 1)[0].item()
        if marker in CONSTANTS:
            return CONSTANTS[marker]
        if marker == b"S":
            return take(length(take(1))).decode()
        if marker == b"[":
            return array()
        if marker == b"{":
            return {take(length(key)).decode(): value() for key in iter(lambda: take(1), b"}")}
        raise DamageError("a value is of no known type")

    return value()
