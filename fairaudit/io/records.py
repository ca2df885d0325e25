"""Splits text into records with Python's CSV reader, which takes rows of any width and tells the lines of each."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

MAX_RECORD = 64_000_000


class RecordTooLongError(Exception):
    """A record has more than MAX_RECORD characters."""


class Record(NamedTuple):
    """One record's fields, and the lines that they came from. A quoted field may span several lines."""

    fields: list[str]
    lines: list[str]


def _own_csv_module() -> Any:
    """A separate instance of the module. The usual one has a limit on fields that is the calling program's to set."""
    spec = find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_RECORD)
    return module


_CSV = _own_csv_module()


def split_records(
    lines: Iterable[str], separator: str, max_length: int = MAX_RECORD, *, strict: bool = False
) -> Iterator[Record]:
    """Yield each record of the lines, without the spaces that follow a separator."""
    taken: list[str] = []

    def remembered_lines() -> Iterator[str]:
        length = 0
        for line in lines:
            length = length + len(line) if taken else len(line)
            if length >= max_length:
                raise RecordTooLongError
            taken.append(line)
            yield line.strip() if separator == " " else line

    for fields in _CSV.reader(remembered_lines(), delimiter=separator, skipinitialspace=True, strict=strict):
        yield Record(fields, taken)
        taken = []


def is_well_quoted(lines: list[str], separator: str) -> bool:
    """Whether every quote closes, and does so at the end of its field."""
    try:
        list(split_records(lines, separator, strict=True))
    except _CSV.Error:
        return False
    return True
