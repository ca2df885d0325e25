"""Which columns go with the gap between groups' scores, and how each moves a score."""

import numpy as np
from scipy.stats import spearmanr

from fairaudit.audit.group_key import GroupFigure, figures_by_name, pooled_name
from fairaudit.audit.result import MetricValue
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.conditions import are_many, can_quote
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.explained_models import ComparedRows, ExplainedModel
from fairaudit.diagnosis.result import ColumnShare, Effect, GapByColumn
from fairaudit.diagnosis.shapley import Score, contributions, coupling
from fairaudit.models.features import Matrix, single_precision
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.proportions import critical_value

GAP_BUDGET = 300_000
# Past this many pairs times columns, a sample of the pairs divides the gap.
MAX_GAP_STEPS = 300_000
MIN_GAP_PAIRS = 1000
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
    both, recorded = (contrast.rows, contrast.reference_rows), explained_model.recorded
    group, reference = (data.matrix[rows][:, explained_model.columns] for rows in both)
    if recorded:
        # The gap is that of all the rows, but dividing it needs no more pairs than a model's held-out rows give.
        pairs = int(sum(data.is_held_out[rows].sum() for rows in both))
        imitated = recorded.imitated[both[0]], recorded.imitated[both[1]]
        means, errors = divide_gap(explained_model.score, group, reference, rng, pairs, imitated)
        gap = float(recorded.values[both[0]].mean() - recorded.values[both[1]].mean())
    else:
        means, errors = divide_gap(explained_model.score, group, reference, rng)
        gap = float(means.sum())
    spreads = critical_value(data.config.confidence) * errors
    shares = [
        ColumnShare(name=data.features.names[i], contribution=MetricValue(mean, mean - spread, mean + spread))
        for i, mean, spread in zip(explained_model.columns, means.tolist(), spreads.tolist(), strict=True)
        if i in explained_model.used
    ]
    return GapByColumn(
        model=explained_model.name,
        is_surrogate=recorded is not None,
        values=contrast.values,
        against=pooled_name(contrast.against_groups),
        against_groups=contrast.against_groups,
        gap=gap,
        quantity=recorded.quantity if recorded else "mean_score",
        unexplained=gap - float(means.sum()),
        has_remainder=recorded is not None and contrast.values in recorded.remaining,
        columns=tuple(sorted(shares, key=lambda share: -abs(share.contribution.value or 0))),
    )


def divide_gap(
    score: Score,
    group: Matrix,
    reference: Matrix,
    rng: np.random.Generator,
    pairs: int = MAX_GAP_STEPS,
    scores: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, Floats]:
    """Each column's part of the gap in mean score, with its standard error. The parts sum to the gap of all rows.

    `pairs` limits the pairs of rows that are scored. `scores` are those of both sides, if they are at hand.
    """
    max_pairs = max(min(MAX_GAP_STEPS // group.shape[1], pairs), MIN_GAP_PAIRS)
    if len(group) + len(reference) <= max_pairs:
        return _divide_among_pairs(score, group, reference, rng)[:2]
    size = min(len(group), len(reference), max_pairs)
    # A whole number of partners for each row of the smaller side makes no more pairs than the larger side has rows.
    samples = [rng.permutation(len(side))[: min(len(side), max_pairs) // size * size] for side in (group, reference)]
    means, _, deviations = _divide_among_pairs(score, group[samples[0]], reference[samples[1]], rng)
    # The regression estimator: what the sample misses of the gap goes to the columns as they vary with their total.
    totals = deviations.sum(axis=0)
    if not (variance := totals @ totals):
        slopes = np.full(len(means), 1 / len(means))
    else:
        slopes = deviations @ totals / variance
    scores = scores or (score(group), score(reference))
    gap, gap_variance = scores[0].mean() - scores[1].mean(), sum(each.var() / len(each) for each in scores)
    residual_errors = np.linalg.norm(deviations - np.outer(slopes, totals), axis=1)
    return means + slopes * (gap - means.sum()), np.hypot(residual_errors, slopes * np.sqrt(gap_variance))


def _divide_among_pairs(
    score: Score, group: Matrix, reference: Matrix, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean contribution, its standard error, and the deviations behind that, as columns by people."""
    own, other, weights = coupling(len(group), len(reference), rng)
    per_pair = contributions(score, group[own], reference[other], GAP_BUDGET, rng)
    means = weights @ per_pair
    # Pairs that share a person are not independent, so the error is summed within each person of the smaller side.
    persons = own if len(group) < len(reference) else other
    deviations = np.array([np.bincount(persons, weights * column) for column in (per_pair - means).T], float)
    return means, np.linalg.norm(deviations, axis=1), deviations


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
    others = rng.integers(len(data.matrix), size=len(rows) * backgrounds)
    own, theirs = (data.matrix[each][:, explained_model.columns] for each in (np.repeat(rows, backgrounds), others))
    per_pair = contributions(explained_model.score, own, theirs, budget, rng)
    return per_pair.reshape(len(rows), backgrounds, -1).mean(1)


def effects(data: DiagnosisData, explained_model: ExplainedModel, rng: np.random.Generator) -> list[Effect]:
    """How far each column moves the score, overall and in each group, and in which direction; strongest first."""
    rows = rng.permutation(np.flatnonzero(data.is_held_out))[:EFFECT_ROWS]
    per_row = row_contributions(data, explained_model, rows, rng, EFFECT_BACKGROUNDS, 0)
    members = [
        (attribute, level, inside)
        for attribute, groups in data.attributes.items()
        for code, level in enumerate(groups.levels)
        if (inside := groups.codes[rows] == code).any() and are_many(data.persons[rows[inside]])
    ]
    found = []
    for i, column in zip(explained_model.columns, per_row.T, strict=True):
        if i not in explained_model.used:
            continue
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
                direction=_direction(
                    data.features.encoders[i], single_precision(data.matrix[rows, i]), column, data.persons[rows]
                ),
            )
        )
    return sorted(found, key=lambda effect: -effect.importance)


def _direction(encoder: ColumnEncoder, values: Matrix, shares: Floats, persons: Ints) -> str:
    """How the score changes with the column, in words that follow 'The score'."""
    known = ~np.isnan(values)
    values, shares, persons = values[known], shares[known], persons[known]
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
    quotable = [code for code in common if can_quote(encoder, persons[codes == code])]
    if len(quotable) < 2 <= len(common):
        return "differs between its values"
    ranked = sorted(quotable, key=lambda code: shares[codes == code].mean())
    if len(ranked) < 2:
        return "has no steady trend"
    return f"is highest for {encoder.levels[ranked[-1]]}, lowest for {encoder.levels[ranked[0]]}"
