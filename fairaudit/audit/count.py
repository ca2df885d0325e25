"""The one pass over the data that an audit needs."""

from pathlib import Path

from fairaudit.audit.read_roles import MAX_GROUPS, too_many_groups
from fairaudit.audit.result import RowCounts
from fairaudit.config.periods import strata_columns
from fairaudit.config.schema import Config
from fairaudit.data.columns import comparison, try_numbers
from fairaudit.data.loading import load_counts
from fairaudit.data.preprocessing import step_columns
from fairaudit.data.queries import combinations
from fairaudit.data.table import Table
from fairaudit.io.source import Source
from fairaudit.spelling import value_keys

FIRST_ROWS = 30_000
SMALL_FILE = 1 << 23


def count_source(source: Source, config: Config) -> Table:
    """Count the people with each combination of the audited columns, in one pass over the source."""
    categorical = [*config.observed_attributes, *strata_columns(config.strata, source.columns), *config.stages]
    numeric = [column for column in (config.weight, *config.score, config.numeric_outcome) if column]
    numeric += [column for groups in config.group_probabilities.values() for column in groups.values()]
    outcomes = [(config.label, config.favorable)] if config.label else []
    outcomes += [(column, config.prediction_favorable or config.favorable) for column in config.prediction]
    for column, favorable in outcomes:
        is_number = config.is_regression or (favorable and all(comparison(value) for value in favorable))
        (numeric if is_number else categorical).append(column)
    for column in config.control:
        (categorical if _is_counted_as_text(source, column, config) else numeric).append(column)
    _refuse_identifiers(source, config)
    return load_counts(source, config, categorical, numeric)


def _is_counted_as_text(source: Source, control: str, config: Config) -> bool:
    if source.remote or control in config.dataset.categorical or control not in source.columns:
        return True
    return bool(try_numbers(source.sample([control])[control], value_keys(config.dataset.missing))[1])


def _refuse_identifiers(source: Source, config: Config) -> None:
    """By the first rows of a large source, since its count would be as large as the source itself."""
    columns = [
        name for name in config.observed_attributes if name in source.columns and name not in step_columns(config)
    ]
    if not columns or (not source.remote and source.path and source.path.is_file() and _is_small(source.path)):
        return
    # Spellings may still merge, so this leaves the close cases to the count.
    if combinations(source, columns, FIRST_ROWS) <= 4 * MAX_GROUPS:
        return
    for column in columns:
        if (count := combinations(source, [column], FIRST_ROWS)) > 4 * MAX_GROUPS:
            raise too_many_groups(column, f"{count:,} different values in its first {FIRST_ROWS:,} rows")


def _is_small(path: Path) -> bool:
    return path.stat().st_size < SMALL_FILE


def row_counts(table: Table, source: Source) -> RowCounts:
    """Account for every row of the source: those used, those removed and why, and the lines that were no rows."""
    used = table.size()
    return RowCounts(
        read=used + table.removed.total(), used=used, removed=dict(table.removed), skipped=dict(source.skipped)
    )
