"""Says in plain words who is worse off, by how much, and how surely."""

from collections.abc import Iterator

from fairaudit.audit.result import Attribute, Audit, Figure, Group
from fairaudit.diagnosis.telling import FOUR_FIFTHS, telling_pair, widest
from fairaudit.gating.figures import corrected_ratio
from fairaudit.reporting.blocks import Paragraph, Tone
from fairaudit.reporting.outcome_findings import amount_finding, chance_finding, score_finding, strata_finding
from fairaudit.reporting.words import condition, percent, series

UNDER_REPRESENTED = -0.2


def findings(audit: Audit, *, brief: bool = False) -> Iterator[Paragraph]:
    """A `brief` account has one paragraph for each attribute."""
    singles = audit.singles
    if "selection_rate" in audit.overall.metrics:
        # Of the intersections, the first pair is enough for an opening; the tables have the rest.
        for attribute in audit.attributes[: len(singles) + (not brief)]:
            yield _selection_finding(audit, attribute)
            yield from () if brief or attribute not in singles else chance_finding(audit, attribute)
    elif (outcome := audit.decision or audit.label) and not outcome.favorable:
        flag = "--prediction-favorable" if audit.has_prediction else "--favorable"
        yield Paragraph(
            f"It is not evident which value of {outcome.column} is the good one, so each is shown without judging. "
            f"To see who is worse off, add {flag} with {series(list(audit.overall.outcomes or ()), 'or')}.",
            "unsure",
        )
    elif outcome is None and not audit.score and not audit.amount:
        yield Paragraph("No outcome was found, so only the groups' sizes are shown. Add --label COL.", "unsure")
    if brief:
        return
    for attribute in singles:
        for finding in (strata_finding, _error_finding, score_finding, amount_finding):
            yield from finding(audit, attribute)
    yield from _representation_finding(singles)


def _value(group: Group, metric: str) -> float:
    return group.metrics[metric].value or 0


def _selection_finding(audit: Audit, attribute: Attribute) -> Paragraph:
    assert audit.decision is not None
    if not (pair := telling_pair(audit, attribute)):
        return Paragraph(f"By {attribute.name}, there is one group only, so nothing can be compared.", "unsure")
    worst, best, ratio = pair
    rates = [percent(_value(group, "selection_rate")) for group in (worst, best)]
    if _value(worst, "selection_rate") == _value(best, "selection_rate"):
        return Paragraph(
            f"By {attribute.name}, {worst.name} and {best.name} both get {condition(audit.decision)}: {rates[0]}."
        )
    certainty, tone = _certainty(ratio, audit)
    if attribute.is_estimated and audit.is_evidence:
        certainty, tone = _blurred(ratio, worst, best)
    verb = "is worse off" if tone == "bad" or (ratio.high or 1) < 1 else "has the lower rate"
    return Paragraph(
        f"By {attribute.name}, {worst.name} {verb}: {rates[0]} get {condition(audit.decision)}, against {rates[1]} of "
        f"{best.name}, or {ratio.value or 0:.3f} times as often. {certainty}",
        tone,
    )


def _certainty(ratio: Figure, audit: Audit) -> tuple[str, Tone]:
    if not audit.is_evidence or ratio.value is None or ratio.high is None or ratio.low is None:
        return "With synthetic rows included, this describes the file and is no evidence.", "plain"
    if ratio.high < FOUR_FIFTHS:
        return "That is clearly below four fifths.", "bad"
    if ratio.high < 1 and ratio.value < FOUR_FIFTHS:
        return "The gap is more than chance; the true ratio may lie on either side of four fifths.", "bad"
    if ratio.high < 1:
        doubt = "stays above" if ratio.low >= FOUR_FIFTHS else "may lie on either side of"
        return f"The gap is more than chance, but the true ratio {doubt} four fifths.", "unsure"
    if ratio.low >= FOUR_FIFTHS:
        return "Chance could explain that, and the true ratio stays above four fifths.", "plain"
    return "Chance could explain that, but there are too few people to rule out a wide gap.", "unsure"


def _blurred(ratio: Figure, worst: Group, best: Group) -> tuple[str, Tone]:
    """Estimated groups blur into each other, so their ratio can show a gap but never rule one out."""
    text = "The groups are estimated, so the true gap is likely wider"
    corrected = corrected_ratio(worst, best)
    text += "." if corrected is None else f": corrected for that, the ratio is {corrected:.3f}."
    if ratio.high is None or ratio.high >= 1:
        return f"Chance could explain that. {text}", "unsure"
    is_wide = min(ratio.value or 0, 1 if corrected is None else corrected) < FOUR_FIFTHS
    return f"The gap is more than chance. {text}", "bad" if is_wide else "unsure"


def _error_finding(audit: Audit, attribute: Attribute) -> Iterator[Paragraph]:
    found = widest(audit, attribute, "equal_opportunity_difference")
    if found and found.is_clear and audit.label and attribute.reference_pool:
        rates = [
            percent(pool.metrics["false_negative_rate"].value or 0) for pool in (found.group, attribute.reference_pool)
        ]
        yield Paragraph(
            f"Of those with {condition(audit.label)}, {rates[0]} of {found.group.name} get the bad decision, against "
            f"{rates[1]} of {attribute.reference_name}. That gap is more than chance.",
            "bad",
        )


def _representation_finding(attributes: list[Attribute]) -> Iterator[Paragraph]:
    parts = []
    for attribute in attributes:
        known = [group for group in attribute.groups if group.metrics["representation_bias"].value is not None]
        rarest = min(known, key=lambda group: _value(group, "representation_bias"), default=None)
        if rarest and _value(rarest, "representation_bias") <= UNDER_REPRESENTED:
            shares = [percent(_value(rarest, metric)) for metric in ("share", "expected_share")]
            parts.append(f"{attribute.name} = {rarest.name} ({shares[0]} of people, not {shares[1]})")
    if parts:
        yield Paragraph(f"Furthest below the expected share: {series(parts)}.")
