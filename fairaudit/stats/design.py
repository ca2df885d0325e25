"""A regression's design matrix, kept as codes and numbers, so that a category costs no column of zeros and ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, Ints

SINGULAR = 1e-10
ESTIMABLE = 1e-5


class Factor(NamedTuple):
    """A categorical column: each row's code, out of so many `levels`."""

    codes: Ints
    levels: int


class Design:
    """One term for each level of each factor, and then one for each row of `numbers`.

    Rows that agree in every factor share a pattern, and sums over the factors' terms are taken by pattern.
    """

    def __init__(self, factors: Sequence[Factor], numbers: Floats) -> None:
        self.numbers = numbers
        self.starts = np.cumsum([0, *(factor.levels for factor in factors)])
        self.terms = int(self.starts[-1]) + len(numbers)
        self.pattern, self.patterns = np.zeros(numbers.shape[1], np.intp), 1
        for codes, levels in factors:
            self.pattern, self.patterns = _renumbered(self.pattern * levels + codes, self.patterns * levels)
        example = np.zeros(self.patterns, np.intp)
        example[self.pattern] = np.arange(len(self.pattern))
        self.factors = [Factor(codes[example].astype(np.intp), levels) for codes, levels in factors]

    def times(self, coefficients: Floats) -> Floats:
        """X b."""
        parts = [coefficients[start + factor.codes] for start, factor in zip(self.starts, self.factors, strict=False)]
        return np.sum(parts, axis=0)[self.pattern] + coefficients[self.starts[-1] :] @ self.numbers

    def sums(self, values: Floats) -> Floats:
        """X' v."""
        by_pattern = np.bincount(self.pattern, values, self.patterns)
        by_level = (np.bincount(codes, by_pattern, levels) for codes, levels in self.factors)
        return np.concatenate([*by_level, self.numbers @ values])

    def gram(self, weights: Floats) -> Floats:
        """X' W X."""
        gram, starts = np.zeros((self.terms, self.terms)), self.starts
        by_pattern = np.bincount(self.pattern, weights, self.patterns)
        for i, (codes, levels) in enumerate(self.factors):
            for j, other in enumerate(self.factors[: i + 1]):
                table = np.bincount(codes * other.levels + other.codes, by_pattern, levels * other.levels)
                gram[starts[i] : starts[i + 1], starts[j] : starts[j + 1]] = table.reshape(levels, other.levels)
        for term, column in enumerate(self.numbers, int(starts[-1])):
            gram[term] = self.sums(weights * column)
        return np.tril(gram) + np.tril(gram, -1).T


def _renumbered(codes: Ints, count: int) -> tuple[Ints, int]:
    """Leave out the codes that do not occur, once they could outnumber the rows."""
    if count <= len(codes) // 8:
        return codes, count
    present, codes = np.unique(codes, return_inverse=True)
    return codes, len(present)


class Information:
    """The generalized inverse of a Gram matrix, and the directions in which the data says nothing."""

    def __init__(self, gram: Floats) -> None:
        diagonal = np.diag(gram)
        self.scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
        scales = np.outer(self.scale, self.scale)
        values, vectors = np.linalg.eigh(gram / scales)
        kept = values > SINGULAR
        self.unseen = vectors[:, ~kept]
        self.inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T / scales

    def is_estimable(self, contrasts: Floats) -> Bools:
        """Which of these combinations of the coefficients the data determines."""
        scaled = contrasts / self.scale
        return np.linalg.norm(scaled @ self.unseen, axis=1) <= ESTIMABLE * np.linalg.norm(scaled, axis=1)

    def unseen_direction(self) -> Floats:
        """A change in the coefficients that moves every combination of them that is not estimable, and no other."""
        return self.unseen @ np.random.default_rng(0).uniform(1, 2, self.unseen.shape[1]) / self.scale


def variances(contrasts: Floats, covariance: Floats) -> Floats:
    """The variance of each of these combinations of the coefficients."""
    return np.maximum((contrasts @ covariance * contrasts).sum(1), 0)
