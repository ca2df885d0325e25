"""Writes a table as an Excel workbook, in which text stays text and long numbers keep their digits."""

import io
from datetime import datetime
from typing import IO

import polars as pl
import xlsxwriter

from fairaudit.errors import FairauditError, quoted

MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_TEXT = 32_767
MAX_CELL_INTEGER = 10**15 - 1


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


def write_workbook(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write the table as a workbook of one sheet. A table that no sheet can hold is an error."""
    if table.height > MAX_SHEET_ROWS:
        raise FairauditError(f"A sheet holds {MAX_SHEET_ROWS:,} rows, not {table.height:,}.", "Write CSV or Parquet.")
    if table.width > MAX_SHEET_COLUMNS:
        raise FairauditError(f"A sheet holds {MAX_SHEET_COLUMNS:,} columns.", "Write CSV or Parquet.")
    table = pl.DataFrame([_fit_for_sheet(series) for series in table])
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True, "in_memory": True}
    zipped = io.BytesIO()  # On a full disk, the library would leave its zip file open, to fail again on exit.
    with xlsxwriter.Workbook(zipped, options | {"default_date_format": "yyyy-mm-dd", "remove_timezone": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same seed gives the same bytes.
        sheet = book.add_worksheet()
        # The generic `write` would still take `{=...}` for an array formula.
        sheet.add_write_handler(str, lambda sheet, row, column, *rest: sheet.write_string(row, column, *rest))
        sheet.write_row(0, 0, table.columns)
        for position, row in enumerate(table.iter_rows(), 1):
            sheet.write_row(position, 0, row)
    file.write(zipped.getbuffer())
