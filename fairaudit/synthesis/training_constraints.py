"""Reads the training rows at full precision, and finds their constraints."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from fairaudit.config.schema import Rebalance
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.table import Table
from fairaudit.io.compact_text import expanded
from fairaudit.models.experiment import Experiment, one_row_per_person
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.computed_cells import Writer, cell_writer
from fairaudit.synthesis.constraints.discovery import discover
from fairaudit.synthesis.constraints.empty_cells import EmptyCells
from fairaudit.synthesis.constraints.equations import Equation
from fairaudit.synthesis.constraints.evidence import Values
from fairaudit.synthesis.constraints.orders import Order
from fairaudit.synthesis.constraints.row_constraints import RowConstraints
from fairaudit.synthesis.protocol import GeneratorInput
from fairaudit.synthesis.result import RowConstraint

MAX_SAMPLE_ROWS = 20_000


def exact_values(encoders: Sequence[ColumnEncoder], table: Table, rows: Ints) -> Values:
    """These rows of a table before preprocessing. Each column is read when it is first needed."""

    @cache
    def values(i: int) -> Floats:
        column = replace(table, raw=table.raw.select(encoders[i].column), recoded={})
        # Taking most of the rows of a text column would cost more than reading them all.
        is_few = 2 * len(rows) < len(table)
        return encoders[i].encode(column.take(rows)) if is_few else encoders[i].encode(column)[rows]

    return values


def training_constraints(
    experiment: Experiment, generator_input: GeneratorInput, rows: Ints
) -> tuple[RowConstraints, dict[int, Writer]]:
    """The constraints of the input, which has these training `rows`, and how each computed column is written."""
    encoders, table = generator_input.encoders, experiment.training_table
    values, sampled = exact_values(encoders, table, rows), _sample(experiment, generator_input, rows)
    of_sample = exact_values(encoders, table, rows[sampled])
    sample = np.array(
        [
            generator_input.values[sampled, i] if each.kind == "category" else of_sample(i)
            for i, each in enumerate(encoders)
        ],
        float,
    ).T

    @cache
    def writer(i: int) -> Writer | None:
        encoder = encoders[i]
        # A model gets these columns through its donor's recoded value, or as the text that its donor has.
        is_text_for_model = encoder.originals and encoder.originals.values.dtype.kind not in "iufM"
        if encoder.column in table.recoded or is_text_for_model:
            return None
        return cell_writer(expanded(table.raw[encoder.column][rows[sampled]]), sample[:, i], encoder)

    found = discover(encoders, sample, values, (experiment.config.rebalance or Rebalance()).constraints)
    constraints = RowConstraints(found, generator_input, values, lambda i: writer(i) is not None)
    return constraints, {i: chosen for i in constraints.derivation.equations if (chosen := writer(i))}


def described_constraints(constraints: RowConstraints) -> tuple[RowConstraint, ...]:
    """The constraints as a report lists them. They hold no value of any row."""
    encoders, listed = constraints.generator_input.encoders, []
    for constraint, exceptions, is_added, is_enabled in constraints.listed:
        details: dict[str, Any] = {}
        if isinstance(constraint, Equation):
            details = {"weights": tuple(map(float, constraint.weights)), "constant": float(constraint.constant)}
        elif isinstance(constraint, Order):
            details = {"constant": float(constraint.gap)}
        elif isinstance(constraint, EmptyCells):
            details = {"is_together": constraint.is_together}
        columns = tuple(encoders[i].column for i in constraint.columns)
        status: dict[str, Any] = {"exceptions": exceptions, "is_added": is_added, "is_enabled": is_enabled}
        listed.append(RowConstraint(kind=constraint.kind, columns=columns, **details | status))
    return tuple(listed)


def _sample(experiment: Experiment, generator_input: GeneratorInput, rows: Ints) -> Ints:
    """Random positions in the input. A person's further rows, and copies of a row, would repeat its coincidences."""
    first_rows = np.flatnonzero(np.isin(rows, one_row_per_person(experiment.training), kind="table"))
    chosen = np.random.default_rng(experiment.config.seed).permutation(first_rows)[:MAX_SAMPLE_ROWS]
    if all(encoder.kind == "category" for encoder in generator_input.encoders):
        return chosen  # Different people often agree in every category.
    hashes = generator_input.row_hashes(generator_input.values[chosen])
    return chosen[np.sort(np.unique(hashes, return_index=True)[1])]
