"""The result of a gate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal

from msgspec.structs import replace

from fairaudit.audit.result import GroupValues, MetricValue, Result, group_name

Verdict = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")


class Bound(Result, frozen=True):
    min: float | None
    max: float | None

    def holds(self, low: float | None, high: float | None) -> bool:
        """Whether the whole range is within the bound. None is an open end."""
        return (self.min is None or (low is not None and low >= self.min)) and (
            self.max is None or (high is not None and high <= self.max)
        )

    def excludes(self, low: float | None, high: float | None) -> bool:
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
    reason: str
    expires: date


class Check(Result, frozen=True, kw_only=True):
    """`adjusted` is `figure` with its interval widened for the number of checks.

    A check with a `baseline` figure asks whether things got worse. One with a `waiver` does not block.
    """

    id: str
    metric: str
    model: str | None
    columns: tuple[str, ...]
    values: GroupValues
    group: CheckSide
    against: CheckSide | None
    figure: MetricValue
    adjusted: MetricValue
    bound: Bound
    verdict: Verdict
    reason: str
    more_rows: int | None = None
    baseline: MetricValue | None = None
    waiver: Waived | None = None

    @property
    def name(self) -> str:
        return f"{self.model}: " * bool(self.model) + f"{self.metric}: {self.subject}"

    @property
    def subject(self) -> str:
        if not self.values:
            return " & ".join(self.columns) or "everyone"
        return f"{' & '.join(self.columns)} = {group_name(self.values.values())}"


def with_unique_ids(checks: Iterable[Check]) -> list[Check]:
    seen: Counter[str] = Counter()
    unique = []
    for check in checks:
        seen[check.id] += 1
        unique.append(check if seen[check.id] == 1 else replace(check, id=f"{check.id} #{seen[check.id]}"))
    return unique


def in_order(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Failures first, then what is inconclusive, what is waived and what passes."""
    return tuple(sorted(checks, key=lambda c: (c.verdict == "pass", bool(c.waiver), WORST_FIRST.index(c.verdict))))
