"""Takes small groups, pockets and rules out of an explanation."""

from msgspec.structs import replace

from fairaudit.audit.result import Values
from fairaudit.diagnosis.result import Condition
from fairaudit.reporting.reports import ExplainReport


def suppress_explanation(report: ExplainReport, minimum: int) -> ExplainReport:
    """Shares of the other groups would give a small one away, so its attribute leaves every rule's make-up."""
    small = {name for name, size in report.group_sizes.items() if size < minimum}
    revealing = tuple(name.partition(" = ")[0] + " = " for name in small)

    def is_shown(values: Values, against: str) -> bool:
        return not any(f"{column} = {name}" in small for column, value in values.items() for name in (value, against))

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
