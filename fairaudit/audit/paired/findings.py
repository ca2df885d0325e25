"""The finding on which of two models is nearer to parity."""

from collections.abc import Iterable, Iterator

from fairaudit.audit.findings.result import Finding
from fairaudit.audit.paired.result import ModelComparison, PairedGroup


class FairerModel(Finding, frozen=True, kw_only=True, tag="fairer_model"):
    """The differences between two models that are more than chance.

    `gaps` holds those of the groups, and `performance` names the better model by each figure for everyone. A model is
    `fairer` if it is nearer to parity in some gap, and further in none.
    """

    first: str
    second: str
    fairer: str | None
    gaps: tuple[PairedGroup, ...]
    performance: dict[str, str | None]
    comparisons: int
    has_gaps: bool
    reason: str | None = None


def model_findings(comparisons: Iterable[ModelComparison]) -> Iterator[FairerModel]:
    """One finding for each pair of models."""
    for pair in comparisons:
        gaps = tuple(
            PairedGroup(values=group.values, reference=group.reference, metrics=clear)
            for group in pair.groups
            if (clear := {name: figure for name, figure in group.metrics.items() if figure.better})
        )
        nearer = {figure.better for group in gaps for figure in group.metrics.values()}
        yield FairerModel(
            severity="info",
            first=pair.first,
            second=pair.second,
            fairer=nearer.pop() if len(nearer) == 1 else None,
            gaps=gaps,
            performance={name: each.better for name, each in pair.overall.items() if each.difference.low is not None},
            comparisons=pair.comparisons,
            has_gaps=any(each.difference.low is not None for group in pair.groups for each in group.metrics.values()),
            reason=pair.reason,
        )
