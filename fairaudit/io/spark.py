"""Opens a table, a path or a DataFrame in Apache Spark."""

import os
import re
import shutil
import warnings
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.config.entries import SparkSettings
from fairaudit.config.schema import Dataset
from fairaudit.config.urls import is_url, without_credentials
from fairaudit.errors import FairauditError
from fairaudit.io.files import JSON_LINES, PARQUET
from fairaudit.io.remote import engine_errors, first_line, from_arrow, remote_source, require_extra
from fairaudit.io.source import FRAME_NAME, TEXT_OPTIONS, Lazy, Remote, Source
from fairaudit.io.spark_text import read_text
from fairaudit.io.tempfiles import TemporaryFolder
from fairaudit.io.unpacking import COMPRESSED

FORMATS = dict.fromkeys((".csv", ".tsv", ".txt", ".data"), "csv") | dict.fromkeys(JSON_LINES, "json")
FORMATS |= dict.fromkeys(PARQUET, "parquet") | {".orc": "orc"}
QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
# A local run needs no port that other machines can reach.
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
FIX = "Check the table or path, and its format (dataset.spark.format)."


def open_spark(path: str | None, dataset: Dataset, wanted: Collection[str], closing: ExitStack) -> Source:
    """Open the `path` in Spark, or else the dataset's table. A Spark that is started here stops with `closing`."""
    assert dataset.spark is not None
    if path and not is_url(path) and not Path(path).exists():
        raise FairauditError(f"The file {path} does not exist.", "Check it. On a cluster, give a URL such as hdfs://.")
    spark = _start(dataset.spark, closing)
    name = without_credentials(path) if path and is_url(path) else path or f"{dataset.table} in Spark"
    with _errors(name, path or ""):
        if path is None:
            return open_spark_frame(spark.table(dataset.table), name)
        # Spark takes brackets and braces for a pattern.
        pattern = path if is_url(path) else re.sub(r"[][{}*?\\]", r"\\\g<0>", str(Path(path).absolute()))
        form = dataset.spark.format or ("delta" if _has_delta_log(spark, pattern) else _format(path))
        if form == "csv":
            text = read_text(spark, pattern, name, dataset, wanted)
            source = open_spark_frame(text.frame, name, path)
            return replace(
                source, separator=text.separator, skipped=text.skipped, checks=text.checks, reader_options=TEXT_OPTIONS
            )
        frame = spark.read.format(form).options(mode="FAILFAST", mergeSchema=True, primitivesAsString=True)
        return open_spark_frame(frame.load(pattern), name, path)


def open_spark_frame(frame: Any, name: str = FRAME_NAME, url: str = "") -> Source:
    """Make a source of a Spark DataFrame, whose queries then run in Spark."""
    from pyspark.sql import functions, types

    numbered = frame.toDF(*(f"f{i}" for i in range(len(frame.columns))))
    fields = numbered.schema.fields

    def plain(field: Any) -> Any:
        column = numbered[field.name]
        if isinstance(field.dataType, types.TimestampType):
            # The time on the session's clock, as Spark shows it. Fetched with its zone, it would be in UTC.
            return column.cast("timestamp_ntz")
        kept = types.NumericType | types.BooleanType | types.DateType | types.TimestampNTZType
        return column if isinstance(field.dataType, kept) else column.cast("string")

    def columns(positions: dict[str, int]) -> Any:
        return numbered.select(*(plain(fields[i]).alias(new) for new, i in positions.items()))

    def fetch(query: Lazy) -> pl.DataFrame:
        with _errors(name, url):
            return from_arrow(query.to_native().toArrow())

    def shard(table: Lazy, column: str, shards: int) -> Lazy:
        rows = table.to_native()
        return nw.from_native(rows.withColumn(column, functions.pmod(functions.xxhash64(*rows.columns), shards)))

    return remote_source(name, frame.columns, columns, Remote(fetch, shard))


def _start(settings: SparkSettings, closing: ExitStack) -> Any:
    """The Spark that this process already has, or one that is stopped at the end."""
    require_extra("pyspark", "spark", "Spark")
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    with suppress(PySparkException):
        return SparkSession.active()
    if not shutil.which("java") and not os.environ.get("JAVA_HOME"):
        raise FairauditError("Spark needs Java, and none was found.", "Install Java 17 or later, or set JAVA_HOME.")
    temporary_folder = TemporaryFolder()
    closing.callback(temporary_folder.close)
    is_local = settings.master.startswith("local")
    with engine_errors(
        "Spark did not start", "Check the master, and that Java is 17 or later.", settings.master, _cause
    ):
        builder = SparkSession.builder.appName("fairaudit").master(settings.master)
        # Nothing is written there, but Spark would make the folder beside the user's files.
        builder = builder.config("spark.sql.warehouse.dir", str(temporary_folder.folder()))
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # On pandas, which is not used here.
            spark = builder.config(map=QUIET | (LOOPBACK if is_local else {})).getOrCreate()
    closing.callback(spark.stop)
    return spark


def _errors(name: str, url: str) -> AbstractContextManager[None]:
    return engine_errors(f"Spark cannot read {name}", FIX, url, _cause)


def _cause(error: Exception) -> str:
    """Spark's message would quote a malformed row, which is a person's."""
    text = str(error)
    if re.search("MALFORMED|Malformed|TextParsingException", text):
        return "a row is ragged, cut off or wrongly quoted. Without --spark, the error names its line"
    # Py4J's first line only says which Java method failed.
    return (
        re.sub(r"^: [\w.]+: ", "", text.splitlines()[1]) if re.match(r"An error occ.*\n:", text) else first_line(error)
    )


def _has_delta_log(spark: Any, pattern: str) -> bool:
    """Read as plain Parquet, such a table would bring back its deleted rows."""
    from pyspark.errors import AnalysisException

    with suppress(AnalysisException):
        return not PurePosixPath(pattern).suffix and bool(spark.read.text(f"{pattern}/_delta_log/*.json").inputFiles())
    return False


def _format(path: str) -> str:
    """By the name's ending; of a local folder, by that of its first file."""
    if not is_url(path) and Path(path).is_dir():
        path = next((str(file) for file in Path(path).rglob("[!._]*") if file.is_file()), path)
    name = PurePosixPath(path.lower())
    suffix = PurePosixPath(name.stem).suffix if name.suffix in COMPRESSED else name.suffix
    return "json" if suffix == ".json" else FORMATS.get(suffix, "parquet")
