"""Audits the models again under each other reading of the data that an input check stands for."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from fairaudit.audit.result import Audit, OtherReading, ReportedCheck
from fairaudit.data.checks.person_columns import REPEATED_PEOPLE
from fairaudit.errors import FairauditError, listing
from fairaudit.models.cross_validation import judged_rows, pooled_predictions
from fairaudit.models.evaluation import evaluate_predictions
from fairaudit.models.experiment import Experiment, one_row_per_person
from fairaudit.models.features import Features
from fairaudit.models.input_checks import TrainingSet, model_checks
from fairaudit.progress import Progress

LEAKS = ("label_copy", "filled_for_one_outcome", "attribute_copy")


def checks_with_readings(
    experiment: Experiment, audits: dict[str, Audit], trained_on: Sequence[TrainingSet], progress: Progress
) -> tuple[ReportedCheck, ...]:
    """The input checks on an experiment and its models' `audits`, each with the audits under its other reading.

    `trained_on` has the rows that the models of each split were trained on.
    """
    checks = model_checks(experiment, audits)
    doubted = [check for check in checks if not check.accepted]
    readings: dict[str, tuple[OtherReading, ...]] = {}
    # All go at once, since one leak can stand in for another.
    if columns := list(dict.fromkeys(column for check in doubted if check.code in LEAKS for column in check.columns)):
        readings |= dict.fromkeys(LEAKS, _without_columns(experiment, trained_on, columns, progress))
    if any(check.code == REPEATED_PEOPLE for check in doubted):
        readings[REPEATED_PEOPLE] = _one_row_each(experiment, trained_on, progress)
    return tuple(
        check if check.accepted else structs.replace(check, other_readings=readings.get(check.code, ()))
        for check in checks
    )


def _without_columns(
    experiment: Experiment, trained_on: Sequence[TrainingSet], columns: list[str], progress: Progress
) -> tuple[OtherReading, ...]:
    splits, narrowed = [], []
    for split, rows in zip(experiment.splits, trained_on, strict=True):
        kept = [i for i, name in enumerate(split.features.names) if name not in columns]
        if not kept:
            return ()
        features = Features(tuple(split.features.encoders[i] for i in kept), {})
        holdout = replace(split.holdout, features=split.holdout.features[:, kept])
        splits.append(replace(split, features=features, holdout=holdout))
        narrowed.append(rows._replace(matrix=rows.matrix[:, kept]))
    experiment = replace(experiment, folds=tuple(splits)) if experiment.folds else splits[0]
    return _retrained(f"without {listing(columns, 3)}", experiment, narrowed, progress)


def _one_row_each(
    experiment: Experiment, trained_on: Sequence[TrainingSet], progress: Progress
) -> tuple[OtherReading, ...]:
    splits = [replace(s, holdout=s.holdout.take(one_row_per_person(s.holdout))) for s in experiment.splits]
    if experiment.fold_of_row is None:
        once = splits[0]
    else:
        # A person is in one fold, so the folds' first rows are those of the whole.
        rows = one_row_per_person(experiment.training)
        training, fold_of_row = experiment.training.take(rows), experiment.fold_of_row[rows]
        once = replace(experiment, folds=tuple(splits), training=training, fold_of_row=fold_of_row)
    return _retrained("with one held-out row for each person", once, trained_on, progress)


def _retrained(
    description: str, experiment: Experiment, trained_on: Sequence[TrainingSet], progress: Progress
) -> tuple[OtherReading, ...]:
    """Audit the models under another reading. There is no result if one cannot be trained that way."""
    try:
        predicted = pooled_predictions(experiment, trained_on, lambda step: progress(f"{step}, {description}"))
    except FairauditError:
        return ()
    rows = judged_rows(experiment)
    audits = {name: evaluate_predictions(rows, each, experiment.config).audit for name, each in predicted.items()}
    return (OtherReading(description=description, audits=audits),)
