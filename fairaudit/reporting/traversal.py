"""Steps through the structs, dictionaries and sequences that a report is made of."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

Found = TypeVar("Found")


def map_children(part: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of `part` with `change` applied to each of its fields or items. A plain value is returned as it is."""
    if isinstance(part, Struct):
        return replace(part, **{name: change(value) for name, value in asdict(part).items()})
    if isinstance(part, dict):
        return {key: change(value) for key, value in part.items()}
    if isinstance(part, tuple | list):
        return type(part)(map(change, part))
    return part


def find_all(part: Any, wanted: type[Found], skipped_fields: Collection[str] = ()) -> Iterator[Found]:
    """Every outermost instance of `wanted` within `part`, in the order of the fields."""
    if isinstance(part, wanted):
        yield part
    elif isinstance(part, Struct):
        for name, value in asdict(part).items():
            if name not in skipped_fields:
                yield from find_all(value, wanted, skipped_fields)
    elif isinstance(part, dict | tuple):
        for value in part.values() if isinstance(part, dict) else part:
            yield from find_all(value, wanted, skipped_fields)
