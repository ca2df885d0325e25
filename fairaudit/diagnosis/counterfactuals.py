"""Whether people who differ only in the attribute, or who are nearest to each other across groups, fare alike."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from fairaudit.audit.result import MetricValue
from fairaudit.diagnosis.data import Scene
from fairaudit.diagnosis.explained_models import Contrast, Decider
from fairaudit.diagnosis.result import LikeCases
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Ints

MOST_ASKED = 2000
MOST_NEIGHBOURS = 10_000
MOST_CATEGORIES = 30


def like_cases(scene: Scene, decider: Decider, contrast: Contrast, rng: np.random.Generator) -> LikeCases:
    rows, others = (
        rng.permutation(contrast.rows)[:MOST_ASKED],
        rng.permutation(contrast.reference_rows)[:MOST_NEIGHBOURS],
    )
    points = _points(scene, np.concatenate([rows, others]))
    nearest = others[pairwise_distances_argmin(points[: len(rows)], points[len(rows) :])]
    own, theirs = decider.flags[rows], decider.flags[nearest]
    return LikeCases(
        model=decider.name,
        values=contrast.values,
        against=contrast.against,
        flip_rate=_flip_rate(scene, decider, contrast, rows, rng),
        agreement=scene.rate(own == theirs),
        worse=scene.rate(own < theirs),
        better=scene.rate(own > theirs),
    )


def _flip_rate(scene: Scene, decider: Decider, contrast: Contrast, rows: Ints, rng: np.random.Generator) -> MetricValue:
    at = scene.position(next(iter(contrast.values)))
    if at not in decider.columns:
        return MetricValue(0.0)
    changed = scene.matrix[rows]
    changed[:, at] = scene.matrix[rng.choice(contrast.reference_rows, len(rows)), at]
    return scene.rate(
        decider.selects(changed[:, decider.columns]) != decider.selects(scene.matrix[rows][:, decider.columns])
    )


def _points(scene: Scene, rows: Ints) -> Matrix:
    """Without the attributes. Another category is as far as two standard deviations of a number."""
    parts = []
    for at in scene.describing:
        values, coder = scene.matrix[rows, at].astype(float), scene.features.coders[at]
        if coder.kind == "category":
            codes = np.minimum(np.nan_to_num(values + 1), MOST_CATEGORIES)
            parts.append((codes[:, None] == np.unique(codes)) * 2**0.5)
        elif len(known := values[~np.isnan(values)]) and known.std():
            parts.append(np.column_stack([np.nan_to_num((values - known.mean()) / known.std()), np.isnan(values)]))
    return np.hstack([np.zeros((len(rows), 1)), *parts]).astype(np.float32)
