"""Takes hidden groups out of the comparisons between models."""

from msgspec.structs import replace

from fairaudit.audit.paired.result import ModelComparison
from fairaudit.reporting.suppression.hidden import Hidden

DIFFERENT_PEOPLE = "they decided different people, so the figures could give away a few and are suppressed"


def suppress_model_comparison(pair: ModelComparison, hidden: Hidden) -> ModelComparison:
    """Keep the groups that are shown, against references that are shown, and the totals unless those are hidden."""
    if pair.left_out:
        # These figures, less those of each model's own audit, describe just the people who were left out.
        return ModelComparison(first=pair.first, second=pair.second, reason=DIFFERENT_PEOPLE)
    groups = tuple(group for group in pair.groups if hidden.shows_all([group.values, *group.reference]))
    return replace(pair, groups=groups, overall={} if hidden.totals else pair.overall)
