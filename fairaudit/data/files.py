"""Opens a file or folder, in the format that its name gives."""

import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from fairaudit.config.schema import Dataset
from fairaudit.data.delimited import open_delimited
from fairaudit.data.hashing import hash_in_background
from fairaudit.data.scratch import Scratch
from fairaudit.data.source import Source, polars_source, readable
from fairaudit.errors import FairauditError

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
JSON_LINES_FIX = "Each line must be one whole JSON object, with null in place of NaN or Infinity."


def open_file(given: Path, dataset: Dataset, wanted: Collection[str], scratch: Scratch) -> Source:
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
        with path.open("rb") as file, readable(name, JSON_LINES_FIX):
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
