"""Remedies that change the training rows or the columns, and the model as it is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from fairlearn.preprocessing import CorrelationRemover
from msgspec.structs import replace as replace_fields

from fairaudit.comparison.bench import Bench, Fitted
from fairaudit.config.schema import Model, Rebalance
from fairaudit.data.kinds import Coder
from fairaudit.diagnosis.associations import Associations
from fairaudit.diagnosis.scene import Scene
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import divide_into_cells
from fairaudit.mitigation.strategies import apply_strategy
from fairaudit.models.experiment import Sample
from fairaudit.models.features import Features, Matrix
from fairaudit.models.training import assemble, train
from fairaudit.synthesis.rows import open_workshop

QUANTILES = np.linspace(0, 1, 101)

Method = Callable[[Bench], Iterator[Fitted]]


def as_it_is(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit()


def without_sensitive(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit(without=frozenset(bench.experiment.config.attributes))


def class_weights(bench: Bench) -> Iterator[Fitted]:
    yield bench.fit(model=replace_fields(bench.model, class_weight="balanced"))


def rebalanced(settings: Rebalance, attribute: str | None = None) -> Method:
    """With an `attribute`, the cells are of that one alone."""

    def method(bench: Bench) -> Iterator[Fitted]:
        experiment = replace(bench.experiment, config=replace_fields(bench.experiment.config, models=(bench.model,)))
        training = experiment.training
        cells = divide_into_cells(
            replace(training, attributes={attribute: training.attributes[attribute]}) if attribute else training
        )
        workshop = open_workshop(experiment, cells.of_row)
        change = apply_strategy(workshop, cells, replace_fields(settings, target=bench.target), bench.check_time)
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
    known = np.unique(bench.groups(training))[1:]
    if not len(known):
        raise FairauditError("Fewer than two groups are large enough.")

    def inputs(sample: Sample) -> Matrix:
        return np.column_stack([bench.groups(sample)[:, None] == known, encoder.transform(sample.features)])

    remover = CorrelationRemover(sensitive_feature_ids=list(range(len(known)))).fit(inputs(training))
    cleaned = remover.transform(inputs(training)).astype(np.float32)
    features = Features(tuple(Coder(str(at), "number") for at in range(cleaned.shape[1])), {})
    trained = train(bench.model, features, cleaned, training.label, experiment.config.seed)
    yield Fitted(lambda sample: trained.predict(remover.transform(inputs(sample)).astype(np.float32)), True)


def quantile_repair(bench: Bench) -> Iterator[Fitted]:
    """Each number moves to the value that everyone has at its rank within its group (Feldman et al., 2015)."""
    training = bench.experiment.training
    numbers, own_groups = np.flatnonzero(~bench.experiment.features.is_category), bench.groups(training)
    if not len(numbers):
        raise FairauditError("No column holds numbers.")

    def repaired(sample: Sample) -> Sample:
        matrix, groups = sample.features.copy(), bench.groups(sample)
        for at in numbers:
            known = ~np.isnan(training.features[:, at])
            for group in np.unique(own_groups[known]):
                within, rows = (
                    np.sort(training.features[known & (own_groups == group), at]),
                    (groups == group) & ~np.isnan(matrix[:, at]),
                )
                ranks = sum(np.searchsorted(within, matrix[rows, at], side) for side in ("left", "right")) / (
                    2 * len(within)
                )
                matrix[rows, at] = np.interp(ranks, QUANTILES, np.quantile(training.features[known, at], QUANTILES))
        return replace(sample, features=matrix)

    fitted = bench.fit(repaired(training).features)
    yield Fitted(lambda sample: fitted.predict(repaired(sample)), True)
