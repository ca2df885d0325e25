"""Which columns go with the gap between groups' scores, and how each moves a score."""

import numpy as np
from scipy.stats import spearmanr

from fairaudit.audit.result import MetricValue
from fairaudit.data.infer_types import Coder
from fairaudit.diagnosis.data import Scene
from fairaudit.diagnosis.explained_models import Contrast, Decider
from fairaudit.diagnosis.result import ColumnShare, Effect, GapByColumn
from fairaudit.diagnosis.shapley import contributions, coupling
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.proportions import critical_value

GAP_BUDGET = 300_000
ROW_BUDGET = 2_000_000
EFFECT_ROWS = 1000
EFFECT_BACKGROUNDS = 6
ROW_BACKGROUNDS = 100
MONOTONE = 0.5
FEWEST_FOR_EFFECT = 10


def gap_by_column(scene: Scene, decider: Decider, contrast: Contrast, rng: np.random.Generator) -> GapByColumn:
    own, other, weights = coupling(len(contrast.rows), len(contrast.reference_rows), rng)
    sides = (scene.matrix[rows][:, decider.columns] for rows in (contrast.rows[own], contrast.reference_rows[other]))
    per_pair = contributions(decider.score, next(sides), next(sides), GAP_BUDGET, rng)
    means = weights @ per_pair
    # Pairs that share a person are not independent, so the error is summed within each person of the smaller side.
    persons = own if len(contrast.rows) < len(contrast.reference_rows) else other
    deviations = [np.bincount(persons, weights * column) for column in (per_pair - means).T]
    spreads = critical_value(scene.config.confidence) * np.linalg.norm(deviations, axis=1)
    shares = [
        ColumnShare(name=scene.features.names[at], contribution=MetricValue(mean, mean - spread, mean + spread))
        for at, mean, spread in zip(decider.columns, means.tolist(), spreads.tolist(), strict=True)
    ]
    return GapByColumn(
        model=decider.name,
        is_surrogate=decider.name is None,
        values=contrast.values,
        against=contrast.against,
        gap=float(means.sum()),
        columns=tuple(sorted(shares, key=lambda share: -abs(share.contribution.value or 0))),
    )


def row_contributions(
    scene: Scene, decider: Decider, rows: Ints, rng: np.random.Generator, backgrounds: int, budget: int
) -> Floats:
    """Rows by columns: what each adds to the row's score, against random rows of the data."""
    matrix = scene.matrix[:, decider.columns]
    others = rng.integers(len(matrix), size=len(rows) * backgrounds)
    per_pair = contributions(decider.score, matrix[np.repeat(rows, backgrounds)], matrix[others], budget, rng)
    return per_pair.reshape(len(rows), backgrounds, -1).mean(1)


def effects(scene: Scene, decider: Decider, rng: np.random.Generator) -> list[Effect]:
    rows = rng.permutation(np.flatnonzero(scene.is_held_out))[:EFFECT_ROWS]
    per_row = row_contributions(scene, decider, rows, rng, EFFECT_BACKGROUNDS, 0)
    members = {
        f"{column} = {level}": inside
        for column, groups in scene.attributes.items()
        for code, level in enumerate(groups.levels)
        if (inside := groups.codes[rows] == code).sum() >= FEWEST_FOR_EFFECT
    }
    found = [
        Effect(
            model=decider.name,
            name=scene.features.names[at],
            importance=float(np.abs(column).mean()),
            by_group={name: float(np.abs(column[inside]).mean()) for name, inside in members.items()},
            direction=_direction(scene.features.coders[at], scene.matrix[rows, at], column),
        )
        for at, column in zip(decider.columns, per_row.T, strict=True)
    ]
    return sorted(found, key=lambda effect: -effect.importance)


def _direction(coder: Coder, values: Matrix, shares: Floats) -> str:
    known = ~np.isnan(values)
    values, shares = values[known], shares[known]
    if len(np.unique(values)) < 2 or np.ptp(shares) < 1e-9:
        return "does not move"
    if coder.kind != "category":
        # Ranks alone would let a spike at zero drown a strong effect beyond it.
        trend = max(float(spearmanr(values, shares)[0]), float(np.corrcoef(values, shares)[0, 1]), key=abs)
        return (
            "rises with it" if trend >= MONOTONE else "falls with it" if trend <= -MONOTONE else "has no steady trend"
        )
    codes = values.astype(int)
    sizes = np.bincount(codes)
    common = [code for code in np.flatnonzero(sizes >= FEWEST_FOR_EFFECT) if code < len(coder.levels)]
    ranked = sorted(common, key=lambda code: shares[codes == code].mean())
    return (
        f"is highest for {coder.levels[ranked[-1]]}, lowest for {coder.levels[ranked[0]]}"
        if len(ranked) > 1
        else "has no steady trend"
    )
