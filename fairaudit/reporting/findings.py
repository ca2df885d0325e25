"""Says in plain words who is worse off, by how much, and how surely."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import Attribute, Audit, Figure, Group
from fairaudit.audit.study import PRIVILEGED
from fairaudit.gating.figures import figures_at
from fairaudit.gating.subjects import Subject
from fairaudit.reporting.blocks import Paragraph, Tone
from fairaudit.reporting.outcome_findings import amount_finding, chance_finding, score_finding, strata_finding, widest
from fairaudit.reporting.words import condition, percent, series

FOUR_FIFTHS = 0.8
UNDER_REPRESENTED = -0.2


def findings(audit: Audit, *, brief: bool = False) -> Iterator[Paragraph]:
    """A `brief` account has one paragraph for each attribute."""
    singles = [attribute for attribute in audit.attributes if len(attribute.columns) == 1]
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


def _sizeable(groups: list[Group], audit: Audit) -> list[Group]:
    return [group for group in groups if group.n >= audit.min_group_size] or groups


def _rate(group: Group) -> Figure:
    return group.metrics["selection_rate"]


def _telling_pair(audit: Audit, attribute: Attribute, rated: list[Group]) -> tuple[Group, Group]:
    """The groups that are most surely lowest and highest, since a tiny group at either extreme tells little.

    The privileged group takes the upper place, unless that would hide a gap beyond four fifths.
    """
    best = max(_sizeable(rated, audit), key=lambda group: _rate(group).low or _rate(group).value or 0)
    others = _sizeable([group for group in rated if group is not best], audit)
    worst = min(others, key=lambda group: _rate(group).high or _rate(group).value or 0)
    worst, best = sorted((worst, best), key=lambda group: _value(group, "selection_rate"))
    named = attribute.reference_pool if attribute.reference_rule == PRIVILEGED else None
    if isinstance(named, Group) and named in rated:
        low, middle, high = (_value(group, "selection_rate") for group in (worst, named, best))
        if low < middle and (low < FOUR_FIFTHS * middle or low >= FOUR_FIFTHS * high):
            return worst, named
    return worst, best


def _selection_finding(audit: Audit, attribute: Attribute) -> Paragraph:
    assert audit.decision is not None
    rated = [group for group in attribute.groups if group.is_compared and _rate(group).value is not None]
    if len(rated) < 2:
        return Paragraph(f"By {attribute.name}, there is one group only, so nothing can be compared.", "unsure")
    worst, best = _telling_pair(audit, attribute, rated)
    rates = [percent(_value(group, "selection_rate")) for group in (worst, best)]
    if _rate(worst).value == _rate(best).value:
        return Paragraph(
            f"By {attribute.name}, {worst.name} and {best.name} both get {condition(audit.decision)}: {rates[0]}."
        )
    # The widest of many gaps is wide by chance alone, so the claim allows for every pair.
    pairs = len(rated) * (len(rated) - 1) // 2
    subject = [Subject(worst, attribute, best)]
    ratio = figures_at(CATALOGUE["disparate_impact"], subject, audit, 1 - (1 - audit.confidence) / pairs)[0]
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
    low, high = (group.metrics["corrected_disparate_impact"].value for group in (worst, best))
    corrected = low / high if low is not None and high else None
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
