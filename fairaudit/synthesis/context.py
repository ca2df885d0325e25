"""From training rows to a generator's material, and from its donors back to rows and features."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fairaudit.data.infer_types import Coder, fit_coder
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import Table
from fairaudit.errors import listing
from fairaudit.models.experiment import Experiment
from fairaudit.models.features import Matrix, encode_columns, transposed
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.protocol import Donors, Material


@dataclass(frozen=True)
class Workshop:
    """The material's rows are the training rows at `rows`. `personal` columns are never drawn from."""

    experiment: Experiment
    material: Material
    rows: Ints
    personal: tuple[Coder, ...]

    def take(self, chosen: Ints) -> "Workshop":
        return replace(self, material=self.material.take(chosen), rows=self.rows[chosen])

    def _position(self, column: str) -> int:
        return [coder.column for coder in self.material.coders].index(column)

    def features(self, donors: Donors) -> Matrix:
        real, positions = self._feature_columns, map(self._position, self.experiment.features.names)
        return transposed(np.array([column[donors[:, at]] for column, at in zip(real, positions, strict=True)]))

    @cached_property
    def _feature_columns(self) -> Matrix:
        """Donors are scattered, so each column is read from a run of its own that stays in the cache."""
        return transposed(self.experiment.training.features[self.rows])

    def no_donors(self) -> Donors:
        return np.empty((0, len(self.material.coders)), np.int32)

    def founders(self, donors: Donors) -> Ints:
        """For each new row, a training row with the same groups and label."""
        return self.rows[donors[:, 0]]

    def table(self, donors: Donors) -> pl.DataFrame:
        """The new rows, in the input's own columns and spellings."""
        raw = self.experiment.training_table.raw
        columns = [raw[coder.column][self.rows[donors[:, at]]] for at, coder in enumerate(self.material.coders)]
        return pl.DataFrame(columns + [_stand_ins(raw[coder.column], coder, len(donors)) for coder in self.personal])

    def notes(self) -> list[str]:
        treatments = {"identifier": "get stand-ins that no person has", "free text": "are left empty"}
        by_kind = {kind: [coder.column for coder in self.personal if coder.kind == kind] for kind in treatments}
        return [f"On synthetic rows, {listing(names)} {treatments[kind]}." for kind, names in by_kind.items() if names]

    def encode(self, table: Table) -> Matrix:
        """Other real rows, as the material has its own."""
        return encode_columns(self.material.coders, replace(table, recoded={}))


def open_workshop(experiment: Experiment, cells: Ints) -> Workshop:
    """`cells` has each training row's cell, or a negative number for a row that has none."""
    config, rows = experiment.config, np.flatnonzero(cells >= 0)
    assert config.label is not None
    original = replace(experiment.training_table, recoded={})
    fixed = [config.label, *config.attributes]
    free = [column for column in experiment.columns if column not in (*fixed, SYNTHETIC, WEIGHT)]
    known = {c.column: c for c in experiment.features.coders if c.column not in experiment.training_table.recoded}
    coders = [known.get(column) or fit_coder(original, column, config) for column in fixed + free]
    # What defines a cell or feeds a model must be drawn, however personal its raw values look.
    needed = {*fixed, *experiment.features.names}
    coders = [_drawable(original, coder) if coder.is_personal and coder.column in needed else coder for coder in coders]
    drawn = tuple(coder for coder in coders if not coder.is_personal)
    material = Material(
        coders=drawn,
        values=_encoded(drawn, original, experiment, known)[rows],
        fixed=len(fixed),
        is_kept=np.array([coder.column in needed for coder in drawn]),
        cells=cells[rows],
        is_favorable=experiment.training.label.flags()[rows] == 1,
    )
    return Workshop(experiment, material, rows, tuple(coder for coder in coders if coder.is_personal))


def _encoded(coders: Sequence[Coder], original: Table, experiment: Experiment, known: Collection[str]) -> Matrix:
    """The `known` columns are those that the models' features already hold."""
    new = [coder for coder in coders if coder.column not in known]
    names = [*(coder.column for coder in new), *experiment.features.names]
    both = np.hstack([encode_columns(new, original), experiment.training.features])
    return both.take([names.index(coder.column) for coder in coders], axis=1)


def _drawable(table: Table, coder: Coder) -> Coder:
    return Coder(coder.column, "category", table.categories(coder.column, quiet=True).levels)


def _stand_ins(real: pl.Series, coder: Coder, count: int) -> pl.Series:
    """New identifiers that no person has: negative numbers, or `synthetic-1` and so on. Free text stays empty."""
    serial = pl.int_range(1, count + 1, eager=True).alias(real.name)
    if coder.kind == "identifier" and (
        real.dtype == pl.String or real.dtype.is_signed_integer() or real.dtype.is_float()
    ):
        numbers = real.cast(pl.Float64, strict=False)
        if numbers.null_count() > real.null_count():
            return ("synthetic-" + serial.cast(pl.String)).alias(real.name)
        lowest = min(int(np.nanmin(np.append(numbers.to_numpy(), 0))), 0)
        return (lowest - serial).cast(real.dtype, strict=False)
    return pl.Series(real.name, [None], real.dtype).new_from_index(0, count)
