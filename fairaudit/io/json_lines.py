"""Opens JSON Lines as a lazy table."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from fairaudit.errors import FairauditError
from fairaudit.io.header import check_width
from fairaudit.io.tempfiles import TemporaryFolder

FIX = "Each line must be one whole JSON object."


def scan_json_lines(path: Path, name: str, temporary_folder: TemporaryFolder) -> pl.LazyFrame:
    """Open the file with its own types if every column keeps to one, and otherwise as text, like a CSV."""
    try:
        typed = _scan(path, infer_schema_length=None)
        schema = typed.collect_schema()
        check_width(len(schema), name)
        # Polars settles on one type for a column, and finds only as it reads that some value does not fit.
        typed.select(pl.exclude(pl.String).null_count()).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return _scan_as_text(path, name, temporary_folder)
    return typed


def _scan(path: Path, **options: Any) -> pl.LazyFrame:
    # An open file, because this reader would take the brackets in `data [1].jsonl` for a pattern.
    with path.open("rb") as file:
        return pl.scan_ndjson(file, **options)


def _scan_as_text(path: Path, name: str, temporary_folder: TemporaryFolder) -> pl.LazyFrame:
    names: dict[str, Any] = {}
    with path.open("rb") as lines, temporary_folder.file("regular.jsonl") as regular, regular.open("w") as copy:
        for number, line in enumerate(lines, 1):
            if line.strip():
                record = _record(line, f"Line {number:,} of {name}")
                names |= record
                check_width(len(names), name)
                copy.write(json.dumps({key: _text(value) for key, value in record.items()}) + "\n")
    if not names:
        raise FairauditError(f"{name} is empty.", "Export it again, with at least one record.")
    return _scan(regular, schema=dict.fromkeys(names, pl.String))


def _record(line: bytes, where: str) -> dict[str, Any]:
    try:
        # Python writes NaN for a missing number, although JSON has no such word.
        record = json.loads(line, parse_constant=lambda word: None if word == "NaN" else word)
    except (ValueError, RecursionError) as error:
        raise FairauditError(f"{where} is not JSON in UTF-8: {getattr(error, 'msg', error)}.", FIX) from error
    if not isinstance(record, dict):
        raise FairauditError(f"{where} is not an object.", FIX)
    return record


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
