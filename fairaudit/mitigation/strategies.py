"""Carries out a strategy on the training rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairaudit.config.schema import Rebalance, Target
from fairaudit.data.outcome import Outcome
from fairaudit.data.roles import SYNTHETIC
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import Cells
from fairaudit.mitigation.plans import PLANS, fillable
from fairaudit.mitigation.search import Found, Search
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.generators import fit_generator
from fairaudit.synthesis.protocol import Donors, Generator
from fairaudit.synthesis.rows import Workshop

MAX_SYNTHETIC_ROWS = 20_000_000
MAX_SYNTHETIC_VALUES = 400_000_000


@dataclass(frozen=True)
class Change:
    """What a strategy does to the training rows. `maker` is a generator behind the new rows, with what it has seen."""

    workshop: Workshop
    wanted: Ints
    donors: Donors
    maker: tuple[Workshop, Generator] | None = None
    found: Found | None = None

    def training_set(self) -> tuple[Matrix, Outcome]:
        training = self.workshop.experiment.training
        rows = np.concatenate([np.arange(len(training)), self.workshop.founders(self.donors)])
        return np.concatenate([training.features, self.workshop.features(self.donors)]), training.label.take(rows)

    def table(self) -> pl.DataFrame:
        """The real training rows, unchanged, and then the marked synthetic ones."""
        experiment = self.workshop.experiment
        real = experiment.training_table.raw.select(column for column in experiment.columns if column != SYNTHETIC)
        parts = (real, self.workshop.table(self.donors))
        marked = [part.with_columns(pl.lit(part is not real).alias(SYNTHETIC)) for part in parts]
        return pl.concat(marked, how="diagonal")


def apply_strategy(
    workshop: Workshop, cells: Cells, settings: Rebalance, progress: Progress, *, plan_only: bool = False
) -> Change:
    if settings.chosen_strategy == "target":
        return _search(workshop, cells, settings, progress)
    seed = workshop.experiment.config.seed
    wanted = PLANS[settings.chosen_strategy](cells, settings)
    needed = fillable(cells, wanted)
    if plan_only or not needed.any():
        return Change(workshop, wanted, workshop.no_donors())
    _check_size(int(needed.sum()), len(workshop.experiment.columns))
    progress(f"Fitting the generator {settings.generator.name} on {len(workshop.rows):,} rows")
    generator = fit_generator(settings.generator, workshop.material, seed, progress)
    progress(f"Generating {needed.sum():,} rows")
    donors = generator.draw(cells.repeat(needed), np.random.default_rng(seed))
    return Change(workshop, wanted, donors, (workshop, generator))


def _search(workshop: Workshop, cells: Cells, settings: Rebalance, progress: Progress) -> Change:
    found = Search(workshop, settings, settings.target or Target(), progress).run()
    # Cell by cell, as the other strategies write them.
    donors = found.donors[np.argsort(workshop.material.cells[found.donors[:, 0]], kind="stable")]
    maker = (found.fold.workshop, found.fold.generator) if found.fold and len(donors) else None
    return Change(workshop, cells.count(workshop.material.cells[donors[:, 0]]), donors, maker, found)


def _check_size(rows: int, columns: int) -> None:
    limit = min(MAX_SYNTHETIC_ROWS, MAX_SYNTHETIC_VALUES // columns)
    if rows > limit:
        raise FairauditError(
            f"The plan needs {rows:,} synthetic rows; with {columns} columns the limit is {limit:,}.",
            "Use fewer groups (binarize), or a strategy that adds fewer rows.",
        )
