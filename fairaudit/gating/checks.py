"""Applies rules to audits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from fairaudit.audit.catalogue import find_metric, options_needed, require_computed
from fairaudit.audit.contrasts import Subject, adjusted_confidence, count_checked_comparisons, figures_at
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Audit, Group, GroupSummary, GroupValues, MetricValue
from fairaudit.config.entries import Rule
from fairaudit.config.schema import Config, Policy
from fairaudit.errors import FairauditError, quoted, raise_together
from fairaudit.gating.baseline import Baseline, match_baselines
from fairaudit.gating.batches import Batch, batches_of
from fairaudit.gating.bounds import read_bound
from fairaudit.gating.result import WORST_FIRST, Bound, Check, CheckSide, Verdict, with_unique_ids
from fairaudit.gating.verdicts import CheckInput, judge, judge_among_strata

NOTHING_TO_CHECK = MetricValue(None, reason="the stratum has no such figure for the groups that the rule checks")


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
    is_redrawn: bool = False,
) -> list[Check]:
    """Check every audit against every rule, and against the baseline if there is one.

    `audits`, and those of a `saved` baseline, are keyed by model. On data that `is_incomplete`, nothing passes.
    A holdout that `is_redrawn` has other people than the baseline's.

    A rule is skipped for an audit that lacks its metric, if another audit has it; `skipped_rules` tells which.
    """
    rules, matched = read_rules(config.gate), match_baselines(audits, saved) if saved else {}
    baselines = {model: Baseline(before, config, is_redrawn=is_redrawn) for model, before in matched.items()}
    if not all(audit.is_evidence for audit in audits.values()):
        raise FairauditError("Synthetic rows are not evidence for a gate.", "Remove --include-synthetic.")
    _require_applicable([metric for _, metric, _ in rules], audits)
    batches = [batch for model, audit in audits.items() for batch in batches_of(rules, model, audit, config)]
    # The strata are corrected for their own number, so that many of them do not blunt the checks on the pooled figures.
    comparisons: dict[bool, float] = defaultdict(float)
    for batch in batches:
        comparisons[batch.is_one_of_many] += count_checked_comparisons(batch.subjects)
    checks = []
    for _, of_rule in groupby(batches, key=lambda batch: (batch.model, id(batch.rule))):
        same_rule = list(of_rule)
        first, baseline = same_rule[0], baselines.get(same_rule[0].model)
        checks += _rule_checks(same_rule, comparisons, config, baseline, is_incomplete)
        if baseline and not first.is_implied:
            checks += baseline.vanished(first.rule, first.metric, first.bound, audits[first.model], first.model)
    is_alone = all(batch.stratum is None or batch.is_one_of_many for batch in batches) and all(
        subject.is_alone for batch in batches for subject in batch.subjects
    )
    if is_alone and not any(check.baseline for check in checks):
        raise FairauditError(
            "There is nothing to check: no group is left to compare with the reference.",
            "Check --sensitive and the data.",
        )
    return with_unique_ids(checks)


def _rule_checks(
    batches: Sequence[Batch],
    comparisons: Mapping[bool, float],
    config: Config,
    baseline: Baseline | None,
    is_incomplete: bool,
) -> list[Check]:
    """One rule's checks on one audit and its strata. A rule must decide something before its strata are excused."""
    checks: list[Check] = []
    regressions: list[Check] = []
    for batch in batches:
        count = max(comparisons[batch.is_one_of_many], 1)
        own = _batch_checks(batch, count, config.policy, is_incomplete)
        checks += own
        if earlier := baseline and baseline.counterpart(batch):
            regressions += earlier.regressions(batch, own, count * len(comparisons))
    if all(check.undecided for check in checks):
        checks = [replace(check, undecided=False) for check in checks]
    return checks + regressions


def _batch_checks(batch: Batch, comparisons: float, policy: Policy, is_incomplete: bool) -> list[Check]:
    metric, audit, subjects = batch.metric, batch.audit, batch.subjects
    if subjects:
        plain = figures_at(metric, subjects, audit, audit.confidence)
        adjusted = figures_at(metric, subjects, audit, adjusted_confidence(audit.confidence, comparisons))
    else:
        subjects, plain, adjusted = [Subject(audit.overall)], [NOTHING_TO_CHECK], [NOTHING_TO_CHECK]
    circumstances = (is_incomplete, batch.rule.against == "reference")
    return [
        _check(CheckInput(metric, subject, audit, batch.bound, figure, wider, *circumstances), batch, policy)
        for subject, figure, wider in zip(subjects, plain, adjusted, strict=True)
    ]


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
    """The worst verdict among the checks. A waived or undecided check counts as a pass."""
    return min((check.verdict if check.blocks else "pass" for check in checks), key=WORST_FIRST.index)


def _check(case: CheckInput, batch: Batch, policy: Policy) -> Check:
    judgement = judge_among_strata(case, policy, batch.strata) if batch.is_one_of_many else judge(case, policy)
    subject = case.subject
    group = subject.summary if isinstance(subject.summary, Group) else None
    check = Check(
        id="",
        metric=case.metric.name,
        model=batch.model,
        columns=subject.attribute.columns if subject.attribute else (),
        values=group.values if group else {},
        group=_side(case.metric, subject.summary, group.name if group else "everyone"),
        against=_side(case.metric, subject.against, subject.against_name) if subject.against else None,
        against_groups=_against_groups(subject),
        pairing="highest" if subject.is_against_highest else "others" if subject.is_pair else "reference",
        figure=case.figure,
        adjusted=case.adjusted,
        bound=case.bound,
        stratum=batch.stratum,
        undecided=batch.is_one_of_many and judgement.verdict == "inconclusive",
        **judgement._asdict(),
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
