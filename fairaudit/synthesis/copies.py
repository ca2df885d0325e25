"""The generator `copy`: random oversampling, which is the baseline for the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.protocol import Buckets, Donors, GeneratorInput, check_params


class CopyGenerator:
    """Makes each new row as a copy of a random real row of the same cell."""

    def __init__(
        self, generator_input: GeneratorInput, params: Mapping[str, Any], seed: int, progress: Progress
    ) -> None:
        check_params("copy", params, [])
        self.by_cell = Buckets(generator_input.cells)
        self.width = len(generator_input.encoders)

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """The donors of one new row for each of these cells."""
        return np.repeat(self.by_cell.draw(cells, rng)[:, None], self.width, axis=1)
