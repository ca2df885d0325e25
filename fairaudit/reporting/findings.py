"""Says in plain words who is worse off, by how much, and how surely."""

from collections.abc import Collection, Iterator, Mapping

from fairaudit.audit.result import Attribute, Audit
from fairaudit.diagnosis.telling import widest
from fairaudit.reporting.blocks import Paragraph
from fairaudit.reporting.empty_outcomes import empty_outcome_findings, holds_one_value
from fairaudit.reporting.formatting import condition, named, percent, series
from fairaudit.reporting.named_groups import value_of
from fairaudit.reporting.outcome_findings import amount_finding, chance_finding, score_finding, strata_finding
from fairaudit.reporting.selection_findings import Basis, selection_finding, stage_finding
from fairaudit.spelling import value_key, value_keys

UNDER_REPRESENTED = -0.2


def findings(
    audit: Audit,
    *,
    brief: bool = False,
    stages: Mapping[str, Audit] | None = None,
    bases: Mapping[tuple[str, ...], Basis] | None = None,
) -> Iterator[Paragraph]:
    """A `brief` account has one paragraph for each attribute. `stages` are those of the funnel that the audit is in.

    `bases` say what the tables compare, where that is not each group with the audit's reference.
    """
    singles = audit.singles
    yield from empty_outcome_findings(audit, in_funnel=bool(stages))
    if holds_one_value(audit) or (not brief and any(map(holds_one_value, (stages or {}).values()))):
        return
    if "selection_rate" in audit.overall.metrics:
        # Of the intersections, the first pair is enough for an opening; the tables have the rest.
        for i, attribute in enumerate(audit.attributes[: len(singles) + (not brief)]):
            basis = (bases or {}).get(attribute.columns)
            yield selection_finding(audit, attribute, basis)
            if not brief and i < len(singles):
                yield from stage_finding(audit, attribute, stages) if stages else ()
                if not basis or basis.reference is attribute.reference_pool:
                    yield from chance_finding(audit, attribute)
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


def representation_finding(audit: Audit, population: Collection[str]) -> Iterator[Paragraph]:
    """Only for attributes with a `population`: to fall short of an equal share is no finding."""
    parts = []
    for attribute in (each for each in audit.singles if value_key(each.name) in value_keys(population)):
        known = [group for group in attribute.groups if group.metrics["representation_bias"].value is not None]
        rarest = min(known, key=lambda group: value_of(group, "representation_bias"), default=None)
        if rarest and value_of(rarest, "representation_bias") <= UNDER_REPRESENTED:
            shares = [percent(value_of(rarest, metric)) for metric in ("share", "expected_share")]
            parts.append(f"{named(attribute.name, rarest.name)} ({shares[0]} of people, not {shares[1]})")
    if parts:
        yield Paragraph(f"Furthest below the expected share: {series(parts)}.")
