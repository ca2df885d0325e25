"""What every generator is given, and what it gives back.

A generator never makes up a value. For each column of a new row it names a donor: the training row whose value goes
there. So types, spellings, ranges and nulls are those of the input, and preprocessing treats the row as a real one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.errors import FairauditError, quoted, suggestion
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Bools, Hashes, Ints

Donors = NDArray[np.int32]


@dataclass(frozen=True)
class GeneratorInput:
    """Training rows in their original form, without identifiers and free text.

    The first `fixed` columns decide a row's cell, so they share one donor from that cell. `is_kept` marks the columns
    that preprocessing does not drop; two rows that agree in those are copies. `values` is read a column at a time, so
    it is fastest in column-major order. A column in `determinants` will be given that other column's donor, so a
    generator need not draw it.
    """

    encoders: tuple[ColumnEncoder, ...]
    values: Matrix
    fixed: int
    is_kept: Bools
    cells: Ints
    is_favorable: Bools
    determinants: Mapping[int, int] = field(default_factory=dict)

    def gather(self, donors: Donors) -> Matrix:
        """The encoded values of the new rows that these donors make."""
        values = np.empty(donors.shape, np.float32, order="F")
        for i, real in enumerate(self.values.T):
            values[:, i] = real[donors[:, i]]
        return values

    def row_hashes(self, values: Matrix) -> Hashes:
        """Hash each row's kept columns, to find copies."""
        return summed_hashes(values, np.flatnonzero(self.is_kept).tolist())

    def copies_one_row(self, donors: Donors) -> Bools:
        """Which new rows equal a real row that no other real row equals, and so could point to a person."""
        if not len(donors) or not len(self._unique_hashes):
            return np.zeros(len(donors), bool)
        hashes = self.row_hashes(self.gather(donors))
        return self._unique_hashes.take(np.searchsorted(self._unique_hashes, hashes), mode="clip") == hashes

    @cached_property
    def _unique_hashes(self) -> Hashes:
        hashes, repeats = np.unique(self.row_hashes(self.values), return_counts=True)
        return hashes[repeats == 1]


def summed_hashes(values: Matrix, columns: Iterable[int]) -> Hashes:
    """Hash these columns of each row. It is a sum of `column_hash`, so a column can be subtracted again."""
    hashes = np.zeros(len(values), np.uint64)
    for column in columns:
        hashes += column_hash(values[:, column], column)
    return hashes


def column_hash(values: Matrix, column: int) -> Hashes:
    """Hash the values of the column at this position."""
    # Adding zero turns -0.0 into 0.0.
    hashes = (values + np.float32(0)).view(np.uint32).astype(np.uint64)
    hashes[np.isnan(values)] = 0xFFFFFFFF
    hashes |= np.uint64((column + 1) << 32)
    for _ in range(2):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


class Generator(Protocol):
    """A fitted generator of synthetic rows."""

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """Make one new row for each of these cells, as a donor for each column of the input. No cell is empty."""


class GeneratorFactory(Protocol):
    """What a generator's entry names: a class or function that fits a `Generator` on training rows."""

    def __call__(
        self, generator_input: GeneratorInput, params: Mapping[str, Any], seed: int, progress: Progress
    ) -> Generator:
        """Fit a generator with the user's `params`."""


class Buckets:
    """Rows sorted by a small whole number, to draw a random one with a given number."""

    def __init__(self, keys: Ints, rows: Ints | None = None, size: int = 0) -> None:
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
        self.rows = (order if rows is None else rows[order]).astype(np.int32)
        self.sizes = np.bincount(keys, minlength=size)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def draw(self, keys: Ints, rng: np.random.Generator) -> Donors:
        """For each key, a random row that has it."""
        return self.rows[self.starts[keys] + (rng.random(len(keys)) * self.sizes[keys]).astype(np.int64)]


def check_params(generator: str, params: Mapping[str, Any], known: list[str]) -> None:
    """Refuse a parameter that the generator does not know."""
    for name in params:
        if name not in known:
            raise FairauditError(
                f"The generator {generator} has no parameter {quoted(name)}.",
                suggestion(name, known) if known else "It takes none.",
            )
