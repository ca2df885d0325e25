"""Reads the gate's rules, before any data is."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fairaudit.audit.catalogue import find_metric
from fairaudit.config.entries import Rule


def with_min_di(rules: Sequence[Rule], min_di: float) -> tuple[Rule, ...]:
    """The rules, with the one that `--min-di` stands for.

    The shorthand bounds every group. It takes the place of a rule that does the same, and leaves the others.
    """
    for i, rule in enumerate(rules):
        is_same = not rule.groups and not rule.attributes and rule.strata == "all"
        if find_metric(rule.metric).name == "disparate_impact" and is_same:
            return (*rules[:i], replace(rule, min=min_di), *rules[i + 1 :])
    return (*rules, Rule("disparate_impact", min=min_di))


def bounded_figures(rules: Sequence[Rule]) -> frozenset[str]:
    """The metrics that the rules bound, and what those need, such as `score` or `strata`."""
    return with_needs(rule.metric for rule in rules)


def with_needs(names: Iterable[str]) -> frozenset[str]:
    """These metrics, and what they need."""
    return frozenset(name for metric in map(find_metric, names) for name in (metric.name, *metric.needs.split()))
