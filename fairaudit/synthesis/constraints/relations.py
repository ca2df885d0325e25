"""Searches for sums and products, by regressing each column, or its logarithm, on the columns before it."""

from collections.abc import Iterator

import numpy as np

from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.constraints.equations import SINGLE_ERROR, Equation, exact_equation, unit_of

# A column is tried as the result of an equation if the others leave less than this share of its variance.
MAX_UNEXPLAINED = 0.03
# Below this share, nothing is left of a column but rounding error.
NOTHING_LEFT = 1e-13
MAX_TERMS = 24
MIN_STANDARD_ERRORS = 5
# A regression needs this many rows more than it has columns.
SPARE_ROWS = 12
# Columns that are too often empty to be regressed with the rest each get a turn of their own, up to this many.
MAX_SPARSE_COLUMNS = 10
MAX_FITTED_ROWS = 4000
# One mistyped row spoils a regression, so it is repeated on this many small sets of rows.
SMALL_FITS = 4


def find_equations(sample: Floats, columns: list[int], numbers: list[int]) -> list[Equation]:
    """The sums among these `columns` of a sample, which may be dates, and the products among the `numbers`."""
    head = sample[:MAX_FITTED_ROWS]
    with np.errstate(all="ignore"):
        logarithms = np.log(np.where(head > 0, head, np.nan))
    found: list[Equation] = []
    sums = [head, np.nan_to_num(head)] if np.isnan(head[:, columns]).any() else [head]
    for views, open_columns, is_product in ((sums, list(columns), False), ([logarithms], list(numbers), True)):
        tried = {frozenset(equation.columns) for equation in found}
        for view in views:
            for rows, chosen in _complete_blocks(view, open_columns):
                chosen = [column for column in chosen if column in open_columns]
                search = _Search(sample, tried, len(columns), is_product=is_product)
                for column, equation in search.sweep(view[rows][:, chosen], chosen):
                    found.append(equation)
                    open_columns.remove(column)  # Any later equation with it would follow from this one.
    return found


def _complete_blocks(view: Floats, columns: list[int]) -> Iterator[tuple[Ints, list[int]]]:
    """Sets of rows and columns that have no empty cell, with enough rows to regress on."""
    is_filled = ~np.isnan(view)
    usable = [column for column in columns if is_filled[:, column].sum() >= SPARE_ROWS + 2]
    fullest_first = sorted(usable, key=lambda column: -is_filled[:, column].sum())
    blocks = [[column for column in usable if is_filled[:, column].all()][: len(view) - SPARE_ROWS]]
    for _ in range(MAX_SPARSE_COLUMNS):
        left = [column for column in fullest_first if not any(column in block for block in blocks)]
        if not left:
            break
        rows, block = is_filled[:, left[0]], left[:1]
        for column in (column for column in fullest_first if column != left[0]):
            if (rows & is_filled[:, column]).sum() >= 2 * len(block) + SPARE_ROWS:
                rows, block = rows & is_filled[:, column], [*block, column]
        blocks.append(sorted(block))
    for block in (block for block in blocks if len(block) > 1):
        complete, small = np.flatnonzero(is_filled[:, block].all(axis=1)), 2 * len(block) + 5 * SPARE_ROWS
        yield complete, block
        for start in range(0, min(SMALL_FITS * small, len(complete) - 2 * small), small):
            yield complete[start : start + small], block


class _Search:
    """Checks one block's relations on the whole sample. `tried` holds the sets of columns that have an equation."""

    def __init__(self, sample: Floats, tried: set[frozenset[int]], width: int, *, is_product: bool) -> None:
        self.sample, self.tried, self.width, self.is_product = sample, tried, width, is_product

    def sweep(self, block: Floats, columns: list[int]) -> Iterator[tuple[int, Equation]]:
        """Each column that the earlier ones give, with its equation. Goodnight's sweep does all the regressions."""
        spread = block.std(axis=0)
        varies = spread > 1e-12 * np.abs(block).max(axis=0, initial=0)
        block, spread, names = block[:, varies], spread[varies], np.array(columns, int)[varies]
        standard = (block - block.mean(axis=0)) / spread
        matrix, earlier = standard.T @ standard / len(block), list[int]()
        for j in range(len(names)):
            left = max(matrix[j, j], NOTHING_LEFT)
            if left < MAX_UNEXPLAINED:
                errors = np.sqrt(left * np.abs(matrix[earlier, earlier]) / (len(block) - len(earlier) - 1))
                terms = np.array(earlier)[np.abs(matrix[earlier, j]) > MIN_STANDARD_ERRORS * errors]
                if 0 < len(terms) <= MAX_TERMS:
                    weights = np.linalg.lstsq(standard[:, terms], standard[:, j])[0] * spread[j] / spread[terms]
                    weight_of = dict(zip(names[terms].tolist(), weights.tolist(), strict=True)) | {int(names[j]): -1.0}
                    if self.is_product:  # Rounding bends the logarithm of a small result, which other columns pick up.
                        weight_of = {column: weight for column, weight in weight_of.items() if round(weight)}
                    if len(weight_of) > 1 and (equation := self._equation(weight_of)):
                        yield int(names[j]), equation
                        continue
            if left > 100 * NOTHING_LEFT:
                row = matrix[j] / left
                matrix -= np.outer(matrix[j], row)
                matrix[j], matrix[:, j], matrix[j, j] = row, row, -1 / left
                earlier.append(j)

    def _is_within_rounding(self, weight_of: dict[int, float]) -> bool:
        """A quick test that rules out columns which are merely correlated: rounding must cover most rows' errors."""
        rows, weights = self.sample[:MAX_FITTED_ROWS, list(weight_of)], np.array(list(weight_of.values()))
        units = np.array([unit_of(column) for column in rows.T]) + SINGLE_ERROR * np.abs(np.nan_to_num(rows))
        if self.is_product:
            is_positive = (rows > 0).all(axis=1)
            rows, units, weights = np.log(rows[is_positive]), units[is_positive] / rows[is_positive], weights.round()
        is_complete = ~np.isnan(rows).any(axis=1)
        # Terms that are never all filled can only be a sum in which an empty cell counts as 0.
        chosen = is_complete if is_complete.any() else ~is_complete
        totals = np.nan_to_num(rows[chosen]) @ weights
        return bool(np.mean(np.abs(totals - np.median(totals)) <= units[chosen] @ np.abs(weights)) > 0.9)

    def _equation(self, weight_of: dict[int, float]) -> Equation | None:
        if frozenset(weight_of) in self.tried or not self._is_within_rounding(weight_of):
            return None
        tests = float(self.width) ** min(len(weight_of), 4)
        equation = exact_equation(weight_of, lambda i: self.sample[:, i], tests, is_product=self.is_product)
        if equation:
            self.tried.add(frozenset(weight_of))
        return equation
