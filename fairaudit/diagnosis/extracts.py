"""Files about single people, which a report never holds: chosen rows' contributions, and a blind review sample."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairaudit.data.loading import ORIGIN
from fairaudit.diagnosis.contributions import ROW_BACKGROUNDS, ROW_BUDGET, row_contributions
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.explained_models import ExplainedModel
from fairaudit.errors import FairauditError, listing

ROW = "_row"


def chosen_rows(
    data: DiagnosisData, explained_models: Sequence[ExplainedModel], numbers: Sequence[int]
) -> pl.DataFrame:
    """A table of what each column adds to the score of each chosen row, for each model.

    `numbers` count the file's data rows from 1. A row's contributions sum to its `_score` less its `_base`,
    and less `_unexplained` where a stand-in divides a recorded score.
    """
    position_of = {int(origin) + 1: i for i, origin in enumerate(data.table.raw[ORIGIN])}
    if absent := [number for number in numbers if number not in position_of]:
        raise FairauditError(
            f"There is no row {listing(absent)} after preprocessing.", "Rows count from 1, below the header."
        )
    rows, tables = np.array([position_of[number] for number in numbers]), []
    for explained_model in explained_models:
        shares = row_contributions(
            data, explained_model, rows, np.random.default_rng(data.config.seed), ROW_BACKGROUNDS, ROW_BUDGET
        )
        scores = explained_model.score(data.matrix[rows][:, explained_model.columns])
        lead = {
            ROW: list(numbers),
            "_model": explained_model.name or "surrogate",
            "_score": scores,
            "_base": scores - shares.sum(1),
        }
        parts = {data.features.names[i]: shares[:, place] for place, i in enumerate(explained_model.columns)}
        if recorded := explained_model.recorded:
            lead["_score"], parts["_unexplained"] = recorded.values[rows], recorded.values[rows] - scores
        tables.append(pl.DataFrame(lead | parts).fill_nan(None))
    return pl.concat(tables)


def review_sample(data: DiagnosisData, explained_model: ExplainedModel, size: int) -> pl.DataFrame:
    """A random sample of refused rows, for people to review without knowing who is who.

    It has only the describing columns: no attribute, name, label or score. `_row` leads back to the file.
    """
    rows = np.random.default_rng(data.config.seed).permutation(np.flatnonzero(explained_model.flags == 0))[:size]
    names = [data.features.names[i] for i in data.describing]
    return data.table.raw[rows].select((pl.col(ORIGIN) + 1).alias(ROW), *(data.table.raw[name][rows] for name in names))
