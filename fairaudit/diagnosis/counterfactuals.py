"""Whether people who differ only in the attribute, or who are nearest to each other across groups, fare alike."""

import numpy as np

from fairaudit.audit.group_key import pooled_name
from fairaudit.audit.result import MetricValue
from fairaudit.data.columns import MISSING
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.explained_models import ComparedRows, ExplainedModel
from fairaudit.diagnosis.result import Counterfactuals
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Ints

MAX_GROUP_ROWS = 2000
MAX_NEIGHBOURS = 10_000
MAX_CATEGORIES = 30
ROWS_AT_ONCE = 200
NO_MODEL = MetricValue(None, reason="the decisions come from a file, so there is no model to ask")


def counterfactuals(
    data: DiagnosisData, explained_model: ExplainedModel, contrast: ComparedRows, rng: np.random.Generator
) -> Counterfactuals:
    """Compare a group's decisions with its nearest neighbours' in the reference, and with the attribute swapped."""
    usable = data.is_held_out & (explained_model.flags != MISSING)
    rows = rng.permutation(contrast.rows[usable[contrast.rows]])[:MAX_GROUP_ROWS]
    others = rng.permutation(contrast.reference_rows[usable[contrast.reference_rows]])[:MAX_NEIGHBOURS]
    points = _points(data, np.concatenate([rows, others]))
    nearest = others[_nearest(points[: len(rows)], points[len(rows) :])]
    own, theirs = explained_model.flags[rows], explained_model.flags[nearest]
    return Counterfactuals(
        model=explained_model.name,
        values=contrast.values,
        against=pooled_name(contrast.against_groups),
        against_groups=contrast.against_groups,
        flip_rate=_flip_rate(data, explained_model, contrast, rows, rng),
        agreement=data.rate(own == theirs),
        worse=data.rate(own < theirs),
        better=data.rate(own > theirs),
    )


def _flip_rate(
    data: DiagnosisData, explained_model: ExplainedModel, contrast: ComparedRows, rows: Ints, rng: np.random.Generator
) -> MetricValue:
    """The share of these rows whose decision changes when they are given the reference's value of the attribute."""
    attribute = next(iter(contrast.values))
    if explained_model.changes is None:
        return NO_MODEL
    if data.position(attribute) not in explained_model.used:
        return MetricValue(0.0)
    return data.rate(explained_model.changes(attribute, rows, rng.choice(contrast.reference_rows, len(rows))))


def _nearest(points: Matrix, others: Matrix) -> Ints:
    """The position of each point's nearest neighbour among `others`.

    scikit-learn's `pairwise_distances_argmin` returns unset memory when OMP_THREAD_LIMIT is below the number of cores.
    """
    half_norms = (others**2).sum(1) / 2
    starts = range(0, len(points), ROWS_AT_ONCE)
    return np.concatenate([(half_norms - points[i : i + ROWS_AT_ONCE] @ others.T).argmin(1) for i in starts])


def _points(data: DiagnosisData, rows: Ints) -> Matrix:
    """The rows as points, for finding neighbours without regard to the attributes.

    Two different categories are as far apart as two standard deviations of a number.
    """
    parts = []
    for i in data.describing:
        values, encoder = data.matrix[rows, i].astype(float), data.features.encoders[i]
        if encoder.kind == "category":
            codes = np.minimum(np.nan_to_num(values + 1), MAX_CATEGORIES)
            parts.append(np.where(codes[:, None] == np.unique(codes), 2**0.5, 0))
        elif len(known := values[~np.isnan(values)]) and known.std():
            parts.append(np.column_stack([np.nan_to_num((values - known.mean()) / known.std()), np.isnan(values)]))
    return np.hstack([np.zeros((len(rows), 1)), *parts]).astype(np.float32)
