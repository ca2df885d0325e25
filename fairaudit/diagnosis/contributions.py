"""Which columns go with the gap between groups' scores, and how each moves a score."""

import numpy as np
from scipy.stats import spearmanr

from fairaudit.audit.group_key import GroupFigure, figures_by_name, pooled_name
from fairaudit.audit.result import MetricValue
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.explained_models import ComparedRows, ExplainedModel
from fairaudit.diagnosis.result import ColumnShare, Effect, GapByColumn
from fairaudit.diagnosis.shapley import contributions, coupling
from fairaudit.models.features import Matrix, single_precision
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.proportions import critical_value

GAP_BUDGET = 300_000
ROW_BUDGET = 2_000_000
EFFECT_ROWS = 1000
EFFECT_BACKGROUNDS = 6
ROW_BACKGROUNDS = 100
MIN_TREND = 0.5
MIN_FOR_EFFECT = 10


def gap_by_column(
    data: DiagnosisData, explained_model: ExplainedModel, contrast: ComparedRows, rng: np.random.Generator
) -> GapByColumn:
    """Divide the gap between a group's mean score and its reference's among the columns, by Shapley values."""
    own, other, weights = coupling(len(contrast.rows), len(contrast.reference_rows), rng)
    group_matrix = data.matrix[contrast.rows[own]][:, explained_model.columns]
    reference_matrix = data.matrix[contrast.reference_rows[other]][:, explained_model.columns]
    per_pair = contributions(explained_model.score, group_matrix, reference_matrix, GAP_BUDGET, rng)
    means = weights @ per_pair
    # Pairs that share a person are not independent, so the error is summed within each person of the smaller side.
    persons = own if len(contrast.rows) < len(contrast.reference_rows) else other
    deviations = [np.bincount(persons, weights * column) for column in (per_pair - means).T]
    spreads = critical_value(data.config.confidence) * np.linalg.norm(deviations, axis=1)
    shares = [
        ColumnShare(name=data.features.names[i], contribution=MetricValue(mean, mean - spread, mean + spread))
        for i, mean, spread in zip(explained_model.columns, means.tolist(), spreads.tolist(), strict=True)
    ]
    return GapByColumn(
        model=explained_model.name,
        is_surrogate=explained_model.name is None,
        values=contrast.values,
        against=pooled_name(contrast.against_groups),
        against_groups=contrast.against_groups,
        gap=float(means.sum()),
        columns=tuple(sorted(shares, key=lambda share: -abs(share.contribution.value or 0))),
    )


def row_contributions(
    data: DiagnosisData,
    explained_model: ExplainedModel,
    rows: Ints,
    rng: np.random.Generator,
    backgrounds: int,
    budget: int,
) -> Floats:
    """What each column adds to the score of each of these rows, as an array of rows by columns.

    Each row is set against `backgrounds` random rows of the data. `budget` is the number of rows that may be scored to
    make the values exact.
    """
    matrix = data.matrix[:, explained_model.columns]
    others = rng.integers(len(matrix), size=len(rows) * backgrounds)
    per_pair = contributions(explained_model.score, matrix[np.repeat(rows, backgrounds)], matrix[others], budget, rng)
    return per_pair.reshape(len(rows), backgrounds, -1).mean(1)


def effects(data: DiagnosisData, explained_model: ExplainedModel, rng: np.random.Generator) -> list[Effect]:
    """How far each column moves the score, overall and in each group, and in which direction; strongest first."""
    rows = rng.permutation(np.flatnonzero(data.is_held_out))[:EFFECT_ROWS]
    per_row = row_contributions(data, explained_model, rows, rng, EFFECT_BACKGROUNDS, 0)
    members = [
        (attribute, level, inside)
        for attribute, groups in data.attributes.items()
        for code, level in enumerate(groups.levels)
        if (inside := groups.codes[rows] == code).sum() >= MIN_FOR_EFFECT
    ]
    found = []
    for i, column in zip(explained_model.columns, per_row.T, strict=True):
        importances = tuple(
            GroupFigure({attribute: level}, float(np.abs(column[inside]).mean()))
            for attribute, level, inside in members
        )
        found.append(
            Effect(
                model=explained_model.name,
                name=data.features.names[i],
                importance=float(np.abs(column).mean()),
                by_group=figures_by_name(importances),
                group_importances=importances,
                direction=_direction(data.features.encoders[i], single_precision(data.matrix[rows, i]), column),
            )
        )
    return sorted(found, key=lambda effect: -effect.importance)


def _direction(encoder: ColumnEncoder, values: Matrix, shares: Floats) -> str:
    """How the score changes with the column, in words that follow 'The score'."""
    known = ~np.isnan(values)
    values, shares = values[known], shares[known]
    if len(np.unique(values)) < 2 or np.ptp(shares) < 1e-9:
        return "does not move"
    if encoder.kind != "category":
        # Ranks alone would miss a strong effect in a column that is mostly zero.
        trend = max(float(spearmanr(values, shares)[0]), float(np.corrcoef(values, shares)[0, 1]), key=abs)
        if abs(trend) >= MIN_TREND:
            return "rises with it" if trend > 0 else "falls with it"
        return "has no steady trend"
    codes = values.astype(int)
    sizes = np.bincount(codes)
    common = [code for code in np.flatnonzero(sizes >= MIN_FOR_EFFECT) if code < len(encoder.levels)]
    ranked = sorted(common, key=lambda code: shares[codes == code].mean())
    if len(ranked) < 2:
        return "has no steady trend"
    return f"is highest for {encoder.levels[ranked[-1]]}, lowest for {encoder.levels[ranked[0]]}"
