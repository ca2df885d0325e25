"""The files that rebalancing writes, so that every real row is in one of them."""

from pathlib import Path

from fairaudit.config.schema import Rebalance
from fairaudit.config.strategies import Effect
from fairaudit.errors import FairauditError
from fairaudit.io.writing import table_suffix


def rebalance_paths(settings: Rebalance | None) -> list[str]:
    """The files that rebalancing will write, which are none without an `output`.

    They are the training rows' file, the holdout's and, for a subset, that of the rows it leaves out.
    """
    if settings is None or settings.output is None:
        if settings and settings.holdout_output:
            raise FairauditError("holdout_output is set, but output is not.", "Add --output FILE (rebalance.output).")
        return []
    holdout = settings.holdout_output or _beside(settings.output, "holdout")
    table_suffix(settings.output)
    table_suffix(holdout)
    paths = [settings.output, holdout]
    if settings.strategy_entry.effect is Effect.TAKES_SUBSET:
        paths.append(_beside(settings.output, "left_out"))
    return paths


def require_own_companions(settings: Rebalance | None) -> None:
    """Refuse to replace a file that the user has not named, unless it stands beside an earlier output."""
    if settings is None or settings.output is None or Path(settings.output).exists():
        return
    for path in rebalance_paths(settings)[1:]:
        if path != settings.holdout_output and Path(path).exists():
            raise FairauditError(
                f"Rows would be written beside the output, to {path}, and that file is already there.",
                "Move it, choose another --output, or name the file with --holdout-output.",
            )


def _beside(output: str, word: str) -> str:
    """The path of a companion file, such as `rows.holdout.csv.gz` for `rows.csv.gz`."""
    path = Path(output)
    suffix_length = len("".join(table_suffix(output)))
    stem, suffix = path.name[:-suffix_length], path.name[-suffix_length:]
    return str(path.with_name(f"{stem}.{word}{suffix}"))
