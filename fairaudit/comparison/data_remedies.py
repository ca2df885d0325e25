"""The remedies that change the training rows or the columns, and the baselines that they are compared with."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fairaudit.comparison.binning import binned_for
from fairaudit.comparison.context import FittedRemedy, RemedyContext, original_model
from fairaudit.config.generators import GENERATORS
from fairaudit.config.schema import Rebalance
from fairaudit.data.columns import MISSING
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.data import HELD_OUT_SHARE, DiagnosisData
from fairaudit.diagnosis.proxies import ProxyFinder
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import Cells, divide_into_cells
from fairaudit.mitigation.search.constants import FOLDS
from fairaudit.mitigation.search.search import SearchResult, TargetSearch
from fairaudit.mitigation.strategies import TrainingChange, apply_strategy
from fairaudit.models.encodings import one_hot_encoder
from fairaudit.models.estimators import template_of
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.features import Features, Matrix, single_precision, transposed
from fairaudit.models.named_parameters import columns_named
from fairaudit.models.split import holdout_rows
from fairaudit.models.training import takes_weights, train
from fairaudit.stats.arrays import Ints, divide
from fairaudit.stats.distribution import Distribution
from fairaudit.synthesis.context import SynthesisContext, synthesis_context

QUANTILES = np.linspace(0, 1, 101)
MAX_PROXY_ROWS = 4000
# Its result is validated again, so from this many rows on the target search makes do with one fold.
ROWS_FOR_ONE_FOLD = 20_000


def as_it_is(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model with no remedy, as the baseline."""
    yield context.once(original_model)


