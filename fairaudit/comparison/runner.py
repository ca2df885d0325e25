"""Fits every remedy on the same rows, chooses on validation rows, and scores all on the same holdout."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
from msgspec import to_builtins
from msgspec.structs import replace as replace_fields

from fairaudit.audit.group_key import subject_name
from fairaudit.audit.result import GroupValues, MetricValue
from fairaudit.comparison.context import FittedRemedy, RemedyContext, RemedyFunction
from fairaudit.comparison.result import Remedy
from fairaudit.config.code import load_code
from fairaudit.config.entries import Target
from fairaudit.config.remedies import BASELINE_REMEDY, REMEDIES, RemedyEntry, RemedyFamily
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError, quoted, suggestion
from fairaudit.gating.checks import overall_verdict, read_rules, run_checks
from fairaudit.gating.missing_data import dropped_too_many
from fairaudit.gating.result import Verdict
from fairaudit.models.decision_rule import apply_rule
from fairaudit.models.evaluation import evaluate_predictions, paired_changes, selecting_share
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.gaps import widest_gap
from fairaudit.models.result import Evaluation
from fairaudit.models.split import holdout_rows
from fairaudit.models.training import Predictions, model_names
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Bools
from fairaudit.stats.paired import accuracy_change
from fairaudit.stats.proportions import critical_value

VALIDATION_SHARE = 0.25
DEFAULT_ROWS = 100_000
OWN_DECISIONS = "It decides in its own way, so it cannot follow threshold or select."
GAPS = ("disparate_impact", "equal_opportunity_difference", "equalized_odds_difference")


class RemedyResult(NamedTuple):
    """A remedy's row in the report. Unless it failed, it comes with its fit and its holdout results."""

    remedy: Remedy
    fitted: FittedRemedy | None = None
    predictions: Predictions | None = None
    tested: Evaluation | None = None


def chosen_remedies(config: Config) -> dict[str, RemedyEntry]:
    """The remedies that a config asks for, by name. The baseline is always tried, and comes first."""
    available: dict[str, RemedyEntry] = {}
    for name, entry in REMEDIES.items():
        if not entry.per_attribute:
            available[name] = entry
        elif len(config.attributes) > 1:
            for attribute in config.attributes:
                available[f"{name}_{attribute}"] = replace(entry, arguments={**entry.arguments, "attribute": attribute})
    wanted = config.compare.remedies
    for name in wanted:
        if name not in available and name not in get_args(RemedyFamily):
            raise FairauditError(f"There is no remedy {quoted(name)}.", suggestion(name, available))
    if not wanted:
        return available
    return {
        name: entry
        for name, entry in available.items()
        if name == BASELINE_REMEDY or name in wanted or entry.family in wanted
    }


def target_of(config: Config) -> Target:
    """The target that remedies aim at: the config's own, or else the gate's bounds on gaps."""
    limits = {
        metric.name: bound.min if metric.kind == "ratio" else bound.max
        for _, metric, bound in read_rules(config.gate)
        if metric.name in GAPS
    }
    return (config.rebalance and config.rebalance.target) or Target(**limits, intersections=bool(config.intersections))  # type: ignore[arg-type]


def _sampled_rows(experiment: Experiment) -> Bools:
    """The remedies make a hundred fits between them, so of many training rows they share a stratified sample."""
    settings, training = experiment.config.compare, experiment.training
    max_rows = settings.max_rows or (len(training) if settings.outputs() else DEFAULT_ROWS)
    if len(training) <= max_rows:
        return np.ones(len(training), bool)
    is_used = holdout_rows(training.cells(), max_rows / len(training), experiment.config.seed + 1, training.entities)
    experiment.training_table.note(
        "sampled_rows",
        f"The remedies are fitted and chosen on a stratified sample of {is_used.sum():,} of the {len(training):,} "
        "training rows (--max-rows), and tested on the whole holdout.",
    )
    return is_used


