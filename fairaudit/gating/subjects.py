"""Which groups a rule checks, and against whom."""

from collections.abc import Iterator
from typing import NamedTuple

from fairaudit.audit.catalogue import require_computed
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Attribute, Audit, Group, Pool, sizeable
from fairaudit.config.entries import Rule
from fairaudit.data.columns import require_levels
from fairaudit.data.spelling import value_key, value_keys
from fairaudit.errors import FairauditError, quoted, suggestion

FOUR_FIFTHS_METRIC = "disparate_impact"


class Subject(NamedTuple):
    """`pool` is checked, against `against` if the metric compares. One `is_alone` has nobody to be compared with."""

    pool: Pool
    attribute: Attribute | None = None
    against: Pool | None = None
    against_name: str = ""
    is_against_highest: bool = False
    is_alone: bool = False


def subjects_of(rule: Rule, metric: Metric, audit: Audit) -> Iterator[Subject]:
    require_computed([metric.name], audit)
    is_performance = metric.level == "own" and metric.direction != "descriptive"
    is_narrowed = bool(rule.groups or rule.attributes)
    if rule.scope == "overall" or (is_performance and not rule.scope and not is_narrowed):
        if metric.name not in audit.overall.metrics:
            raise FairauditError(f"{metric.name} compares groups, so it has no overall figure.", "Remove scope.")
        yield Subject(audit.overall)
    if rule.scope == "overall":
        return
    for attribute in checked_attributes(rule, audit):
        if metric.level == "attribute":
            yield Subject(Pool(n=audit.overall.n, counts=audit.overall.counts, metrics=attribute.metrics), attribute)
        elif metric.level == "versus":
            yield from _comparisons(rule, metric, attribute, audit.min_group_size)
        else:
            yield from (Subject(group, attribute) for group in _groups(rule, attribute))


def checked_attributes(rule: Rule, audit: Audit) -> list[Attribute]:
    columns = [attribute.name for attribute in audit.singles]
    for name in (*rule.attributes, *rule.groups):
        if value_key(name) not in value_keys(columns):
            raise FairauditError(
                f"A rule names {quoted(name)}, which is not a sensitive attribute.", suggestion(name, columns)
            )
    narrowing = value_keys(rule.groups)
    allowed = value_keys(rule.attributes) | narrowing if rule.attributes else value_keys(columns)
    if rule.intersections and len(columns) > 1 and len(audit.attributes) == len(columns):
        raise FairauditError("A rule asks for intersections, but the audit has none.", "Set intersections: true.")

    def is_checked(attribute: Attribute) -> bool:
        keys = value_keys(attribute.columns)
        if len(keys) == 1:
            return keys <= (allowed if rule.attributes or not narrowing else narrowing)
        return rule.intersections and keys <= allowed and (not narrowing or bool(keys & narrowing))

    return [attribute for attribute in audit.attributes if is_checked(attribute)]


def _groups(rule: Rule, attribute: Attribute) -> list[Group]:
    groups = attribute.compared
    narrowing = {value_key(column): values for column, values in rule.groups.items()}
    for column in attribute.columns:
        if values := narrowing.get(value_key(column)):
            levels = list(dict.fromkeys(name for group in attribute.groups if (name := group.values[column])))
            wanted = {levels[code] for code in require_levels(levels, values, column, "the rule's groups")}
            groups = [group for group in groups if group.values[column] in wanted]
    return groups


def _highest_rate_group(attribute: Attribute, min_group_size: int) -> Group | None:
    rated = [group for group in attribute.compared if group.metrics["selection_rate"].value is not None]
    large = sizeable(rated, min_group_size, size=lambda group: group.counts["decided"])
    return max(large, key=lambda g: (g.metrics["selection_rate"].value, g.counts["decided"]), default=None)


def _comparisons(rule: Rule, metric: Metric, attribute: Attribute, min_group_size: int) -> Iterator[Subject]:
    groups, reference = _groups(rule, attribute), attribute.reference_pool
    if not attribute.others:
        yield Subject(reference or attribute.groups[0], attribute, is_alone=True)
        return
    yield from (Subject(g, attribute, reference, attribute.reference_name) for g in groups if not g.is_reference)
    if metric.name != FOUR_FIFTHS_METRIC or rule.against == "reference":
        return
    highest = _highest_rate_group(attribute, min_group_size)
    if highest is None or highest is reference:
        return
    # The reference against the highest group only mirrors a check above, unless that one is lopsided or left out.
    is_mirrored = rule.max is None and highest in groups and highest.metrics[metric.name].value is not None
    for group in groups:
        if group is not highest and not (group is reference and is_mirrored):
            yield Subject(group, attribute, highest, highest.name, is_against_highest=True)
