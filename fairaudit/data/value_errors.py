"""Words an error about a column's values, so that the user can find them."""

import polars as pl

from fairaudit.data.name_hints import FEW_VALUES, is_named_identifier
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.io.source import Source
from fairaudit.spelling import tidy

LISTED = 4


def value_error(source: Source | None, column: pl.Series, problem: str, values: pl.Series, fix: str) -> FairauditError:
    """Say that the column has a `problem`, which these of its `values` show. People's identifiers are not quoted."""
    values = values.unique(maintain_order=True)
    first = _first_row(source, column.name, values)
    row = f" in data row {first[0]:,}" if first else ""
    if _may_identify(column, values):
        found = f"see the value{row}" if row else "its values are not shown, as they could identify people"
    else:
        texts = [_shown(value) for value in values]
        shown = _shown(first[1]) if first else texts[0]
        others = [text for text in texts if text != shown]
        found = f"it has {quoted(shown) if shown else 'an empty cell'}{row}"
        found += f", and also {listing(others, LISTED)}" if others else ""
    return FairauditError(f"The column {quoted(column.name)} {problem}: {found}.", fix)


def _shown(value: object) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else tidy(str(value))


def _may_identify(column: pl.Series, values: pl.Series) -> bool:
    if column.dtype == pl.Object:
        return True
    is_text = values.dtype == pl.String and bool(values.str.contains(r"\p{L}{2}|@|[0-9]-[0-9]").any())
    is_named = is_named_identifier(column.name, column.n_unique(), len(column), is_numeric=not is_text)
    return is_named or (is_text and len(values) > FEW_VALUES and 2 * len(values) > column.n_unique())


def _first_row(source: Source | None, column: str, values: pl.Series) -> tuple[int, object] | None:
    """The number and the value of the first row with one of these values, if the source's rows have an order."""
    if source is None or source.remote or not source.is_numbered or column not in source.columns:
        return None
    rows = source.select([column]).embedded().select(value=pl.first())
    kind, value = rows.collect_schema()["value"], pl.col("value")
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return None
    if values.dtype.is_numeric() and kind == pl.String:  # The column was cast as it was read.
        value = value.str.strip_chars()
    wanted = values.cast(pl.Float64 if values.dtype.is_numeric() else pl.String)
    is_wanted = value.cast(wanted.dtype, strict=False).is_in(wanted.implode(), nulls_equal=True)
    found = source.collect(rows.with_row_index(offset=1).filter(is_wanted).head(1))
    return (found[0, 0], found[0, 1]) if found.height else None