class RemedyRunner:
    """Splits the training rows into `fitting` and `validation` rows, and tries the remedies on them."""

    def __init__(self, experiment: Experiment, progress: Progress) -> None:
        self.config, self.holdout, self.progress = experiment.config, experiment.holdout, progress
        self.is_incomplete = dropped_too_many(experiment.rows, to_builtins(self.config.preprocessing))
        needs = {need for _, metric, _ in read_rules(self.config.gate) for need in metric.needs.split()}
        self.judges_scores = bool(needs & {"score", "probability"})
        # The share of the validation rows that the first model selects as it is.
        self.original_share: float | None = None
        training = experiment.training
        is_validation = holdout_rows(training.cells(), VALIDATION_SHARE, self.config.seed, training.entities)
        is_used = _sampled_rows(experiment)
        self.validation = training.take(is_used & is_validation)
        self.fitting = replace(
            experiment,
            training=training.take(is_used & ~is_validation),
            training_table=experiment.training_table.take(is_used & ~is_validation),
        )

    def run(self) -> list[RemedyResult]:
        """Try every chosen remedy with every listed model, and mark the Pareto front and the recommendation."""
        results: list[RemedyResult] = []
        for model_name, model in zip(model_names(self.config.model_list), self.config.model_list, strict=True):
            of_model: list[RemedyResult] = []
            for name, entry in chosen_remedies(self.config).items():
                blank = Remedy(name=name, family=entry.family, model=model_name, seconds=0)
                if entry.makes_own_decisions and self.config.has_model_rule:
                    of_model.append(RemedyResult(replace_fields(blank, error=OWN_DECISIONS)))
                    continue
                self.progress(f"Trying {name} with {model_name}")
                # The code is imported before the clock starts, so that no remedy is charged for that.
                function = partial(load_code(entry.code), **entry.arguments)
                deadline = time.monotonic() + self.config.compare.time_limit
                context = RemedyContext(self.fitting, model, target_of(self.config), deadline)
                baseline = of_model[0] if of_model else None
                of_model += self._attempt(blank, function, context, baseline)
            results += _with_front(of_model)
        return self._with_recommendation(results)

    def _attempt(
        self, blank: Remedy, function: RemedyFunction, context: RemedyContext, baseline: RemedyResult | None
    ) -> list[RemedyResult]:
        """Fit and score one remedy's variants. A failure becomes a result, unless this is the baseline itself."""
        results, started = [], time.monotonic()
        try:
            with warnings.catch_warnings(action="ignore"):
                for fitted in function(context):
                    name = f"{blank.name} ({fitted.variant})" if fitted.variant else blank.name
                    timed = replace_fields(blank, name=name, seconds=round(time.monotonic() - started, 2))
                    results.append(self._score(timed, fitted, baseline))
                    started = time.monotonic()
        except Exception as error:  # One remedy's failure must not cost the others.
            if baseline is None:
                raise
            why = (
                error.problem if isinstance(error, FairauditError) else f"It failed ({type(error).__name__}: {error})."
            )
            results.append(RemedyResult(replace_fields(blank, error=why, seconds=round(time.monotonic() - started, 2))))
        return results

    def _score(self, blank: Remedy, fitted: FittedRemedy, baseline: RemedyResult | None) -> RemedyResult:
        predictions = self._decide(fitted, self.holdout)
        before = (baseline and baseline.predictions) or predictions
        tested = evaluate_predictions(self.holdout, predictions, self.config)
        checked = self._decide(fitted, self.validation)
        if not self.judges_scores and not self.config.has_model_rule:
            checked = checked._replace(score=None, is_probability=False)
        validated = evaluate_predictions(self.validation, checked, self.config)
        shifts = list(self._selection_changes(before, predictions))
        helped = tuple(values for values, shift in shifts if (shift.low or 0) > 0)
        harmed = tuple(values for values, shift in shifts if (shift.high or 0) < 0)
        remedy = replace_fields(
            blank,
            needs_attribute=fitted.needs_attribute,
            performance=tested.performance,
            gaps={name: widest_gap(tested.audit, name) for name in GAPS},
            change=paired_changes(self.holdout, before, predictions, self.config.confidence),
            helps=tuple(map(subject_name, helped)),
            harms=tuple(map(subject_name, harmed)),
            helped_groups=helped,
            harmed_groups=harmed,
            validation_accuracy=self._comparable_accuracy(checked, validated),
            validation_verdict=self._verdict(validated),
            verdict=self._verdict(tested),
            audit=tested.audit,
        )
        return RemedyResult(remedy, fitted, predictions, tested)

    def _decide(self, fitted: FittedRemedy, sample: EncodedRows) -> Predictions:
        return apply_rule(fitted.predict(sample), sample.label, self.config, sample.weight)

    def _comparable_accuracy(self, checked: Predictions, validated: Evaluation) -> float | None:
        """Under a rule, all remedies are ranked at one share, or the one that loosens the rule most would win."""
        accuracy, rows = validated.performance["accuracy"].value, self.validation
        if not self.config.has_model_rule or checked.score is None or accuracy is None:
            return accuracy
        if self.original_share is None:
            self.original_share = validated.performance["selection_rate"].value or 0
        flags = rows.label.flags()
        is_right, labelled = selecting_share(checked.score, self.original_share, rows.weight) == flags, flags != MISSING
        return float(np.average(is_right[labelled], weights=None if rows.weight is None else rows.weight[labelled]))

    def _verdict(self, tested: Evaluation) -> Verdict:
        """A pass must hold however a tie at the cut is broken."""
        audits = (tested.audit, *(reading.audits[""] for reading in tested.other_readings))
        own, *others = (
            overall_verdict(run_checks({None: audit}, self.config, is_incomplete=self.is_incomplete))
            for audit in audits
        )
        return "inconclusive" if own == "pass" and any(other != "pass" for other in others) else own

    def _selection_changes(self, before: Predictions, after: Predictions) -> Iterator[tuple[GroupValues, MetricValue]]:
        """The change in the selection rate of each group of the minimum size."""
        holdout: EncodedRows = self.holdout
        was, now = (np.isin(side.classes, holdout.label.good or ()) for side in (before, after))
        weight = np.ones(len(was)) if holdout.weight is None else holdout.weight
        members: list[tuple[GroupValues, Bools]] = []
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

    def _with_recommendation(self, results: list[RemedyResult]) -> list[RemedyResult]:
        """Mark the most accurate remedy that passes on the validation rows. The holdout has no say in the choice."""
        passing = ("pass", "inconclusive") if self.config.policy.inconclusive == "allow" else ("pass",)
        eligible = [result for result in results if result.remedy.validation_verdict in passing]
        if not self.config.compare.allow_attribute:
            eligible = [result for result in eligible if not result.remedy.needs_attribute]
        best = max(eligible, key=lambda result: result.remedy.validation_accuracy or 0, default=None)
        return [
            result._replace(remedy=replace_fields(result.remedy, is_recommended=result is best)) for result in results
        ]


def _with_front(results: list[RemedyResult]) -> list[RemedyResult]:
    """Mark the Pareto front: no other remedy is as good in both accuracy and disparate impact, and better in one."""
    points = {}
    for i, result in enumerate(results):
        if result.remedy.error:
            continue
        accuracy, ratio = result.remedy.performance["accuracy"].value, result.remedy.gaps["disparate_impact"].value
        if accuracy is not None and ratio is not None:
            points[i] = (accuracy, ratio)

    def is_dominated(point: tuple[float, float]) -> bool:
        return any(other != point and other[0] >= point[0] and other[1] >= point[1] for other in points.values())

    front = {i for i, point in points.items() if not is_dominated(point)}
    return [
        result._replace(remedy=replace_fields(result.remedy, is_on_front=i in front))
        for i, result in enumerate(results)
    ]
