"""The files that rebalancing writes, so that every real row is in one of them."""

from pathlib import Path
from typing import NamedTuple

from fairaudit.config.schema import Rebalance
from fairaudit.config.strategies import RowEffect
from fairaudit.errors import FairauditError
from fairaudit.io.writing import table_suffix


class RebalancePaths(NamedTuple):
    """Where the training rows, the holdout and the rows that a subset leaves out are written, if they are."""

    output: str | None = None
    holdout: str | None = None
    left_out: str | None = None


def planned_paths(settings: Rebalance | None, *, has_folds: bool = False) -> RebalancePaths:
    """The files that rebalancing will write. There are none without an `output`, and with folds there is no holdout."""
    if settings is None or settings.output is None:
        if settings and settings.holdout_output:
            raise FairauditError("holdout_output is set, but output is not.", "Add --output FILE (rebalance.output).")
        return RebalancePaths()
    holdout = settings.holdout_output or _beside(settings.output, "holdout")
    table_suffix(settings.output)
    table_suffix(holdout)
    takes_subset = settings.strategy_entry.effect is RowEffect.TAKES_SUBSET
    left_out = _beside(settings.output, "left_out") if takes_subset else None
    return RebalancePaths(settings.output, None if has_folds else holdout, left_out)


def rebalance_paths(settings: Rebalance | None, *, has_folds: bool = False) -> list[str]:
    """The `planned_paths` that are set, the training rows' first."""
    return [path for path in planned_paths(settings, has_folds=has_folds) if path]


def require_own_companions(settings: Rebalance | None, *, has_folds: bool = False) -> None:
    """Refuse to replace a file that the user has not named, unless it stands beside an earlier output."""
    if settings is None or settings.output is None or Path(settings.output).exists():
        return
    for path in rebalance_paths(settings, has_folds=has_folds)[1:]:
        if path != settings.holdout_output and Path(path).exists():
            raise FairauditError(
                f"Rows would be written beside the output, to {path}, and that file is already there.",
                "Move it, choose another --output, or name the file with --holdout-output.",
            )


def earlier_holdout(output: str) -> str | None:
    """The holdout file that an earlier run left beside this output, if there is one."""
    path = _beside(output, "holdout")
    return path if Path(path).exists() else None


def _beside(output: str, word: str) -> str:
    """The path of a companion file, such as `rows.holdout.csv.gz` for `rows.csv.gz`."""
    path = Path(output)
    suffix_length = len("".join(table_suffix(output)))
    stem, suffix = path.name[:-suffix_length], path.name[-suffix_length:]
    return str(path.with_name(f"{stem}.{word}{suffix}"))
