"""Measures synthetic rows against real ones."""

from itertools import combinations

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from fairaudit.audit.result import MetricValue
from fairaudit.config.entries import ModelSettings
from fairaudit.models.encodings import MAX_BOOSTING_CODE
from fairaudit.models.features import Matrix
from fairaudit.models.training import train
from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.protocol import Donors, Generator, GeneratorInput
from fairaudit.synthesis.result import Quality, Resemblance
from fairaudit.threads import on_threads

MAX_ROWS = 40_000
MAX_DETECTED = 10_000
MIN_DETECTED = 20
MAX_PAIRS = 200
FINE_BINS, COARSE_BINS = 100, 8


def measure_quality(context: SynthesisContext, added: Donors, generator: Generator, holdout_cells: Ints) -> Quality:
    """Compare the added rows, and an unconditional sample of the generator, with real rows."""
    experiment = context.experiment
    rng = np.random.default_rng(experiment.config.seed)
    compared = np.arange(0, len(holdout_cells), len(holdout_cells) // (2 * MAX_ROWS) + 1)
    holdout, holdout_cells = context.encode(experiment.holdout_table.take(compared)), holdout_cells[compared]
    real = rng.permutation(len(context.rows))[:MAX_ROWS]
    unconditional = generator.draw(context.generator_input.cells[real], rng)
    return Quality(
        added=_resemblance(
            context.generator_input, added[rng.permutation(len(added))[:MAX_ROWS]], holdout, holdout_cells, rng
        ),
        generator=_resemblance(context.generator_input, unconditional, holdout, holdout_cells, rng),
        utility_auc=_holdout_auc(context, context.features(unconditional), context.source_rows(unconditional)),
        real_auc=_holdout_auc(context, experiment.training.features[context.rows[real]], context.rows[real]),
    )


def _holdout_auc(context: SynthesisContext, matrix: Matrix, labelled_like: Ints) -> MetricValue:
    """The holdout AUC of a model trained on `matrix`, with the labels of the training rows `labelled_like`."""
    experiment = context.experiment
    label, flags = experiment.training.label.take(labelled_like), experiment.holdout.label.flags()
    if any(not {0, 1} <= set(np.unique(outcomes).tolist()) for outcomes in (flags, label.flags())):
        return MetricValue(None, reason="one of the two outcomes does not occur")
    model = ModelSettings("gradient_boosting", params={"early_stopping": False})
    score = (
        train(model, experiment.features, matrix, label, experiment.config.seed)
        .predict(experiment.holdout.features)
        .score
    )
    assert score is not None
    return MetricValue(float(roc_auc_score(flags[flags >= 0], score[flags >= 0])))


def _resemblance(
    generator_input: GeneratorInput, donors: Donors, holdout: Matrix, holdout_cells: Ints, rng: np.random.Generator
) -> Resemblance:
    """Compare the rows that `donors` make with real rows of the same cells."""
    values, cells = generator_input.gather(donors), generator_input.cells[donors[:, 0]]
    real = _matched(generator_input.cells, cells, 5 * MAX_ROWS, rng, exactly=False)
    weight = _weights_like(generator_input.cells[real], cells)
    compared = range(generator_input.fixed, len(generator_input.encoders))
    fine, coarse = (
        {i: _bins(generator_input, i, generator_input.values[real, i], values[:, i], bins) for i in compared}
        for bins in (FINE_BINS, COARSE_BINS)
    )
    columns = {
        generator_input.encoders[i].column: _similarity(
            *fine[i], weight, is_ordered=generator_input.encoders[i].kind != "category"
        )
        for i in compared
    }
    pairs = list(combinations(compared, 2))

    def pair_similarity(a: int, b: int) -> float:
        real_bins, synthetic_bins = (
            first * (COARSE_BINS + 3) + second for first, second in zip(coarse[a], coarse[b], strict=True)
        )
        return _similarity(real_bins, synthetic_bins, weight)

    joint = {pairs[i]: pair_similarity(*pairs[i]) for i in rng.permutation(len(pairs))[:MAX_PAIRS]}
    has_cell = holdout_cells >= 0
    exact, near = _copies(generator_input, np.concatenate([values, holdout[has_cell]]))
    holdout_weight = _weights_like(holdout_cells[has_cell], cells)
    return Resemblance(
        rows=len(donors),
        detection_auc=_detection_auc(generator_input, values, cells, rng),
        column_similarity=_mean(
            np.array(list(columns.values())), "there is no column besides the groups and the label"
        ),
        pair_similarity=_mean(np.array(list(joint.values())), "there is no pair of columns"),
        exact_copies=MetricValue(float(exact[: len(values)].mean())),
        near_copies=MetricValue(float(near[: len(values)].mean())),
        holdout_exact_copies=_mean(exact[len(values) :], "the holdout has no rows of these cells", holdout_weight),
        holdout_near_copies=_mean(near[len(values) :], "the holdout has no rows of these cells", holdout_weight),
        columns=columns,
        least_similar_pair=tuple(
            generator_input.encoders[i].column for i in min(joint, key=joint.__getitem__, default=())
        ),
    )


def _mean(values: Floats, reason: str, weight: Floats | None = None) -> MetricValue:
    if not len(values) or (weight is not None and not weight.any()):
        return MetricValue(None, reason=reason)
    return MetricValue(float(np.average(values, weights=weight)))


def _weights_like(cells: Ints, wanted: Ints) -> Floats:
    """Weights that give rows with these cells the same mix of cells as `wanted`."""
    size = max(int(cells.max(initial=0)), int(wanted.max())) + 1
    return divide(np.bincount(wanted, minlength=size), np.bincount(cells, minlength=size))[cells]


def _matched(cells: Ints, others: Ints, most: int, rng: np.random.Generator, *, exactly: bool) -> Ints:
    """Random rows, none twice, of the cells that `others` has. `exactly` gives both sides the same number per cell."""
    size = max(int(cells.max()), int(others.max())) + 1
    own, theirs = np.bincount(cells, minlength=size), np.bincount(others, minlength=size)
    quota = np.minimum(own, theirs) if exactly else own * (theirs > 0)
    quota = np.ceil(quota * min(1, most / quota.sum()))
    shuffled = rng.permutation(len(cells))
    order = shuffled[np.argsort(cells[shuffled], kind="stable")]
    return order[np.arange(len(cells)) - (np.cumsum(own) - own)[cells[order]] < quota[cells[order]]]


def _bins(
    generator_input: GeneratorInput, column: int, real: Matrix, synthetic: Matrix, count: int
) -> tuple[Ints, Ints]:
    """Bin 0 is for missing values. Numbers are cut at the real quantiles, and the rarest categories share a bin."""
    edges = np.arange(count, dtype=float)
    if generator_input.encoders[column].kind != "category" and not np.isnan(real).all():
        edges = np.unique(np.nanquantile(real, np.linspace(0, 1, count + 1)[1:-1]))
    first, second = (np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1) for values in (real, synthetic))
    return first, second


