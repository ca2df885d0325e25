"""Weights that make group and label independent (Kamiran and Calders, 2012)."""

import numpy as np

from fairaudit.mitigation.cells import Cells
from fairaudit.stats.arrays import Floats, divide


def cell_weights(cells: Cells, *, balance_classes: bool) -> Floats:
    """Groups by classes. Each group keeps its total weight, shared as the classes are overall, or equally."""
    overall = np.ones(len(cells.classes)) if balance_classes else cells.real.sum(0)
    wanted = overall * (cells.real > 0)
    return np.nan_to_num(
        divide(divide(wanted, wanted.sum(1, keepdims=True)) * cells.real.sum(1, keepdims=True), cells.real)
    )


def row_weights(cells: Cells, weights: Floats) -> Floats:
    """A row in no cell keeps a weight of 1."""
    return np.append(weights.ravel(), 1.0)[cells.of_row]
