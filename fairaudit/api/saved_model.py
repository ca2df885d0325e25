"""Adds a fitted model's decisions, or its scores, to the data as one more column."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data.columns import find_level
from fairaudit.data.infer_roles import evident_favorable
from fairaudit.errors import FairauditError, first_line, listing, quoted
from fairaudit.input_checks import note
from fairaudit.io.source import Source, polars_source
from fairaudit.models.fitted_inputs import model_frame
from fairaudit.models.native import NativeModel, as_classifier
from fairaudit.models.resources import limited_and_quiet
from fairaudit.models.saved import SavedModel, load_model, recoding_steps
from fairaudit.models.skops_files import other_versions, version_advice
from fairaudit.spelling import NOT_RECORDED, TRUTH, value_keys

PREDICTION = "model decision"
SCORE = "model score"


def with_model_file(source: Source, config: Config, path: str, *, allow_pickle: bool) -> tuple[Source, Config]:
    """As `with_fitted_model`, for the model that is saved at `path`."""
    model = load_model(path, allow_pickle=allow_pickle)
    source, config = with_fitted_model(source, config, model, path, advice=version_advice(path))
    if pins := other_versions(path):
        message = f"{path} was saved with {', '.join(pins)}. Under the installed versions it could decide differently."
        check = note("model_versions", message, fix="Install those to be sure.", mentions="no_values")
        source = replace(source, checks=[*source.checks, check])
    return source, config


def with_fitted_model(
    source: Source, config: Config, model: Any, name: str, advice: str | None = None
) -> tuple[Source, Config]:
    """The source with a column of the model's decisions, and the config that names it as a prediction.

    Under a threshold or `select`, the column holds the model's score for the favorable classes, and is named as a
    score. `name` is the model's name in messages, and `advice` says what to do if it fails.
    """
    model, table = as_classifier(model, name), source.read()
    has_rule = bool(config.threshold or config.select)
    if has_rule and (set(config.score) - {SCORE} or config.prediction or config.higher_is_better is False):
        raise FairauditError(
            f"The threshold or selection is for the scores of {name}, in which higher is better.",
            "Leave out any other score, prediction or direction, and audit those in a run of their own.",
        )
    try:
        with limited_and_quiet(table.height * table.width):
            _require_matching_classes(model, source, table, config)
            estimator = model.estimator if isinstance(model, NativeModel) else model
            inputs = table if isinstance(model, SavedModel) else model_frame(estimator, source, table, config.dataset)
            if has_rule:
                column = pl.Series(SCORE, _scores(estimator, inputs, config))
            else:
                decisions = np.asarray(estimator.predict(inputs)).reshape(len(table))
                column = pl.Series(PREDICTION, [str(each) for each in decisions])
    except (FairauditError, MemoryError):
        raise
    except Exception as error:  # A user's estimator may raise anything.
        raise FairauditError(
            f"The model {name} cannot predict these rows: {first_line(error)}", advice or "Give it data like its own."
        ) from error
    whole = polars_source(source.name, table.with_columns(column))
    if has_rule:
        config = replace(config, score=(SCORE,), higher_is_better=True)
    else:
        config = replace(config, prediction=(*(each for each in config.prediction if each != PREDICTION), PREDICTION))
    return replace(source, columns=whole.columns, scan=whole.scan), config


def _classes(model: Any) -> list[str]:
    return [str(each) for each in getattr(model, "classes_", ())]


def _require_matching_classes(model: Any, source: Source, table: pl.DataFrame, config: Config) -> None:
    """Refuse to read classes that are numbered from 0 as the label's values, unless the label has those numbers."""
    classes = _classes(model)
    numbers = {str(i) for i in range(len(classes))}
    if not config.label or config.prediction_favorable or isinstance(model, SavedModel):
        return
    if not classes or value_keys(classes) != numbers:
        return
    texts = table[source.resolve(config.label)].drop_nulls().unique().cast(pl.String)
    values = value_keys(texts) - NOT_RECORDED - value_keys(config.dataset.missing) - {""}
    changed = value_keys(action["column"] for step in recoding_steps(config) for action in step.values())
    if value_keys([config.label]) <= changed:
        # The label's values are the config's own, so its favorable value is meant as it is written.
        fits = bool(config.favorable) and value_keys(config.favorable) <= numbers
    else:
        words = {"true", "false"} if isinstance(model, NativeModel) else set(TRUTH)
        fits = values <= numbers or (len(classes) == 2 and values <= words)
    if not fits:
        raise FairauditError(
            f"The model's classes are {listing(classes)}, and it does not say which values of "
            f"{quoted(config.label)} they stand for: {listing(sorted(texts))}.",
            "Name the model's favorable class, as in --prediction-favorable 1.",
        )


def _scores(model: Any, inputs: Any, config: Config) -> Any:
    """Each row's chance of a favorable class, or its margin if the model gives no chances."""
    classes = _classes(model)
    favorable = config.prediction_favorable or config.favorable or evident_favorable(config.label or "", classes)
    found = [find_level(classes, value) for value in favorable]
    if not found or None in found:
        raise FairauditError(
            f"The model's scores need its favorable class, which is one of {listing(classes)}.",
            "Name it with --prediction-favorable.",
        )
    is_good = np.array([code in found for code in range(len(classes))])
    if hasattr(model.estimator if isinstance(model, SavedModel) else model, "predict_proba"):
        # Rounding keeps ties the same in every run, in whatever order a forest's threads add their votes.
        return np.round(np.asarray(model.predict_proba(inputs), float)[:, is_good].sum(1), 12).clip(0, 1)
    if config.select and hasattr(model, "decision_function") and len(classes) == 2:
        return np.asarray(model.decision_function(inputs), float) * (1 if is_good[1] else -1)
    raise FairauditError(
        "The model gives no probabilities.",
        "Leave the threshold or selection out. A model with decision_function and two classes takes --select.",
    )
