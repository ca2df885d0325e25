"""Says who gets the good outcome least, by how much, and how surely. Each figure is one that a table shows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, MetricValue
from fairaudit.diagnosis.telling import FOUR_FIFTHS, telling_pair
from fairaudit.gating.figures import corrected_ratio, figures_at
from fairaudit.gating.subjects import Subject
from fairaudit.reporting.blocks import Paragraph, Tone
from fairaudit.reporting.empty_outcomes import how_empty
from fairaudit.reporting.formatting import outcome_phrase, percent
from fairaudit.reporting.named_groups import by_figure, value_of
from fairaudit.reporting.withheld import lacks_groups

SEVERITY: tuple[Tone, ...] = ("plain", "unsure", "bad")


class Basis(NamedTuple):
    """What a table compares: its `groups`, each with the `reference`. It may have no ratios to show."""

    groups: Sequence[Group]
    reference: GroupSummary | None
    reference_name: str


class NamedGroup(NamedTuple):
    name: str
    pool: GroupSummary

    @property
    def rate(self) -> str:
        return percent(value_of(self.pool))


class HeadlinePair(NamedTuple):
    """`ratio` is the table's, and so above 1 where the reference is the `low` side."""

    low: NamedGroup
    high: NamedGroup
    ratio: float | None


def basis_of(attribute: Attribute) -> Basis:
    # Suppression takes away a pooled reference, and the ratios to a hidden one.
    is_whole = attribute.reference or sum(group.is_reference for group in attribute.groups) == 1
    if is_whole and any(group.metrics["disparate_impact"].value is not None for group in attribute.others):
        return Basis(attribute.others, attribute.reference_pool, attribute.reference_name)
    return Basis(attribute.compared, None, "")


def headline_pair(audit: Audit, basis: Basis) -> HeadlinePair | None:
    """The lowest group and the reference; or, if none is below the reference, it and the highest."""
    ranked = [NamedGroup(g.name, g) for g in by_figure(audit, basis.groups, fewest=1 if basis.reference else 2)]
    if not basis.reference:
        return HeadlinePair(ranked[0], ranked[-1], None) if len(ranked) > 1 else None
    if not ranked:
        return None
    reference, rate = NamedGroup(basis.reference_name, basis.reference), value_of(basis.reference)
    if value_of(ranked[0].pool) < rate:
        return HeadlinePair(ranked[0], reference, value_of(ranked[0].pool) / rate)
    return HeadlinePair(reference, ranked[-1], value_of(ranked[-1].pool) / rate)


def selection_finding(audit: Audit, attribute: Attribute, basis: Basis | None = None) -> Paragraph:
    is_partial, basis = lacks_groups(attribute), basis or basis_of(attribute)
    if not (pair := headline_pair(audit, basis)):
        why = "there is one group only" if len(attribute.compared) < 2 else "only one group has outcomes"
        why = "too many groups are suppressed" if is_partial else why
        return Paragraph(f"By {attribute.name}, {why}, so nothing can be compared.", "unsure")
    low, high, ratio = pair
    scopes = ["not suppressed"] * is_partial + ["with an outcome"] * bool(how_empty(audit, "decided"))
    lead = f"By {attribute.name}" + f", among those {' and '.join(scopes)}" * bool(scopes)
    certainty, tone, is_gap = _judged(audit, attribute, low.pool, high.pool)
    if value_of(low.pool) == value_of(high.pool):
        text, tone = f"{lead}, {low.rate} of both {low.name} and {high.name} {outcome_phrase(audit)}.", "plain"
    else:
        times = ""
        if ratio is not None:
            times = f", or {ratio:.3f} times as often" if ratio < 1 else f", whose rate is {ratio:.3f} times as high"
        verb = "is worse off" if is_gap else _standing(audit, attribute, low.pool)
        text = f"{lead}, {low.name} {verb}: {low.rate} {outcome_phrase(audit)}, against {high.rate} of {high.name}"
        text += f"{times}. {certainty}"
    # A small group at either end, or a named reference in the middle, can hide a gap between two others.
    if (telling := telling_pair(audit, attribute)) and (telling[0] is not low.pool or telling[1] is not high.pool):
        worst, best = (NamedGroup(group.name, group) for group in telling[:2])
        certainty, other, is_surer = _judged(audit, attribute, worst.pool, best.pool)
        is_wider = value_of(worst.pool) < FOUR_FIFTHS * value_of(best.pool)
        is_wider &= value_of(low.pool) >= FOUR_FIFTHS * value_of(high.pool)
        if is_wider or (is_surer and (not is_gap or SEVERITY.index(other) > SEVERITY.index(tone))):
            text += f" A {'wider' if is_wider else 'surer'} gap lies between {worst.name} ({worst.rate}) and "
            text += f"{best.name} ({best.rate}). {certainty}"
            tone = max(tone, other, key=SEVERITY.index)
    if scopes and tone != "bad" and how_empty(audit, "decided"):
        text += " That says nothing of those without an outcome."
    return Paragraph(text, "unsure" if scopes and tone == "plain" else tone)


