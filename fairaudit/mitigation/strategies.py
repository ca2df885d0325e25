"""Carries out a strategy on the training rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairaudit.config.entries import Target
from fairaudit.config.schema import Rebalance
from fairaudit.data.outcome import Outcome
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import Cells
from fairaudit.mitigation.latent import rarity
from fairaudit.mitigation.plans import PLANS, fillable
from fairaudit.mitigation.search.target import SearchResult, TargetSearch
from fairaudit.mitigation.subset import Diversity, diverse_subset, undersampled
from fairaudit.mitigation.weights import cell_weights, row_weights
from fairaudit.models.features import Matrix, discretised
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.generators import fit_generator
from fairaudit.synthesis.protocol import Donors, Generator

MAX_SYNTHETIC_ROWS = 20_000_000
MAX_SYNTHETIC_VALUES = 400_000_000
SPREAD_BINS = 8


@dataclass(frozen=True)
class TrainingChange:
    """What a strategy does to the training rows. `maker` is a generator behind the new rows, with what it has seen."""

    context: SynthesisContext
    wanted: Ints
    donors: Donors
    maker: tuple[SynthesisContext, Generator] | None = None
    found: SearchResult | None = None
    kept: Ints | None = None
    weights: Floats | None = None
    diversity: dict[str, float] | None = None

    @property
    def kept_rows(self) -> Ints:
        return np.arange(len(self.context.experiment.training)) if self.kept is None else self.kept

    @property
    def left_out_rows(self) -> Ints:
        return np.delete(np.arange(len(self.context.experiment.training)), self.kept_rows)

    @property
    def is_empty(self) -> bool:
        return not len(self.donors) and self.kept is None and self.weights is None

    def training_set(self) -> tuple[Matrix, Outcome]:
        training = self.context.experiment.training
        rows = np.concatenate([self.kept_rows, self.context.source_rows(self.donors)])
        matrix = np.concatenate([training.features[self.kept_rows], self.context.features(self.donors)])
        return matrix, training.label.take(rows)

    def table(self) -> pl.DataFrame:
        """The real training rows, unchanged, and then the marked synthetic ones."""
        experiment = self.context.experiment
        real = experiment.training_table.raw.select(column for column in experiment.columns if column != SYNTHETIC)
        real = real if self.kept is None else real[self.kept]
        parts = (real, self.context.table(self.donors))
        table = pl.concat(
            [part.with_columns(pl.lit(part is not real).alias(SYNTHETIC)) for part in parts], how="diagonal"
        )
        return table if self.weights is None else table.with_columns(pl.Series(WEIGHT, self.weights))


def apply_strategy(
    context: SynthesisContext, cells: Cells, settings: Rebalance, progress: Progress, *, plan_only: bool = False
) -> TrainingChange:
    if settings.chosen_strategy == "target":
        return _search(context, cells, settings, progress)
    seed = context.experiment.config.seed
    if resampling := RESAMPLINGS.get(settings.chosen_strategy):
        return resampling(context, cells, settings, np.random.default_rng(seed))
    wanted = PLANS[settings.chosen_strategy](cells, settings)
    needed = fillable(cells, wanted)
    if plan_only or not needed.any():
        return TrainingChange(context, wanted, context.no_donors())
    _check_size(int(needed.sum()), len(context.experiment.columns))
    progress(f"Fitting the generator {settings.generator.name} on {len(context.rows):,} rows")
    generator = fit_generator(settings.generator, context.generator_input, seed, progress)
    progress(f"Generating {needed.sum():,} rows")
    donors = generator.draw(cells.repeat(needed), np.random.default_rng(seed))
    return TrainingChange(context, wanted, donors, (context, generator))


def _search(context: SynthesisContext, cells: Cells, settings: Rebalance, progress: Progress) -> TrainingChange:
    found = TargetSearch(context, settings, settings.target or Target(), progress).run()
    # Cell by cell, as the other strategies write them.
    donors = found.donors[np.argsort(context.generator_input.cells[found.donors[:, 0]], kind="stable")]
    maker = (found.fold.context, found.fold.generator) if found.fold and len(donors) else None
    return TrainingChange(context, cells.count(context.generator_input.cells[donors[:, 0]]), donors, maker, found)


def _reweigh(context: SynthesisContext, cells: Cells, settings: Rebalance, rng: np.random.Generator) -> TrainingChange:
    weights = row_weights(cells, cell_weights(cells, balance_classes=settings.balance_classes))
    return TrainingChange(context, np.zeros_like(cells.real), context.no_donors(), weights=weights)


def _subset(context: SynthesisContext, cells: Cells, settings: Rebalance, rng: np.random.Generator) -> TrainingChange:
    """Rows in no cell are not candidates."""
    experiment, of_row = context.experiment, context.generator_input.cells
    if settings.size and settings.size > len(of_row):
        raise FairauditError(f"A subset of {len(of_row):,} rows cannot have {settings.size:,}.", "Lower --size.")
    by_column = zip(experiment.training.features[context.rows].T, experiment.features.encoders, strict=True)
    diversity = Diversity(of_row, [discretised(values, encoder, SPREAD_BINS) for values, encoder in by_column])
    chosen = np.flatnonzero(diverse_subset(diversity, settings.size, rng))
    rivals = {
        "random": rng.permutation(len(of_row))[: len(chosen)],
        "undersampled": undersampled(of_row, len(chosen), rng),
    }
    scores = {name: diversity.of_rows(rows) for name, rows in {"subset": chosen, **rivals}.items()}
    return TrainingChange(
        context, np.zeros_like(cells.real), context.no_donors(), kept=context.rows[chosen], diversity=scores
    )


def _latent(context: SynthesisContext, cells: Cells, settings: Rebalance, rng: np.random.Generator) -> TrainingChange:
    experiment, training = context.experiment, context.experiment.training.take(context.rows)
    added = (settings.size or 2 * len(experiment.training)) - len(experiment.training)
    if added < 0:
        raise FairauditError(f"latent adds copies to {len(experiment.training):,} rows.", "Raise --size above that.")
    _check_size(added, len(experiment.columns))
    chances = rarity(experiment.features, training.features, training.classes, settings.smoothing, rng)
    copied = np.sort(rng.choice(len(chances), added, p=chances)).astype(np.int32)
    donors = np.repeat(copied[:, None], len(context.generator_input.encoders), axis=1)
    return TrainingChange(context, cells.count(context.generator_input.cells[copied]), donors)


RESAMPLINGS = {"reweigh": _reweigh, "diverse_subset": _subset, "latent": _latent}


def _check_size(rows: int, columns: int) -> None:
    limit = min(MAX_SYNTHETIC_ROWS, MAX_SYNTHETIC_VALUES // columns)
    if rows > limit:
        raise FairauditError(
            f"The plan needs {rows:,} synthetic rows; with {columns} columns the limit is {limit:,}.",
            "Use fewer groups (binarize), or a strategy that adds fewer rows.",
        )
