"""Chooses the groups to hide beside the small ones, so that subtraction gives none away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fairaudit.reporting.suppression.bridges import Ends, bridges

Key = frozenset[tuple[str, str | None]]
EVERYONE: Key = frozenset()
# People of unknown group are compared with nobody, so a reader misses them least.
MISSING_COST = 0.01


class Line(NamedTuple):
    """Groups that add up to a `total`, which is None if it is public without being a group."""

    total: Key | None
    parts: list[Key]


def is_missing(key: Key) -> bool:
    return any(value is None for _, value in key)


def cost(key: Key, sizes: Mapping[Key, float]) -> float:
    return sizes[key] * (MISSING_COST if is_missing(key) else 1)


def giving_away(
    sizes: Mapping[Key, float],
    minimum: int,
    *,
    worth: Mapping[Key, int] | None = None,
    more_lines: Iterable[Line] = (),
    hides_totals: bool = False,
) -> set[Key]:
    """The small groups, the parts of any hidden group, and a second group wherever a total would reveal a lone one.

    Groups of more `worth` are taken last. If the report `hides_totals`, one hidden group in each attribute is enough.
    """
    hidden = {key for key, size in sizes.items() if 0 < size < minimum}
    ranks = worth or {}
    lines = [*_lines(sizes), *more_lines]
    lines_of: dict[Key, list[Line]] = defaultdict(list)
    for line in lines:
        for key in line.parts:
            lines_of[key].append(line)

    def cheapest(line: Line, shown: Sequence[Key]) -> Key:
        # A group that would be the only hidden one of another line needs a cover of its own there.
        covers: dict[int, float] = {}
        for other in {id(other): other for key in shown for other in lines_of[key] if other is not line}.values():
            if hidden.isdisjoint(other.parts):
                covers[id(other)] = min(cost(key, sizes) for key in other.parts)
        return min(
            shown,
            key=lambda key: (
                ranks.get(key, 0),
                cost(key, sizes) + sum(covers.get(id(each), 0) for each in lines_of[key]),
            ),
        )

    while True:
        # Parts first: they may be all the cover that a line needs.
        known = len(hidden)
        hidden.update(key for total, parts in lines if total in hidden for key in parts)
        if len(hidden) > known:
            continue
        for line in lines:
            shown = [key for key in line.parts if key not in hidden]
            is_telling = len(line.parts) - len(shown) == (0 if hides_totals and line.total == EVERYONE else 1)
            if not is_telling or line.total in hidden:
                continue
            if shown:
                hidden.add(cheapest(line, shown))
            elif line.total is not None and line.total in sizes:
                hidden.add(line.total)
        if len(hidden) > known:
            continue
        crossing = next(_across_bridges(sizes, minimum, hidden, hides_totals), None)
        if not crossing:
            return hidden
        hidden.add(min(crossing, key=lambda key: (len(key) == 1, ranks.get(key, 0), cost(key, sizes))))


def _across_bridges(
    sizes: Mapping[Key, float], minimum: int, hidden: set[Key], hides_totals: bool
) -> Iterator[list[Key]]:
    """For each small group that several totals give away together: the groups, any one of which would cover it."""
    for first, second in sorted({tuple(sorted(dict(key))) for key in sizes if len(key) == 2}):
        ends: dict[Key, Ends] = {}
        for key in (EVERYONE, *sizes):
            if (values := dict(key)).keys() <= {first, second}:
                ends[key] = (first, values.get(first, ...)), (second, values.get(second, ...))
        unknown = {key: pair for key, pair in ends.items() if key in hidden or (not key and hides_totals)}
        for bridge, side, both in bridges(unknown):
            if 0 < sizes.get(bridge, 0) < minimum:
                leaving = [k for k, (a, b) in ends.items() if k and k not in hidden and (a in side) != (b in side)]
                if leaving:
                    yield [key for key in leaving if both.issuperset(ends[key])] or leaving


def _lines(keys: Iterable[Key]) -> list[Line]:
    parts: dict[tuple[Key, str], list[Key]] = defaultdict(list)
    for key in keys:
        # Sorted, since a set's order differs from run to run, and two copies that hide different groups reveal both.
        for entry in sorted(key, key=lambda entry: entry[0]):
            parts[key - {entry}, entry[0]].append(key)
    return [Line(total, keys) for (total, _), keys in parts.items()]
