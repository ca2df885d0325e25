"""Opens a folder of Parquet files as one table."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from fairaudit.errors import FairauditError, listing
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.files import PARQUET
from fairaudit.io.unpacking import NO_DATA, suffix_by_content
from fairaudit.spelling import value_key

NO_ROWS = (".crc", ".yaml", ".yml", ".log", ".xml", ".py", ".sql")
PLAIN_VALUE = re.compile(r"0|-?[1-9]\d{0,17}|\d{4}-\d\d-\d\d|__HIVE_DEFAULT_PARTITION__")


def scan_folder(folder: Path) -> tuple[pl.LazyFrame, list[InputCheck]]:
    """The table, and its checks. Files may differ in their columns' order, types and letter case, or lack some."""
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise FairauditError(
            f"{folder} is a Delta or Iceberg table, whose files also hold deleted rows.", "Export it as plain Parquet."
        )
    files, checks = _parquet_files(folder)
    partitions = _partition_types(files)
    alike: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        alike[str(_scan([file], partitions).collect_schema())].append(file)
    frames = [_scan(each, partitions) for each in alike.values()]
    if len(frames) == 1:
        return frames[0], checks
    spelling: dict[str, str] = {}
    frames = [frame.rename(_renaming(frame.collect_schema().names(), spelling)) for frame in frames]
    schemas = [frame.collect_schema() for frame in frames]
    names = dict.fromkeys(name for schema in schemas for name in schema)
    lacking = [name for name in names if any(name not in schema for schema in schemas)]
    kinds = {name: {schema[name] for schema in schemas if name in schema} - {pl.Null()} for name in names}
    # Text holds any value as it was written. Numbers of several types widen by themselves.
    mixed = [name for name, found in kinds.items() if len(found) > 1 and not all(kind.is_numeric() for kind in found)]
    texts = [name for name in mixed if not any(kind.is_nested() for kind in kinds[name])]
    frames = [frame.with_columns(pl.selectors.by_name(texts, require_all=False).cast(pl.String)) for frame in frames]
    if lacking:
        message = f"Some files of {folder} lack {listing(lacking)}, which is missing in their rows."
        checks.append(note("differing_files", message, *lacking))
    if texts:
        message = f"The files of {folder} differ in the type of {listing(texts)}, which is read as text."
        checks.append(note("differing_files", message, *texts))
    return pl.concat(frames, how="diagonal_relaxed"), checks


def _parquet_files(folder: Path) -> tuple[list[Path], list[InputCheck]]:
    """The files that hold Parquet, whatever their names, and a check on any others that may hold rows."""
    files, others = [], []
    for file in sorted(folder.rglob("*")):
        inside = file.relative_to(folder)
        # Spark keeps unfinished files under `_temporary`, but `_year=2030` is a partition.
        if any(part[0] in "._" and "=" not in part for part in inside.parts) or not file.is_file():
            continue
        if file.suffix.lower() in PARQUET or suffix_by_content(file) == ".parquet":
            files.append(file)
        elif file.stat().st_size and not re.search(NO_DATA, inside.as_posix()) and file.suffix not in NO_ROWS:
            others.append(inside)
    if not files:
        raise FairauditError(f"The folder {folder} has no Parquet files.", "Name a file.")
    check = InputCheck(
        code="other_files",
        message=f"Only the Parquet files of {folder} were read, and not {listing(others, 3)}.",
        fix="If those hold rows of the table, convert them; otherwise move them out of the folder.",
        blocking=True,
        mentions="any_values",
    )
    return files, [check] if others else []


def _partition_types(files: list[Path]) -> dict[str, type[pl.DataType]]:
    """Text for each partition whose values would not survive as numbers, as `01` beside `1` would not."""
    pairs = {part.partition("=")[::2] for file in files for part in file.parent.parts if "=" in part}
    return {unquote(key): pl.String for key, value in pairs if not PLAIN_VALUE.fullmatch(value)}


def _scan(files: list[Path], partitions: dict[str, type[pl.DataType]]) -> pl.LazyFrame:
    inferred = pl.scan_parquet(files, hive_partitioning=True, glob=False)
    keys = {unquote(part.partition("=")[0]) for part in files[0].parent.parts if "=" in part}
    if keys.isdisjoint(partitions):
        return inferred
    schema = {key: partitions.get(key, kind) for key, kind in inferred.collect_schema().items() if key in keys}
    return pl.scan_parquet(files, hive_partitioning=True, hive_schema=schema, glob=False)


def _renaming(names: list[str], spelling: dict[str, str]) -> dict[str, str]:
    """To the first file's `spelling` of each name, unless this file has two that differ only so."""
    keys = [value_key(name) for name in names]
    if len(set(keys)) < len(keys):
        return {}
    return {name: spelling.setdefault(key, name) for name, key in zip(names, keys, strict=True)}
