"""Every metric, by name. An entry here appears in tables, JSON, gate rules and the docs."""

from fairaudit.audit.metric import Metric
from fairaudit.audit.metrics import errors, outcomes, representation, scores
from fairaudit.errors import FairauditError, quoted, suggestion

FAMILIES: dict[str, tuple[Metric, ...]] = {
    "representation": representation.METRICS,
    "outcomes": outcomes.METRICS,
    "errors": errors.METRICS,
    "scores": scores.METRICS,
}
CATALOGUE = {metric.name: metric for family in FAMILIES.values() for metric in family}
ALIASES = {"recall": "true_positive_rate", "false_alarm_rate": "false_positive_rate"}
HOW_TO_PROVIDE = {
    "label": "--label and --favorable",
    "decision": "--label or --prediction with its favorable value, or --score with --threshold",
    "prediction": "--prediction, or --score with --threshold",
    "score": "--score",
    "weights": "--weight",
}


def find_metric(name: str) -> Metric:
    key = name.strip().casefold().replace(" ", "_").replace("-", "_")
    if metric := CATALOGUE.get(ALIASES.get(key, key)):
        return metric
    raise FairauditError(f"There is no metric {quoted(name)}.", suggestion(key, [*CATALOGUE, *ALIASES]))


def not_computed(metric: Metric) -> FairauditError:
    needs = "; ".join(HOW_TO_PROVIDE[need] for need in metric.needs.split())
    return FairauditError(f"{metric.name} cannot be computed from these columns.", f"It needs {needs}.")
