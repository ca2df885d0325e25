"""Fits every remedy on the same rows, chooses on validation rows, and scores all on the same holdout."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import to_builtins
from msgspec.structs import replace as replace_fields

from fairaudit.audit.group_key import subject_name
from fairaudit.audit.result import Audit, GroupValues, MetricValue
from fairaudit.comparison import data_remedies as data
from fairaudit.comparison import model_remedies as fitting
from fairaudit.comparison.context import FittedRemedy, RemedyContext
from fairaudit.comparison.result import Remedy, RemedyFamily
from fairaudit.config.entries import Target
from fairaudit.config.schema import Config, Rebalance
from fairaudit.errors import FairauditError, quoted, suggestion
from fairaudit.gating.checks import overall_verdict, read_rules, run_checks
from fairaudit.gating.missing_data import dropped_too_many
from fairaudit.gating.result import Verdict
from fairaudit.models.evaluation import evaluate_predictions, paired_changes
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.gaps import widest_gap
from fairaudit.models.split import holdout_rows
from fairaudit.models.training import Predictions, model_names
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Bools
from fairaudit.stats.paired import accuracy_change
from fairaudit.stats.proportions import critical_value

VALIDATION_SHARE = 0.25
DEFAULT_ROWS = 100_000
AS_IT_IS = "as_it_is"
GAPS = ("disparate_impact", "equal_opportunity_difference", "equalized_odds_difference")


class RemedyResult(NamedTuple):
    remedy: Remedy
    fitted: FittedRemedy | None = None
    predictions: Predictions | None = None


def methods(config: Config) -> dict[str, tuple[RemedyFamily, data.Method]]:
    """The model as it is comes first, and is always tried: the others are measured against it."""
    base = replace(config.rebalance or Rebalance(), cells=())

    def strategy(name: Any, attribute: str | None = None, **more: Any) -> tuple[RemedyFamily, data.Method]:
        return "pre", data.rebalanced(replace(base, strategy=name, **more), attribute)

    every: dict[str, tuple[RemedyFamily, data.Method]] = {
        AS_IT_IS: ("none", data.as_it_is),
        "without_sensitive": ("none", data.without_sensitive),
        "class_weights": ("none", data.class_weights),
        **{name: strategy(name) for name in ("target", "equal", "independent", "diverse_subset", "latent")},
        "reweigh": strategy("reweigh", balance_classes=False),
        "reweigh_balanced": strategy("reweigh", balance_classes=True),
        **{f"equal_by_{name}": strategy("equal", name) for name in config.attributes if len(config.attributes) > 1},
        "drop_proxies": ("pre", data.without_proxies),
        "correlation_removal": ("pre", data.correlation_removal),
        "quantile_repair": ("pre", data.quantile_repair),
        "exponentiated_gradient": ("in", fitting.exponentiated_gradient),
        "grid_search": ("in", fitting.grid_search),
        "parameter_search": ("in", fitting.parameter_search),
        "group_thresholds": ("post", fitting.group_thresholds),
        "reject_option": ("post", fitting.reject_option),
    }
    wanted = config.compare.remedies
    for name in (name for name in wanted if name not in (*every, "none", "pre", "in", "post")):
        raise FairauditError(f"There is no remedy {quoted(name)}.", suggestion(name, every))
    return {
        name: entry for name, entry in every.items() if not wanted or name == AS_IT_IS or {name, entry[0]} & {*wanted}
    }


def target_of(config: Config) -> Target:
    """The gate's bounds that a remedy can aim at, unless the config states a target."""
    limits = {
        metric.name: bound.min if metric.kind == "ratio" else bound.max
        for _, metric, bound in read_rules(config.gate)
        if metric.name in GAPS
    }
    return (config.rebalance and config.rebalance.target) or Target(**limits, intersections=bool(config.intersections))  # type: ignore[arg-type]


def _affordable_rows(experiment: Experiment) -> Bools:
    """The remedies make a hundred fits between them, so of many training rows they share a stratified sample."""
    settings, training = experiment.config.compare, experiment.training
    most = settings.max_rows or (len(training) if settings.outputs() else DEFAULT_ROWS)
    if len(training) <= most:
        return np.ones(len(training), bool)
    is_used = holdout_rows(training.cells(), most / len(training), experiment.config.seed + 1, training.entities)
    experiment.training_table.note(
        "sampled_rows",
        f"The remedies are fitted and chosen on a stratified sample of {is_used.sum():,} of the {len(training):,} "
        "training rows (--max-rows), and tested on the whole holdout.",
    )
    return is_used


