"""Takes hidden groups, and small subgroups and rules, out of the results of `proxies` and `explain`."""

from collections.abc import Iterable

from msgspec.structs import replace

from fairaudit.audit.group_key import figures_by_name, sizes_by_name
from fairaudit.audit.withheld import SUPPRESSED
from fairaudit.diagnosis.result import (
    Condition,
    Counterfactuals,
    Effect,
    GapByColumn,
    Proxies,
    Subgroup,
    Surrogates,
    TreeRule,
)
from fairaudit.reporting.reports import ExplainReport
from fairaudit.reporting.suppression.complements import groups_to_hide
from fairaudit.reporting.suppression.hidden import Hidden, held_out_sizes
from fairaudit.reporting.suppression.notes import suppress_notes


def suppress_proxies(found: Proxies, hidden: Hidden) -> Proxies:
    """If the attribute has a hidden group, withhold its groups' sizes and its lowest ratios."""
    if not _among_held_out(found, hidden).has_group_in([found.attribute]):
        return found
    steps = tuple(
        replace(step, disparate_impact=SUPPRESSED, ratio_gain=step.ratio_gain and SUPPRESSED) for step in found.steps
    )
    return replace(found, group_sizes={}, groups=(), steps=steps)


def suppress_explain_report(report: ExplainReport, hidden: Hidden) -> ExplainReport:
    """Drop every figure, comparison, subgroup and rule that is about a hidden group or about too few people."""
    held_out = _among_held_out(report, hidden)
    groups = tuple(size for size in report.groups or () if held_out.columns.isdisjoint(size.values))
    report = replace(
        report,
        groups=groups,
        group_sizes=sizes_by_name(groups),
        subgroups=tuple(each for each in report.subgroups if _is_subgroup_shown(each, held_out)),
        contributions=tuple(each for each in report.contributions if _is_comparison_shown(each, held_out)),
        like_cases=tuple(each for each in report.like_cases if _is_comparison_shown(each, held_out)),
        effects=tuple(_suppress_effect(each, held_out) for each in report.effects),
        surrogates=tuple(_suppress_surrogates(each, held_out) for each in report.surrogates),
    )
    return suppress_notes(report, hidden)


def _among_held_out(diagnosis: Proxies | ExplainReport, hidden: Hidden) -> Hidden:
    """A diagnosis rests on held-out rows, among which more groups are small."""
    sizes = held_out_sizes(diagnosis)
    small = groups_to_hide({key: size for key, size in sizes.items() if size}, hidden.minimum)
    empty = {key for key, size in sizes.items() if not size}
    return Hidden(hidden.keys | small | empty, sizes, hidden.minimum)


def _is_comparison_shown(comparison: GapByColumn | Counterfactuals, hidden: Hidden) -> bool:
    if comparison.against_groups is None:
        return False
    return not any(map(hidden.hides, (comparison.values, *comparison.against_groups)))


def _is_subgroup_shown(subgroup: Subgroup | TreeRule, hidden: Hidden) -> bool:
    return subgroup.n >= hidden.minimum and not _names_hidden_group(subgroup.conditions, hidden)


def _names_hidden_group(conditions: Iterable[Condition], hidden: Hidden) -> bool:
    return any(
        hidden.hides({condition.column: condition.equals})
        for condition in conditions
        if condition.equals is not None or condition.is_missing
    )


def _suppress_effect(effect: Effect, hidden: Hidden) -> Effect:
    if effect.name in hidden.columns:
        # The direction of a category names its highest and its lowest value.
        effect = replace(effect, direction="is suppressed")
    shown = tuple(each for each in effect.group_importances or () if not hidden.hides(each.values))
    return replace(effect, group_importances=shown, by_group=figures_by_name(shown))


def _suppress_surrogates(surrogates: Surrogates, hidden: Hidden) -> Surrogates:
    rules = []
    for rule in surrogates.rules:
        if _is_subgroup_shown(rule, hidden):
            # The other groups' shares would give a hidden one away, so its whole attribute goes.
            shares = tuple(each for each in rule.group_shares or () if hidden.columns.isdisjoint(each.values))
            rules.append(replace(rule, group_shares=shares, make_up=figures_by_name(shares)))
    terms = tuple(
        term
        for term in surrogates.terms or ()
        if term.condition is None or not _names_hidden_group([term.condition], hidden)
    )
    coefficients = {term.text: term.coefficient for term in terms}
    return replace(surrogates, rules=tuple(rules), terms=terms, coefficients=coefficients)
