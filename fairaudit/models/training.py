"""Trains a model on the feature matrix. `fairaudit.config.models` lists the built-in ones."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fairaudit.config.entries import ModelSettings
from fairaudit.data.columns import MISSING
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError, first_line, listing, quoted
from fairaudit.models.encodings import FRAME, Encoding, filling_empty_cells, own_encodings, usual_encodings
from fairaudit.models.estimators import (
    BOOSTING_LIBRARIES,
    SavedThreshold,
    Template,
    final_step,
    library_of,
    set_seed_and_cores,
    template_of,
    unfitted,
    weight_keyword,
)
from fairaudit.models.features import Features, Matrix
from fairaudit.models.labels import label_values, ranks, translated_class_weights, with_class_weights
from fairaudit.models.named_parameters import find_column
from fairaudit.models.originals import add_note
from fairaudit.models.resources import limited_and_quiet
from fairaudit.models.trained import Predictions, TrainedModel
from fairaudit.spelling import value_key
from fairaudit.stats.arrays import Floats, Ints

__all__ = ["Predictions", "TrainedModel", "model_names", "own_columns", "takes_weights", "train"]


def model_names(models: Sequence[ModelSettings]) -> list[str]:
    """The name of each listed model in reports. A name that is listed twice gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for model in models:
        seen[model.name] += 1
        names.append(model.name if seen[model.name] == 1 else f"{model.name}_{seen[model.name]}")
    return names


def takes_weights(model: ModelSettings) -> bool:
    """Whether the model can be trained with a weight for each row."""
    return weight_keyword(unfitted(model)) is not None


def train(
    model: ModelSettings, features: Features, matrix: Matrix, label: Outcome, seed: int, weights: Floats | None = None
) -> TrainedModel:
    """Fit a model on a feature matrix. Every model in fairaudit is trained through this function, on any thread.

    Rows without a label are left out. `weights` are per row, on top of the model's class weights.
    """
    labelled = label.classes.codes != MISSING
    if not labelled.all():
        matrix, label = matrix[labelled], label.take(labelled)
        if weights is not None:
            weights = weights[labelled]
    template = template_of(model)
    class_weight = model.class_weight or (template.saved.class_weight if template.saved else None)
    weights = with_class_weights(class_weight, label, weights)
    if weights is not None and not takes_weights(model):
        raise FairauditError(
            f"The model {model.name} takes no sample weights, which class_weight, reweighing and _weight need.",
            "Use a classifier whose fit has sample_weight, or rebalance with rows in place of weights: --form rows, "
            "or a strategy such as equal.",
        )
    columns = own_columns(template, features) if model.is_own else None
    given = features
    if columns is not None:
        given, matrix = Features(tuple(features.encoders[i] for i in columns), {}), matrix[:, columns]
    with limited_and_quiet(matrix.size) as cores:
        failures: dict[Encoding, Exception] = {}
        for encoding, values in _attempts(model, template, given, matrix, label):
            try:
                estimator = unfitted(model)
                set_seed_and_cores(estimator, seed, cores, is_own=model.is_own)
                estimator, prepare = encoding.apply(estimator, given, matrix, _direction(model, label, values))
                codes = _fit(estimator, prepare(matrix), label, values, weights)
            except (FairauditError, MemoryError):
                raise
            except Exception as error:  # A user's estimator may raise anything, and each library has its own errors.
                failures.setdefault(encoding, error)
                continue
            if model.is_own:
                _add_notes(model, template, given, estimator, encoding)
            fill = filling_empty_cells(model.name, given, matrix) if encoding is FRAME else None
            good, has_converged = label.good or (), _has_converged(estimator)
            trained = TrainedModel(
                estimator, prepare, good, has_converged, model.name, codes, columns, class_weight, fill
            )
            return _with_saved_threshold(trained, template.threshold, label) if template.threshold else trained
    raise _training_error(model, features, failures) from next(iter(failures.values()))


def _with_saved_threshold(trained: TrainedModel, threshold: SavedThreshold, label: Outcome) -> TrainedModel:
    code_of = {value_key(label.classes.levels[code]): code for code in trained.codes.tolist()}
    if len(code_of) != 2 or value_key(threshold.positive) not in code_of:
        raise FairauditError(
            f"{trained.name} was saved with a threshold on the chance of {quoted(threshold.positive)}, so the label "
            "must have that value and one other.",
            "Give it data with a label like its own.",
        )
    return trained.at_threshold(threshold.cutoff, code_of[value_key(threshold.positive)])


