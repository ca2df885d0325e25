"""The input checks that bear on trained models."""

from collections.abc import Mapping
from typing import NamedTuple

from fairaudit.audit.outcome_checks import audit_checks, reported, tie_checks
from fairaudit.audit.result import Audit, ReportedCheck
from fairaudit.config.schema import Config
from fairaudit.data.outcome import Outcome
from fairaudit.models.experiment import Experiment
from fairaudit.models.features import Matrix
from fairaudit.models.leakage import find_leaks
from fairaudit.models.result import Evaluation
from fairaudit.stats.arrays import Floats


class TrainingSet(NamedTuple):
    """The rows that the audited models were trained on."""

    matrix: Matrix
    label: Outcome
    weights: Floats | None


def model_checks(experiment: Experiment, audits: dict[str, Audit]) -> tuple[ReportedCheck, ...]:
    """Run every input check on an experiment and on its models' `audits`."""
    leaks = find_leaks(experiment)
    checks = [*experiment.training_table.checks, *leaks]
    checks += [check for name, audit in audits.items() for check in audit_checks(audit, name)]
    return tuple(reported(check, experiment.config) for check in dict.fromkeys(checks))


def model_tie_checks(models: Mapping[str, Evaluation], config: Config) -> tuple[ReportedCheck, ...]:
    """A check for each model whose share to select ends among people with the same score."""
    return tuple(
        check
        for name, model in models.items()
        for check in tie_checks(name, model.judged_audit, model.other_readings, config)
    )
