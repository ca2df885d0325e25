"""Takes small groups, pockets and rules out of a diagnosis."""

from msgspec.structs import replace

from fairaudit.audit.result import GroupValues
from fairaudit.audit.withheld import SUPPRESSED
from fairaudit.diagnosis.result import Condition, Proxies
from fairaudit.reporting.reports import ExplainReport
from fairaudit.reporting.suppression.complements import giving_away
from fairaudit.reporting.suppression.hidden import Hidden, named_sizes


def _with_small(hidden: Hidden, held_out: dict[str, int], minimum: int) -> Hidden:
    """A diagnosis rests on held-out rows, among which more groups are small."""
    sizes = named_sizes(held_out)
    small = giving_away({key: size for key, size in sizes.items() if size}, minimum)
    return Hidden(hidden.keys | small | {key for key, size in sizes.items() if not size}, sizes)


def suppress_proxies(found: Proxies, hidden: Hidden, minimum: int) -> Proxies:
    if not _with_small(hidden, found.group_sizes, minimum).touches([found.attribute]):
        return found
    return replace(
        found, group_sizes={}, steps=tuple(replace(step, disparate_impact=SUPPRESSED) for step in found.steps)
    )


def suppress_explanation(report: ExplainReport, hidden: Hidden, minimum: int) -> ExplainReport:
    """Shares of the other groups would give a small one away, so its attribute leaves every rule's make-up."""
    hidden = _with_small(hidden, report.group_sizes, minimum)
    small = {f"{column} = {value}" for column, value in hidden.values()}
    revealing = tuple(name.partition(" = ")[0] + " = " for name in small)

    def is_shown(values: GroupValues, against: str) -> bool:
        return not hidden.hides(values) and not hidden.hides_named(values, against)

    def names_none(conditions: tuple[Condition, ...]) -> bool:
        return not any(f"{condition.column} = {condition.equals}" in small for condition in conditions)

    surrogates = []
    for found in report.surrogates:
        rules = (
            replace(
                rule, make_up={name: share for name, share in rule.make_up.items() if not name.startswith(revealing)}
            )
            for rule in found.rules
            if rule.n >= minimum and names_none(rule.conditions)
        )
        coefficients = {name: value for name, value in found.coefficients.items() if name not in small}
        surrogates.append(replace(found, rules=tuple(rules), coefficients=coefficients))
    effects = (
        replace(
            effect,
            by_group={name: value for name, value in effect.by_group.items() if name not in small},
            direction="is suppressed" if f"{effect.name} = " in revealing else effect.direction,
        )
        for effect in report.effects
    )
    return replace(
        report,
        group_sizes={name: size for name, size in report.group_sizes.items() if not name.startswith(revealing)},
        subgroups=tuple(each for each in report.subgroups if each.n >= minimum and names_none(each.conditions)),
        contributions=tuple(each for each in report.contributions if is_shown(each.values, each.against)),
        like_cases=tuple(each for each in report.like_cases if is_shown(each.values, each.against)),
        effects=tuple(effects),
        surrogates=tuple(surrogates),
    )
