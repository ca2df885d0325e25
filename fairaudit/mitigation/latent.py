"""The strategy `latent`, which needs no sensitive attribute.

It copies rows from the rare regions of a learnt representation more often (the idea of Amini et al., 2019).
"""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from fairaudit.errors import FairauditError
from fairaudit.mitigation.strategies import StrategyInput, TrainingChange
from fairaudit.models.encodings import one_hot_encoder
from fairaudit.models.features import Features, Matrix, single_precision
from fairaudit.models.resources import limited_and_quiet
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.threads import on_threads

MAX_COMPONENTS = 12
MAX_REFERENCE_ROWS = 3000
NEIGHBOURS = 30
MAX_FITTED_ROWS = 50_000
# Density falls with distance to the power of the dimensions that the rows really fill.
INTRINSIC_DIMENSIONS = 8
MIN_CATEGORY_SHARE = 0.002
MAX_Z_SCORE = 3
CHUNK_ROWS = 100_000


def copy_rare_rows(given: StrategyInput) -> TrainingChange:
    """Add copies of real rows, rare ones most often, up to `size` rows in all. By default the rows are doubled."""
    experiment, settings = given.context.experiment, given.settings
    real = len(experiment.training)
    added = (settings.size or 2 * real) - real
    if added < 0:
        raise FairauditError(f"latent adds copies to {real:,} rows.", "Raise --size above that.")
    given.check_size(added)
    rows = experiment.training.take(given.context.rows)
    chances = _draw_chances(experiment.features, rows.features, rows.classes, settings.smoothing, given.rng)
    return given.copy_rows(np.sort(given.rng.choice(len(chances), added, p=chances)))


def _draw_chances(
    features: Features, matrix: Matrix, classes: Ints, smoothing: float, rng: np.random.Generator
) -> Floats:
    """Each row's chance of being drawn. Classes keep their shares; more `smoothing` makes the draw more even."""
    points = _represent(features, single_precision(matrix), rng)
    chances = np.zeros(len(matrix))
    for code in np.unique(classes):
        rows = np.flatnonzero(classes == code)
        reference_rows = points[rng.permutation(rows)[:MAX_REFERENCE_ROWS]]
        nearest = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(reference_rows)), algorithm="brute").fit(
            reference_rows
        )
        chunks = (points[rows[i : i + CHUNK_ROWS]] for i in range(0, len(rows), CHUNK_ROWS))
        radius = np.concatenate(on_threads(partial(_radius, nearest), chunks))
        relative_radius = np.maximum(radius.astype(float), 1e-6) / max(float(np.median(radius)), 1e-6)
        density = relative_radius**-INTRINSIC_DIMENSIONS
        weights = 1 / (density + smoothing)
        chances[rows] = weights / weights.sum() * len(rows) / len(matrix)
    return chances / chances.sum()


def _represent(features: Features, matrix: Matrix, rng: np.random.Generator) -> Matrix:
    """The leading principal components, and the distance from them, which is where a rare category shows."""
    fitted = matrix[rng.permutation(len(matrix))[:MAX_FITTED_ROWS]]
    encoder = one_hot_encoder(features).fit(fitted)
    encoded = encoder.transform(fitted)
    is_indicator = np.zeros(encoded.shape[1], bool)
    is_indicator[encoder.output_indices_["categories"]] = True
    # Categories are scaled as in correspondence analysis. Numbers are capped, or a long tail would be all that is rare.
    scale = np.where(is_indicator, np.maximum(encoded.mean(0), MIN_CATEGORY_SHARE) ** -0.5, 1).astype(np.float32)

    def scaled(rows: Matrix) -> Matrix:
        return np.clip(encoder.transform(rows), -MAX_Z_SCORE, MAX_Z_SCORE) * scale

    components = PCA(min(MAX_COMPONENTS, *encoded.shape), svd_solver="covariance_eigh").fit(scaled(fitted))
    points = []
    for start in range(0, len(matrix), CHUNK_ROWS):
        rows = scaled(matrix[start : start + CHUNK_ROWS])
        kept = components.transform(rows)
        points.append(np.column_stack([kept, np.linalg.norm(rows - components.inverse_transform(kept), axis=1)]))
    return np.concatenate(points)


def _radius(nearest: NearestNeighbors, points: Matrix) -> Floats:
    """The distance from each point to the last of its neighbours."""
    # On one thread: with more, scikit-learn's distances are wrong if OMP_THREAD_LIMIT denies it some of them.
    with limited_and_quiet(0):
        return nearest.kneighbors(points)[0][:, -1]
