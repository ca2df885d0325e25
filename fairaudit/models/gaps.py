"""One figure for the gaps in a model's audit. Small groups count only where no large ones can be compared."""

import math

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import ALONE, figure_against, highest_by
from fairaudit.audit.result import Attribute, Audit, MetricValue, sizeable

RATIO = "disparate_impact"


def lowest_ratio(audit: Audit, attribute: Attribute) -> MetricValue:
    """The lowest selection rate over the highest, so at most 1."""
    rated = [group for group in attribute.compared if group.metrics["selection_rate"].value is not None]
    if len(rated) < 2:
        return ALONE
    groups = sizeable(rated, audit.min_group_size, fewest=2)
    highest = highest_by(groups)
    others = (group for group in groups if group is not highest)
    lowest = min(others, key=lambda group: (group.metrics["selection_rate"].value, group.n))
    return figure_against(CATALOGUE[RATIO], lowest, highest, audit)


def widest_gap(audit: Audit, metric: str) -> MetricValue:
    """The gap furthest from parity in any attribute. It is undefined if one of the gaps is."""
    if metric == RATIO:
        figures = [lowest_ratio(audit, attribute) for attribute in audit.singles]
    else:
        figures = [figure for attribute in audit.singles for figure in _against_reference(audit, attribute, metric)]
    distance = CATALOGUE[metric].distance
    return max(figures, key=lambda figure: math.inf if figure.value is None else distance(figure.value))


def mean_gap(audit: Audit, metric: str) -> MetricValue:
    """The mean of each attribute's widest gap to its reference.

    Gaps are folded, so that opposite ones cannot cancel: a ratio is at most 1, and a difference at least 0.
    """
    gaps = []
    for attribute in audit.singles:
        figures = _against_reference(audit, attribute, metric)
        values = [figure.value for figure in figures if figure.value is not None]
        if len(values) < len(figures):
            return MetricValue(None, reason=f"it is undefined for {attribute.name}")
        gaps.append(min(x if x <= 1 else 1 / x for x in values) if metric == RATIO else max(map(abs, values)))
    return MetricValue(sum(gaps) / len(gaps))


def _against_reference(audit: Audit, attribute: Attribute, metric: str) -> list[MetricValue]:
    return [group.metrics[metric] for group in sizeable(attribute.others, audit.min_group_size)] or [ALONE]
