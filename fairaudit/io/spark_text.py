"""Reads delimited text with Spark, as strictly as the embedded engine does."""

import codecs
import io
from collections import Counter
from collections.abc import Collection
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from fairaudit.config.schema import Dataset
from fairaudit.errors import FairauditError, quoted
from fairaudit.input_checks import InputCheck
from fairaudit.io.delimited import HEAD_LINES
from fairaudit.io.header import EMPTY_ROWS, REPEATED_HEADERS, find_header
from fairaudit.io.records import MAX_RECORD, split_records
from fairaudit.io.source import slot
from fairaudit.io.text_form import find_separator

# Java reads most of Python's names for encodings. It does not know these, or takes them for IBM's code pages.
JAVA_NAMES = {"utf-8-sig": "utf-8", "ascii": "utf-8", "iso8859-1": "iso-8859-1"}
JAVA_NAMES |= {f"utf-{bits}-{order}": f"utf-{bits}{order}" for bits in (16, 32) for order in ("le", "be")}
JAVA_NAMES |= {f"cp{page}": f"ms{page}" for page in (874, 932, 949, 950)}
JAVA_NAMES |= {"mac-roman": "MacRoman", "mac-cyrillic": "MacCyrillic", "mac-latin2": "MacCentralEurope"}
UNDECODED = "\ufffd"


class SparkText(NamedTuple):
    """Text that Spark has opened: its rows, its separator, the filler rows skipped, and what was noticed."""

    frame: Any
    separator: str
    skipped: Counter[str]
    checks: list[InputCheck]


def read_text(spark: Any, pattern: str, name: str, dataset: Dataset, wanted: Collection[str]) -> SparkText:
    """Open the delimited files that match `pattern` as one Spark DataFrame.

    Every field is read as text, as the embedded engine reads it, so that leading zeros survive.
    """
    from pyspark.sql import functions

    encoding = _java_name(dataset.encoding or "utf-8")
    if encoding != "utf-8":
        spark = _with_every_encoding(spark)
    # Without multiLine, Spark looks for line ends before it decodes, which cuts UTF-16 apart.
    lines = spark.read.csv(pattern, schema="line string", sep="\x01", quote="", encoding=encoding, multiLine=True)
    # A row that Spark returns may still hold line ends of another kind than the one that it split at.
    text = "".join((row.line or "").lstrip("\ufeff") + "\n" for row in lines.head(HEAD_LINES))
    head = io.StringIO(text, newline=None).readlines()[:HEAD_LINES]
    if UNDECODED in "".join(head):
        raise _wrong_encoding(name, dataset)
    separator = find_separator(head, dataset.separator)
    first_rows = [record.fields for record in split_records(head, separator, MAX_RECORD)]
    header = find_header(first_rows, dataset.columns, wanted, name)
    if header.first_data_row > (0 if dataset.columns else 1):
        raise FairauditError(
            f"Spark reads text that starts with its header; {name} is not such a file.",
            "Leave out --spark, or remove the lines above the header.",
        )
    fields = [slot(i) for i in range(len(header.names))]
    rows = spark.read.options(
        sep=separator,
        encoding=encoding,
        escape='"',
        multiLine=True,
        ignoreLeadingWhiteSpace=True,
        mode="FAILFAST",
        unescapedQuoteHandling="RAISE_ERROR",
    ).csv(pattern, schema=", ".join(f"{field} string" for field in fields))
    texts = [functions.lower(functions.btrim(functions.coalesce(rows[field], functions.lit("")))) for field in fields]
    is_header = reduce(and_, (text == cell.strip().lower() for text, cell in zip(texts, header.written, strict=True)))
    filler = functions.when(functions.concat(*texts) == "", EMPTY_ROWS).when(is_header, REPEATED_HEADERS)
    # This pass reads every field, so it also finds the ragged rows that a count of a few columns would not.
    found = functions.when(functions.concat(*texts).contains(UNDECODED), UNDECODED).otherwise(filler)
    kinds = rows.groupBy(found.alias("kind"), functions.input_file_name().alias("file")).count().collect()
    skipped: Counter[str] = Counter()
    for kind, _, count in kinds:
        if kind == UNDECODED:
            raise _wrong_encoding(name, dataset)
        if kind == REPEATED_HEADERS and not dataset.columns:
            skipped[kind] += count - 1  # Each file's own header is no repeat.
        elif kind:
            skipped[kind] += count
    headed = {file for kind, file, _ in kinds if kind == REPEATED_HEADERS}
    if not dataset.columns and any(file not in headed for kind, file, _ in kinds if kind is None):
        raise FairauditError(f"The files of {name} do not all have the same header.", "Give them one, or use Parquet.")
    partitions = [column for column in rows.columns if column not in fields]
    return SparkText(rows.filter(filler.isNull()).toDF(*header.names, *partitions), separator, +skipped, header.checks)


def _java_name(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise FairauditError(f"There is no encoding {quoted(encoding)}.", "Name one such as utf-8 or cp1252.") from None
    return JAVA_NAMES.get(name, name)


def _with_every_encoding(spark: Any) -> Any:
    """Spark 4 needs a setting for most encodings. The session may be the user's, so a copy of it gets the setting."""
    copy = spark.newSession()
    inherited = copy.conf.getAll
    for key, value in spark.conf.getAll.items():
        if inherited.get(key) != value:
            copy.conf.set(key, value)
    copy.conf.set("spark.sql.legacy.javaCharsets", "true")
    return copy


def _wrong_encoding(name: str, dataset: Dataset) -> FairauditError:
    """Spark puts one mark for every byte that it cannot decode, which would merge different values."""
    return FairauditError(
        f"{name} cannot be read as {dataset.encoding or 'UTF-8'} text.",
        "Save it as UTF-8, or name its encoding, such as --encoding cp1252.",
    )