def _similarity(real: Ints, synthetic: Ints, weight: Floats, *, is_ordered: bool = False) -> float:
    """1 less the Kolmogorov-Smirnov distance if the bins are ordered, and otherwise less the total variation."""
    size = max(int(real.max()), int(synthetic.max())) + 1
    gaps = np.bincount(real, weight, size) / weight.sum() - np.bincount(synthetic, minlength=size) / len(synthetic)
    return float(1 - (np.abs(np.cumsum(gaps)).max() if is_ordered else np.abs(gaps).sum() / 2))


def _copies(generator_input: GeneratorInput, values: Matrix) -> tuple[Floats, Floats]:
    """For each row, whether it equals a training row, and whether it differs from one in at most one column."""
    real, other = generator_input.row_hashes(generator_input.values), generator_input.row_hashes(values)

    def occurs(hashes: np.ndarray, among: np.ndarray) -> Bools:
        ordered = np.sort(among)
        return ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes

    def occurs_but_for(column: int) -> Bools:
        own, theirs = (
            generator_input.column_hash(values, column),
            generator_input.column_hash(generator_input.values, column),
        )
        return occurs(np.subtract(other, own), np.subtract(real, theirs))

    exact = occurs(other, real)
    near = np.any([exact, *on_threads(occurs_but_for, np.flatnonzero(generator_input.is_kept).tolist())], axis=0)
    return exact.astype(float), near.astype(float)


def _detection_auc(
    generator_input: GeneratorInput, values: Matrix, cells: Ints, rng: np.random.Generator
) -> MetricValue:
    """How well a classifier tells synthetic rows from real ones. It is trained on half, and scored on the rest."""
    real = generator_input.values[_matched(generator_input.cells, cells, MAX_DETECTED, rng, exactly=True)]
    synthetic = values[_matched(cells, generator_input.cells, MAX_DETECTED, rng, exactly=True)]
    if len(synthetic) < MIN_DETECTED:
        return MetricValue(None, reason="there are too few rows to train a classifier")
    is_category = np.array([encoder.kind == "category" for encoder in generator_input.encoders])
    rows = np.minimum(np.concatenate([real, synthetic]), np.where(is_category, MAX_BOOSTING_CODE, np.inf))
    is_synthetic, is_training = np.arange(len(rows)) >= len(real), np.arange(len(rows)) % 2 == 0
    usable = ~np.isnan(rows[is_training]).all(0)
    classifier = HistGradientBoostingClassifier(
        max_iter=50, categorical_features=is_category[usable], early_stopping=False, random_state=0
    ).fit(rows[is_training][:, usable], is_synthetic[is_training])
    return MetricValue(
        float(roc_auc_score(is_synthetic[~is_training], classifier.predict_proba(rows[~is_training][:, usable])[:, 1]))
    )
