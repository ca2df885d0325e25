"""Lists the groups that a rule checks, and whom each is compared with."""

from collections.abc import Callable, Iterator

from fairaudit.audit.catalogue import require_computed
from fairaudit.audit.contrasts import Subject, highest_rate_group, is_named
from fairaudit.audit.metric import Metric
from fairaudit.audit.pairs import has_pairs, lacks_overlap, pair_figure
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary
from fairaudit.audit.widest_pairs import widest_pairs
from fairaudit.config.entries import Rule
from fairaudit.data.columns import find_level, require_levels
from fairaudit.errors import FairauditError, quoted, suggestion
from fairaudit.gating.bounds import is_symmetric, read_bound
from fairaudit.spelling import value_key, value_keys

FOUR_FIFTHS_METRIC = "disparate_impact"


def subjects_of(
    rule: Rule,
    metric: Metric,
    audit: Audit,
    is_waived: Callable[[Group], bool] = lambda group: False,
    *,
    needs_overlap: bool = True,
) -> Iterator[Subject]:
    """What the rule checks. A group that `is_waived` answers for its own pairs, so that its waiver covers them."""
    require_computed([metric.name], audit)
    is_performance = metric.level == "per_group" and metric.direction != "descriptive"
    is_narrowed = bool(rule.groups or rule.attributes)
    if rule.scope == "overall" or (is_performance and not rule.scope and not is_narrowed):
        if metric.name not in audit.overall.metrics:
            raise FairauditError(f"{metric.name} compares groups, so it has no overall figure.", "Remove scope.")
        yield Subject(audit.overall)
    if rule.scope == "overall":
        return
    for attribute in checked_attributes(rule, audit):
        if metric.level == "attribute":
            yield Subject(
                GroupSummary(n=audit.overall.n, counts=audit.overall.counts, metrics=attribute.metrics), attribute
            )
        elif metric.level == "vs_reference":
            yield from _comparisons(rule, metric, attribute, audit.min_group_size)
            yield from _pairs(rule, metric, attribute, audit, is_waived, needs_overlap=needs_overlap)
        else:
            yield from (Subject(group, attribute) for group in _groups(rule, attribute))


def checked_attributes(rule: Rule, audit: Audit) -> list[Attribute]:
    """The attributes and intersections that a rule applies to. Raises an error if it names one that is not there."""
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


def require_named_groups(rule: Rule, audit: Audit) -> None:
    """Refuse a rule that names a group that the whole data lacks. A stratum may well lack one."""
    for attribute in checked_attributes(rule, audit) if rule.scope != "overall" else ():
        for column, levels, values in _narrowed_columns(rule, attribute):
            require_levels(levels, values, column, "the rule's groups")


def _narrowed_columns(rule: Rule, attribute: Attribute) -> Iterator[tuple[str, list[str], tuple[str, ...]]]:
    """Each column in which the rule names groups, with the values that it has and those that are named."""
    narrowing = {value_key(column): values for column, values in rule.groups.items()}
    for column in attribute.columns:
        if values := narrowing.get(value_key(column)):
            levels = dict.fromkeys(name for group in attribute.groups if (name := group.values[column]))
            yield column, list(levels), values


def _groups(rule: Rule, attribute: Attribute) -> list[Group]:
    groups = attribute.compared
    for column, levels, values in _narrowed_columns(rule, attribute):
        wanted = {levels[code] for value in values if (code := find_level(levels, value)) is not None}
        groups = [group for group in groups if group.values[column] in wanted]
    return groups


def _comparisons(rule: Rule, metric: Metric, attribute: Attribute, min_group_size: int) -> Iterator[Subject]:
    groups, reference = _groups(rule, attribute), attribute.reference_pool
    if not attribute.others:
        yield Subject(reference or attribute.groups[0], attribute, is_alone=True)
        return
    yield from (Subject(g, attribute, reference, attribute.reference_name) for g in groups if not g.is_reference)
    if metric.name != FOUR_FIFTHS_METRIC or rule.against == "reference":
        return
    highest = highest_rate_group(attribute, min_group_size)
    if highest is None or highest is reference:
        return
    # The reference against the highest group only mirrors a check above, unless that one is lopsided or left out.
    is_mirrored = rule.max is None and highest in groups and highest.metrics[metric.name].value is not None
    for group in groups:
        if group is not highest and not (group is reference and is_mirrored):
            yield Subject(group, attribute, highest, highest.name, is_against_highest=True)


def _pairs(
    rule: Rule,
    metric: Metric,
    attribute: Attribute,
    audit: Audit,
    is_waived: Callable[[Group], bool],
    *,
    needs_overlap: bool,
) -> Iterator[Subject]:
    """At most one more check for each group, where the data picked the reference. Disparate impact has its own."""
    if rule.against == "reference" or is_named(attribute.reference_rule) or metric.name == FOUR_FIFTHS_METRIC:
        return
    if not has_pairs(metric) or not attribute.others:
        return
    groups, bound = _groups(rule, attribute), read_bound(metric, rule.min, rule.max)
    checked = {id(group) for group in groups}
    limits = (bound.min, bound.max)
    for group, other in widest_pairs(metric, audit, attribute, groups, limits, is_waived, needs_overlap=needs_overlap):
        is_mirror = group.is_reference and id(other) in checked and is_symmetric(metric, bound)
        if not other.is_reference and not (is_mirror and other.metrics[metric.name].value is not None):
            pair, is_withheld = (metric, audit, attribute, group, other), False
            if needs_overlap and lacks_overlap(*pair):
                value = pair_figure(*pair).value
                is_withheld = value is not None and bound.holds(value, value)
            yield Subject(group, attribute, other, other.name, is_pair=True, lacks_overlap=is_withheld)
