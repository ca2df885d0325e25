"""What the SQL and Spark readers share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.config.urls import scrubbed
from fairaudit.errors import FairauditError
from fairaudit.io.header import unique_names
from fairaudit.io.source import Lazy, Remote, Source, slot

CAUSE_LENGTH = 300


def require_extra(module: str, extra: str, what: str) -> None:
    """Raise an error that names the extra to install, unless its module is there."""
    if find_spec(module) is None:
        raise FairauditError(
            f"{what} needs the {extra} extra, which is not installed.", f'In a clone, run: pip install ".[{extra}]"'
        )


def first_line(error: BaseException) -> str:
    """The first line of an error's message, or its type's name if it has no message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


@contextmanager
def engine_errors(
    problem: str, fix: str, url: str = "", cause: Callable[[Exception], str] = first_line
) -> Iterator[None]:
    """Turn a database's or Spark's error into a FairauditError that shows no credentials.

    Every driver has error classes of its own, and may quote the URL's credentials in them.
    """
    try:
        yield
    except FairauditError:
        raise
    except Exception as error:
        raise FairauditError(f"{problem}: {scrubbed(cause(error), url)[:CAUSE_LENGTH].rstrip('.')}.", fix) from None


def remote_source(
    name: str, written: Sequence[str], columns: Callable[[dict[str, int]], Any], remote: Remote
) -> Source:
    """Make a source of a table that stays in a database or in Spark.

    `columns` gives the engine's own table, with the column at each position under its new name.
    """
    names, checks = unique_names(written)

    def scan(positions: Sequence[int]) -> Lazy:
        return nw.from_native(columns({slot(i): position for i, position in enumerate(positions)}))

    return Source(name, names, scan, remote, is_numbered=False, checks=checks)


def from_arrow(table: Any) -> pl.DataFrame:
    """Convert the Arrow table that an engine returned to Polars."""
    return pl.DataFrame(pl.from_arrow(table))