def own_columns(template: Template, features: Features) -> list[int]:
    """The columns that a user's estimator was fitted on, if it says; or else all, in the order of their frame."""
    if template.columns is None:
        places = [encoder.originals.position if encoder.originals else 0 for encoder in features.encoders]
        return sorted(range(len(places)), key=places.__getitem__)
    found = [i for name in template.columns if (i := find_column(name, features.names)) is not None]
    if not found:
        raise FairauditError(f"None of the model's columns is left: {listing(template.columns)}.")
    return found


def _attempts(
    model: ModelSettings, template: Template, features: Features, matrix: Matrix, label: Outcome
) -> list[tuple[Encoding, dict[int, Any]]]:
    """The encodings to try in turn, each with the value that the estimator is given for each class's code."""
    present = np.unique(label.classes.codes)
    estimator, values = template.estimator, label_values(label, present)
    if model.is_own and not template.was_encoded:
        # Some classifiers, such as XGBoost's, take only the numbers from 0.
        encodings, forms = own_encodings(estimator, features, matrix), [values, ranks(values)]
        forms = forms[:1] if values.tolist() == forms[1].tolist() else forms
    else:
        encodings = usual_encodings(estimator)
        if template.saved and template.saved.class_codes is not None:
            forms = [values, ranks(values)]
        else:
            forms = [ranks(values) if library_of(estimator) in BOOSTING_LIBRARIES else present]
    by_code = [dict(zip(present.tolist(), form.tolist(), strict=True)) for form in forms]
    return [(encoding, form) for encoding in encodings for form in by_code]


def _direction(model: ModelSettings, label: Outcome, values: dict[int, Any]) -> int:
    """Libraries constrain the chance of the last class. A built-in model's constraints are on the favorable one."""
    return 1 if model.is_own or max(values, key=values.__getitem__) in (label.good or ()) else -1


def _fit(estimator: Any, inputs: Any, label: Outcome, values: dict[int, Any], weights: Floats | None) -> Ints:
    """Fit the estimator, and return the code of each of its classes."""
    if class_weights := translated_class_weights(estimator, label, values):
        estimator.set_params(**class_weights)
    targets = np.array(list(values.values()))[np.searchsorted(list(values), label.classes.codes)]
    weighting = {} if weights is None else {str(weight_keyword(estimator)): weights}
    estimator.fit(inputs, targets.astype(object) if targets.dtype.kind == "U" else targets, **weighting)
    code_of = {key: code for code, value in values.items() for key in (value, str(value))}
    return np.array([code_of[value] for value in estimator.classes_], label.classes.codes.dtype)


def _has_converged(estimator: Any) -> bool:
    """An optimiser that used all of its iterations has not. For boosting they are simply the number of trees."""
    final = final_step(estimator)
    used, allowed = getattr(final, "n_iter_", None), getattr(final, "max_iter", None)
    is_boosting = isinstance(final, HistGradientBoostingClassifier) or library_of(final) in BOOSTING_LIBRARIES
    if is_boosting or used is None or not isinstance(allowed, int):
        return True
    return bool(allowed < 0 or np.max(used) < allowed or getattr(final, "tol", 0) is None)


def _add_notes(model: ModelSettings, template: Template, features: Features, fitted: Any, encoding: Encoding) -> None:
    if encoding is not FRAME and not template.was_encoded:
        message = f"{model.name} cannot take the columns as they are, so it was trained with {encoding.description}."
        add_note(features, "encoded_columns", message, "To choose for yourself, pass a pipeline that encodes them.")
    final = final_step(fitted)
    if getattr(final, "early_stopping", None) == "auto" and getattr(final, "do_early_stopping_", False):
        message = (
            f"{model.name} used early stopping, as it does only above 10,000 rows, and validated on a part of its "
            "training rows, synthetic ones included."
        )
        add_note(features, "early_stopping", message, "Set early_stopping=False to train alike at every size.")


def _training_error(model: ModelSettings, features: Features, failures: dict[Encoding, Exception]) -> FairauditError:
    first, last = (first_line(list(failures.values())[i]) for i in (0, -1))
    problem = f"The model {model.name} could not be trained: {first}"
    if last != first:
        problem += f" With its columns encoded: {last}"
    if FRAME not in failures:
        return FairauditError(problem, "Check its params and class_weight.")
    fix = f"It was given a frame with the columns {listing(features.names)}."
    if features.left_out:
        fix += (
            f" Left out are {listing(features.left_out)}; --use-sensitive, dataset.categorical and dataset.numeric "
            "bring a column in."
        )
    return FairauditError(problem, fix)
