"""Files about single people, which a report never holds: chosen rows' contributions, and a blind review sample."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairaudit.data.loading import ORIGIN
from fairaudit.diagnosis.contributions import ROW_BACKGROUNDS, ROW_BUDGET, row_contributions
from fairaudit.diagnosis.data import Scene
from fairaudit.diagnosis.explained_models import Decider
from fairaudit.errors import FairauditError, listing

ROW = "_row"


def chosen_rows(scene: Scene, deciders: Sequence[Decider], numbers: Sequence[int]) -> pl.DataFrame:
    """`numbers` count the file's data rows from 1. A row's contributions sum to its `_score` less its `_base`."""
    position_of = {int(origin) + 1: at for at, origin in enumerate(scene.table.raw[ORIGIN])}
    if absent := [number for number in numbers if number not in position_of]:
        raise FairauditError(
            f"There is no row {listing(absent)} after preprocessing.", "Rows count from 1, below the header."
        )
    rows, tables = np.array([position_of[number] for number in numbers]), []
    for decider in deciders:
        shares = row_contributions(
            scene, decider, rows, np.random.default_rng(scene.config.seed), ROW_BACKGROUNDS, ROW_BUDGET
        )
        scores = decider.score(scene.matrix[rows][:, decider.columns])
        lead = {
            ROW: list(numbers),
            "_model": decider.name or "surrogate",
            "_score": scores,
            "_base": scores - shares.sum(1),
        }
        tables.append(
            pl.DataFrame(
                lead | {scene.features.names[at]: shares[:, place] for place, at in enumerate(decider.columns)}
            )
        )
    return pl.concat(tables)


def review_sample(scene: Scene, decider: Decider, size: int) -> pl.DataFrame:
    """Refused rows, with only the describing columns: no attribute, name, label or score. `_row` leads back to them."""
    rows = np.random.default_rng(scene.config.seed).permutation(np.flatnonzero(decider.flags == 0))[:size]
    names = [scene.features.names[at] for at in scene.describing]
    return scene.table.raw[rows].select(
        (pl.col(ORIGIN) + 1).alias(ROW), *(scene.table.raw[name][rows] for name in names)
    )