def without_sensitive(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model without the sensitive columns."""
    yield _fit_without(context, frozenset(context.experiment.config.attributes))


def _fit_without(context: RemedyContext, columns: frozenset[str]) -> FittedRemedy:
    experiment = context.experiment
    is_unchanged = columns.isdisjoint(experiment.features.names) and len(experiment.training.label.classes.levels) == 2
    return context.once(original_model) if is_unchanged else context.fit(without=columns)


def class_weights(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model with the same total weight on each class of the label."""
    yield context.fit(model=replace(context.model, class_weight="balanced"))


def rebalanced(context: RemedyContext, attribute: str | None = None, **settings: Any) -> Iterator[FittedRemedy]:
    """Fit the model on rebalanced rows.

    `settings` override the config's keys under `rebalance:`, and name the strategy. With an `attribute`, the cells are
    those of that attribute alone.
    """
    change = apply_strategy(*_strategy_input(context, attribute, **settings), context.check_time)
    yield context.fit(*change.training_set(), change.weights)


def _strategy_input(
    context: RemedyContext, attribute: str | None = None, **settings: Any
) -> tuple[SynthesisContext, Cells, Rebalance]:
    config = replace(context.experiment.config, models=(context.model,))
    if not config.has_model_rule:  # A search must aim at the decisions that are judged.
        config = replace(config, threshold=(), select=context.share)
    experiment = replace(context.experiment, config=config)
    training = experiment.training
    if attribute:
        training = replace(training, attributes={attribute: training.attributes[attribute]})
    cells = divide_into_cells(training)
    rebalance = replace(config.rebalance or Rebalance(), cells=(), target=context.target, **settings)
    return synthesis_context(experiment, cells.of_row), cells, rebalance


def _search_weights(context: RemedyContext) -> tuple[TargetSearch, SearchResult]:
    experiment = context.experiment
    matrix = binned_for(context.model, experiment.features, experiment.training.features)
    binned = replace(context, experiment=replace(experiment, training=replace(experiment.training, features=matrix)))
    rows, _, settings = _strategy_input(binned, strategy="target", form="weights")
    folds = 1 if len(matrix) >= ROWS_FOR_ONE_FOLD else FOLDS
    search = TargetSearch(rows, settings, context.target, context.check_time, folds)
    return search, search.run()


def target_weights(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model on the real rows, with the weights that the target search finds."""
    if not takes_weights(context.model):
        raise FairauditError("The model takes no sample weights.")
    weights = context.once(_search_weights)[1].weights
    yield _fit_without(context, frozenset()) if weights is None else context.fit(weights=weights)


def target_rows(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model with synthetic rows from the same search as those weights."""
    generator = (context.experiment.config.rebalance or Rebalance()).generator
    # A neural generator is too slow to fit on each of the folds that a search for weights has.
    if not takes_weights(context.model) or GENERATORS[generator.name].extra:
        yield from rebalanced(context, strategy="target", form="rows")
        return
    search, found = context.once(_search_weights)
    change = TrainingChange(search.context, np.zeros(0, int), search.rows_for(found))
    yield _fit_without(context, frozenset()) if change.is_empty else context.fit(*change.training_set())


def without_proxies(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model without the sensitive columns, and without those that give one away, alone or together."""
    data = _proxy_data(context)
    finder = ProxyFinder(data, context.check_time)
    joint = (finder.find(name).steps[-1].dropped for name in data.attributes)
    proxies = finder.associations.plain_proxies().union(*joint)
    if not proxies:
        raise FairauditError("No column is a proxy, alone or with others.")
    fitted = context.fit(without=frozenset({*proxies, *context.experiment.config.attributes}))
    yield fitted._replace(variant=", ".join(sorted(proxies)))


def _proxy_data(context: RemedyContext) -> DiagnosisData:
    """A sample of the fitting rows. It has no label, which spares the models that price each dropped column."""
    experiment, seed = context.experiment, context.experiment.config.seed
    is_used = np.random.default_rng(seed).permutation(len(experiment.training)) < MAX_PROXY_ROWS
    rows, table = experiment.training.take(is_used), experiment.training_table.take(is_used)
    describing = [i for i, name in enumerate(experiment.features.names) if name not in rows.attributes]
    encoders = [experiment.features.encoders[i] for i in describing]
    encoders += [ColumnEncoder(name, "category", groups.levels) for name, groups in rows.attributes.items()]
    codes = [np.where(groups.codes == MISSING, np.nan, groups.codes) for groups in rows.attributes.values()]
    matrix = single_precision(np.column_stack([rows.features[:, describing], *codes]))
    is_held_out = holdout_rows(rows.cells(), HELD_OUT_SHARE, seed, rows.entities)
    features = Features(tuple(encoders), {})
    return DiagnosisData(experiment.config, table, features, matrix, rows.attributes, None, is_held_out, rows.entities)


def correlation_removal(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model on columns from which each group's shift in mean is taken away."""
    experiment, training = context.experiment, context.experiment.training
    known, own = np.unique(context.groups(training), return_inverse=True)
    if len(known) < 2:
        raise FairauditError("Fewer than two groups are large enough.")
    if any(columns_named(context.model.params)) or (
        context.model.is_own and template_of(context.model).needs_own_columns
    ):
        yield _with_shifted_numbers(context, known, own)
        return
    encoder = one_hot_encoder(experiment.features).fit(single_precision(training.features))
    cleaned = encoder.transform(single_precision(training.features))
    shifts = group_shifts(cleaned, own)
    cleaned -= shifts[own]

    def inputs(sample: EncodedRows) -> Matrix:
        encoded = encoder.transform(single_precision(sample.features))
        return encoded - shifts[np.searchsorted(known, context.groups(sample))]

    features = Features(tuple(ColumnEncoder(str(i), "number") for i in range(cleaned.shape[1])), {})
    trained = train(context.model, features, cleaned, training.label, experiment.config.seed)
    yield FittedRemedy(lambda sample: trained.predict(inputs(sample)), needs_attribute=True)


def _with_shifted_numbers(context: RemedyContext, known: Ints, own: Ints) -> FittedRemedy:
    """A model that names its columns must get them all in their own types, and a category cannot be shifted."""
    training, numbers = context.experiment.training, _number_columns(context)
    shifts = group_shifts(single_precision(training.features[:, numbers]), own)

    def shifted(sample: EncodedRows) -> EncodedRows:
        matrix, of_row = sample.features.copy(), np.searchsorted(known, context.groups(sample))
        matrix[:, numbers] = single_precision(matrix[:, numbers]) - shifts[of_row]
        return replace(sample, features=matrix)

    fitted = context.fit(shifted(training).features)
    return FittedRemedy(lambda sample: fitted.predict(shifted(sample)), needs_attribute=True, variant="numbers only")


def _number_columns(context: RemedyContext) -> Ints:
    numbers = np.flatnonzero(~context.experiment.features.is_category)
    if not len(numbers):
        raise FairauditError("No column holds numbers.")
    return numbers


def group_shifts(matrix: Matrix, groups: Ints) -> Matrix:
    """How far each group's mean lies from the overall mean, with a row for each group.

    Fairlearn's CorrelationRemover takes away the same amounts, but needs a column for each group.
    """
    shifts = []
    for column in matrix.T:
        is_filled = ~np.isnan(column)
        sums, sizes = np.bincount(groups, np.where(is_filled, column, 0)), np.bincount(groups, is_filled)
        shifts.append(np.nan_to_num(divide(sums, sizes) - sums.sum() / max(sizes.sum(), 1)))
    return np.array(shifts, np.float32).T


def quantile_repair(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model on numbers that have the same distribution in every group (Feldman et al., 2015).

    Each number moves to the overall quantile at its rank within its group.
    """
    training = context.experiment.training
    numbers, own_groups = _number_columns(context), context.groups(training)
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
