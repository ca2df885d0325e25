"""Plain oversampling: the baseline."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.protocol import Buckets, Donors, Material, check_params


class Copies:
    def __init__(self, material: Material, params: Mapping[str, Any], seed: int, progress: Progress) -> None:
        check_params("copy", params, [])
        self.by_cell = Buckets(material.cells)
        self.width = len(material.coders)

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        return np.repeat(self.by_cell.draw(cells, rng)[:, None], self.width, axis=1)
