"""The strategies that plan how many rows each cell lacks, and leave it to the generator to make them."""

from collections.abc import Sequence

import numpy as np

from fairaudit.config.entries import CellGoal
from fairaudit.data.columns import require_levels
from fairaudit.errors import FairauditError, quoted, suggestion
from fairaudit.mitigation.cells import Cells
from fairaudit.mitigation.strategies import StrategyInput, TrainingChange
from fairaudit.stats.arrays import Bools, Floats, Ints, divide


def equal(given: StrategyInput) -> TrainingChange:
    """Add rows until every cell is as large as the largest."""
    real = given.cells.real
    return given.generate_rows(real.max() - real)


def independent(given: StrategyInput) -> TrainingChange:
    """Add the fewest rows that give every group the same rate of favorable labels."""
    return given.generate_rows(_independent_plan(given.cells))


def explicit(given: StrategyInput) -> TrainingChange:
    """Add rows to reach the sizes and rates that the user lists. A later entry overrides an earlier one."""
    return given.generate_rows(_explicit_plan(given.cells, given.settings.cells))


def _independent_plan(cells: Cells) -> Ints:
    good, bad = (side.astype(float) for side in _favorable_and_unfavorable(cells))
    can_change = (good > 0) & (bad > 0)
    if not can_change.any():
        return np.zeros_like(cells.real)
    order = np.argsort(good[can_change] / bad[can_change])
    good, bad = good[can_change][order], bad[can_change][order]
    rates = good / (good + bad)
    # At a common rate r, a group below it ends with bad / (1 - r) rows, and one above with good / r. Between two
    # groups' rates the total is A / (1 - r) + B / r, which is least where the odds of r are the root of B / A.
    below, above = np.cumsum(bad), good.sum() - np.cumsum(good)
    best = np.clip(np.sqrt(above) / (np.sqrt(above) + np.sqrt(below)), rates, np.append(rates[1:], rates[-1]))
    return _to_rate(cells, float(best[np.argmin(below / (1 - best) + above / best)]))


def _explicit_plan(cells: Cells, goals: Sequence[CellGoal]) -> Ints:
    wanted = np.zeros_like(cells.real)
    for i, goal in enumerate(goals):
        groups, classes = _named_groups(cells, goal), _named_classes(cells, goal)
        if goal.favorable_rate is not None:
            wanted[groups] = _to_rate(cells, goal.favorable_rate)[groups]
            continue
        assert goal.size is not None
        named = np.ix_(groups, classes)
        if (cells.real[named] > goal.size).any():
            raise FairauditError(
                f"rebalance.cells[{i}] gives the size {goal.size:,} to a cell of {cells.real[named].max():,}.",
                "Real rows are never removed. Raise the size, or narrow the cell with values and favorable.",
            )
        wanted[named] = goal.size - cells.real[named]
    return wanted


def _favorable_and_unfavorable(cells: Cells) -> tuple[Ints, Ints]:
    return cells.real[:, cells.is_favorable].sum(1), cells.real[:, ~cells.is_favorable].sum(1)


def _to_rate(cells: Cells, rate: float) -> Ints:
    """The rows to add so that each group has this rate of favorable labels.

    They go to the side that is short, and are shared among its classes as the real rows are.
    """
    good, bad = _favorable_and_unfavorable(cells)
    wanted = np.zeros_like(cells.real)
    for classes, own, short in (
        (cells.is_favorable, good, bad * rate / (1 - rate) - good),
        (~cells.is_favorable, bad, good * (1 - rate) / rate - bad),
    ):
        shares: Floats = np.nan_to_num(divide(cells.real[:, classes], own[:, None]), nan=1 / max(classes.sum(), 1))
        wanted[:, classes] = np.rint(np.maximum(short, 0)[:, None] * shares)
    return wanted


def _named_groups(cells: Cells, goal: CellGoal) -> Bools:
    chosen = np.ones(len(cells.groups), bool)
    for column, value in goal.values.items():
        if column not in cells.groups[0]:
            raise FairauditError(
                f"rebalance.cells names {quoted(column)}, which is not sensitive.", suggestion(column, cells.groups[0])
            )
        names = [group[column] or "" for group in cells.groups]
        chosen &= np.array(names) == names[require_levels(names, [value], column, "rebalance.cells")[0]]
    return chosen


def _named_classes(cells: Cells, goal: CellGoal) -> Bools:
    chosen = np.ones(len(cells.classes), bool) if goal.favorable is None else cells.is_favorable == goal.favorable
    if goal.label is not None:
        code = require_levels(cells.classes, [goal.label], "the label", "rebalance.cells")[0]
        chosen &= np.arange(len(chosen)) == code
    return chosen
