"""Runs the catalogue over a study, and assembles the Audit."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.group_counts import Rate, Sums, Tally
from fairaudit.audit.group_index import EVERYONE, Family
from fairaudit.audit.group_stats import PRIVILEGED, Study, study
from fairaudit.audit.metric import Level, finite, rate_estimate
from fairaudit.audit.metrics.scores import auc_estimate, calibration_curves, threshold_sweep
from fairaudit.audit.metrics.strata import counts_by_stratum
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import Attribute, Audit, Figure, Group, OutcomeColumn, Pool
from fairaudit.config.schema import Config
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError, quoted

NOT_EVIDENCE = Figure(None, reason="synthetic rows are not evidence")


def build_audit(observations: Observations, config: Config) -> Audit:
    counted = study(observations, config)
    if observations.is_direction_assumed and {"label", "score"} <= counted.has:
        _check_direction(counted)
    assembler = _Assembler(counted)
    return Audit(
        rows=observations.rows,
        label=_described(observations.label),
        decision=_described(observations.decision),
        has_prediction=observations.prediction is not None,
        confidence=config.confidence,
        min_group_size=config.min_group_size,
        is_evidence=observations.is_evidence,
        overall=Pool(**assembler.pool(EVERYONE, "own")),
        attributes=tuple(assembler.attribute(at, family) for at, family in enumerate(counted.layout.families)),
        score=observations.score_column,
        amount=config.numeric_outcome if observations.amount is not None else None,
        higher_is_better=observations.higher_is_better,
        controls=tuple(observations.controls),
        strata=config.strata if observations.strata else (),
        thresholds=tuple(counted.once(threshold_sweep)[0].tolist()) if "score" in counted.has else (),
        classes={name: build_audit(each, config) for name, each in observations.per_class()} or None,
    )


def _check_direction(counted: Study) -> None:
    auc = counted.once(auc_estimate).figures()[EVERYONE]
    if auc.high is not None and auc.high < 0.5:
        raise FairauditError(
            f"A higher {quoted(counted.observations.score_column)} goes with the bad label (AUC {auc.value:.2f}), "
            "so it looks like a risk score.",
            "Add --lower-is-better; or --higher-is-better, if the score really is that poor.",
        )


def _described(outcome: Outcome | None) -> OutcomeColumn | None:
    if outcome is None:
        return None
    return OutcomeColumn(column=outcome.column, favorable=outcome.favorable, unfavorable=outcome.unfavorable)


class _Assembler:
    def __init__(self, counted: Study) -> None:
        self.study = counted
        is_evidence = counted.observations.is_evidence
        self.figures: dict[str, list[Figure]] = {}
        for metric in CATALOGUE.values():
            if counted.has.issuperset(metric.needs.split()):
                figures = metric.compute(counted).figures(intervals=is_evidence)
                is_withheld = metric.is_inference and not is_evidence
                self.figures[metric.name] = [NOT_EVIDENCE] * len(figures) if is_withheld else figures
        self.outcomes = self._outcome_rates()
        self.missing = self._missing_rates()
        self.calibration = calibration_curves(counted) if {"label", "probability"} <= counted.has else None
        self.ratios = counted.once(threshold_sweep)[1] if "score" in counted.has else None

    def _missing_rates(self) -> dict[str, list[Figure]]:
        layout, tally, weight = self.study.layout, self.study.tally, self.study.observations.weight
        first = np.zeros(len(layout.cell_of_row) if self.study.observations.empty_cells else 0, np.int8)
        rates = {}
        for column, empty in self.study.observations.empty_cells.items():
            masses = [empty] if weight is None else [empty, empty * weight, empty * weight**2]
            sums = (
                {"empty": layout.sum_rows(first, 1, mass)[:, 1], "n": totals["n"]}
                for mass, totals in zip(masses, (tally.people, tally.weights, tally.squared_weights), strict=False)
                if totals
            )
            rates[column] = self._rate(Tally(*sums), Rate(("empty",), ("n",), "people"))
        return rates

    def _rate(self, tally: Tally, rate: Rate) -> list[Figure]:
        return rate_estimate(replace(self.study, tally=tally), rate).figures(
            intervals=self.study.observations.is_evidence
        )

    def _outcome_rates(self) -> dict[str, list[Figure]]:
        """Each class's rate, where one favorable rate would not tell the whole story."""
        outcome = self.study.observations.decision or self.study.observations.label
        if outcome is None or (outcome.good is not None and len(outcome.classes.levels) <= 2):
            return {}
        tally = self.study.class_tally(outcome)
        return {
            level: self._rate(tally, Rate((str(code),), ("recorded",), "people with an outcome"))
            for code, level in enumerate(outcome.classes.levels)
        }

    def metrics(self, position: int, *levels: Level) -> dict[str, Figure]:
        return {name: figures[position] for name, figures in self.figures.items() if CATALOGUE[name].level in levels}

    def pool(self, unit: int, *levels: Level) -> dict[str, Any]:
        def entry(sums: Sums | None) -> dict[str, float] | None:
            if sums is None:
                return None
            return {name: int(x) if (x := float(array[unit])).is_integer() else x for name, array in sums.items()}

        tally = self.study.tally
        return {
            "n": round(tally.people["n"][unit]),
            "counts": entry(tally.people),
            "weights": entry(tally.weights),
            "squared_weights": entry(tally.squared_weights),
            "metrics": self.metrics(unit, *levels),
            "outcomes": {level: figures[unit] for level, figures in self.outcomes.items()} or None,
            "missing": {column: figures[unit] for column, figures in self.missing.items()} or None,
            "calibration": self.calibration and self.calibration[unit],
            "threshold_ratios": None if self.ratios is None or unit == EVERYONE else tuple(finite(self.ratios[unit])),
        }

    def attribute(self, position: int, family: Family) -> Attribute:
        compared = family.groups[family.is_compared]
        has_pairs = len(compared) > 2 and self.study.reference_rules[position] != PRIVILEGED
        is_stratified = {"decision", "strata"} <= self.study.has
        stratum_counts = counts_by_stratum(self.study, compared) if has_pairs and is_stratified else {}
        groups = (
            Group(
                values=values,
                is_reference=bool(self.study.is_within_reference[unit]),
                is_compared=bool(is_compared),
                stratum_counts=stratum_counts.get(unit),
                **self.pool(unit, "own", "part", "versus"),
            )
            for unit, values, is_compared in zip(family.groups, family.values, family.is_compared, strict=True)
        )
        privileged, unprivileged = (
            None if unit is None else Pool(**self.pool(unit, "own", "part", "versus"))
            for unit in (family.privileged_pool, family.unprivileged_pool)
        )
        return Attribute(
            columns=family.columns,
            groups=tuple(groups),
            metrics=self.metrics(position, "attribute"),
            reference_rule=self.study.reference_rules[position],
            is_estimated=any(column in self.study.observations.mixing for column in family.columns),
            reference=privileged,
            unprivileged=unprivileged,
        )
