"""Reads the files of Stata, SPSS and SAS, with their value labels, and Weka's ARFF."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from fairaudit.errors import FairauditError, first_line, listing, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.source import FILE_FIX
from fairaudit.spelling import tidy

# The function of pyreadstat that reads each format.
READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
# liac-arff refuses a date attribute. Declared as a string, it is read like a date in any other text.
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""", re.IGNORECASE | re.MULTILINE)


def read_labelled(path: Path, suffix: str, name: str, encoding: str | None) -> tuple[pl.DataFrame, list[InputCheck]]:
    """The table with labels in place of codes, and its checks. SAS keeps labels in a catalog beside the file."""
    import pyreadstat

    options = {} if suffix == ".por" else {"encoding": encoding}
    try:
        table, about = getattr(pyreadstat, READERS[suffix])(str(path), output_format="polars", **options)
        labels = about.variable_value_labels
        if suffix == ".sas7bdat" and (catalog := _catalog(path)):
            by_format = pyreadstat.read_sas7bcat(str(catalog), output_format="dict", **options)[1].value_labels
            labels = {column: by_format[form] for column, form in about.variable_to_label.items() if form in by_format}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise FairauditError(f"Cannot read {name}: {first_line(error)}", FILE_FIX) from error
    # Widened as it is, a single-precision 0.7 would fall just below a threshold of 0.7.
    singles = [column for column, kind in about.readstat_variable_types.items() if kind == "float"]
    table = table.with_columns(table[each].cast(pl.Float32) for each in singles if table[each].dtype.is_float())
    checks: list[InputCheck] = []
    return table.with_columns(_labelled(table[column], each, checks) for column, each in labels.items()), checks


def _catalog(given: Path) -> Path | None:
    beside = (given.with_suffix(".sas7bcat"), given.with_name("formats.sas7bcat"))
    return next((path for path in beside if path.is_file()), None)


def _labelled(codes: pl.Series, labels: dict[Any, str], checks: list[InputCheck]) -> pl.Series:
    """A category has labels for most of its values. An amount may have a few, such as for 99, and stays as it is."""
    values = codes.drop_nulls().unique().sort().to_list()
    found = [value for value in values if value in labels]
    if 2 * len(found) > len(values):
        texts = [labels.get(value, tidy(str(value))) for value in values]
        return codes.replace_strict(values, texts, default=None, return_dtype=pl.String)
    if found:
        shown = listing(f"{tidy(str(value))} = {labels[value]}" for value in found)
        message = f"Only some values of {quoted(codes.name)} have labels ({shown}), so it is read without them."
        fix = "If they mean that nothing was recorded, name their numbers with --missing."
        checks.append(note("value_labels", message, codes.name, fix=fix))
    return codes


def read_arff(path: Path, name: str, encoding: str | None) -> pl.DataFrame:
    """The table of an ARFF file, in which `?` is a missing value."""
    import arff

    try:
        found = arff.loads(_ARFF_DATE.sub(r"\1string", path.read_text(encoding or "utf-8-sig")))
    except (UnicodeError, LookupError) as error:
        raise FairauditError(f"{name} cannot be read as text.", "Name its encoding with --encoding.") from error
    except arff.ArffException as error:
        # The library's own message may quote a row.
        raise FairauditError(f"Line {error.line:,} of {name} is not valid ARFF.", "Repair that line.") from None
    kinds = {"NUMERIC": pl.Float64, "REAL": pl.Float64, "INTEGER": pl.Int64}
    schema = {column: kinds.get(str(kind), pl.String) for column, kind in found["attributes"]}
    return pl.DataFrame(found["data"], schema, orient="row")
