"""Opens a folder of Parquet files as one table."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import polars as pl

from fairaudit.errors import FairauditError, listing
from fairaudit.input_checks import InputCheck, note
from fairaudit.spelling import value_key


def scan_folder(folder: Path, suffixes: Collection[str]) -> tuple[pl.LazyFrame, list[InputCheck]]:
    """The table, and its checks. Files may differ in their columns' order, types and letter case, or lack some."""
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise FairauditError(
            f"{folder} is a Delta or Iceberg table, whose files also hold deleted rows.", "Export it as plain Parquet."
        )
    alike: dict[str, list[Path]] = defaultdict(list)
    for file in sorted(folder.rglob("*")):
        # Spark keeps unfinished files under `_temporary`, but `_year=2030` is a partition.
        is_hidden = any(part[0] in "._" and "=" not in part for part in file.relative_to(folder).parts)
        if file.suffix.lower() in suffixes and file.is_file() and not is_hidden:
            alike[str(_scan([file]).collect_schema())].append(file)
    if not alike:
        raise FairauditError(f"The folder {folder} has no Parquet files.", "Name a file.")
    frames = [_scan(files) for files in alike.values()]
    if len(frames) == 1:
        return frames[0], []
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
    checks = []
    if lacking:
        message = f"Some files of {folder} lack {listing(lacking)}, which is missing in their rows."
        checks.append(note("differing_files", message, *lacking))
    if texts:
        message = f"The files of {folder} differ in the type of {listing(texts)}, which is read as text."
        checks.append(note("differing_files", message, *texts))
    return pl.concat(frames, how="diagonal_relaxed"), checks


def _scan(files: list[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(files, hive_partitioning=True, glob=False)


def _renaming(names: list[str], spelling: dict[str, str]) -> dict[str, str]:
    """To the first file's `spelling` of each name, unless this file has two that differ only so."""
    keys = [value_key(name) for name in names]
    if len(set(keys)) < len(keys):
        return {}
    return {name: spelling.setdefault(key, name) for name, key in zip(names, keys, strict=True)}
