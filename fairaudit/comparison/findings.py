"""The findings of `compare`: which remedy is recommended, whom it helps and harms, and which gave no result."""

from collections.abc import Iterator, Sequence

from fairaudit.audit.findings.result import Finding
from fairaudit.audit.result import GroupValues, MetricValue
from fairaudit.comparison.result import Remedy
from fairaudit.gating.result import Verdict
from fairaudit.mitigation.findings import is_share_moved


class Recommendation(Finding, frozen=True, kw_only=True, tag="recommendation"):
    """The recommended remedy, with its verdict and figures on the holdout.

    `share_change` and `accuracy_change_at_same_share` are given if it moves the share selected by more than 2 points.
    """

    remedy: str
    verdict: Verdict | None
    disparate_impact: MetricValue
    accuracy: MetricValue
    accuracy_change: MetricValue
    share_change: MetricValue | None = None
    accuracy_change_at_same_share: MetricValue | None = None


class NoRecommendation(Finding, frozen=True, kw_only=True, tag="no_recommendation"):
    """No usable remedy passed. Those in `needing_attribute` did, but they need the attribute when deciding.

    Those in `not_deployable` did too, but they draw lots or cannot be saved.
    """

    needing_attribute: tuple[str, ...]
    not_deployable: tuple[str, ...] = ()


class HelpsAndHarms(Finding, frozen=True, kw_only=True, tag="helps_and_harms"):
    """The recommended remedy selects clearly more of `helped_groups`, and clearly fewer of `harmed_groups`.

    `helps` and `harms` display them.
    """

    helps: tuple[str, ...]
    harms: tuple[str, ...]
    helped_groups: tuple[GroupValues, ...] | None = None
    harmed_groups: tuple[GroupValues, ...] | None = None


class RemedyFailed(Finding, frozen=True, kw_only=True, tag="remedy_failed"):
    """A remedy gave no result."""

    remedy: str
    error: str


CompareFinding = Recommendation | NoRecommendation | HelpsAndHarms | RemedyFailed


def compare_findings(remedies: Sequence[Remedy]) -> Iterator[CompareFinding]:
    """All that a comparison of remedies shows."""
    chosen = next((remedy for remedy in remedies if remedy.is_recommended), None)
    if chosen is None:
        passing = [each for each in remedies if each.validation_verdict == "pass"]
        yield NoRecommendation(
            severity="bad",
            needing_attribute=tuple(each.name for each in passing if each.needs_attribute),
            not_deployable=tuple(each.name for each in passing if not each.needs_attribute),
        )
    else:
        share_change = chosen.change.get("selection_rate")  # A saved report may lack it.
        has_moved = share_change is not None and is_share_moved(share_change.value)
        yield Recommendation(
            severity="good" if chosen.verdict == "pass" else "bad",
            about=chosen.model,
            remedy=chosen.name,
            verdict=chosen.verdict,
            disparate_impact=chosen.gaps["disparate_impact"],
            accuracy=chosen.performance["accuracy"],
            accuracy_change=chosen.change["accuracy"],
            share_change=share_change if has_moved else None,
            accuracy_change_at_same_share=chosen.change.get("accuracy_at_same_share") if has_moved else None,
        )
        if chosen.helps and chosen.harms:
            yield HelpsAndHarms(
                severity="unsure",
                about=chosen.model,
                helps=chosen.helps,
                harms=chosen.harms,
                helped_groups=chosen.helped_groups,
                harmed_groups=chosen.harmed_groups,
            )
    for remedy in remedies:
        if remedy.error:
            yield RemedyFailed(severity="unsure", about=remedy.model, remedy=remedy.name, error=remedy.error)
