"""Complementary suppression: chooses the groups to hide beside the small ones, so that subtraction gives none away."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fairaudit.audit.group_key import GroupKey

# The row and the column of a cell in a two-way table.
Ends = tuple[Hashable, Hashable]
EVERYONE: GroupKey = frozenset()
# People of unknown group are compared with nobody, so a reader misses them least.
MISSING_COST = 0.01


class Margin(NamedTuple):
    """Groups that add up to a `total`, which is None if it is public without being a group."""

    total: GroupKey | None
    parts: list[GroupKey]


def is_missing(key: GroupKey) -> bool:
    """Whether these people lack a value in one of the columns."""
    return any(value is None for _, value in key)


def cost(key: GroupKey, sizes: Mapping[GroupKey, float]) -> float:
    """How much a reader loses if this group is hidden."""
    return sizes[key] * (MISSING_COST if is_missing(key) else 1)


def groups_to_hide(
    sizes: Mapping[GroupKey, float],
    minimum: int,
    *,
    priority: Mapping[GroupKey, int] | None = None,
    more_margins: Iterable[Margin] = (),
    hides_totals: bool = False,
) -> set[GroupKey]:
    """Choose the small groups, the parts of any hidden group, and a second group wherever a total reveals a lone one.

    Groups of higher `priority` are taken last. `more_margins` are further sums that the report publishes. If it
    `hides_totals`, one hidden group in each attribute is enough.
    """
    hidden = {key for key, size in sizes.items() if 0 < size < minimum}
    ranks = priority or {}
    margins = [*_margins(sizes), *more_margins]
    margins_of: dict[GroupKey, list[Margin]] = defaultdict(list)
    for margin in margins:
        for key in margin.parts:
            margins_of[key].append(margin)

    def cheapest(margin: Margin, shown: Sequence[GroupKey]) -> GroupKey:
        # A group that would be the only hidden one of another margin needs a complement of its own there.
        further_costs: dict[int, float] = {}
        for other in {id(other): other for key in shown for other in margins_of[key] if other is not margin}.values():
            if hidden.isdisjoint(other.parts):
                further_costs[id(other)] = min(cost(key, sizes) for key in other.parts)
        return min(
            shown,
            key=lambda key: (
                ranks.get(key, 0),
                cost(key, sizes) + sum(further_costs.get(id(each), 0) for each in margins_of[key]),
            ),
        )

    while True:
        # Parts first: they may be the only complements that a margin needs.
        known = len(hidden)
        hidden.update(key for total, parts in margins if total in hidden for key in parts)
        if len(hidden) > known:
            continue
        for margin in margins:
            shown = [key for key in margin.parts if key not in hidden]
            unknowns = len(margin.parts) - len(shown)
            if hides_totals and margin.total == EVERYONE:
                unknowns += 1
            # A sum with just one unknown can be solved.
            if unknowns != 1 or margin.total in hidden:
                continue
            if shown:
                hidden.add(cheapest(margin, shown))
            elif margin.total is not None and margin.total in sizes:
                hidden.add(margin.total)
        if len(hidden) > known:
            continue
        crossing = next(_across_bridges(sizes, minimum, hidden, hides_totals), None)
        if not crossing:
            return hidden
        hidden.add(min(crossing, key=lambda key: (len(key) == 1, ranks.get(key, 0), cost(key, sizes))))


def _across_bridges(
    sizes: Mapping[GroupKey, float], minimum: int, hidden: set[GroupKey], hides_totals: bool
) -> Iterator[list[GroupKey]]:
    """For each small group that several totals give away together: the groups, any one of which would protect it."""
    for first, second in sorted({tuple(sorted(dict(key))) for key in sizes if len(key) == 2}):
        ends: dict[GroupKey, Ends] = {}
        for key in (EVERYONE, *sizes):
            if (values := dict(key)).keys() <= {first, second}:
                ends[key] = (first, values.get(first, ...)), (second, values.get(second, ...))
        unknown = {key: pair for key, pair in ends.items() if key in hidden or (not key and hides_totals)}
        for bridge, side, both in _bridges(unknown):
            if 0 < sizes.get(bridge, 0) < minimum:
                leaving = [k for k, (a, b) in ends.items() if k and k not in hidden and (a in side) != (b in side)]
                if leaving:
                    yield [key for key in leaving if both.issuperset(ends[key])] or leaving


def _margins(keys: Iterable[GroupKey]) -> list[Margin]:
    """Every sum that these groups form: those that differ in one column add up to the group without that column."""
    parts: dict[tuple[GroupKey, str], list[GroupKey]] = defaultdict(list)
    for key in keys:
        # Sorted, since a set's order differs from run to run, and two copies that hide different groups reveal both.
        for entry in sorted(key, key=lambda entry: entry[0]):
            parts[key - {entry}, entry[0]].append(key)
    return [Margin(total, keys) for (total, _), keys in parts.items()]


def _bridges(edges: Mapping[GroupKey, Ends]) -> Iterator[tuple[GroupKey, set[Hashable], set[Hashable]]]:
    """Find the hidden cells of a two-way table that its margins give away.

    Take rows and columns as nodes, and hidden cells as edges. A cell on a cycle can be traded against the others on
    it, with every margin unchanged. One on no cycle, a bridge, follows from the margins. Each bridge comes with the
    nodes on one side of it, and those on either side.
    """
    neighbours: dict[Hashable, list[tuple[GroupKey, Hashable]]] = defaultdict(list)
    for cell, (first, second) in edges.items():
        neighbours[first].append((cell, second))
        neighbours[second].append((cell, first))
    seen: set[Hashable] = set()
    for root in neighbours:
        if root in seen:
            continue
        # A depth-first walk, without recursion. `low` is the earliest node that a node's subtree has an edge to.
        order, low = {root: 0}, {root: 0}
        found: list[tuple[GroupKey, int, int]] = []
        path: list[tuple[Hashable, GroupKey | None, Iterator[tuple[GroupKey, Hashable]]]] = [
            (root, None, iter(neighbours[root]))
        ]
        while path:
            node, came_by, rest = path[-1]
            if step := next(rest, None):
                cell, other = step
                if other not in order:
                    order[other] = low[other] = len(order)
                    path.append((other, cell, iter(neighbours[other])))
                elif cell != came_by:
                    low[node] = min(low[node], order[other])
                continue
            path.pop()
            if came_by is not None:
                low[path[-1][0]] = min(low[path[-1][0]], low[node])
                if low[node] == order[node]:
                    found.append((came_by, order[node], len(order)))
        seen.update(order)
        nodes = list(order)
        yield from ((cell, set(nodes[start:end]), set(nodes)) for cell, start, end in found)
