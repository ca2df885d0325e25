"""What every kind of constraint shares: its interface, and the test that tells a rule from a coincidence."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from fairaudit.config.entries import ConstraintKind
from fairaudit.stats.arrays import Bools, Floats, Ints

# The chance that unrelated columns show any constraint of one kind.
SIGNIFICANCE = 0.001
# Real tables have typing mistakes. A constraint may be broken by this share of the rows,
MAX_EXCEPTIONS = 0.002
# if that is also at most this share of the rows that would break it by chance.
MAX_EXCEPTIONS_OF_EXPECTED = 0.01

# Gives the values of the column at a position, with NaN for an empty cell, days for a date and codes for categories.
Values = Callable[[int], Floats]


class Constraint(Protocol):
    """A rule among some columns, which are named by their positions."""

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""

    @property
    def columns(self) -> tuple[int, ...]:
        """The columns that it is about."""

    def broken(self, values: Values) -> Bools:
        """Which rows break it."""


def is_beyond_chance(expected: Floats | float, observed: Floats | Ints | int, rows: int, tests: float) -> Bools:
    """Whether so few of the rows break a rule that it is no coincidence among so many `tests`.

    `expected` rows would break it if its columns were unrelated, so none does with a chance of about exp(-expected).
    """
    is_rare = np.asarray(observed) <= np.minimum(MAX_EXCEPTIONS * rows, MAX_EXCEPTIONS_OF_EXPECTED * expected)
    return is_rare & (np.asarray(expected) >= math.log(max(tests, 1) / SIGNIFICANCE))