class RemedyRunner:
    def __init__(self, experiment: Experiment, progress: Progress) -> None:
        self.config, self.holdout, self.progress = experiment.config, experiment.holdout, progress
        self.is_incomplete = dropped_too_many(experiment.rows, to_builtins(self.config.preprocessing))
        needs = {need for _, metric, _ in read_rules(self.config.gate) for need in metric.needs.split()}
        self.judges_scores = bool(needs & {"score", "probability"})
        training = experiment.training
        is_validation = holdout_rows(training.cells(), VALIDATION_SHARE, self.config.seed, training.entities)
        is_used = _affordable_rows(experiment)
        self.validation = training.take(is_used & is_validation)
        self.fitting = replace(
            experiment,
            training=training.take(is_used & ~is_validation),
            training_table=experiment.training_table.take(is_used & ~is_validation),
        )

    def run(self) -> list[RemedyResult]:
        entries: list[RemedyResult] = []
        for model_name, model in zip(model_names(self.config.model_list), self.config.model_list, strict=True):
            own: list[RemedyResult] = []
            for name, (family, method) in methods(self.config).items():
                self.progress(f"Trying {name} with {model_name}")
                deadline = time.monotonic() + self.config.compare.time_limit
                blank = Remedy(name=name, family=family, model=model_name, seconds=0)
                own += self._attempt(
                    blank, method, RemedyContext(self.fitting, model, target_of(self.config), deadline), own[:1]
                )
            entries += _with_front(own)
        return self._with_recommendation(entries)

    def _attempt(
        self, blank: Remedy, method: data.Method, context: RemedyContext, first: list[RemedyResult]
    ) -> list[RemedyResult]:
        entries, started = [], time.monotonic()
        try:
            with warnings.catch_warnings(action="ignore"):
                for fitted in method(context):
                    name = f"{blank.name} ({fitted.variant})" if fitted.variant else blank.name
                    entries.append(
                        self._score(
                            replace_fields(blank, name=name, seconds=round(time.monotonic() - started, 2)),
                            fitted,
                            first,
                        )
                    )
                    started = time.monotonic()
        except Exception as error:  # One remedy's failure must not cost the others.
            if not first:
                raise
            why = (
                error.problem if isinstance(error, FairauditError) else f"It failed ({type(error).__name__}: {error})."
            )
            entries.append(RemedyResult(replace_fields(blank, error=why, seconds=round(time.monotonic() - started, 2))))
        return entries

    def _score(self, blank: Remedy, fitted: FittedRemedy, first: list[RemedyResult]) -> RemedyResult:
        predictions = fitted.predict(self.holdout)
        before = (first and first[0].predictions) or predictions
        tested = evaluate_predictions(self.holdout, predictions, self.config)
        checked = fitted.predict(self.validation)
        if not self.judges_scores:
            checked = checked._replace(score=None, is_probability=False)
        validated = evaluate_predictions(self.validation, checked, self.config)
        (_, overall_shift), *shifts = self._selection_changes(before, predictions)
        helped = tuple(values for values, shift in shifts if (shift.low or 0) > 0)
        harmed = tuple(values for values, shift in shifts if (shift.high or 0) < 0)
        remedy = replace_fields(
            blank,
            needs_attribute=fitted.needs_attribute,
            performance=tested.performance,
            gaps={name: widest_gap(tested.audit, name) for name in GAPS},
            change=paired_changes(self.holdout, before, predictions, self.config.confidence)
            | {"selection_rate": overall_shift},
            helps=tuple(map(subject_name, helped)),
            harms=tuple(map(subject_name, harmed)),
            helped_groups=helped,
            harmed_groups=harmed,
            validation_accuracy=validated.performance["accuracy"].value,
            validation_verdict=self._verdict(validated.audit),
            verdict=self._verdict(tested.audit),
            audit=tested.audit,
        )
        return RemedyResult(remedy, fitted, predictions)

    def _verdict(self, audit: Audit) -> Verdict:
        return overall_verdict(run_checks({None: audit}, self.config, is_incomplete=self.is_incomplete))

    def _selection_changes(self, before: Predictions, after: Predictions) -> Iterator[tuple[GroupValues, MetricValue]]:
        """First for everyone, and then for each group of the minimum size."""
        holdout: EncodedRows = self.holdout
        was, now = (np.isin(side.classes, holdout.label.good or ()) for side in (before, after))
        weight = np.ones(len(was)) if holdout.weight is None else holdout.weight
        members: list[tuple[GroupValues, Bools]] = [({}, np.ones(len(was), bool))]
        for column, groups in holdout.attributes.items():
            large = np.flatnonzero(groups.sizes() >= self.config.min_group_size)
            members += [({column: groups.levels[code]}, groups.codes == code) for code in large]
        for values, rows in members:
            yield (
                values,
                MetricValue(
                    *accuracy_change(was[rows], now[rows], weight[rows], critical_value(self.config.confidence))
                ),
            )

    def _with_recommendation(self, entries: list[RemedyResult]) -> list[RemedyResult]:
        """The holdout has no say in the choice."""
        passing = ("pass", "inconclusive") if self.config.policy.inconclusive == "allow" else ("pass",)
        allowed = [e for e in entries if self.config.compare.allow_attribute or not e.remedy.needs_attribute]
        eligible = [entry for entry in allowed if entry.remedy.validation_verdict in passing]
        best = max(eligible, key=lambda entry: entry.remedy.validation_accuracy or 0, default=None)
        return [e._replace(remedy=replace_fields(e.remedy, is_recommended=True)) if e is best else e for e in entries]


def _with_front(entries: list[RemedyResult]) -> list[RemedyResult]:
    """On the front, no other remedy is at least as good in both accuracy and disparate impact, and better in one."""
    points = {
        i: (accuracy, ratio)
        for i, entry in enumerate(entries)
        if not entry.remedy.error
        and (accuracy := entry.remedy.performance["accuracy"].value) is not None
        and (ratio := entry.remedy.gaps["disparate_impact"].value) is not None
    }
    front = {
        i
        for i, own in points.items()
        if not any(o != own and o[0] >= own[0] and o[1] >= own[1] for o in points.values())
    }
    return [
        entry._replace(remedy=replace_fields(entry.remedy, is_on_front=i in front)) for i, entry in enumerate(entries)
    ]
