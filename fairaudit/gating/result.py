"""The result of a gate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal

from msgspec.structs import replace

from fairaudit.audit.group_key import subject_name
from fairaudit.audit.result import GroupValues, MetricValue, Result
from fairaudit.spelling import value_key

Verdict = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")

# Whom a group is checked against: the reference, the group with the highest rate, or another group.
Pairing = Literal["reference", "highest", "others"]
# No group's name is part of the suffix, so an id stays when another group takes the lead.
ID_SUFFIXES: dict[Pairing, str] = {"reference": "", "highest": " v highest", "others": " v others"}
# How a figure is compared with its baseline: by the two values alone, or allowing for sampling error.
Comparison = Literal["values", "beyond_chance"]


class Bound(Result, frozen=True):
    """The range that a rule allows for a metric. None is an open end."""

    min: float | None
    max: float | None

    def holds(self, low: float | None, high: float | None) -> bool:
        """Whether the whole range is within the bound. None is an open end."""
        return (self.min is None or (low is not None and low >= self.min)) and (
            self.max is None or (high is not None and high <= self.max)
        )

    def excludes(self, low: float | None, high: float | None) -> bool:
        """Whether the whole range is outside the bound. None is an open end."""
        return (self.min is not None and high is not None and high < self.min) or (
            self.max is not None and low is not None and low > self.max
        )


class CheckSide(Result, frozen=True):
    """One of the two sets of people in a check. For a rate, `hits` of `among` people."""

    name: str
    n: int | None
    hits: int | None = None
    among: int | None = None


class Waived(Result, frozen=True):
    """Why a check does not block the build, and until when."""

    reason: str
    expires: date


class Check(Result, frozen=True, kw_only=True):
    """One rule's verdict on one group, on one attribute or on everyone.

    `values` is the group, and `against_groups` are those that it is compared with, or None if they are suppressed or
    unknown. `adjusted` is `figure` with its interval widened for the number of checks.

    A check with a `baseline` figure asks whether things got worse, by that `comparison`. One with a `waiver` does not
    block. Nor does one that is `undecided`: it is inconclusive, in a `stratum` that is one of many.
    """

    id: str
    metric: str
    model: str | None
    columns: tuple[str, ...]
    values: GroupValues
    group: CheckSide
    against: CheckSide | None
    against_groups: tuple[GroupValues, ...] | None = None
    pairing: Pairing = "reference"
    figure: MetricValue
    adjusted: MetricValue
    bound: Bound
    verdict: Verdict
    reason: str
    more_rows: int | None = None
    baseline: MetricValue | None = None
    waiver: Waived | None = None
    stratum: GroupValues | None = None
    undecided: bool = False
    comparison: Comparison | None = None

    @property
    def blocks(self) -> bool:
        """Whether the check keeps the gate from passing."""
        return self.verdict != "pass" and not self.waiver and not self.undecided

    @property
    def name(self) -> str:
        """The model, the metric and the subject, for display."""
        name = f"{self.metric}: {self.subject}"
        if self.stratum:
            name += f" in {subject_name(self.stratum)}"
        return f"{self.model}: {name}" if self.model else name

    @property
    def unnumbered_id(self) -> str:
        """The id that the check has unless an earlier check has it too."""
        text = self.name + ID_SUFFIXES[self.pairing]
        return text if self.baseline is None else f"{text} v baseline"

    @property
    def subject(self) -> str:
        """Whom the check is about, for display."""
        if not self.values:
            return " & ".join(self.columns) or "everyone"
        return subject_name(self.values)


def values_key(values: Mapping[str, str | None]) -> frozenset[tuple[str, str | None]]:
    """The key by which a group or a stratum is matched between runs, however its columns and values are spelt."""
    return frozenset((value_key(column), value and value_key(value)) for column, value in values.items())


def with_unique_ids(checks: Iterable[Check]) -> list[Check]:
    """Number the second and later checks that share an id."""
    seen: Counter[str] = Counter()
    unique = []
    for check in checks:
        seen[check.id] += 1
        unique.append(check if seen[check.id] == 1 else replace(check, id=f"{check.id} #{seen[check.id]}"))
    return unique


def in_order(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Failures first, then what is inconclusive, what is waived or undecided, and what passes."""
    return tuple(sorted(checks, key=lambda c: (c.verdict == "pass", not c.blocks, WORST_FIRST.index(c.verdict))))
