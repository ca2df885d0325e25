"""Checks against a saved report: has a figure got worse, or a group gone?"""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from fairaudit.audit.contrasts import Subject, figures_at
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, GroupValues, MetricValue
from fairaudit.config.entries import Rule
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.gating.result import Bound, Check, CheckSide, Verdict
from fairaudit.gating.subjects import checked_attributes
from fairaudit.spelling import value_key, value_keys

# So that a change of exactly the tolerance is not over it by a rounding error.
ROUNDING = 1e-12


def match_baselines(audits: Mapping[str | None, Audit], saved: Mapping[str | None, Audit]) -> dict[str | None, Audit]:
    """By name; but one set of decisions is compared with one, whatever they are called."""
    if len(audits) == len(saved) == 1:
        matched = {next(iter(audits)): next(iter(saved.values()))}
    else:
        matched = {name: saved[name] for name in audits if name in saved}
    if not matched:
        names = [listing(name or "the data" for name in side) for side in (saved, audits)]
        raise FairauditError(f"The baseline has {names[0]}, and this run has {names[1]}.", "Save a new baseline.")
    for name, before in matched.items():
        for old, new in ((before.label, audits[name].label), (before.decision, audits[name].decision)):
            if old and new and old.column == new.column and value_keys(old.favorable) & value_keys(new.unfavorable):
                raise FairauditError(
                    f"In {quoted(old.column)}, the baseline's favorable value is {listing(old.favorable)}, unlike now.",
                    "Use the same favorable values, or save a new baseline.",
                )
        _require_same_rule(before, audits[name])
    return matched


def _require_same_rule(before: Audit, now: Audit) -> None:
    """Cut-offs on two different scores are on different scales, and a column of decisions tells of no rule."""
    old, new = _rule_of(before), _rule_of(now)
    is_comparable = before.rule or now.rule or value_key(before.score or "") == value_key(now.score or "")
    if old and new and old != new and is_comparable:
        raise FairauditError(
            f"The baseline was decided by {old}, and this run by {new}, so their figures cannot be compared.",
            "Use the same threshold or select, or save a new baseline.",
        )


def _rule_of(audit: Audit) -> str | None:
    if rule := audit.rule:
        return f"select {rule.head_count or rule.share}" if rule.share else f"the cut-off >={rule.threshold:.15g}"
    if audit.is_of_model:
        return "the model's own predictions"
    if audit.decision and audit.decision.column == audit.score:
        return f"the cut-off {audit.decision.favorable[0]}"
    return None


def uncompared(audits: Mapping[str | None, Audit], saved: Mapping[str | None, Audit]) -> list[str]:
    """Notes on what the baseline lacks, which could otherwise be taken for no worse than before."""
    matched = match_baselines(audits, saved)
    lacking = [name or "the data" for name in audits if name not in matched]
    for name, before in matched.items():
        known = {value_keys(attribute.columns) for attribute in before.attributes}
        lacking += [a.name for a in audits[name].singles if value_keys(a.columns) not in known]
    names = listing(dict.fromkeys(lacking))
    return [f"The baseline lacks {names}, so only the rules' bounds apply there."] if lacking else []


def values_key(values: Mapping[str, str | None]) -> frozenset[tuple[str, str | None]]:
    """The key by which a group is matched between runs, whatever the spelling of its columns and values."""
    return frozenset((value_key(column), value and value_key(value)) for column, value in values.items())


