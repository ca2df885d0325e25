"""One interface to every file and frame: column names, a sample, and a lazy table of chosen columns."""

import shutil
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.data.delimited import open_delimited
from fairaudit.data.hashing import hash_in_background
from fairaudit.data.header import unique_names
from fairaudit.data.scratch import Scratch
from fairaudit.data.spelling import value_key
from fairaudit.errors import FairauditError, quoted, suggestion

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
SAMPLE_ROWS = 2000
FILE_FIX = "Check the path, and that the file is whole and of the kind its name says."
JSON_LINES_FIX = "Each line must be one whole JSON object, with null in place of NaN or Infinity."


@dataclass
class Source:
    name: str
    columns: list[str]
    scan: Callable[[Sequence[str]], nw.LazyFrame[Any]]
    path: Path | None = None
    separator: str | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    hashes: list[tuple[str, Callable[[], str | None]]] = field(default_factory=list)

    @property
    def decimal_comma(self) -> bool:
        """Whether an ambiguous 1,234 is a decimal, as it is where spreadsheets separate with semicolons."""
        return self.separator == ";"

    def resolve(self, name: str) -> str:
        """The column that the user means, whatever the letter case and spaces."""
        if name in self.columns:
            return name
        matching = [column for column in self.columns if value_key(column) == value_key(name)]
        if len(matching) == 1:
            return matching[0]
        raise FairauditError(f"{self.name} has no column {quoted(name)}.", suggestion(name, self.columns))

    def collect(self, query: nw.LazyFrame[Any]) -> pl.DataFrame:
        with _readable(self.name):
            return query.collect(backend="polars", engine="streaming").to_native()

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return self.collect(self.scan(self.columns if columns is None else columns))

    def hash_values(self, columns: Sequence[str]) -> str:
        """A checksum of the rows, in any order. It can differ between Polars versions, which reports record."""
        plain: pl.LazyFrame = self.scan(sorted(columns)).to_native().select(pl.exclude(pl.Object))
        # A categorical's codes depend on what else the process has read; its text does not.
        rows = pl.struct(pl.exclude(pl.Categorical), pl.col(pl.Categorical).cast(pl.String))
        return f"rows:{self.collect(nw.from_native(plain.select(rows.hash().sum()))).item():016x}"

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        return self.collect(self.scan(columns).head(rows))


@contextmanager
def open_source(data: Any, dataset: Dataset, wanted: Collection[str] = ()) -> Iterator[Source]:
    """Open a path or a frame. `wanted` are the columns that the user has named, which help to find a header."""
    if data is None:
        raise FairauditError("No data was given.", "Name a file, or set dataset.path in the config.")
    scratch = Scratch()
    try:
        if isinstance(data, str | PathLike):
            with _readable(str(data)):
                source = _open_path(Path(data), dataset, wanted, scratch)
        else:
            source = _open_frame(data)
        yield source
    finally:
        scratch.close()


@contextmanager
def _readable(name: str, fix: str = FILE_FIX) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().splitlines()[0]
        raise FairauditError(f"Cannot read {name}: {cause.rstrip('.')}.", fix) from error


def polars_source(name: str, frame: pl.LazyFrame | pl.DataFrame, **details: Any) -> Source:
    lazy = frame.lazy()
    written = lazy.collect_schema().names()
    names = unique_names(written)[0]
    table = nw.from_native(lazy.rename(dict(zip(written, names, strict=True))))
    return Source(name, names, lambda columns: table.select(*columns), **details)


def _open_frame(frame: Any) -> Source:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return polars_source("The table", frame)
    if not nw.dependencies.is_pandas_dataframe(frame):
        raise FairauditError(f"Cannot read a {type(frame).__name__}.", "Pass a path, or a pandas or Polars frame.")
    names, notes = unique_names([str(column) for column in frame.columns])
    converted: dict[str, pl.Series] = {}

    def scan(columns: Sequence[str]) -> nw.LazyFrame[Any]:
        for column in columns:
            if column not in converted:
                converted[column] = _from_pandas(frame.iloc[:, names.index(column)])
        return nw.from_native(pl.LazyFrame({column: converted[column] for column in columns}))

    return Source("The table", names, scan, notes=notes)


def _from_pandas(series: Any) -> pl.Series:
    try:
        converted = pl.from_pandas(series)
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        converted = None
    # Mixed objects and pandas' own types, such as the intervals of `cut`, are read as the text they show.
    if not isinstance(converted, pl.Series) or converted.dtype.is_nested() or converted.dtype.is_extension():
        return pl.Series(pl.from_pandas(series.astype(object).map(str, na_action="ignore").astype("string")))
    return converted


def _open_path(given: Path, dataset: Dataset, wanted: Collection[str], scratch: Scratch) -> Source:
    name = "Standard input" if str(given) == "-" else str(given)
    if str(given) != "-" and not given.exists():
        raise FairauditError(f"The file {given} does not exist.", "Check the path and its spelling.")
    path = _unpacked(given, scratch)
    suffix = path.suffix.lower()
    details: dict[str, Any] = {"path": None if str(given) == "-" else given}
    details["hashes"] = [(name, hash_in_background(given if given.is_file() else path))]
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() in PARQUET and file.name[0] not in "._")
        if not files:
            raise FairauditError(f"The folder {given} has no Parquet files.", "Name a file.")
        return polars_source(name, pl.scan_parquet(files, hive_partitioning=True, glob=False), **details)
    if suffix in PARQUET:
        return polars_source(name, pl.scan_parquet(path, glob=False), **details)
    if suffix in JSON_LINES:
        # An open file, because this reader would take the brackets in `data [1].jsonl` for a pattern.
        with path.open("rb") as file, _readable(name, JSON_LINES_FIX):
            return polars_source(name, pl.scan_ndjson(file, infer_schema_length=None), **details)
    if suffix == ".json":
        raise FairauditError(
            f"{name} is JSON, which is read only as JSON Lines.",
            "Write one record to a line, and end the name in .jsonl.",
        )
    if suffix in WORKBOOKS:
        from fairaudit.data.workbook import open_workbook

        table, skipped, notes = open_workbook(path, name, dataset, wanted)
        return polars_source(name, table, skipped=skipped, notes=notes, **details)
    text = open_delimited(path, name, dataset, wanted, scratch)
    return polars_source(name, text.frame, separator=text.separator, skipped=text.skipped, notes=text.notes, **details)


def _unpacked(path: Path, scratch: Scratch) -> Path:
    """A plain file with the same content, for standard input, pipes and compressed files."""
    is_compressed = path.suffix.lower() in COMPRESSED
    if path.is_dir() or (path.is_file() and not is_compressed):
        return path
    from xopen import xopen

    copy = scratch.file("input" + (Path(path.stem) if is_compressed else path).suffix)
    with xopen(sys.stdin.buffer if str(path) == "-" else path, "rb", threads=0) as packed, copy.open("wb") as plain:
        try:
            shutil.copyfileobj(packed, plain, 1 << 20)
        except OSError:
            raise
        except Exception as error:  # Each decompressor has its own class for a damaged stream.
            raise OSError(str(error) or "it is damaged") from error
    return copy
