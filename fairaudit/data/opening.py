"""Chooses the reader for whatever the user has named."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.data.files import open_file
from fairaudit.data.frames import open_pandas
from fairaudit.data.scratch import Scratch
from fairaudit.data.source import FRAME_NAME, Source, polars_source, readable
from fairaudit.errors import FairauditError


@contextmanager
def open_source(data: Any, dataset: Dataset, wanted: Collection[str] = ()) -> Iterator[Source]:
    """Open a path or a frame. `wanted` are the columns that the user has named, which help to find a header."""
    if data is None:
        raise FairauditError("No data was given.", "Name a file, or set dataset.path in the config.")
    scratch = Scratch()
    try:
        if isinstance(data, str | PathLike):
            with readable(str(data)):
                source = open_file(Path(data), dataset, wanted, scratch)
        else:
            source = _open_frame(data)
        yield source
    finally:
        scratch.close()


def _open_frame(frame: Any) -> Source:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return polars_source(FRAME_NAME, frame)
    if not nw.dependencies.is_pandas_dataframe(frame):
        raise FairauditError(f"Cannot read a {type(frame).__name__}.", "Pass a path, or a pandas or Polars frame.")
    return open_pandas(frame)
