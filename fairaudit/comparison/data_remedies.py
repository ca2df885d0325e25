"""Remedies that change the training rows or the columns, and the model as it is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fairaudit.comparison.context import FittedRemedy, RemedyContext
from fairaudit.config.schema import Rebalance
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.mitigation.strategies import apply_strategy
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.features import Features, Matrix, transposed
from fairaudit.models.training import one_hot_encoder, train
from fairaudit.stats.arrays import Ints
from fairaudit.stats.distribution import Distribution
from fairaudit.synthesis.context import synthesis_context

QUANTILES = np.linspace(0, 1, 101)


def as_it_is(context: RemedyContext) -> Iterator[FittedRemedy]:
    yield context.fit()


def without_sensitive(context: RemedyContext) -> Iterator[FittedRemedy]:
    yield context.fit(without=frozenset(context.experiment.config.attributes))


def class_weights(context: RemedyContext) -> Iterator[FittedRemedy]:
    yield context.fit(model=replace(context.model, class_weight="balanced"))


def rebalanced(context: RemedyContext, attribute: str | None = None, **settings: Any) -> Iterator[FittedRemedy]:
    """Fit the model on rebalanced rows.

    `settings` override the config's keys under `rebalance:`, and name the strategy. With an `attribute`, the cells are
    those of that attribute alone.
    """
    config = replace(context.experiment.config, models=(context.model,))
    experiment = replace(context.experiment, config=config)
    training = experiment.training
    if attribute:
        training = replace(training, attributes={attribute: training.attributes[attribute]})
    cells = divide_into_cells(training)
    rebalance = replace(config.rebalance or Rebalance(), cells=(), target=context.target, **settings)
    change = apply_strategy(synthesis_context(experiment, cells.of_row), cells, rebalance, context.check_time)
    yield context.fit(*change.training_set(), change.weights)


def without_proxies(context: RemedyContext) -> Iterator[FittedRemedy]:
    experiment, training = context.experiment, context.experiment.training
    nobody = np.zeros(len(training), bool)
    data = DiagnosisData(
        experiment.config,
        experiment.training_table,
        experiment.features,
        training.features,
        training.attributes,
        None,
        nobody,
    )
    proxies = Associations(data).plain_proxies()
    if not proxies:
        raise FairauditError("No column alone is a proxy.")
    yield context.fit(without=frozenset({*proxies, *experiment.config.attributes}))._replace(
        variant=", ".join(sorted(proxies))
    )


def correlation_removal(context: RemedyContext) -> Iterator[FittedRemedy]:
    experiment, training = context.experiment, context.experiment.training
    encoder = one_hot_encoder(experiment.features).fit(training.features)
    known, own = np.unique(context.groups(training), return_inverse=True)
    if len(known) < 2:
        raise FairauditError("Fewer than two groups are large enough.")
    cleaned = encoder.transform(training.features)
    shifts = group_shifts(cleaned, own)
    cleaned -= shifts[own]

    def inputs(sample: EncodedRows) -> Matrix:
        return encoder.transform(sample.features) - shifts[np.searchsorted(known, context.groups(sample))]

    features = Features(tuple(ColumnEncoder(str(i), "number") for i in range(cleaned.shape[1])), {})
    trained = train(context.model, features, cleaned, training.label, experiment.config.seed)
    yield FittedRemedy(lambda sample: trained.predict(inputs(sample)), True)


def group_shifts(matrix: Matrix, groups: Ints) -> Matrix:
    """Groups by columns. Fairlearn's CorrelationRemover takes away the same, but through a column for each group."""
    means = np.array([np.bincount(groups, column) for column in matrix.T]).T / np.bincount(groups)[:, None]
    return (means - matrix.mean(0, dtype=float)).astype(np.float32)


def quantile_repair(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Each number moves to the value that everyone has at its rank within its group (Feldman et al., 2015)."""
    training = context.experiment.training
    numbers, own_groups = np.flatnonzero(~context.experiment.features.is_category), context.groups(training)
    if not len(numbers):
        raise FairauditError("No column holds numbers.")

    own_rows, real = _rows_by_group(own_groups), transposed(training.features[:, numbers])
    wanted = [np.nanquantile(values, QUANTILES) for values in real]

    def repaired(sample: EncodedRows) -> EncodedRows:
        matrix, rows_of = sample.features.copy(), _rows_by_group(context.groups(sample))
        for i, everyone, quantiles in zip(numbers, real, wanted, strict=True):
            values = matrix[:, i].astype(float)
            for group, rows in rows_of.items():
                within, rows = everyone[own_rows[group]], rows[~np.isnan(values[rows])]
                if (spread := Distribution(within[~np.isnan(within)].astype(float))).total:
                    values[rows] = np.interp(spread.middle_mass(values[rows]) / spread.total, QUANTILES, quantiles)
            matrix[:, i] = values
        return replace(sample, features=matrix)

    fitted = context.fit(repaired(training).features)
    yield FittedRemedy(lambda sample: fitted.predict(repaired(sample)), True)


def _rows_by_group(groups: Ints) -> dict[int, Ints]:
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