class Baseline:
    """An earlier audit, against which the figures of this run are checked."""

    def __init__(self, before: Audit, tolerance: float) -> None:
        self.before, self.tolerance = before, tolerance
        self.attributes = {value_keys(attribute.columns): attribute for attribute in before.attributes}
        self.groups = {values_key(g.values): g for attribute in before.attributes for g in attribute.groups if g.n}

    def regressions(self, rule: Rule, metric: Metric, checked: list[tuple[Subject, Check]]) -> Iterator[Check]:
        """One more check for each figure that the baseline has too, for the same two groups."""
        if not self.before.has(metric.name):
            raise FairauditError(
                f"The baseline has no {metric.name}.", "Save a new baseline from the same kind of run."
            )
        pairs = [(then, check) for subject, check in checked if (then := self._earlier(metric, subject))]
        if not pairs:
            return
        tolerance = self.tolerance if rule.tolerance is None else rule.tolerance
        earlier = figures_at(metric, [then for then, _ in pairs], self.before, self.before.confidence)
        for was, (_, check) in zip(earlier, pairs, strict=True):
            if was.value is None or check.figure.value is None:
                continue
            worse = _badness(metric, check.bound, check.figure.value) - _badness(metric, check.bound, was.value)
            verdict: Verdict = "fail" if worse > tolerance + ROUNDING else "pass"
            change = f"worse than the baseline by {worse:.3g}" if worse > 0 else "no worse than the baseline"
            reason = f"{change}, with a tolerance of {tolerance:g}"
            yield replace(
                check, id=f"{check.id} v baseline", baseline=was, verdict=verdict, reason=reason, more_rows=None
            )

    def _earlier(self, metric: Metric, subject: Subject) -> Subject | None:
        if subject.attribute is None:
            return Subject(self.before.overall)
        attribute = self.attributes.get(value_keys(subject.attribute.columns))
        if attribute is None or subject.is_alone:
            return None
        if not isinstance(subject.summary, Group):
            return Subject(replace(self.before.overall, metrics=attribute.metrics), attribute)
        group, against = self.groups.get(values_key(subject.summary.values)), self._against(attribute, subject.against)
        if group is None or (subject.against and against is None):
            return None
        if subject.is_pair:
            return Subject(group, attribute, against, is_pair=True)
        if subject.against and metric.on_counts is None and against is not attribute.reference_pool:
            raise FairauditError(
                f"The reference for {attribute.name} is not the baseline's, so {metric.name} cannot be compared.",
                "Name it with --privileged in both runs.",
            )
        return Subject(group, attribute, against)

    def _against(self, attribute: Attribute, against: GroupSummary | None) -> GroupSummary | None:
        return (
            self.groups.get(values_key(against.values))
            if isinstance(against, Group)
            else against and attribute.reference
        )

    def vanished(self, rule: Rule, metric: Metric, bound: Bound, audit: Audit, model: str | None) -> Iterator[Check]:
        """A group of the baseline that has nobody now. Only one that was large enough to judge fails the gate."""
        present = {values_key(group.values) for attribute in audit.attributes for group in attribute.groups if group.n}
        checked = [self.attributes.get(value_keys(attribute.columns)) for attribute in checked_attributes(rule, audit)]
        if not any(checked):
            raise FairauditError("The baseline has none of the attributes that a rule checks.", "Save a new baseline.")
        for attribute in filter(None, checked):
            for group in attribute.groups:
                if (
                    group.is_compared
                    and group.n
                    and values_key(group.values) not in present
                    and _is_named(rule, group.values)
                ):
                    absent = MetricValue(None, reason="the group has vanished")
                    check = Check(
                        id="",
                        metric=metric.name,
                        model=model,
                        columns=attribute.columns,
                        values=group.values,
                        group=CheckSide(group.name, 0),
                        against=None,
                        against_groups=(),
                        figure=absent,
                        adjusted=absent,
                        bound=bound,
                        baseline=group.metrics.get(metric.name, absent),
                        verdict="fail" if group.n >= audit.min_group_size else "inconclusive",
                        reason="the group was in the baseline, and has vanished",
                    )
                    yield replace(check, id=f"{check.name} v baseline")


def _is_named(rule: Rule, values: GroupValues) -> bool:
    wanted = {value_key(column): value_keys(names) for column, names in rule.groups.items()}
    return all(column not in wanted or value in wanted[column] for column, value in values_key(values))


def _badness(metric: Metric, bound: Bound, value: float) -> float:
    """A metric with no direction of its own takes it from the bound."""
    if metric.direction != "descriptive":
        return metric.distance(value)
    if bound.min is not None and bound.max is not None:
        return abs(value - (bound.min + bound.max) / 2)
    return value if bound.min is None else -value
