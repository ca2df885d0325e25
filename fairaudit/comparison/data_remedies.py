"""Remedies that change the training rows or the columns, and the model as it is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from fairaudit.comparison.context import Bench, Fitted
from fairaudit.config.entries import Model
from fairaudit.config.schema import Rebalance
from fairaudit.data.infer_types import Coder
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.data import Scene
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.mitigation.strategies import apply_strategy
from fairaudit.models.experiment import Sample
from fairaudit.models.features import Features, Matrix, transposed
from fairaudit.models.training import assemble, train
from fairaudit.stats.arrays import Ints
from fairaudit.stats.distribution import Distribution
from fairaudit.synthesis.context import open_workshop

QUANTILES = np.linspace(0, 1, 101)

Method = Callable[[Bench], Iterator[Fitted]]


def as_it_is(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit()


def without_sensitive(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit(without=frozenset(bench.experiment.config.attributes))


def class_weights(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit(model=replace(bench.model, class_weight="balanced"))


def rebalanced(settings: Rebalance, attribute: str | None = None) -> Method:
    """With an `attribute`, the cells are of that one alone."""

    def method(bench: Bench) -> Iterator[Fitted]:
        experiment = replace(bench.experiment, config=replace(bench.experiment.config, models=(bench.model,)))
        training = experiment.training
        cells = divide_into_cells(
            replace(training, attributes={attribute: training.attributes[attribute]}) if attribute else training
        )
        workshop = open_workshop(experiment, cells.of_row)
        change = apply_strategy(workshop, cells, replace(settings, target=bench.target), bench.check_time)
        yield bench.fit(*change.training_set(), change.weights)

    return method


def without_proxies(bench: Bench) -> Iterator[Fitted]:
    experiment, training = bench.experiment, bench.experiment.training
    nobody = np.zeros(len(training), bool)
    scene = Scene(
        experiment.config,
        experiment.training_table,
        experiment.features,
        training.features,
        training.attributes,
        None,
        nobody,
    )
    proxies = Associations(scene).plain_proxies()
    if not proxies:
        raise FairauditError("No column alone is a proxy.")
    yield bench.fit(without=frozenset({*proxies, *experiment.config.attributes}))._replace(
        variant=", ".join(sorted(proxies))
    )


def correlation_removal(bench: Bench) -> Iterator[Fitted]:
    experiment, training = bench.experiment, bench.experiment.training
    encoder = assemble(Model("logistic_regression"), experiment.features, 0)[0][0].fit(training.features)
    known, own = np.unique(bench.groups(training), return_inverse=True)
    if len(known) < 2:
        raise FairauditError("Fewer than two groups are large enough.")
    cleaned = encoder.transform(training.features)
    shifts = group_shifts(cleaned, own)
    cleaned -= shifts[own]

    def inputs(sample: Sample) -> Matrix:
        return encoder.transform(sample.features) - shifts[np.searchsorted(known, bench.groups(sample))]

    features = Features(tuple(Coder(str(at), "number") for at in range(cleaned.shape[1])), {})
    trained = train(bench.model, features, cleaned, training.label, experiment.config.seed)
    yield Fitted(lambda sample: trained.predict(inputs(sample)), True)


def group_shifts(matrix: Matrix, groups: Ints) -> Matrix:
    """Groups by columns. Fairlearn's CorrelationRemover takes away the same, but through a column for each group."""
    means = np.array([np.bincount(groups, column) for column in matrix.T]).T / np.bincount(groups)[:, None]
    return (means - matrix.mean(0, dtype=float)).astype(np.float32)


def quantile_repair(bench: Bench) -> Iterator[Fitted]:
    """Each number moves to the value that everyone has at its rank within its group (Feldman et al., 2015)."""
    training = bench.experiment.training
    numbers, own_groups = np.flatnonzero(~bench.experiment.features.is_category), bench.groups(training)
    if not len(numbers):
        raise FairauditError("No column holds numbers.")

    own_rows, real = _rows_by_group(own_groups), transposed(training.features[:, numbers])
    wanted = [np.nanquantile(values, QUANTILES) for values in real]

    def repaired(sample: Sample) -> Sample:
        matrix, rows_of = sample.features.copy(), _rows_by_group(bench.groups(sample))
        for at, everyone, quantiles in zip(numbers, real, wanted, strict=True):
            values = matrix[:, at].astype(float)
            for group, rows in rows_of.items():
                within, rows = everyone[own_rows[group]], rows[~np.isnan(values[rows])]
                if (spread := Distribution(within[~np.isnan(within)].astype(float))).total:
                    values[rows] = np.interp(spread.middle_mass(values[rows]) / spread.total, QUANTILES, quantiles)
            matrix[:, at] = values
        return replace(sample, features=matrix)

    fitted = bench.fit(repaired(training).features)
    yield Fitted(lambda sample: fitted.predict(repaired(sample)), True)


def _rows_by_group(groups: Ints) -> dict[int, Ints]:
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
