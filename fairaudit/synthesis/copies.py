"""Plain oversampling: the baseline."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.protocol import Buckets, Donors, GeneratorInput, check_params


class CopyGenerator:
    def __init__(
        self, generator_input: GeneratorInput, params: Mapping[str, Any], seed: int, progress: Progress
    ) -> None:
        check_params("copy", params, [])
        self.by_cell = Buckets(generator_input.cells)
        self.width = len(generator_input.encoders)

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        return np.repeat(self.by_cell.draw(cells, rng)[:, None], self.width, axis=1)
