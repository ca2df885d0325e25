"""Divides the training rows into cells, one for each combination of sensitive groups and label."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from fairaudit.audit.result import Values
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import Sample
from fairaudit.stats.arrays import Bools, Ints

MAX_CELLS = 50_000


@dataclass(frozen=True)
class Cells:
    """Arrays over cells are groups by classes. A row that lacks a sensitive value or its label has no cell."""

    of_row: Ints
    groups: list[Values]
    classes: tuple[str, ...]
    is_favorable: Bools
    real: Ints

    def count(self, cells: Ints) -> Ints:
        return np.bincount(cells[cells != MISSING], minlength=self.real.size).reshape(self.real.shape)

    def repeat(self, wanted: Ints) -> Ints:
        """Each cell's number, as many times as rows are wanted in it."""
        return np.repeat(np.arange(wanted.size), wanted.ravel())


def divide_into_cells(training: Sample) -> Cells:
    attributes = {column: groups.present() for column, groups in training.attributes.items()}
    classes = training.label.classes.present()
    parts = [*attributes.values(), classes]
    shape = [len(part.levels) for part in parts]
    if math.prod(shape) > MAX_CELLS:
        raise FairauditError(
            f"The sensitive attributes and the label make {math.prod(shape):,} cells; the limit is {MAX_CELLS:,}.",
            "Name fewer attributes, or group their values with binarize or discretize.",
        )
    has_cell = np.all([part.codes != MISSING for part in parts], axis=0)
    if not has_cell.any():
        raise FairauditError("No training row has both a label and every sensitive value.", "Name fewer attributes.")
    of_row = np.where(has_cell, np.ravel_multi_index([part.codes for part in parts], shape, mode="clip"), MISSING)
    return Cells(
        of_row=of_row,
        groups=[
            dict(zip(attributes, names, strict=True)) for names in product(*(a.levels for a in attributes.values()))
        ],
        classes=classes.levels,
        is_favorable=np.isin(classes.levels, training.label.favorable),
        real=np.bincount(of_row[has_cell], minlength=math.prod(shape)).reshape(-1, shape[-1]),
    )
