"""One interface to every file and frame: column names, a sample, and a lazy table of chosen columns."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.data.header import unique_names
from fairaudit.data.spelling import value_key
from fairaudit.errors import FairauditError, quoted, suggestion

FRAME_NAME = "The table"
SAMPLE_ROWS = 2000
FILE_FIX = "Check the path, and that the file is whole and of the kind its name says."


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
        with readable(self.name):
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
def readable(name: str, fix: str = FILE_FIX) -> Iterator[None]:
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
