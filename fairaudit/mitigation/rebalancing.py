"""Carries out a strategy on the training rows, and proves its effect on the holdout."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairaudit.config.schema import Rebalance
from fairaudit.data.outcome import Outcome
from fairaudit.data.roles import SYNTHETIC
from fairaudit.errors import FairauditError, listing
from fairaudit.mitigation.cells import Cells
from fairaudit.mitigation.plans import equal_plan, fillable
from fairaudit.mitigation.result import BeforeAfter, Cell
from fairaudit.models.evaluation import evaluate_predictions, holdout_predictions
from fairaudit.models.experiment import Experiment
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.generators import fit_generator
from fairaudit.synthesis.protocol import Donors
from fairaudit.synthesis.rows import Workshop

MAX_SYNTHETIC_ROWS = 20_000_000
MAX_SYNTHETIC_VALUES = 400_000_000
THIN_CELL = 10


@dataclass(frozen=True)
class Change:
    """What a strategy does to the training rows."""

    workshop: Workshop
    wanted: Ints
    donors: Donors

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


def apply_strategy(workshop: Workshop, cells: Cells, settings: Rebalance, progress: Progress) -> Change:
    seed = workshop.experiment.config.seed
    wanted = equal_plan(cells)
    needed = fillable(cells, wanted)
    check_size(int(needed.sum()), len(workshop.experiment.columns))
    if not needed.any():
        return Change(workshop, wanted, np.empty((0, len(workshop.material.coders)), np.int32))
    progress(f"Fitting the generator {settings.generator.name} on {len(workshop.rows):,} rows")
    generator = fit_generator(settings.generator, workshop.material, seed, progress)
    progress(f"Generating {needed.sum():,} rows")
    return Change(workshop, wanted, generator.draw(cells.repeat(needed), np.random.default_rng(seed)))


def check_size(rows: int, columns: int) -> None:
    limit = min(MAX_SYNTHETIC_ROWS, MAX_SYNTHETIC_VALUES // columns)
    if rows > limit:
        raise FairauditError(
            f"The plan needs {rows:,} synthetic rows; with {columns} columns the limit is {limit:,}.",
            "Use fewer groups (binarize), or a strategy that adds fewer rows.",
        )


def prove(experiment: Experiment, change: Change, progress: Progress) -> tuple[BeforeAfter, ...]:
    training, config = experiment.training, experiment.config
    before = dict(holdout_predictions(experiment, training.features, training.label, progress))
    after = dict(holdout_predictions(experiment, *change.training_set(), progress)) if len(change.donors) else before
    return tuple(
        BeforeAfter(
            name=name,
            before=evaluate_predictions(experiment.holdout, before[name], config),
            after=evaluate_predictions(experiment.holdout, after[name], config),
        )
        for name in before
    )


def describe_cells(cells: Cells, wanted: Ints, synthetic: Ints) -> tuple[Cell, ...]:
    return tuple(
        Cell(
            values=values,
            label=label,
            favorable=bool(cells.is_favorable[column]),
            real=int(cells.real[row, column]),
            synthetic=int(synthetic[row, column]),
            wanted=int(wanted[row, column]),
        )
        for row, values in enumerate(cells.groups)
        for column, label in enumerate(cells.classes)
    )


def cell_notes(described: tuple[Cell, ...], training_rows: int) -> list[str]:
    notes = []
    if empty := [cell.name for cell in described if not cell.real]:
        notes.append(f"These cells have no real rows, so none were made for them: {listing(empty)}.")
    if thin := [f"{cell.name} ({cell.real})" for cell in described if 0 < cell.real < THIN_CELL]:
        notes.append(f"These cells have fewer than {THIN_CELL} real rows, too few to learn much from: {listing(thin)}.")
    if outside := training_rows - sum(cell.real for cell in described):
        notes.append(f"{outside:,} training rows lack a sensitive value or the label. They are kept, in no cell.")
    return notes
