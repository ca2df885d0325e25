"""Measures synthetic rows against real ones."""

from itertools import combinations

import numpy as np

from fairaudit.audit.result import MetricValue
from fairaudit.models.experiment import one_row_per_person
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Floats, Ints, divide
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.model_scores import detection_auc, holdout_auc
from fairaudit.synthesis.near_copies import find_copies
from fairaudit.synthesis.protocol import Donors, Generator, GeneratorInput
from fairaudit.synthesis.result import Quality, Resemblance
from fairaudit.synthesis.training_constraints import exact_values

MAX_ROWS = 20_000
MAX_REAL_ROWS = 60_000
MAX_TRAINED = 5_000
MAX_DETECTED = 15_000
MAX_PAIRS = 200
FINE_BINS, COARSE_BINS = 100, 8
NO_HOLDOUT = "the holdout has no rows of these cells"


def measure_quality(context: SynthesisContext, added: Donors, generator: Generator, holdout_cells: Ints) -> Quality:
    """Compare the added rows, and an unconditional sample of the generator, with real rows."""
    experiment, generator_input = context.experiment, context.generator_input
    rng = np.random.default_rng(experiment.config.seed)
    real = rng.permutation(len(context.rows))[:MAX_ROWS]
    unconditional = generator.draw(generator_input.cells[real], rng)
    samples = (added[rng.permutation(len(added))[:MAX_ROWS]], unconditional)
    # A detector would know a person's other rows by heart.
    people = one_row_per_person(experiment.holdout)
    held_out = rng.permutation(people[holdout_cells[people] >= 0])[:MAX_ROWS]
    values = [*map(context.values, samples), context.holdout_values(held_out)]
    # One search for copies serves all three sets, since most of its work is on the training rows.
    copies = np.array(find_copies(generator_input, np.concatenate(values)), float)
    *own_copies, holdout_copies = np.split(copies, np.cumsum([len(donors) for donors in samples]), axis=1)
    constraints = context.constraints
    exact = [
        *map(constraints.values_of, samples),
        exact_values(generator_input.encoders, experiment.holdout_table, held_out),
    ]
    broken = [
        constraints.count_broken(each, len(rows), kept_only=False) for each, rows in zip(exact, values, strict=True)
    ]
    with_broken = [np.column_stack(pair).astype(np.float32) for pair in zip(values, broken, strict=True)]

    def resemblance(i: int) -> Resemblance:
        cells = generator_input.cells[samples[i][:, 0]]
        columns, pairs = _similarities(generator_input, values[i], cells, rng)
        like_these = _weights_like(holdout_cells[held_out], cells)
        # Training rows would flatter the generator: a classifier learns their values, which both sides then have.
        detected_real = _matched(holdout_cells[held_out], cells, MAX_DETECTED, rng, exactly=True)
        detected = _matched(cells, holdout_cells[held_out], MAX_DETECTED, rng, exactly=True)
        return Resemblance(
            rows=len(cells),
            detection_auc=detection_auc(context, with_broken[2][detected_real], with_broken[i][detected]),
            column_similarity=_mean(
                np.array(list(columns.values())), "there is no column besides the groups and the label"
            ),
            pair_similarity=_mean(np.array(list(pairs.values())), "there is no pair of columns"),
            exact_copies=MetricValue(float(own_copies[i][0].mean())),
            near_copies=MetricValue(float(own_copies[i][1].mean())),
            holdout_exact_copies=_mean(holdout_copies[0], NO_HOLDOUT, like_these),
            holdout_near_copies=_mean(holdout_copies[1], NO_HOLDOUT, like_these),
            broken_constraints=MetricValue(float(np.mean(broken[i] > 0))),
            holdout_broken_constraints=_mean(np.minimum(broken[2], 1.0), NO_HOLDOUT, like_these),
            columns=columns,
            least_similar_pair=min(pairs, key=pairs.__getitem__, default=()),
        )

    synthetic, real_rows = unconditional[:MAX_TRAINED], context.rows[real[:MAX_TRAINED]]
    return Quality(
        added=resemblance(0),
        generator=resemblance(1),
        utility_auc=holdout_auc(context, context.features(synthetic), context.source_rows(synthetic)),
        real_auc=holdout_auc(context, experiment.training.features[real_rows], real_rows),
    )


def _similarities(
    generator_input: GeneratorInput, values: Matrix, cells: Ints, rng: np.random.Generator
) -> tuple[dict[str, float], dict[tuple[str, ...], float]]:
    """How like real rows of the same cells these rows are, in each column and in pairs of columns."""
    real = np.sort(_matched(generator_input.cells, cells, MAX_REAL_ROWS, rng, exactly=False))
    weight = _weights_like(generator_input.cells[real], cells)
    columns, coarse = {}, {}
    for i, encoder in list(enumerate(generator_input.encoders))[generator_input.fixed :]:
        is_ordered = encoder.kind != "category"
        fine, coarse[encoder.column] = _bins(generator_input.values[real, i], values[:, i], is_ordered=is_ordered)
        columns[encoder.column] = _similarity(*fine, weight, is_ordered=is_ordered)

    def pair_similarity(a: str, b: str) -> float:
        real_bins, synthetic_bins = (
            first * np.uint8(COARSE_BINS + 3) + second for first, second in zip(coarse[a], coarse[b], strict=True)
        )
        return _similarity(real_bins, synthetic_bins, weight)

    pairs = list(combinations(columns, 2))
    return columns, {pairs[i]: pair_similarity(*pairs[i]) for i in rng.permutation(len(pairs))[:MAX_PAIRS]}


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
    size = max(int(cells.max(initial=0)), int(others.max(initial=0))) + 1
    own, theirs = np.bincount(cells, minlength=size), np.bincount(others, minlength=size)
    quota = np.minimum(own, theirs) if exactly else own * (theirs > 0)
    quota = np.ceil(quota * min(1, most / max(quota.sum(), 1)))
    shuffled = rng.permutation(len(cells))
    order = shuffled[np.argsort(cells[shuffled].astype(np.min_scalar_type(size)), kind="stable")]
    return order[np.arange(len(cells)) - (np.cumsum(own) - own)[cells[order]] < quota[cells[order]]]


def _bins(real: Matrix, synthetic: Matrix, *, is_ordered: bool) -> list[tuple[Ints, Ints]]:
    """The fine bins of both sides, and then the coarse ones.

    Bin 0 is for missing values. Numbers are cut at the real quantiles, and the rarest categories share a bin.
    """
    known = np.sort(real[~np.isnan(real)]) if is_ordered else real[:0]

    def binned(values: Matrix, count: int) -> Ints:
        if len(known):
            edges = np.unique(known[np.arange(1, count) * (len(known) - 1) // count])
            bins = np.searchsorted(edges, values)
        else:
            bins = np.ceil(values.clip(0, count))
        return np.where(np.isnan(values), 0, bins + 1).astype(np.uint8)

    return [(binned(real, count), binned(synthetic, count)) for count in (FINE_BINS, COARSE_BINS)]


def _similarity(real: Ints, synthetic: Ints, weight: Floats, *, is_ordered: bool = False) -> float:
    """1 less the Kolmogorov-Smirnov distance if the bins are ordered, and otherwise less the total variation."""
    size = max(int(real.max()), int(synthetic.max())) + 1
    gaps = np.bincount(real, weight, size) / weight.sum() - np.bincount(synthetic, minlength=size) / len(synthetic)
    return float(1 - (np.abs(np.cumsum(gaps)).max() if is_ordered else np.abs(gaps).sum() / 2))
