"""How a group is identified in results, and the text that displays it.

A column's name or a value can hold any text, so a displayed name is never split to find its group. A result that
displays a group also holds that group's `GroupValues`, and code compares groups by their `GroupKey`.
"""

from collections.abc import Iterable

from fairaudit.audit.result import GroupValues, Result, group_name

# Pairs of a column and its value, which is None for the people who lack one.
GroupKey = frozenset[tuple[str, str | None]]


class GroupSize(Result, frozen=True):
    """The number of people in a group."""

    values: GroupValues
    n: int


class GroupFigure(Result, frozen=True):
    """A number that describes one group."""

    values: GroupValues
    value: float


def key_of(values: GroupValues) -> GroupKey:
    """The group as a hashable key, which does not depend on the order of its columns."""
    return frozenset(values.items())


def subject_name(values: GroupValues) -> str:
    """A group with its columns, for display, such as `sex & race = Female & Black`."""
    return f"{' & '.join(values)} = {group_name(values.values())}"


def pooled_name(groups: Iterable[GroupValues]) -> str:
    """Groups that are taken together, for display, such as `White or Asian`."""
    return " or ".join(group_name(values.values()) for values in groups)


def sizes_by_name(sizes: Iterable[GroupSize]) -> dict[str, int]:
    """Each size under its group's displayed name."""
    return {subject_name(size.values): size.n for size in sizes}


def figures_by_name(figures: Iterable[GroupFigure]) -> dict[str, float]:
    """Each figure under its group's displayed name."""
    return {subject_name(figure.values): figure.value for figure in figures}
