"""Runs the catalogue over a study, and assembles the Audit."""

from typing import Any

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.layout import EVERYONE, Family
from fairaudit.audit.metric import Level, rate_estimate
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import Attribute, Audit, Figure, Group, OutcomeColumn, Pool
from fairaudit.audit.study import Study, study
from fairaudit.audit.tally import Comparison, Rate, Sums
from fairaudit.config.schema import Config
from fairaudit.data.outcome import Outcome

NOT_EVIDENCE = Figure(None, reason="synthetic rows are not evidence")


def build_audit(observations: Observations, config: Config) -> Audit:
    counted = study(observations, config)
    assembler = _Assembler(counted)
    return Audit(
        rows=observations.rows,
        label=_described(observations.label),
        decision=_described(observations.decision),
        has_prediction=observations.prediction is not None,
        confidence=config.confidence,
        min_group_size=config.min_group_size,
        is_evidence=observations.is_evidence,
        overall=Pool(**assembler.pool(EVERYONE, "own", "overall")),
        attributes=tuple(assembler.attribute(at, family) for at, family in enumerate(counted.layout.families)),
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

    def _outcome_rates(self) -> dict[str, list[Figure]]:
        """Each class's rate, where one favorable rate would not tell the whole story."""
        outcome = self.study.observations.decision or self.study.observations.label
        if outcome is None or (outcome.good is not None and len(outcome.classes.levels) <= 2):
            return {}
        comparison = Comparison(
            tally=self.study.class_tally(outcome),
            reference=self.study.reference,
            is_within_reference=self.study.is_within_reference,
            confidence=self.study.confidence,
        )
        return {
            level: rate_estimate(comparison, Rate((str(code),), ("recorded",), "people with an outcome")).figures(
                intervals=self.study.observations.is_evidence
            )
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
        }

    def attribute(self, position: int, family: Family) -> Attribute:
        groups = (
            Group(
                values=values,
                is_reference=bool(self.study.is_within_reference[unit]),
                is_compared=bool(is_compared),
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
            reference=privileged,
            unprivileged=unprivileged,
        )
