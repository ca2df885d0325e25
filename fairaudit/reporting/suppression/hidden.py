"""Which groups a report for publication must hide."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import combinations
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from fairaudit.audit.findings.groups import by_figure
from fairaudit.audit.ll144.summary import LocalLaw144Summary
from fairaudit.audit.result import Audit, Group, GroupValues, MetricValue, group_name
from fairaudit.reporting.reports import (
    ExplainReport,
    MeasureReport,
    Provenance,
    ProxiesReport,
    RebalanceReport,
    Report,
    RunReport,
)
from fairaudit.reporting.suppression.complements import Key, Line, cost, giving_away, is_missing

NO_NAME = "(suppressed)"


class Hidden:
    """The `keys` of hidden groups. A group that is not among the `shown` ones is never named either.

    The figures for everyone together are hidden too, if `totals`.
    """

    def __init__(self, keys: set[Key], known: Iterable[Key], *, totals: bool = False) -> None:
        self.keys, self.totals = keys, totals
        self.shown = {key for key in known if not self.hides(dict(key))}
        self._shown_names = {(_words(" & ".join(dict(key))), _name(key)) for key in self.shown}
        self._names = {(frozenset(dict(key)), _name(key)) for key in keys}
        self._columns = {columns for columns, _ in self._names}

    def hides(self, values: GroupValues) -> bool:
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
    audits = list(_audits(report))
    counted: list[tuple[Key, float]] = [
        (key_of(group.values), group.n) for audit in audits for each in audit.attributes for group in each.groups
    ] or list(_other_sizes(report))
    sizes: dict[Key, float] = {}
    for key, size in (entry for entry in counted if entry[1]):
        sizes[key] = min(sizes.get(key, size), size)
    measured = report.measure if isinstance(report, RunReport) else report
    lines = _known_lines(sizes) if isinstance(measured, MeasureReport) and measured.ll144 else []
    plan = partial(giving_away, sizes, minimum, worth=_worth(audits[0]) if audits else None, more_lines=lines)
    hidden, hides_totals = plan(), False
    # Only `measure` can do without its totals. In other reports, models' figures and checks rest on everyone.
    if hidden and isinstance(report, MeasureReport):
        other = plan(hides_totals=True)
        costs = [sum(cost(key, sizes) for key in keys) for keys in (other, hidden)]
        saves_group = any(len(key) == 1 and not is_missing(key) for key in hidden - other)
        if hides_totals := saves_group and costs[0] < costs[1]:
            hidden = other
    if report.rows.holdout is not None or isinstance(report, ExplainReport | ProxiesReport):
        # A group with nobody held out has a few people in the other rows. Being empty, it is no cover for another.
        hidden |= {key for key, _ in counted if key not in sizes}
    if isinstance(measured, MeasureReport) and measured.ll144:
        hidden |= _small_unrecognised(measured.ll144, minimum)
    return Hidden(hidden, (key for key, _ in counted), totals=hides_totals)


def key_of(values: GroupValues) -> Key:
    return frozenset(values.items())


def named_sizes(sizes: Mapping[str, int]) -> dict[Key, float]:
    """From a diagnosis, which names a group like `sex = Female`."""
    return {frozenset([name.partition(" = ")[::2]]): size for name, size in sizes.items()}


def _name(key: Key) -> frozenset[str]:
    return _words(group_name(dict(key).values()))


def _words(name: str) -> frozenset[str]:
    """An intersection's name in any order. A group's own name can hold the joining mark too."""
    return frozenset(name.split(" & "))


def _audits(part: Any) -> Iterator[Audit]:
    if isinstance(part, Audit):
        yield part
    elif isinstance(part, Struct | dict | tuple) and not isinstance(part, MetricValue | Provenance):
        values = (
            asdict(part).values() if isinstance(part, Struct) else part.values() if isinstance(part, dict) else part
        )
        for value in values:
            yield from _audits(value)


def _worth(audit: Audit) -> dict[Key, int]:
    """To hide a flagged group would lose a warning; one at either end, or the reference, would narrow the gap too."""
    flagged: list[Group] = []
    ends: list[Group] = []
    for attribute in audit.attributes:
        ends += [group for group in attribute.groups if group.is_reference]
        for name in ("selection_rate", "mean"):
            ranked = by_figure(audit, attribute.compared, name)
            ends += [*ranked[:1], *ranked[-1:]]
            flagged += [group for group in ranked if group.metrics.get("four_fifths_flag", MetricValue(None)).value]
    return {key_of(group.values): rank for rank, groups in enumerate((flagged, ends), 1) for group in groups}


def _known_lines(keys: Iterable[Key]) -> list[Line]:
    """The rule's tables publish how many people are of unknown category, and so how many are in the others."""
    tables: dict[frozenset[str], list[Key]] = defaultdict(list)
    for key in keys:
        if not is_missing(key):
            tables[frozenset(dict(key))].append(key)
    return [Line(None, parts) for parts in tables.values()]


def _small_unrecognised(summary: LocalLaw144Summary, minimum: int) -> set[Key]:
    """The audits count these values among the unknown people, so only the rule's tables give their sizes."""
    large = {key_of(row.values) for table in summary.tables for row in table.categories if row.assessed >= minimum}
    return {key_of({column: value}) for column, values in summary.unrecognised.items() for value in values} - large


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
