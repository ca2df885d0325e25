"""Plain sentences on amounts, scores, strata and the part that chance plays."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import Attribute, Audit
from fairaudit.diagnosis.telling import Gap, gaps, is_reversed, widest, within_strata
from fairaudit.reporting.blocks import Paragraph
from fairaudit.reporting.formatting import figure_text, number, percent, series
from fairaudit.reporting.named_groups import value_of

MANY_GROUPS = 3
LIKELY_FLAG = 0.2


def _sureness(gap: Gap, audit: Audit) -> str:
    if not audit.is_evidence:
        return "With synthetic rows included, that is no evidence."
    if gap.is_clear:
        return "That is more than chance."
    if gap.is_clear_alone:
        return f"Taken alone that is more than chance, but not as one of {gap.comparisons:,} comparisons."
    return "Chance could explain that."


def amount_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    if not (raw := widest(audit, attribute, "mean_difference", higher_is_better=audit.higher_is_better)):
        return

    def size(gap: Gap, name: str) -> str:
        value = gap.group.metrics[name].value or 0
        return f"{number(CATALOGUE['mean'], abs(value))} {'lower' if value < 0 else 'higher'}" if value else "no lower"

    ratio = raw.group.metrics["mean_ratio"].value
    text = (
        f"By {attribute.name}, the mean {audit.amount} of {raw.group.name} is {size(raw, 'mean_difference')} than that "
        f"of {attribute.reference_name}{f' ({percent(abs(ratio - 1))})' if ratio else ''}. {_sureness(raw, audit)}"
    )
    shown = [gap for gap in gaps(audit, attribute, "adjusted_gap") if gap.group is raw.group]
    alike = f"Between people alike in {series(audit.controls)}"
    if shown:
        text += f" {alike}, it is {size(shown[0], 'adjusted_gap')}. {_sureness(shown[0], audit)}"
    elif audit.controls:
        text += " The controls leave no way to adjust that gap."
    # The controls can uncover a gap for a group whose raw mean looks fine.
    other = widest(audit, attribute, "adjusted_gap", higher_is_better=audit.higher_is_better)
    if other and other.is_clear and other.group is not raw.group:
        text += f" {alike}, that of {other.group.name} is {size(other, 'adjusted_gap')}. {_sureness(other, audit)}"
    is_bad = (shown[0] if shown else raw).is_clear or bool(other and other.is_clear)
    yield Paragraph(text, "bad" if is_bad else "unsure")


def score_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    if not audit.has("selection_rate") and (found := widest(audit, attribute, "worst_threshold_ratio")):
        group, metric = found.group, CATALOGUE["worst_threshold_ratio"]
        yield Paragraph(
            f"By {attribute.name}, the most uneven cut-off on {audit.score} would select {group.name} "
            f"{figure_text(metric, group.metrics[metric.name])} times as often as {attribute.reference_name}. "
            "Add --threshold to audit one cut-off.",
            "unsure",
        )
    if (found := widest(audit, attribute, "auc_difference")) and found.is_clear and attribute.reference_pool:
        areas = [pool.metrics["auc"].value for pool in (found.group, attribute.reference_pool)]
        yield Paragraph(
            f"The score ranks {found.group.name} (AUC {areas[0]:.3f}) and {attribute.reference_name} "
            f"(AUC {areas[1]:.3f}) unequally well. That is more than chance.",
            "bad",
        )


def strata_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    name = "adjusted_disparate_impact"
    if not (found := within_strata(audit, attribute)):
        return
    group, strata = found.group, series(audit.strata)
    within, pooled = (
        figure_text(CATALOGUE[name], group.metrics[key], with_interval=key == name)
        for key in (name, "disparate_impact")
    )
    text = f"Within {strata}, the ratio for {group.name} is {within}. {_sureness(found, audit)} Pooled, it is {pooled}."
    if is_reversed(group):
        text += f" The direction reverses: the pooled gap comes from how the groups are spread over {strata}."
    if (p := group.metrics["breslow_day_p"].value) is not None and p < 1 - audit.confidence:
        text += " The gap differs between the strata, so look at them one by one too."
    yield Paragraph(text, "bad" if found.is_clear else "unsure")


def chance_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    """With many groups: which are flagged, and whether chance alone would do as much."""
    groups = attribute.compared
    flagged = [group.name for group in sorted(groups, key=value_of) if group.metrics["four_fifths_flag"].value]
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
