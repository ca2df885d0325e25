"""Chooses the strata in which each attribute may be shown.

An attribute is shown in a stratum whole or not at all. The pooled figures less the shown strata give the figures of
the withheld strata together, so more are withheld until that remainder has no small group either.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from fairaudit.audit.group_key import GroupKey, key_of
from fairaudit.audit.metric import RECORDED_COUNT
from fairaudit.audit.result import Audit, Group, GroupValues

# The strata in which an attribute is shown, by its columns.
ShownStrata = dict[frozenset[str], set[GroupKey]]
# For each stratum, the people in each of its groups. A group of each audit is a group of its own here.
Sizes = Mapping[GroupKey, Counter[Hashable]]


def shown_strata(audits: Sequence[Audit], minimum: int, is_hidden: Callable[[GroupValues], bool]) -> ShownStrata:
    """The choice for all the audits of a report together, so that none gives away what another hides."""
    sizes: dict[frozenset[str], dict[GroupKey, Counter[Hashable]]] = defaultdict(lambda: defaultdict(Counter))
    totals: dict[GroupKey, Counter[Hashable]] = defaultdict(Counter)
    for position, audit in enumerate(audits):
        for stratum in audit.by_stratum:
            key = key_of(stratum.values)
            totals[key][position] = stratum.audit.overall.n
            for attribute in stratum.audit.attributes:
                for group in attribute.groups:
                    sizes[frozenset(attribute.columns)][key][position, key_of(group.values)] = _fewest(group)
    with_hidden_group = {
        frozenset(each.columns)
        for audit in audits
        for each in audit.attributes
        if any(is_hidden(group.values) for group in each.groups)
    }
    shown = {
        columns: set()
        if columns in with_hidden_group
        else {key for key, groups in of_strata.items() if not _small(groups, minimum)}
        for columns, of_strata in sizes.items()
    }
    while True:
        before = sum(map(len, shown.values()))
        for columns, strata in shown.items():
            strata.intersection_update(*(each for part, each in shown.items() if part < columns))
            strata -= _complements(sizes[columns], strata, minimum)
        # A stratum's total is shown with any of its attributes.
        more = _complements(totals, set().union(*shown.values()), minimum)
        shown = {columns: strata - more for columns, strata in shown.items()}
        if sum(map(len, shown.values())) == before:
            return shown


def _fewest(group: Group) -> int:
    """The fewest people behind any of the group's figures, such as those who have an amount."""
    return round(min([group.n, *(count for name in RECORDED_COUNT.values() if (count := group.counts.get(name)))]))


def _small(groups: Counter[Hashable], minimum: int) -> list[Hashable]:
    return [group for group, size in groups.items() if 0 < size < minimum]


def _complements(sizes: Sizes, shown: set[GroupKey], minimum: int) -> set[GroupKey]:
    """The smallest of the shown strata that leave no small group in the remainder, once they join it."""
    remainder: Counter[Hashable] = Counter()
    for key in (key for key in sizes if key not in shown):
        remainder.update(sizes[key])
    chosen = set()
    for key in sorted((key for key in sizes if key in shown), key=lambda key: sizes[key].total()):
        if any(sizes[key][group] for group in _small(remainder, minimum)):
            chosen.add(key)
            remainder.update(sizes[key])
    return chosen
