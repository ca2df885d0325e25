"""Takes columns out of a user's estimator that picks its columns by name or position."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fairaudit.config.entries import ModelSettings
from fairaudit.models.estimators import parts_of, template_of, unfitted
from fairaudit.models.features import Features
from fairaudit.models.named_parameters import find_column
from fairaudit.models.training import own_columns

# Parameters with which a classifier names some of its columns.
NAMING_PARAMETERS = ("categorical_features", "cat_features", "monotonic_cst", "monotone_constraints")


def without_columns(
    model: ModelSettings, features: Features, dropped: Collection[str]
) -> tuple[ModelSettings, frozenset[str]]:
    """The model as it would be written without the `dropped` columns, and all the columns that it must not be given."""
    template = template_of(model)
    if not model.is_own or template.was_encoded or set(dropped).isdisjoint(features.names):
        return model, frozenset(dropped)
    given = [features.encoders[i] for i in own_columns(template, features)]
    names = [encoder.originals.name if encoder.originals else encoder.column for encoder in given]
    gone = [name for name, encoder in zip(names, given, strict=True) if encoder.column in dropped]
    estimator = unfitted(model)
    first = _first_step(estimator)
    for part in parts_of(estimator):
        if isinstance(part, ColumnTransformer):
            # Only the first step's positions are those of the data's columns.
            part.transformers = [
                (name, step, _kept(_by_name(picked, names) if part is first else picked, gone))
                for name, step, picked in part.transformers
            ]
        params = part.get_params(deep=False)
        if changes := {key: _kept(params[key], gone) for key in NAMING_PARAMETERS if _names_columns(params.get(key))}:
            part.set_params(**changes)
    class_weight = model.class_weight or (template.saved.class_weight if template.saved else None)
    unused = set(features.names) - {encoder.column for encoder in given}
    narrowed = replace(model, estimator=estimator, file=None, params={}, class_weight=class_weight)
    return narrowed, frozenset({*dropped, *unused})


def _first_step(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        return _first_step(estimator.steps[0][1])
    return _first_step(estimator.estimator) if getattr(estimator, "estimator", None) is not None else estimator


def _names_columns(value: Any) -> bool:
    return isinstance(value, list | tuple | dict | pd.Index | np.ndarray) and any(isinstance(v, str) for v in value)


def _by_name(picked: Any, names: Sequence[Any]) -> Any:
    """The columns that positions, a mask or a slice pick, by name. Other ways to pick them stay as they are."""
    if callable(picked) or isinstance(picked, str) or _names_columns(picked):
        return picked
    if not all(isinstance(name, str) for name in names):
        return picked
    columns = pd.Series(names, names)
    if isinstance(picked, slice) and (isinstance(picked.start, str) or isinstance(picked.stop, str)):
        return columns.loc[picked].tolist()
    found = columns.iloc[list(picked) if isinstance(picked, tuple) else picked]
    return found if isinstance(found, str) else found.tolist()


def _kept(picked: Any, gone: Sequence[Any]) -> Any:
    def stays(name: Any) -> bool:
        return find_column(name, list(map(str, gone))) is None

    if isinstance(picked, str):
        return picked if stays(picked) else []
    if not _names_columns(picked):
        return picked
    if isinstance(picked, dict):
        return {name: value for name, value in picked.items() if stays(name)}
    return [name for name in picked if stays(name)]