def stage_finding(whole: Audit, attribute: Attribute, stages: Mapping[str, Audit]) -> Iterator[Paragraph]:
    """Where in a funnel the gap arises: the stage that its two groups pass most unequally."""
    if not (pair := headline_pair(whole, basis_of(attribute))):
        return
    found = []
    for name, audit in stages.items():
        there = next((each for each in audit.singles if each.columns == attribute.columns), None)
        low, high = (there and _same_people(there, side.pool) for side in pair[:2])
        if there and low and high and value_of(low) < value_of(high) and _judged(audit, there, low, high)[2]:
            found.append((value_of(low) / value_of(high), name, percent(value_of(low)), percent(value_of(high))))
    if found:
        (_, name, own, other), *rest = sorted(found)
        more = f" It is more than chance at {' and '.join(entry[1] for entry in rest)} too." * bool(rest)
        yield Paragraph(
            f"By {attribute.name}, the gap is widest at the stage {name}: {own} of {pair.low.name} pass it, "
            f"against {other} of {pair.high.name}.{more or ' At no other stage is it more than chance.'}",
            "bad",
        )
    elif _judged(whole, attribute, pair.low.pool, pair.high.pool)[2]:
        yield Paragraph(f"By {attribute.name}, no single stage shows the gap beyond chance.", "unsure")


def _same_people(attribute: Attribute, pool: GroupSummary) -> GroupSummary | None:
    if not isinstance(pool, Group):
        return attribute.reference
    return next((g for g in attribute.groups if g.values == pool.values and g.counts["decided"]), None)


def _standing(audit: Audit, attribute: Attribute, low: GroupSummary) -> str:
    rated = [group for group in attribute.compared if group.counts["decided"]]
    if len(rated) == 2:
        return "has the lower rate"
    lower = [group for group in rated if value_of(group) < value_of(low)]
    if any(group.counts["decided"] >= audit.min_group_size for group in lower):
        return "has a lower rate"
    return "has the lowest rate" + " of the larger groups" * bool(lower)


def _judged(audit: Audit, attribute: Attribute, low: GroupSummary, high: GroupSummary) -> tuple[str, Tone, bool]:
    """How sure the gap is, in words and as a tone, and whether it is more than chance."""
    # The widest of many gaps is wide by chance alone, so the interval allows for every pair.
    count = sum(bool(group.counts["decided"]) for group in attribute.compared)
    confidence = 1 - (1 - audit.confidence) / max(count * (count - 1) // 2, 1)
    ratio = figures_at(CATALOGUE["disparate_impact"], [Subject(low, attribute, high)], audit, confidence)[0]
    is_blurred = attribute.is_estimated and audit.is_evidence
    text, tone = _blurred(ratio, low, high) if is_blurred else _certainty(ratio, audit, count)
    return text, tone, audit.is_evidence and ratio.high is not None and ratio.high < 1


def _certainty(ratio: MetricValue, audit: Audit, groups: int) -> tuple[str, Tone]:
    if not audit.is_evidence or ratio.value is None or ratio.high is None or ratio.low is None:
        return "With synthetic rows included, this describes the file and is no evidence.", "plain"
    if ratio.high < FOUR_FIFTHS:
        return "That is clearly below four fifths.", "bad"
    if ratio.high < 1 and ratio.value < FOUR_FIFTHS:
        return "The gap is more than chance; the true ratio may lie on either side of four fifths.", "bad"
    if ratio.high < 1:
        doubt = "stays above" if ratio.low >= FOUR_FIFTHS else "may lie on either side of"
        return f"The gap is more than chance, but the true ratio {doubt} four fifths.", "unsure"
    chance = f"Among {groups:,} groups, chance" if groups > 2 else "Chance"
    if ratio.low >= FOUR_FIFTHS:
        return f"{chance} could explain that, and the true ratio stays above four fifths.", "plain"
    return f"{chance} could explain that, but there are too few people to rule out a wide gap.", "unsure"


def _blurred(ratio: MetricValue, worst: GroupSummary, best: GroupSummary) -> tuple[str, Tone]:
    """Estimated groups blur into each other, so their ratio can show a gap but never rule one out."""
    text = "The groups are estimated, so the true gap is likely wider"
    corrected = corrected_ratio(worst, best)
    text += "." if corrected is None else f": corrected for that, the ratio is {corrected:.3f}."
    if ratio.high is None or ratio.high >= 1:
        return f"Chance could explain that. {text}", "unsure"
    is_wide = min(ratio.value or 0, 1 if corrected is None else corrected) < FOUR_FIFTHS
    return f"The gap is more than chance. {text}", "bad" if is_wide else "unsure"
