"""The strategy `reweigh`: weights that make group and label independent (Kamiran and Calders, 2012)."""

import numpy as np

from fairaudit.data.columns import MISSING
from fairaudit.mitigation.cells import Cells
from fairaudit.mitigation.strategies import StrategyInput, TrainingChange
from fairaudit.stats.arrays import Floats, divide


def reweigh(given: StrategyInput) -> TrainingChange:
    """Give each row its cell's weight. A row in no cell keeps a weight of 1."""
    cells = given.cells
    by_cell = _cell_weights(cells, balance_classes=given.settings.balance_classes).ravel()
    return given.weight_rows(np.where(cells.of_row == MISSING, 1.0, by_cell[cells.of_row]))


def _cell_weights(cells: Cells, *, balance_classes: bool) -> Floats:
    """The weight of a row in each cell, shaped like `cells.real`.

    Each group keeps its total weight. That is shared among its classes as the classes are overall, or equally.
    """
    overall = np.ones(len(cells.classes)) if balance_classes else cells.real.sum(axis=0)
    present = np.where(cells.real > 0, overall, 0)
    class_shares = divide(present, present.sum(axis=1, keepdims=True))
    group_sizes = cells.real.sum(axis=1, keepdims=True)
    return np.nan_to_num(divide(class_shares * group_sizes, cells.real))
