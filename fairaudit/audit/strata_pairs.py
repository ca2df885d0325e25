"""Compares any two groups within strata, from the counts by stratum that an audit keeps."""

from collections.abc import Sequence

import numpy as np

from fairaudit.audit.result import Group, GroupSummary, StrataCounts
from fairaudit.stats.arrays import Floats
from fairaudit.stats.strata import Strata


class GroupsByStrata:
    """Several groups' counts, as tables of groups by strata."""

    def __init__(self, counts: Sequence[StrataCounts]) -> None:
        width = max(max(each.strata, default=0) for each in counts) + 1
        self.selected, self.decided = np.zeros((2, len(counts), width))
        for i, each in enumerate(counts):
            self.selected[i, list(each.strata)], self.decided[i, list(each.strata)] = each.selected, each.decided
        self.sizes = self.decided.sum(1)

    def against_each(self, i: int) -> Strata:
        """One group against each. The strata that it is absent from add nothing to a ratio, and become one."""
        present = np.flatnonzero(self.decided[i])
        x0, n0 = (np.pad(table[:, present], ((0, 0), (0, 1))) for table in (self.selected, self.decided))
        n0[:, -1] = np.maximum(self.sizes - n0.sum(1), 0)
        n0[i, -1] = 0
        return Strata(np.broadcast_to(x0[i], x0.shape), np.broadcast_to(n0[i], n0.shape), x0, n0)


def groups_by_strata(summaries: Sequence[GroupSummary]) -> GroupsByStrata | None:
    """These groups' counts by stratum, or None unless the audit has kept those of every one."""
    counts = [summary.stratum_counts for summary in summaries if isinstance(summary, Group) and summary.stratum_counts]
    return GroupsByStrata(counts) if len(counts) == len(summaries) else None


def common_ratio(strata: Strata, *, of_odds: bool) -> Floats:
    """The Mantel-Haenszel ratio, which may be infinite. Its limits would take too long for every pair."""
    own, other = (strata.n1 - strata.x1, strata.n0 - strata.x0) if of_odds else (strata.n1, strata.n0)
    with np.errstate(all="ignore"):
        return np.asarray(strata.per_person(strata.x1 * other).sum(1) / strata.per_person(strata.x0 * own).sum(1))
