"""Applies rules to audits."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from fairaudit.audit.catalogue import find_metric, options_needed, require_computed
from fairaudit.audit.contrasts import Subject, adjusted_confidence, count_checked_comparisons, figures_at
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Audit, Group, GroupSummary, GroupValues
from fairaudit.config.entries import Rule
from fairaudit.config.schema import Config, Policy
from fairaudit.errors import FairauditError, quoted, raise_together
from fairaudit.gating.baseline import Baseline, match_baselines
from fairaudit.gating.bounds import read_bound
from fairaudit.gating.missing_data import require_two_values
from fairaudit.gating.result import WORST_FIRST, Bound, Check, CheckSide, Verdict, with_unique_ids
from fairaudit.gating.subjects import subjects_of
from fairaudit.gating.verdicts import CheckInput, judge
from fairaudit.gating.waivers import waived_groups


def read_rules(rules: Sequence[Rule]) -> list[tuple[Rule, Metric, Bound]]:
    """Check the rules, before any data is read."""
    if not rules:
        raise FairauditError("There is nothing to check.", "Add --min-di 0.8, or rules under `gate:` in the config.")
    read, problems = [], []
    for position, rule in enumerate(rules):
        try:
            metric = find_metric(rule.metric)
            read.append((rule, metric, read_bound(metric, rule.min, rule.max)))
        except FairauditError as error:
            problems.append(f"gate[{position}]: {error}")
    raise_together(problems)
    return read


def run_checks(
    audits: Mapping[str | None, Audit],
    config: Config,
    saved: Mapping[str | None, Audit] | None = None,
    *,
    is_incomplete: bool = False,
) -> list[Check]:
    """Check every audit against every rule, and against the baseline if there is one.

    `audits`, and those of a `saved` baseline, are keyed by model. On data that `is_incomplete`, nothing passes.

    A rule is skipped for an audit that lacks its metric, if another audit has it; `skipped_rules` tells which.
    """
    rules, matched = read_rules(config.gate), match_baselines(audits, saved) if saved else {}
    baselines = {model: Baseline(before, config.tolerance) for model, before in matched.items()}
    if not all(audit.is_evidence for audit in audits.values()):
        raise FairauditError("Synthetic rows are not evidence for a gate.", "Remove --include-synthetic.")
    _require_applicable([metric for _, metric, _ in rules], audits)
    batches, today = [], datetime.now(UTC).date()
    for model, audit in audits.items():
        for position, (rule, metric, bound) in enumerate(rules):
            if not audit.has(metric.name):
                continue
            is_waived = waived_groups(config.waivers, metric.name, model, today)
            needs_overlap = "little_overlap" not in config.accept
            subjects = list(subjects_of(rule, metric, audit, is_waived, needs_overlap=needs_overlap))
            require_two_values(metric, audit)
            if not subjects:
                raise FairauditError(
                    f"gate[{position}] leaves no group to check.", "Name a group that is no reference."
                )
            batches.append((model, audit, rule, metric, bound, subjects))
    comparisons = sum(count_checked_comparisons(subjects) for *_, subjects in batches)
    checks = []
    for model, audit, rule, metric, bound, subjects in batches:
        plain = figures_at(metric, subjects, audit, audit.confidence)
        adjusted = figures_at(metric, subjects, audit, adjusted_confidence(audit.confidence, comparisons))
        circumstances = (is_incomplete, rule.against == "reference")
        checked = [
            (
                subject,
                _check(CheckInput(metric, subject, audit, bound, figure, wider, *circumstances), model, config.policy),
            )
            for subject, figure, wider in zip(subjects, plain, adjusted, strict=True)
        ]
        checks += [check for _, check in checked]
        if baseline := baselines.get(model):
            checks += [
                *baseline.regressions(rule, metric, checked),
                *baseline.vanished(rule, metric, bound, audit, model),
            ]
    if all(subject.is_alone for *_, subjects in batches for subject in subjects) and not any(
        c.baseline for c in checks
    ):
        raise FairauditError(
            "There is nothing to check: no group is left to compare with the reference.",
            "Check --sensitive and the data.",
        )
    return with_unique_ids(checks)


def skipped_rules(audits: Mapping[str | None, Audit], config: Config) -> list[str]:
    """A sentence for each rule and audit that `run_checks` leaves out, as the audit lacks the rule's metric."""
    return [
        f"gate[{position}] is skipped for {_audit_name(model)}, since {metric.name} needs {options_needed(metric)}."
        for position, (_, metric, _) in enumerate(read_rules(config.gate))
        for model, audit in audits.items()
        if not audit.has(metric.name) and any(other.has(metric.name) for other in audits.values())
    ]


def _require_applicable(metrics: Sequence[Metric], audits: Mapping[str | None, Audit]) -> None:
    """Every rule must judge some audit, and every audit must be judged by some rule."""
    for metric in metrics:
        if not any(audit.has(metric.name) for audit in audits.values()):
            require_computed([metric.name], next(iter(audits.values())))
    for model, audit in audits.items():
        if not any(audit.has(metric.name) for metric in metrics):
            needs = dict.fromkeys(f"{metric.name} needs {options_needed(metric)}." for metric in metrics)
            raise FairauditError(
                f"No rule can be checked for {_audit_name(model)}.",
                f"Add a rule on a metric that it has, or give it what a rule needs: {' '.join(needs)}",
            )


def _audit_name(model: str | None) -> str:
    return quoted(model) if model else "the data"


def overall_verdict(checks: Sequence[Check]) -> Verdict:
    """The worst verdict among the checks. A waived check counts as a pass."""
    return min(("pass" if check.waiver else check.verdict for check in checks), key=WORST_FIRST.index)


def _check(case: CheckInput, model: str | None, policy: Policy) -> Check:
    subject = case.subject
    group = subject.summary if isinstance(subject.summary, Group) else None
    check = Check(
        id="",
        metric=case.metric.name,
        model=model,
        columns=subject.attribute.columns if subject.attribute else (),
        values=group.values if group else {},
        group=_side(case.metric, subject.summary, group.name if group else "everyone"),
        against=_side(case.metric, subject.against, subject.against_name) if subject.against else None,
        against_groups=_against_groups(subject),
        pairing="highest" if subject.is_against_highest else "others" if subject.is_pair else "reference",
        figure=case.figure,
        adjusted=case.adjusted,
        bound=case.bound,
        **judge(case, policy)._asdict(),
    )
    return replace(check, id=check.unnumbered_id)


def _against_groups(subject: Subject) -> tuple[GroupValues, ...]:
    """The one group that the subject is compared with, or the groups that are pooled as the reference."""
    if isinstance(subject.against, Group):
        return (subject.against.values,)
    if subject.against is None or subject.attribute is None:
        return ()
    return tuple(group.values for group in subject.attribute.groups if group.is_reference)


def _side(metric: Metric, summary: GroupSummary, name: str) -> CheckSide:
    if metric.rate is None:
        return CheckSide(name, summary.n)
    hits, among = (round(sum(summary.counts[key] for key in keys)) for keys in (metric.rate.hits, metric.rate.among))
    return CheckSide(name, summary.n, hits, among)
