"""Computes every metric of the catalogue from the group statistics, and assembles the Audit."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairaudit.audit.adjusted_amounts import coefficients
from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import is_named
from fairaudit.audit.group_counts import GroupCounts, Rate, Sums
from fairaudit.audit.group_index import EVERYONE, Grouping
from fairaudit.audit.group_stats import GroupStats, count_groups
from fairaudit.audit.metric import MetricLevel, finite, rate_estimate
from fairaudit.audit.metrics.scores import auc_estimate, calibration_curves, threshold_sweep
from fairaudit.audit.metrics.strata import counts_by_stratum
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, MetricValue, OutcomeColumn, StratumAudit
from fairaudit.config.schema import Config
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError, quoted

NOT_EVIDENCE = MetricValue(None, reason="synthetic rows are not evidence")


def build_audit(observations: Observations, config: Config) -> Audit:
    """Audit the observations: count each group, and compute every metric that their columns allow."""
    stats = count_groups(observations, config)
    if observations.is_direction_assumed and {"label", "score"} <= stats.has:
        _check_direction(stats)
    assembler = _Assembler(stats)
    return Audit(
        rows=observations.rows,
        label=_described(observations.label),
        decision=_described(observations.decision),
        has_prediction=observations.prediction is not None,
        confidence=config.confidence,
        min_group_size=config.min_group_size,
        is_evidence=observations.is_evidence,
        overall=GroupSummary(**assembler.summary_fields(EVERYONE, "per_group")),
        attributes=tuple(assembler.attribute(i, grouping) for i, grouping in enumerate(stats.group_index.groupings)),
        score=observations.score_column,
        amount=config.numeric_outcome if observations.amount is not None else None,
        higher_is_better=observations.higher_is_better,
        controls=tuple(observations.controls),
        strata=config.strata if observations.strata else (),
        thresholds=tuple(stats.once(threshold_sweep)[0].tolist()) if "score" in stats.has else (),
        classes={name: build_audit(each, config) for name, each in observations.per_class()} or None,
        rule=observations.rule,
        by_stratum=_by_stratum(observations, config),
    )


def _by_stratum(observations: Observations, config: Config) -> tuple[StratumAudit, ...]:
    if (strata := observations.strata) is None:
        return ()
    whole = replace(observations, strata=None, is_direction_assumed=False)
    return tuple(
        StratumAudit(
            values=dict(zip(config.strata, name.split(" & "), strict=False)),
            audit=build_audit(whole.take(strata.codes == code), config),
        )
        for code, name in enumerate(strata.levels)
        if (strata.codes == code).any()
    )


def _check_direction(stats: GroupStats) -> None:
    auc = stats.once(auc_estimate).figures()[EVERYONE]
    if auc.high is not None and auc.high < 0.5:
        raise FairauditError(
            f"A higher {quoted(stats.observations.score_column)} goes with the bad label (AUC {auc.value:.2f}), "
            "so it looks like a risk score.",
            "Add --lower-is-better; or --higher-is-better, if the score really is that poor.",
        )


def _described(outcome: Outcome | None) -> OutcomeColumn | None:
    if outcome is None:
        return None
    return OutcomeColumn(column=outcome.column, favorable=outcome.favorable, unfavorable=outcome.unfavorable)


class _Assembler:
    def __init__(self, stats: GroupStats) -> None:
        self.stats = stats
        is_evidence = stats.observations.is_evidence
        self.figures: dict[str, list[MetricValue]] = {}
        for metric in CATALOGUE.values():
            if metric.is_met_by(stats.has):
                figures = metric.compute(stats).figures(intervals=is_evidence)
                is_withheld = metric.is_inference and not is_evidence
                self.figures[metric.name] = [NOT_EVIDENCE] * len(figures) if is_withheld else figures
        self.outcomes = self._outcome_rates()
        self.missing = self._missing_rates()
        self.calibration = calibration_curves(stats) if {"label", "probability"} <= stats.has else None
        self.ratios = stats.once(threshold_sweep)[1] if "score" in stats.has else None

    def _missing_rates(self) -> dict[str, list[MetricValue]]:
        group_index, group_counts, weight = (
            self.stats.group_index,
            self.stats.group_counts,
            self.stats.observations.weight,
        )
        first = np.zeros(len(group_index.cell_of_row) if self.stats.observations.empty_cells else 0, np.int8)
        rates = {}
        for column, empty in self.stats.observations.empty_cells.items():
            weight_sums = [empty] if weight is None else [empty, empty * weight, empty * weight**2]
            sums = (
                {"empty": group_index.sum_rows(first, 1, weights)[:, 1], "n": totals["n"]}
                for weights, totals in zip(
                    weight_sums, (group_counts.people, group_counts.weights, group_counts.squared_weights), strict=False
                )
                if totals
            )
            rates[column] = self._rate(GroupCounts(*sums), Rate(("empty",), ("n",), "people"))
        return rates

    def _rate(self, group_counts: GroupCounts, rate: Rate) -> list[MetricValue]:
        return rate_estimate(replace(self.stats, group_counts=group_counts), rate).figures(
            intervals=self.stats.observations.is_evidence
        )

    def _outcome_rates(self) -> dict[str, list[MetricValue]]:
        """Each class's rate, where one favorable rate would not tell the whole story."""
        outcome = self.stats.observations.decision or self.stats.observations.label
        if outcome is None or (outcome.good is not None and len(outcome.classes.levels) <= 2):
            return {}
        group_counts = self.stats.class_counts(outcome)
        return {
            level: self._rate(group_counts, Rate((str(code),), ("recorded",), "people with an outcome"))
            for code, level in enumerate(outcome.classes.levels)
        }

    def metrics(self, position: int, *levels: MetricLevel) -> dict[str, MetricValue]:
        return {name: figures[position] for name, figures in self.figures.items() if CATALOGUE[name].level in levels}

    def summary_fields(self, unit: int, *levels: MetricLevel) -> dict[str, Any]:
        def entry(sums: Sums | None) -> dict[str, float] | None:
            if sums is None:
                return None
            return {name: int(x) if (x := float(array[unit])).is_integer() else x for name, array in sums.items()}

        group_counts = self.stats.group_counts
        return {
            "n": round(group_counts.people["n"][unit]),
            "counts": entry(group_counts.people),
            "weights": entry(group_counts.weights),
            "squared_weights": entry(group_counts.squared_weights),
            "metrics": self.metrics(unit, *levels),
            "outcomes": {level: figures[unit] for level, figures in self.outcomes.items()} or None,
            "missing": {column: figures[unit] for column, figures in self.missing.items()} or None,
            "calibration": self.calibration and self.calibration[unit],
            "threshold_ratios": None if self.ratios is None or unit == EVERYONE else tuple(finite(self.ratios[unit])),
        }

    def attribute(self, position: int, grouping: Grouping) -> Attribute:
        compared = grouping.groups[grouping.is_compared]
        has_pairs = len(compared) > 2 and not is_named(self.stats.reference_rules[position])
        is_stratified = {"decision", "strata"} <= self.stats.has
        stratum_counts = counts_by_stratum(self.stats, compared) if has_pairs and is_stratified else {}
        groups = (
            Group(
                values=values,
                is_reference=bool(self.stats.is_within_reference[unit]),
                is_compared=bool(is_compared),
                stratum_counts=stratum_counts.get(unit),
                **self.summary_fields(unit, "per_group", "share_of_total", "vs_reference"),
            )
            for unit, values, is_compared in zip(grouping.groups, grouping.values, grouping.is_compared, strict=True)
        )
        privileged, unprivileged = (
            None
            if unit is None
            else GroupSummary(**self.summary_fields(unit, "per_group", "share_of_total", "vs_reference"))
            for unit in (grouping.privileged_unit, grouping.unprivileged_unit)
        )
        return Attribute(
            columns=grouping.columns,
            groups=tuple(groups),
            metrics=self.metrics(position, "attribute"),
            reference_rule=self.stats.reference_rules[position],
            is_estimated=any(column in self.stats.observations.mixing for column in grouping.columns),
            reference=privileged,
            unprivileged=unprivileged,
            coefficients=coefficients(self.stats, grouping.columns),
        )
