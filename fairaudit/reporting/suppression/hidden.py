"""Which groups a report for publication must hide."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from fairaudit.audit.result import Audit, Figure, Values, group_name
from fairaudit.reporting.reports import (
    ExplainReport,
    MeasureReport,
    Provenance,
    ProxiesReport,
    RebalanceReport,
    Report,
    RunReport,
)

SUPPRESSED = Figure(None, reason="suppressed, as it rests on a small group")
NO_NAME = "(suppressed)"

Key = frozenset[tuple[str, str | None]]


class Hidden:
    """The `keys` of hidden groups. A group that is not among the `shown` ones is never named either."""

    def __init__(self, keys: set[Key], known: Iterable[Key]) -> None:
        self.keys = keys
        self.shown = {key for key in known if not self.hides(dict(key))}
        self._shown_names = {(_words(" & ".join(dict(key))), _name(key)) for key in self.shown}
        self._names = {(frozenset(dict(key)), _name(key)) for key in keys}
        self._columns = {columns for columns, _ in self._names}

    def hides(self, values: Values) -> bool:
        """Whether these people are a hidden group, or part of one."""
        sizes = range(1, len(values) + 1)
        return any(frozenset(part) in self.keys for size in sizes for part in combinations(values.items(), size))

    def hides_named(self, columns: Iterable[str], name: str) -> bool:
        """`name` may pool several groups, and the pool less its other members would be the hidden one."""
        parts = name.split(" or ")
        runs = (" or ".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2))
        return any((frozenset(columns), _words(run)) in self._names for run in runs)

    def shows_subject(self, subject: str) -> bool:
        """For one such as `sex & race = F & Black`."""
        columns, _, name = subject.partition(" = ")
        return (_words(columns), _words(name)) in self._shown_names

    def touches(self, columns: Iterable[str]) -> bool:
        """Whether this attribute or intersection has a hidden group."""
        return frozenset(columns) in self._columns

    def values(self) -> Iterator[tuple[str, str]]:
        """Each hidden value of a single attribute, after its column."""
        return ((column, value) for key in self.keys if len(key) == 1 for column, value in key if value is not None)


def hidden_in(report: Report, minimum: int) -> Hidden:
    """One set for the whole report, or one table would give away what another hides."""
    counted = list(_audited_sizes(report)) or list(_other_sizes(report))
    sizes: dict[Key, float] = {}
    for key, size in (entry for entry in counted if entry[1]):
        sizes[key] = min(sizes.get(key, size), size)
    hidden = giving_away(sizes, minimum)
    measured = report.measure if isinstance(report, RunReport) else report
    if isinstance(measured, MeasureReport) and measured.ll144:
        # The rule's tables publish how many people are of unknown category, so those are no cover for another group.
        known = {key: size for key, size in sizes.items() if None not in dict(key).values()}
        while (wider := giving_away(sizes, minimum, hidden | giving_away(known, minimum, hidden))) != hidden:
            hidden = wider
    if report.rows.holdout is not None or isinstance(report, ExplainReport | ProxiesReport):
        # A group with nobody held out has a few people in the other rows. Being empty, it is no cover for another.
        hidden |= {key for key, _ in counted if key not in sizes}
    return Hidden(hidden, (key for key, _ in counted))


def key_of(values: Values) -> Key:
    return frozenset(values.items())


def named_sizes(sizes: Mapping[str, int]) -> dict[Key, float]:
    """From a diagnosis, which names a group like `sex = Female`."""
    return {frozenset([name.partition(" = ")[::2]]): size for name, size in sizes.items()}


def _name(key: Key) -> frozenset[str]:
    return _words(group_name(dict(key).values()))


def _words(name: str) -> frozenset[str]:
    """An intersection's name in any order. A group's own name can hold the joining mark too."""
    return frozenset(name.split(" & "))


def _audited_sizes(part: Any) -> Iterator[tuple[Key, float]]:
    if isinstance(part, Audit):
        yield from ((key_of(group.values), group.n) for attribute in part.attributes for group in attribute.groups)
    elif isinstance(part, Struct | dict | tuple) and not isinstance(part, Figure | Provenance):
        values = (
            asdict(part).values() if isinstance(part, Struct) else part.values() if isinstance(part, dict) else part
        )
        for value in values:
            yield from _audited_sizes(value)


def _other_sizes(report: Report) -> Iterable[tuple[Key, float]]:
    """A diagnosis and a dry run have no audit."""
    if isinstance(report, ExplainReport):
        return named_sizes(report.group_sizes).items()
    if isinstance(report, ProxiesReport):
        return [entry for found in report.proxies for entry in named_sizes(found.group_sizes).items()]
    sizes: Counter[Key] = Counter()
    for cell in report.cells if isinstance(report, RebalanceReport) else ():
        for key in {key_of(cell.values), *(frozenset([entry]) for entry in cell.values.items())}:
            sizes[key] += cell.real
    return sizes.items()


def giving_away(sizes: Mapping[Key, float], minimum: int, already: Iterable[Key] = ()) -> set[Key]:
    """The small groups, the parts of any hidden group, and a second group wherever a total would reveal a lone one."""
    hidden = {key for key, size in sizes.items() if 0 < size < minimum} | set(already)
    lines: dict[tuple[Key, str], list[Key]] = defaultdict(list)
    for key in sizes:
        for entry in key:
            lines[key - {entry}, entry[0]].append(key)
    while True:
        known = len(hidden)
        for (total, _), parts in lines.items():
            shown = [key for key in parts if key not in hidden]
            if total in hidden:
                hidden.update(parts)
            elif len(parts) - len(shown) == 1 and (shown or total in sizes):
                hidden.add(min(shown, key=sizes.__getitem__) if shown else total)
        if len(hidden) == known:
            return hidden
