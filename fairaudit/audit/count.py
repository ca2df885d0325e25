"""The one pass over the data that an audit needs."""

from fairaudit.audit.result import Rows
from fairaudit.config.schema import Config
from fairaudit.data.columns import comparison, try_numbers
from fairaudit.data.loading import load_counts
from fairaudit.data.source import Source
from fairaudit.data.spelling import value_keys
from fairaudit.data.table import Table


def count_source(source: Source, config: Config) -> Table:
    categorical = [*config.observed_attributes, *config.strata, *config.stages]
    numeric = [column for column in (config.weight, config.score, config.numeric_outcome) if column]
    numeric += [column for groups in config.group_probabilities.values() for column in groups.values()]
    outcomes = [(config.label, config.favorable)] if config.label else []
    outcomes += [(column, config.prediction_favorable or config.favorable) for column in config.prediction]
    for column, favorable in outcomes:
        is_number = config.is_regression or (favorable and all(comparison(value) for value in favorable))
        (numeric if is_number else categorical).append(column)
    for column in config.control:
        strays = try_numbers(source.sample([column])[column], value_keys(config.dataset.missing))[1]
        (categorical if strays or column in config.dataset.categorical else numeric).append(column)
    return load_counts(source, config, categorical, numeric)


def row_ledger(table: Table, source: Source) -> Rows:
    used = table.size()
    return Rows(read=used + table.removed.total(), used=used, removed=dict(table.removed), skipped=dict(source.skipped))
