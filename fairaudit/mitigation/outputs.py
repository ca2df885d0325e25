"""The files that rebalancing writes, so that every real row is in one of them."""

from pathlib import Path

from fairaudit.config.schema import Rebalance
from fairaudit.data.writing import output_paths, table_suffix


def rebalance_paths(settings: Rebalance | None) -> list[str]:
    """The training rows' file, the holdout's and, for a subset, that of the rows it leaves out; or none."""
    paths = output_paths(settings)
    if not paths or settings is None or settings.chosen_strategy != "diverse_subset":
        return paths
    output = Path(paths[0])
    ending = len("".join(table_suffix(output)))
    return [*paths, str(output.with_name(f"{output.name[:-ending]}.left_out{output.name[-ending:]}"))]
