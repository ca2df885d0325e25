"""Writes a table as an Excel workbook, in which numbers and dates keep their type, and text is never a formula."""

import io
from datetime import date, datetime, time
from typing import IO, Any

import polars as pl
import xlsxwriter

from fairaudit.errors import FairauditError, quoted

MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_TEXT = 32_767
MAX_CELL_INTEGER = 10**15 - 1
FIRST_YEAR = 1900
DATE_FORMAT = "yyyy-mm-dd"
DATE_WIDTH = 19  # In a narrower column, a date shows as ####.
TIME_FORMAT = "hh:mm:ss"
# Only spellings that a number cell gives back: the code 250.10 is not 250.1.
_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?(e[+-][0-9]{2})?$"
_CODE = r"^(0[0-9]+|[0-9]{16,})$"


def _fit_for_sheet(series: pl.Series) -> pl.Series:
    """A cell keeps 15 digits, so longer identifiers go in as text. Text that is too long would cut its row short."""
    if series.dtype.is_integer() and (series.cast(pl.Float64).abs() > MAX_CELL_INTEGER).any():
        return series.cast(pl.String)
    if series.dtype == pl.String and (series.str.len_chars() > MAX_CELL_TEXT).any():
        raise FairauditError(
            f"A sheet's cell holds {MAX_CELL_TEXT:,} characters, and {quoted(series.name)} has longer text.",
            "Write CSV or Parquet.",
        )
    return series.fill_nan(None) if series.dtype.is_float() else series


def _cell_values(series: pl.Series) -> list[Any]:
    """The column's values. Numbers, dates and booleans that a column of text holds get their type back."""
    values = series.to_list()
    if series.dtype == pl.String:
        readings = [
            series.str.extract(_NUMBER, 0).cast(pl.Float64) if not series.str.contains(_CODE).any() else None,
            series.str.extract(r"^\d{4}-\d\d-\d\d$", 0).str.to_date("%Y-%m-%d", strict=False),
            series.str.extract(r"^\d{4}-\d\d-\d\d .*", 0).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False),
            series.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean),
        ]
        for typed in readings:
            if typed is not None and typed.count():
                values = [old if new is None else new for old, new in zip(values, typed, strict=True)]
    # A sheet has no earlier dates.
    return [str(each) if isinstance(each, date) and each.year < FIRST_YEAR else each for each in values]


def write_workbook(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write the table as a workbook of one sheet. A table that no sheet can hold is an error."""
    if table.height > MAX_SHEET_ROWS:
        raise FairauditError(f"A sheet holds {MAX_SHEET_ROWS:,} rows, not {table.height:,}.", "Write CSV or Parquet.")
    if table.width > MAX_SHEET_COLUMNS:
        raise FairauditError(f"A sheet holds {MAX_SHEET_COLUMNS:,} columns.", "Write CSV or Parquet.")
    table = pl.DataFrame([_fit_for_sheet(series) for series in table])
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True, "in_memory": True}
    zipped = io.BytesIO()  # On a full disk, the library would leave its zip file open, to fail again on exit.
    with xlsxwriter.Workbook(zipped, options | {"default_date_format": DATE_FORMAT, "remove_timezone": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same seed gives the same bytes.
        sheet = book.add_worksheet()
        # The generic `write` would still take `{=...}` for an array formula.
        sheet.add_write_handler(str, lambda sheet, row, column, *rest: sheet.write_string(row, column, *rest))
        sheet.write_row(0, 0, table.columns)
        formats = {
            date: book.add_format({"num_format": DATE_FORMAT}),
            datetime: book.add_format({"num_format": f"{DATE_FORMAT} {TIME_FORMAT}"}),
            time: book.add_format({"num_format": TIME_FORMAT}),
        }
        for position, series in enumerate(table):
            values = _cell_values(series)
            if any(isinstance(value, date) for value in values):
                sheet.set_column(position, position, DATE_WIDTH)
            for row, value in enumerate(values, 1):
                sheet.write(row, position, value, formats.get(type(value)))
    file.write(zipped.getbuffer())
