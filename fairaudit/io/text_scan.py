"""Reads delimited text with DuckDB, which checks the shape of every record that it passes."""

import glob
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import narwhals as nw
import polars as pl
from polars.io.plugins import register_io_source

from fairaudit.errors import FairauditError
from fairaudit.io.header import EMPTY_ROWS, REPEATED_HEADERS, Header
from fairaudit.io.source import FILE_FIX, Lazy, Scan, slot
from fairaudit.threads import thread_count

LINE_BYTES = 2_000_000
# No extension is fetched, and nothing spills into the working folder.
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
BLANKS = " \t\r\n\xa0\u3000\ufeff"


class RegularText(NamedTuple):
    """A UTF-8 file whose rows start after `skip` lines, with no row over `line_bytes`."""

    path: Path
    separator: str = ","
    skip: int = 0
    line_bytes: int = LINE_BYTES


class _RefusedError(FairauditError):
    """DuckDB could not read the text. Its own message is left out, because that quotes people's rows."""


@dataclass(eq=False)
class TextScan:
    """A scan of delimited text, which reads nothing until a query runs.

    If DuckDB refuses the text, `rewrite` makes a regular copy without filler, or raises the error that names the line.
    `skipped` is complete once a query has read every row.
    """

    name: str
    header: Header
    text: RegularText
    rewrite: Callable[[], RegularText] | None
    skipped: Counter[str]

    def __post_init__(self) -> None:
        self._lock = RLock()
        self._every = range(len(self.header.names))
        self._has_filler = None if self.rewrite else False  # None until every record has been checked.

    def __call__(self, positions: Sequence[int]) -> Lazy:
        """The columns at these positions, as a Polars table that DuckDB feeds in batches."""
        places = {slot(i): position for i, position in enumerate(positions)}

        def batches(
            columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            names = columns or list(places)
            chosen = [places[name] for name in names]
            for batch in self._batches(chosen) if rows is None else [self._first_rows(chosen, rows)]:
                batch = _with_nulls(batch.rename(dict(zip(batch.columns, names, strict=True))))
                yield batch if predicate is None else batch.filter(predicate)

        return nw.from_native(register_io_source(batches, schema=dict.fromkeys(places, pl.String)))

    def count(self, query: Callable[[Scan], Lazy], keys: Sequence[int]) -> pl.DataFrame:
        """Run a count inside DuckDB. Its result must start with the columns at the positions `keys`.

        Filler would show among those keys, so a file that has none is read only once.
        """

        def counts(connection: Any) -> Any:
            table = query(lambda chosen: nw.from_native(self._rows(connection, chosen, bool(self._has_filler))))
            return table.to_native().select(f"*, {self._filler(keys)} AS filler")

        result = self._fetch(counts)
        if self._has_filler is None:
            if result["filler"].count():
                self._check()
                result = self._fetch(counts)
            else:
                self._has_filler = False
        return _with_nulls(result.drop("filler"))

    def _first_rows(self, positions: Sequence[int], rows: int) -> pl.DataFrame:
        first = self._fetch(lambda each: self._rows(each, positions, self._has_filler is not False).limit(rows))
        if first.height < rows:
            self._check()
        return first

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        self._check()
        with self._connection() as connection:
            rows = self._rows(connection, positions, bool(self._has_filler))
            yield from pl.scan_arrow_c_stream(rows).collect_batches()

    def _check(self) -> None:
        """Check every record, and count the filler. One column is enough to show that there is none."""
        with self._lock:
            if self._has_filler is None:
                kinds = self._count_filler(self._every[:1]) and self._count_filler(self._every)
                self.skipped.update(kinds)
                self._has_filler = bool(kinds)

    def _count_filler(self, positions: Sequence[int]) -> dict[str, int]:
        def kinds(connection: Any) -> Any:
            return connection.sql(f"SELECT {self._filler(positions)}, count(*) FROM {self._reader()} GROUP BY 1")

        return dict(sorted(self._fetch(kinds).drop_nulls().rows()))

    def _fetch(self, relation: Callable[[Any], Any]) -> pl.DataFrame:
        with self._lock:
            try:
                with self._connection() as connection:
                    # Run to the end first, so that a fault is DuckDB's error and never a stream that stops short.
                    relation(connection).to_table("result")
                    return pl.DataFrame(connection.table("result"))
            except _RefusedError:
                if self.rewrite is None:
                    raise
            self.text, self.rewrite, self._has_filler = self.rewrite(), None, False
            return self._fetch(relation)

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        import duckdb

        try:
            with duckdb.connect(config={**SETTINGS, "threads": thread_count()}) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except (duckdb.Error, UnicodeError) as error:
            raise _RefusedError(f"Cannot read {self.name}: DuckDB gave {type(error).__name__}.", FILE_FIX) from None

    def _rows(self, connection: Any, positions: Sequence[int], drops_filler: bool) -> Any:
        columns = ", ".join(f"{slot(position)} AS {slot(i)}" for i, position in enumerate(positions))
        where = f"WHERE {self._filler(self._every)} IS NULL" if drops_filler else ""
        return connection.sql(f"SELECT {columns} FROM (FROM {self._reader()} {where})")

    def _reader(self) -> str:
        import duckdb

        path, separator, skip, line_bytes = self.text
        width, is_original = len(self._every), self.rewrite is not None
        # DuckDB 1 drops an empty field too many, which would hide a shifted row. A spare column catches it.
        has_spare = is_original and duckdb.__version__.startswith("1.")
        columns = ", ".join(f"{slot(i)}: 'VARCHAR'" for i in range(width + has_spare))
        # Extra fields pass if they are null, so `nullstr` is what no unquoted field can be.
        # Threads start in mid-file and may refuse quoted lines that look like rows, so a copy is read by one.
        # Leave out `new_line`: with it, strict mode finds no rows in a Windows file.
        reader = f"""read_csv(
            {_literal(glob.escape(str(path.absolute())))}, columns = {{{columns}}}, skip = {skip}, header = false,
            delim = {_literal(separator)}, quote = '"', escape = '"', strict_mode = true, null_padding = {has_spare},
            nullstr = '\n', allow_quoted_nulls = false, max_line_size = {line_bytes}, buffer_size = {4 * line_bytes},
            auto_detect = false, compression = 'none', hive_partitioning = false, parallel = {is_original})"""
        is_whole = f"{slot(width - 1)} IS NOT NULL AND {slot(width)} IS NULL"
        return f"(FROM {reader} WHERE if({is_whole}, true, error('ragged')))" if has_spare else reader

    def _filler(self, positions: Sequence[int]) -> str:
        """`Header.filler` in SQL, for a table whose first columns are those at these positions of the file."""
        cells = [f"lower(trim(coalesce({slot(i)}, ''), '{BLANKS}'))" for i in range(len(positions))]
        names = [f"lower({_literal(self.header.written[position].strip(BLANKS))})" for position in positions]
        return f"""CASE WHEN {cells[0]} NOT IN ('', {names[0]}) THEN NULL
            WHEN concat({", ".join(cells)}) = '' THEN '{EMPTY_ROWS}'
            WHEN [{", ".join(cells)}] = [{", ".join(names)}] THEN '{REPEATED_HEADERS}' END"""


def _with_nulls(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.when(pl.col(pl.String) != "").then(pl.col(pl.String)).name.keep())


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
