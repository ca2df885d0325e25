"""How many rows each cell lacks. A plan knows nothing of where the rows will come from."""

import numpy as np

from fairaudit.mitigation.cells import Cells
from fairaudit.stats.arrays import Ints


def equal_plan(cells: Cells) -> Ints:
    """Every cell as large as the largest."""
    return cells.real.max() - cells.real


def fillable(cells: Cells, wanted: Ints) -> Ints:
    """No rows are invented for an empty cell."""
    return np.where(cells.real > 0, wanted, 0)
