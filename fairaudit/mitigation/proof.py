"""Scores the holdout, once, with every model before and after a change: the gain, and its price."""

from collections.abc import Iterator

import numpy as np

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import Audit, Figure, Group, group_name
from fairaudit.config.entries import Target
from fairaudit.gating.bounds import read_bound
from fairaudit.gating.figures import figure_against, figures_at
from fairaudit.gating.subjects import Subject
from fairaudit.mitigation.goal import Goal, set_goal
from fairaudit.mitigation.result import BeforeAfter, TargetCheck, TargetResult, Worsened
from fairaudit.mitigation.rounds import NOTHING_TO_STEER, selection_limits
from fairaudit.mitigation.strategies import Change
from fairaudit.models.evaluation import evaluate_predictions, holdout_predictions, paired_changes
from fairaudit.models.experiment import Experiment
from fairaudit.models.result import Evaluation
from fairaudit.progress import Progress

WATCHED = (
    "disparate_impact",
    "equal_opportunity_difference",
    "false_positive_rate_difference",
    "equalized_odds_difference",
    "precision_difference",
    "accuracy_difference",
)
NOTICEABLE = 0.01
# The holdout's selection rate may stray this far outside the limits that the search kept to.
SELECTION_SLACK = 0.5


def prove(
    experiment: Experiment, change: Change, target: Target | None, progress: Progress
) -> tuple[tuple[BeforeAfter, ...], TargetResult | None]:
    training, config = experiment.training, experiment.config
    before = dict(holdout_predictions(experiment, training.features, training.label, progress))
    after = (
        dict(holdout_predictions(experiment, *change.training_set(), progress, change.weights))
        if not change.is_empty
        else before
    )
    goal = target and (change.found.goal if change.found else _plain_goal(experiment, target))
    models = []
    for name in before:
        old, new = (evaluate_predictions(experiment.holdout, side[name], config) for side in (before, after))
        checks = tuple(target_checks(goal, target, new.audit)) if goal and target else ()
        is_met = bool(checks) and all(check.met for check in checks) and not _is_degenerate(old, new)
        models.append(
            BeforeAfter(
                name=name,
                before=old,
                after=new,
                change=paired_changes(experiment.holdout, before[name], after[name], config.confidence),
                worsened=tuple(_worsened(old.audit, new.audit)),
                target_met=is_met if target else None,
                target_checks=checks,
                met_before=bool(
                    goal and target and checks and all(c.met for c in target_checks(goal, target, old.audit))
                ),
            )
        )
    return tuple(models), describe_target(change, target, goal, models[0]) if goal and target else None


def describe_target(change: Change, target: Target, goal: Goal, first: BeforeAfter | None) -> TargetResult:
    why = change.found.shortfall if change.found else None
    if first is not None and first.target_met:
        why = None
    elif first is not None and why is None:
        if not goal.pairs:
            why = NOTHING_TO_STEER
        elif _is_degenerate(first.before, first.after):
            why = "the model now selects nearly everyone, or nearly no one"
        elif change.found:
            why = "it held on the validation rows, but not on the holdout, whose figures vary by chance"
        else:
            why = "this strategy does not aim at it; the strategy target does"
    return TargetResult(
        limits=target.limits(),
        too_small=tuple(goal.too_small),
        why_missed=why,
        path=change.found.path if change.found else (),
    )


def _plain_goal(experiment: Experiment, target: Target) -> Goal:
    """For a strategy without a search, the labels stand in for the decisions in telling which groups are too small."""
    flags = experiment.training.label.flags()
    return set_goal(experiment.training, target, experiment.config, np.where(flags < 0, np.nan, flags), len(flags))


def target_checks(goal: Goal, target: Target, audit: Audit) -> Iterator[TargetCheck]:
    seen = set()
    for pair in goal.pairs:
        values = [goal.values(pair.first), goal.values(pair.second)]
        if (key := (pair.metric, repr(values))) in seen:
            continue
        seen.add(key)
        metric, limit = CATALOGUE[pair.metric], target.limits()[pair.metric]
        bound = read_bound(metric, *((limit, None) if metric.kind == "ratio" else (None, limit)))
        own, other = (
            next((g for a in audit.attributes for g in a.groups if g.values == wanted), None) for wanted in values
        )
        figure = Figure(None, reason="the holdout has nobody of one of the groups")
        if own and other:
            figure = figure_against(metric, own, other, audit)
        yield TargetCheck(
            metric=pair.metric,
            values=values[0],
            against=group_name(values[1].values()),
            figure=figure,
            met=figure.value is not None and bound.holds(figure.value, figure.value),
        )


def _is_degenerate(before: Evaluation, after: Evaluation) -> bool:
    old, new = (side.performance["selection_rate"].value or 0 for side in (before, after))
    low, high = selection_limits(old, 0)
    return new in (0, 1) or not low * SELECTION_SLACK <= new <= 1 - (1 - high) * SELECTION_SLACK


def _worsened(before: Audit, after: Audit) -> Iterator[Worsened]:
    """Both sides are taken against the reference from before, which a remedy could otherwise change."""
    for old, new in zip(before.singles, after.singles, strict=True):
        if old.reference_pool is None:
            continue
        reference = old.reference_pool
        now = new.group(*reference.values.values()) if isinstance(reference, Group) else new.reference_pool
        chosen = [
            at
            for at, g in enumerate(old.groups)
            if g.is_compared and not g.is_reference and g.n >= before.min_group_size
        ]
        for metric in (CATALOGUE[name] for name in WATCHED if chosen):
            was, became = (
                figures_at(
                    metric, [Subject(attribute.groups[at], against=against) for at in chosen], audit, audit.confidence
                )
                for audit, attribute, against in ((before, old, reference), (after, new, now))
            )
            for at, first, second in zip(chosen, was, became, strict=True):
                if first.value is not None and second.value is not None:
                    growth = metric.distance(second.value) - metric.distance(first.value)
                    if growth > NOTICEABLE:
                        yield Worsened(metric=metric.name, values=old.groups[at].values, before=first, after=second)
