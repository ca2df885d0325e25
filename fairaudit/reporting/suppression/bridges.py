"""Finds the hidden cells of a two-way table that its margins give away.

Take rows and columns as nodes, and hidden cells as edges. A cell on a cycle can be traded against the others on it,
with every margin unchanged. One on no cycle, a bridge, follows from the margins.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import TypeVar

Edge = TypeVar("Edge", bound=Hashable)
Ends = tuple[Hashable, Hashable]


def bridges(edges: Mapping[Edge, Ends]) -> Iterator[tuple[Edge, set[Hashable], set[Hashable]]]:
    """Each bridge, with the nodes on one side of it and those on either side."""
    around: dict[Hashable, list[tuple[Edge, Hashable]]] = defaultdict(list)
    for cell, (first, second) in edges.items():
        around[first].append((cell, second))
        around[second].append((cell, first))
    seen: set[Hashable] = set()
    for root in around:
        if root in seen:
            continue
        # A depth-first walk, without recursion. `low` is the earliest node that a node's subtree has an edge to.
        order, low = {root: 0}, {root: 0}
        found: list[tuple[Edge, int, int]] = []
        path: list[tuple[Hashable, Edge | None, Iterator[tuple[Edge, Hashable]]]] = [(root, None, iter(around[root]))]
        while path:
            node, came_by, rest = path[-1]
            if step := next(rest, None):
                cell, other = step
                if other not in order:
                    order[other] = low[other] = len(order)
                    path.append((other, cell, iter(around[other])))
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
