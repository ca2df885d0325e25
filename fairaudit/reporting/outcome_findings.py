"""Plain sentences on amounts, scores, strata and the part that chance plays."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import Attribute, Audit, Figure, Group
from fairaudit.gating.figures import figures_at
from fairaudit.gating.subjects import Subject
from fairaudit.reporting.blocks import Paragraph
from fairaudit.reporting.words import figure_text, number, percent, series

MANY_GROUPS = 3
LIKELY_FLAG = 0.2


def _others(audit: Audit, attribute: Attribute, metric: str) -> list[Group]:
    groups = [group for group in attribute.groups if group.is_compared and not group.is_reference]
    groups = [group for group in groups if group.metrics.get(metric, Figure(None)).value is not None]
    return [group for group in groups if group.n >= audit.min_group_size] or groups


def widest(audit: Audit, attribute: Attribute, name: str) -> tuple[Group, bool] | None:
    """The group furthest from the reference, preferring a gap that is more than chance; and whether it is."""
    metric, groups = CATALOGUE[name], _others(audit, attribute, name)
    if not groups:
        return None
    subjects = [Subject(group, attribute, attribute.reference_pool) for group in groups]
    pairs, parity = len(groups) * (len(groups) + 1) // 2, float(metric.kind == "ratio")
    ranked = []
    for group, figure in zip(
        groups, figures_at(metric, subjects, audit, 1 - (1 - audit.confidence) / pairs), strict=True
    ):
        is_clear = (figure.low is not None and figure.low > parity) or (
            figure.high is not None and figure.high < parity
        )
        ranked.append((is_clear and audit.is_evidence, metric.distance(figure.value or 0), len(ranked), group))
    is_clear, *_, group = max(ranked)
    return group, is_clear


def _sureness(is_clear: bool) -> str:
    return "That is more than chance." if is_clear else "Chance could explain that."


def amount_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    if not (found := widest(audit, attribute, "mean_difference")):
        return
    group, is_clear = found

    def gap(name: str) -> str:
        value = group.metrics[name].value or 0
        return f"{number(CATALOGUE['mean'], abs(value))} {'lower' if value < 0 else 'higher'}"

    ratio = group.metrics["mean_ratio"].value
    text = f"By {attribute.name}, the mean {audit.amount} of {group.name} is {gap('mean_difference')} than that of {attribute.reference_name}"
    text += f"{f' ({percent(abs(ratio - 1))})' if ratio else ''}. {_sureness(is_clear)}"
    adjusted = group.metrics.get("adjusted_gap")
    if adjusted and adjusted.value is not None:
        is_clear = adjusted.low is not None and adjusted.high is not None and not adjusted.low <= 0 <= adjusted.high
        text += f" Between people alike in {series(audit.controls)}, it is {gap('adjusted_gap')}. {_sureness(is_clear)}"
    yield Paragraph(text, "bad" if is_clear else "unsure")


def score_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    if not audit.has("selection_rate") and (found := widest(audit, attribute, "worst_threshold_ratio")):
        group, metric = found[0], CATALOGUE["worst_threshold_ratio"]
        yield Paragraph(
            f"By {attribute.name}, a cut-off on {audit.score} could select {group.name} as little or as much as "
            f"{figure_text(metric, group.metrics[metric.name])} times as often as {attribute.reference_name}. "
            "Add --threshold to audit one cut-off.",
            "unsure",
        )
    if (found := widest(audit, attribute, "auc_difference")) and found[1] and attribute.reference_pool:
        areas = [pool.metrics["auc"].value for pool in (found[0], attribute.reference_pool)]
        yield Paragraph(
            f"The score ranks {found[0].name} (AUC {areas[0]:.3f}) and {attribute.reference_name} (AUC {areas[1]:.3f}) "
            "unequally well. That is more than chance.",
            "bad",
        )


def strata_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    name = "adjusted_disparate_impact"
    if not (found := widest(audit, attribute, name)):
        return
    reversed_groups = [group for group in _others(audit, attribute, name) if group.metrics["strata_reversal"].value]
    group, is_clear = (reversed_groups[0], False) if reversed_groups and not found[1] else found
    within, pooled = (
        figure_text(CATALOGUE[name], group.metrics[key], with_interval=key == name)
        for key in (name, "disparate_impact")
    )
    text = f"Within {series(audit.strata)}, the ratio for {group.name} is {within}, against {pooled} pooled. {_sureness(is_clear)}"
    if group in reversed_groups:
        text += (
            f" The direction reverses: the pooled gap comes from how the groups are spread over {series(audit.strata)}."
        )
    if (p := group.metrics["breslow_day_p"].value) is not None and p < 1 - audit.confidence:
        text += " The gap differs between the strata, so look at them one by one too."
    yield Paragraph(text, "bad" if is_clear else "unsure")


def chance_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    """With many groups: which are flagged, and whether chance alone would do as much."""
    groups = [group for group in attribute.groups if group.is_compared]
    flagged = [group.name for group in groups if group.metrics["four_fifths_flag"].value]
    if len(groups) < MANY_GROUPS or not flagged:
        return
    text = f"Below four fifths of the highest rate: {series(flagged, most=5)}."
    chance, p = (attribute.metrics[name].value for name in ("chance_of_flag", "homogeneity_p"))
    if chance is not None and p is not None and chance >= LIKELY_FLAG:
        verdict = "they do differ" if p < 1 - audit.confidence else "no difference is shown"
        text += (
            f" With groups of these sizes, chance alone would flag one in {chance:.0%} of samples. Tested together, "
            f"{verdict} (p {'= ' * (p >= 1e-4)}{number(CATALOGUE['homogeneity_p'], p)})."
        )
    yield Paragraph(text, "unsure")
