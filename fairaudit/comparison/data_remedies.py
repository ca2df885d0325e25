"""The remedies that change the training rows or the columns, and the baselines that they are compared with."""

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
from fairaudit.models.encodings import one_hot_encoder
from fairaudit.models.estimators import template_of
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.features import Features, Matrix, single_precision, transposed
from fairaudit.models.named_parameters import columns_named
from fairaudit.models.training import train
from fairaudit.stats.arrays import Ints
from fairaudit.stats.distribution import Distribution
from fairaudit.synthesis.context import synthesis_context

QUANTILES = np.linspace(0, 1, 101)


def as_it_is(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model with no remedy, as the baseline."""
    yield context.fit()


def without_sensitive(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model without the sensitive columns."""
    yield context.fit(without=frozenset(context.experiment.config.attributes))


def class_weights(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model with the same total weight on each class of the label."""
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
    """Fit the model without the sensitive columns, and without each column that alone gives one away."""
    experiment, training = context.experiment, context.experiment.training
    none_held_out = np.zeros(len(training), bool)
    data = DiagnosisData(
        experiment.config,
        experiment.training_table,
        experiment.features,
        training.features,
        training.attributes,
        None,
        none_held_out,
    )
    proxies = Associations(data).plain_proxies()
    if not proxies:
        raise FairauditError("No column alone is a proxy.")
    fitted = context.fit(without=frozenset({*proxies, *experiment.config.attributes}))
    yield fitted._replace(variant=", ".join(sorted(proxies)))


def correlation_removal(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model on encoded columns from which each group's shift in mean is taken away."""
    experiment, training = context.experiment, context.experiment.training
    if any(columns_named(context.model.params)):
        raise FairauditError("It replaces the columns that the model's params name.")
    if context.model.is_own and template_of(context.model).needs_own_columns:
        raise FairauditError("It replaces the columns, so it does not apply to a model that needs its own columns.")
    encoder = one_hot_encoder(experiment.features).fit(single_precision(training.features))
    known, own = np.unique(context.groups(training), return_inverse=True)
    if len(known) < 2:
        raise FairauditError("Fewer than two groups are large enough.")
    cleaned = encoder.transform(single_precision(training.features))
    shifts = group_shifts(cleaned, own)
    cleaned -= shifts[own]

    def inputs(sample: EncodedRows) -> Matrix:
        encoded = encoder.transform(single_precision(sample.features))
        return encoded - shifts[np.searchsorted(known, context.groups(sample))]

    features = Features(tuple(ColumnEncoder(str(i), "number") for i in range(cleaned.shape[1])), {})
    trained = train(context.model, features, cleaned, training.label, experiment.config.seed)
    yield FittedRemedy(lambda sample: trained.predict(inputs(sample)), needs_attribute=True)


def group_shifts(matrix: Matrix, groups: Ints) -> Matrix:
    """How far each group's mean lies from the overall mean, with a row for each group.

    Fairlearn's CorrelationRemover takes away the same amounts, but needs a column for each group.
    """
    means = np.array([np.bincount(groups, column) for column in matrix.T]).T / np.bincount(groups)[:, None]
    return (means - matrix.mean(0, dtype=float)).astype(np.float32)


def quantile_repair(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model on numbers that have the same distribution in every group (Feldman et al., 2015).

    Each number moves to the overall quantile at its rank within its group.
    """
    training = context.experiment.training
    numbers, own_groups = np.flatnonzero(~context.experiment.features.is_category), context.groups(training)
    if not len(numbers):
        raise FairauditError("No column holds numbers.")

    own_rows, real = _rows_by_group(own_groups), transposed(single_precision(training.features[:, numbers]))
    wanted = [np.nanquantile(values, QUANTILES) for values in real]

    def repaired(sample: EncodedRows) -> EncodedRows:
        matrix, rows_of = sample.features.copy(), _rows_by_group(context.groups(sample))
        for i, everyone, quantiles in zip(numbers, real, wanted, strict=True):
            values = single_precision(matrix[:, i]).astype(float)
            for group, rows in rows_of.items():
                fitted_values = everyone[own_rows[group]]
                distribution = Distribution(fitted_values[~np.isnan(fitted_values)].astype(float))
                if distribution.total:
                    filled = rows[~np.isnan(values[rows])]
                    ranks = distribution.weighted_midrank(values[filled]) / distribution.total
                    values[filled] = np.interp(ranks, QUANTILES, quantiles)
            matrix[:, i] = values
        return replace(sample, features=matrix)

    fitted = context.fit(repaired(training).features)
    yield FittedRemedy(lambda sample: fitted.predict(repaired(sample)), needs_attribute=True)


def _rows_by_group(groups: Ints) -> dict[int, Ints]:
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
