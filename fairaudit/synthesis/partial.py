"""A generator that has seen only some of the training rows, so that the others can validate what it makes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairaudit.stats.arrays import Bools, Ints
from fairaudit.synthesis.protocol import Donors, Generator, GeneratorInput


class PartialGenerator:
    """Fits a generator on the rows of an input that are `is_seen`. Its donors point into the whole input."""

    def __init__(self, fit: Callable[[GeneratorInput], Generator], whole: GeneratorInput, is_seen: Bools) -> None:
        # Every cell must have a row to draw from, so one is let in where a cell would have none.
        cells, first_rows = np.unique(whole.cells, return_index=True)
        rows = np.union1d(np.flatnonzero(is_seen), first_rows[~np.isin(cells, whole.cells[is_seen])])
        self.rows = rows.astype(np.int32)
        values = np.asfortranarray(whole.values[rows])
        self.generator = fit(
            replace(whole, values=values, cells=whole.cells[rows], is_favorable=whole.is_favorable[rows])
        )

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """Make one new row for each of these cells."""
        return self.rows[self.generator.draw(cells, rng)]
