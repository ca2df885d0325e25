"""Plans a gate's checks: each rule on the pooled figure, on the adjusted one and in each stratum."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import Subject
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Audit, GroupValues
from fairaudit.config.entries import Rule
from fairaudit.config.schema import Config
from fairaudit.errors import FairauditError
from fairaudit.gating.missing_data import require_two_values
from fairaudit.gating.result import Bound
from fairaudit.gating.strata import chosen_strata
from fairaudit.gating.subjects import require_named_groups, subjects_of
from fairaudit.gating.waivers import waived_groups

# The figure within strata that a rule on a pooled one bounds too.
ADJUSTED = {"disparate_impact": "adjusted_disparate_impact"}

ReadRule = tuple[Rule, Metric, Bound]


class Batch(NamedTuple):
    """One rule's checks on one audit, which may be that of a `stratum`.

    `strata` counts the strata that the rule judges with this one. A batch that `is_implied` is on the adjusted figure.
    """

    model: str | None
    audit: Audit
    rule: Rule
    metric: Metric
    bound: Bound
    subjects: Sequence[Subject] = ()
    stratum: GroupValues | None = None
    strata: int = 0
    is_implied: bool = False

    @property
    def is_one_of_many(self) -> bool:
        """Whether the stratum is judged beside others or the pooled figure, so that only a clear failure blocks."""
        return self.stratum is not None and (self.strata > 1 or not self.rule.is_within_strata)


def batches_of(rules: Sequence[ReadRule], model: str | None, audit: Audit, config: Config) -> Iterator[Batch]:
    """Everything that the rules check on one audit. Implied checks come last, so that they renumber no id."""
    implied = []
    for position, (rule, metric, bound) in enumerate(rules):
        if not audit.has(metric.name):
            continue
        require_named_groups(rule, audit)
        pooled = _with_subjects(Batch(model, audit, rule, metric, bound), config)
        require_two_values(metric, audit)
        if not pooled.subjects:
            raise FairauditError(f"gate[{position}] leaves no group to check.", "Name a group that is no reference.")
        if not rule.is_within_strata:
            yield pooled
        strata = chosen_strata(rule, metric, audit, are_asked_for=bool(config.strata))
        if rule.is_within_strata and not any(each.audit.has(metric.name) for each in strata):
            raise FairauditError(f"{metric.name} is not computed for a stratum.", "Remove strata from the rule.")
        for each in strata:
            yield _in_stratum(pooled._replace(audit=each.audit, stratum=each.values, strata=len(strata)), config)
        adjusted = ADJUSTED.get(metric.name)
        if adjusted and rule.strata == "all" and audit.has(adjusted):
            same = replace(rule, metric=adjusted)
            if all(same != replace(other, metric=its.name) for other, its, _ in rules):
                implied.append(Batch(model, audit, same, CATALOGUE[adjusted], bound, is_implied=True))
    yield from (_with_subjects(batch, config) for batch in implied)


def _with_subjects(batch: Batch, config: Config) -> Batch:
    is_waived = waived_groups(config.waivers, batch.metric.name, batch.model, batch.stratum, datetime.now(UTC).date())
    needs_overlap = "little_overlap" not in config.accept
    found = subjects_of(batch.rule, batch.metric, batch.audit, is_waived, needs_overlap=needs_overlap)
    return batch._replace(subjects=list(found))


def _in_stratum(batch: Batch, config: Config) -> Batch:
    """A group that has nobody in the stratum has no check there."""
    subjects = _with_subjects(batch, config).subjects if batch.audit.has(batch.metric.name) else ()
    return batch._replace(subjects=[subject for subject in subjects if subject.summary.n])
