"""Says whether a target holds on an audit. It knows nothing of the strategy or the search behind the model."""

from collections.abc import Iterator
from typing import NamedTuple

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import Subject, figures_at, highest_by, is_named
from fairaudit.audit.group_key import key_of, subject_name
from fairaudit.audit.result import Attribute, Audit, GroupValues
from fairaudit.config.entries import Rule, Target
from fairaudit.config.schema import Config, Policy
from fairaudit.errors import FairauditError
from fairaudit.gating.checks import read_rules, run_checks
from fairaudit.mitigation.result import TargetCheck

# The rates whose gaps each metric of a target measures.
RATES_OF = {
    "disparate_impact": ("selection_rate",),
    "equal_opportunity_difference": ("true_positive_rate",),
    "equalized_odds_difference": ("true_positive_rate", "false_positive_rate"),
}


class TargetVerdict(NamedTuple):
    """The comparisons that count toward a target, and what could not be judged.

    `too_small_groups` are below the minimum size. `why_unjudged` is set if a whole attribute could not be
    judged, and never names a group.
    """

    checks: tuple[TargetCheck, ...]
    too_small_groups: tuple[GroupValues, ...]
    why_unjudged: str | None

    @property
    def too_small(self) -> tuple[str, ...]:
        """The names of the groups that are too small, for display."""
        return tuple(map(subject_name, self.too_small_groups))

    @property
    def met(self) -> bool:
        """Whether every attribute was judged, and every comparison is within its bound."""
        return self.why_unjudged is None and all(check.met for check in self.checks)


def judge_target(audit: Audit, target: Target, policy: Policy | None = None) -> TargetVerdict:
    """Judge a target on an audit that has not been suppressed. `policy` is the gate's.

    Every group of at least `min_group_size` people must have a defined figure within each bound, and the gate must
    fail no group of any size. Each attribute needs a comparison in which both sides have the minimum size.
    """
    minimum, rules = audit.min_group_size, _gate_rules(target)
    attributes = list(audit.attributes) if target.intersections else audit.singles
    too_small = tuple(group.values for a in attributes for group in a.compared if group.n < minimum)
    checks: dict[tuple[object, ...], TargetCheck] = {}
    judged: set[tuple[str, tuple[str, ...]]] = set()

    def add(check: TargetCheck, smaller_side: int) -> None:
        checks.setdefault((check.metric, key_of(check.values), *map(key_of, check.against_groups or ())), check)
        if smaller_side >= minimum:
            judged.add((check.metric, tuple(check.values)))

    try:
        has_comparison = any(attribute.others for attribute in attributes)
        gated = run_checks({None: audit}, Config(gate=rules, policy=policy or Policy())) if has_comparison else []
    except FairauditError as error:
        return TargetVerdict((), too_small, f"it cannot be judged on these rows. {error.problem.rstrip('.')}")
    for each in gated:
        size, value = each.group.n or 0, each.figure.value
        if each.against and (size >= minimum or each.verdict == "fail"):
            met = each.verdict != "fail" and each.bound.holds(value, value)
            check = TargetCheck(
                metric=each.metric,
                values=each.values,
                against=each.against.name,
                against_groups=each.against_groups,
                figure=each.figure,
                met=met,
            )
            add(check, min(size, each.against.n or 0))
    for attribute in attributes:
        if not is_named(attribute.reference_rule):
            for check in _pairwise_checks(audit, attribute, rules):
                add(check, minimum)
    unjudged = [a.name for a in attributes if any((rule.metric, a.columns) not in judged for rule in rules)]
    why = (
        f"nothing could be judged in {', '.join(unjudged)}, since a comparison needs at least {minimum} people on "
        "each side (min_group_size)"
    )
    return TargetVerdict(tuple(checks.values()), too_small, why if unjudged else None)


def _gate_rules(target: Target) -> tuple[Rule, ...]:
    return tuple(
        Rule(
            metric=name,
            min=limit if CATALOGUE[name].kind == "ratio" else None,
            max=None if CATALOGUE[name].kind == "ratio" else limit,
            against=target.against,
            intersections=target.intersections,
            strata="none",
        )
        for name, limit in target.limits().items()
    )


def _pairwise_checks(audit: Audit, attribute: Attribute, rules: tuple[Rule, ...]) -> Iterator[TargetCheck]:
    """Every pair of groups is within a bound if each group is within it against the one with the highest rate."""
    large = [group for group in attribute.compared if group.n >= audit.min_group_size]
    if len(large) < 2:
        return
    for _, metric, bound in read_rules(rules):
        for rate in RATES_OF[metric.name]:
            highest = highest_by(large, rate)
            others = [group for group in large if group is not highest]
            figures = figures_at(metric, [Subject(g, against=highest) for g in others], audit, audit.confidence)
            for group, figure in zip(others, figures, strict=True):
                met = bound.holds(figure.value, figure.value)
                yield TargetCheck(
                    metric=metric.name,
                    values=group.values,
                    against=highest.name,
                    against_groups=(highest.values,),
                    figure=figure,
                    met=met,
                )
