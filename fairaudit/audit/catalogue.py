"""Every metric, by name. An entry here appears in tables, JSON, gate rules and the docs."""

from collections.abc import Iterable

from fairaudit.audit.metric import Metric
from fairaudit.audit.metrics import (
    adverse_impact,
    amounts,
    benefits,
    controls,
    distributions,
    errors,
    estimated,
    outcomes,
    representation,
    scores,
    strata,
)
from fairaudit.audit.result import Audit
from fairaudit.errors import FairauditError, quoted, suggestion

FAMILIES: dict[str, tuple[Metric, ...]] = {
    "representation": representation.METRICS,
    "data": distributions.METRICS,
    "outcomes": outcomes.METRICS,
    "adverse_impact": adverse_impact.METRICS,
    "errors": errors.METRICS,
    "benefits": benefits.METRICS,
    "scores": scores.METRICS,
    "amounts": amounts.METRICS,
    "strata": strata.METRICS,
    "controls": controls.METRICS,
    "estimated": estimated.METRICS,
}
CATALOGUE = {metric.name: metric for family in FAMILIES.values() for metric in family}
ALIASES = {"recall": "true_positive_rate", "false_alarm_rate": "false_positive_rate"}
HOW_TO_PROVIDE = {
    "label": "--label and --favorable",
    "decision": "--label or --prediction with its favorable value, or --score with --threshold",
    "prediction": "--prediction, or --score with --threshold",
    "score": "--score",
    "classes": "--label",
    "probability": "--score, with values from 0 to 1",
    "amount": "--numeric-outcome",
    "regression": "--prediction beside --numeric-outcome, without --label",
    "control": "--control",
    "strata": "--strata",
    "estimated": "--group-probabilities",
}


def find_metric(name: str) -> Metric:
    """The metric of this name or alias, in any letter case. An unknown name is an error."""
    key = name.strip().casefold().replace(" ", "_").replace("-", "_")
    if metric := CATALOGUE.get(ALIASES.get(key, key)):
        return metric
    raise FairauditError(f"There is no metric {quoted(name)}.", suggestion(key, [*CATALOGUE, *ALIASES]))


def find_metrics(names: Iterable[str]) -> list[str]:
    """The names of the metrics that these names stand for. Each may be a metric, a family of them, or `all`."""
    chosen: list[Metric] = []
    for name in names:
        chosen += CATALOGUE.values() if name == "all" else FAMILIES.get(name) or [find_metric(name)]
    return list(dict.fromkeys(metric.name for metric in chosen))


def require_computed(names: Iterable[str], *audits: Audit) -> None:
    """Refuse a metric that none of the audits has, or a family of which they have none."""
    for name in names:
        metrics = [CATALOGUE[each] for each in find_metrics([name])]
        if not any(audit.has(metric.name) for metric in metrics for audit in audits):
            shown = name if name in FAMILIES else metrics[0].name
            raise FairauditError(
                f"{shown} cannot be computed from these columns.", f"It needs {options_needed(metrics[0])}."
            )


def options_needed(metric: Metric) -> str:
    """The options that give an audit the metric, for a message."""
    return "; ".join(" or ".join(HOW_TO_PROVIDE[need] for need in options) for options in metric.requirements)
