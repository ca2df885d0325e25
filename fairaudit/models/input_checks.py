"""The input checks that bear on trained models, with the models' audits under each other reading."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from fairaudit.audit.outcome_checks import audit_checks, reported, tie_checks
from fairaudit.audit.result import Audit, OtherReading, ReportedCheck
from fairaudit.config.schema import Config
from fairaudit.data.infer_types import REPEATED_PEOPLE
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError, listing
from fairaudit.input_checks import InputCheck
from fairaudit.models.evaluation import evaluate_predictions, holdout_predictions
from fairaudit.models.experiment import Experiment, one_row_per_person
from fairaudit.models.features import Features, Matrix
from fairaudit.models.leakage import find_leaks
from fairaudit.models.result import Evaluation
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats


class TrainingSet(NamedTuple):
    """The rows that the audited models were trained on."""

    matrix: Matrix
    label: Outcome
    weights: Floats | None


def model_checks(
    experiment: Experiment, audits: dict[str, Audit], trained_on: TrainingSet | None, progress: Progress
) -> tuple[ReportedCheck, ...]:
    """Run every input check on an experiment and on its models' `audits`.

    Given the rows that they were `trained_on`, the models are also retrained under each other reading of the data.
    """
    config, leaks = experiment.config, find_leaks(experiment)
    checks = [*experiment.training_table.checks, *leaks]
    checks += [check for name, audit in audits.items() for check in audit_checks(audit, name)]
    readings: dict[InputCheck, tuple[OtherReading, ...]] = {}
    if trained_on and (doubted := [check for check in leaks if check.code not in config.accept]):
        # All go at once, since one leak can stand in for another.
        columns = list(dict.fromkeys(column for check in doubted for column in check.columns))
        readings |= dict.fromkeys(doubted, _without_columns(experiment, trained_on, columns, progress))
    for check in checks:
        if trained_on and check.code == REPEATED_PEOPLE and check.code not in config.accept:
            once = replace(experiment, holdout=experiment.holdout.take(one_row_per_person(experiment.holdout)))
            readings[check] = _retrained("with one held-out row for each person", once, trained_on, progress)
    return tuple(reported(check, config, readings.get(check, ())) for check in dict.fromkeys(checks))


def model_tie_checks(models: Mapping[str, Evaluation], config: Config) -> tuple[ReportedCheck, ...]:
    """A check for each model whose share to select ends among people with the same score."""
    return tuple(
        check
        for name, model in models.items()
        for check in tie_checks(name, model.judged_audit, model.other_readings, config)
    )


def _without_columns(
    experiment: Experiment, trained_on: TrainingSet, columns: list[str], progress: Progress
) -> tuple[OtherReading, ...]:
    kept = [i for i, name in enumerate(experiment.features.names) if name not in columns]
    if not kept:
        return ()
    narrowed = replace(
        experiment,
        features=Features(tuple(experiment.features.encoders[i] for i in kept), {}),
        holdout=replace(experiment.holdout, features=experiment.holdout.features[:, kept]),
    )
    trained_on = trained_on._replace(matrix=trained_on.matrix[:, kept])
    return _retrained(f"without {listing(columns, 3)}", narrowed, trained_on, progress)


def _retrained(
    description: str, experiment: Experiment, trained_on: TrainingSet, progress: Progress
) -> tuple[OtherReading, ...]:
    """Audit the models under another reading. There is no result if one cannot be trained that way."""
    matrix, label, weights = trained_on
    try:
        predicted = dict(
            holdout_predictions(experiment, matrix, label, lambda step: progress(f"{step}, {description}"), weights)
        )
    except FairauditError:
        return ()
    audits = {
        name: evaluate_predictions(experiment.holdout, each, experiment.config).audit
        for name, each in predicted.items()
    }
    return (OtherReading(description=description, audits=audits),)
