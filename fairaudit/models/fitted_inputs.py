"""Makes, from the audited data, the frame that a user's fitted model takes."""

from typing import Any

import pandas as pd
import polars as pl
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from fairaudit.config.schema import Dataset
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.io.compact_text import expanded
from fairaudit.io.source import Source
from fairaudit.io.writing import with_booleans, with_numbers
from fairaudit.models.array_checks import all_parts
from fairaudit.models.booster_columns import (
    as_categories,
    lightgbm_categories,
    xgboost_categories,
    xgboost_stored_categories,
)
from fairaudit.number_reading import proves_point
from fairaudit.spelling import NOT_RECORDED, value_key, value_keys

LIKE_TRAINING = "Give the data as the model got it in training."


def model_frame(model: Any, source: Source, table: pl.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """The model's columns of `table`, which holds the source's rows, in the model's order and with its names."""
    reader = _first_reader(model)
    library, names = _library(reader), model_columns(model, source)
    missing, texts = value_keys(dataset.missing), _encoded_as_text(model)
    frame = pd.DataFrame(
        {name: _typed(source, table, column, missing, is_text=name in texts) for name, column in names.items()}
    )
    if library is None:
        return _for_inner_boosters(model, frame)
    numbers = [_numbers(frame[name], missing, source) for name in names]
    if library == "catboost":
        return _for_catboost(reader, frame, numbers)
    if library == "lightgbm":
        known = lightgbm_categories(reader.booster_, frame, {i for i, each in enumerate(numbers) if each is None})
    else:
        known = xgboost_categories(reader.get_booster(), frame)
    for i, name in enumerate(names):
        if i in known:
            frame[name] = _known_categories(frame[name], known[i], allows_new=library == "lightgbm")
        else:
            frame[name] = _required(numbers[i], name)
    return frame


def model_columns(model: Any, source: Source) -> dict[str, str]:
    """The source's name for each of the model's columns."""
    return {name: _column(name, source) for name in _column_names(model, _first_reader(model))}


def _library(model: Any) -> str | None:
    """The boosting library of a fitted estimator, known by the way in which it hands out its booster."""
    if hasattr(type(model), "get_cat_feature_indices"):
        return "catboost"
    if hasattr(type(model), "get_booster"):
        return "xgboost"
    return "lightgbm" if hasattr(type(model), "booster_") or "booster_" in vars(model) else None


def _first_reader(model: Any) -> Any:
    """The estimator that gets the frame as it is given, inside any search, calibration or threshold."""
    if isinstance(model, Pipeline):
        # The samplers of imbalanced-learn act only in training.
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return _first_reader(next(step for step in steps if not hasattr(step, "fit_resample")))
    if hasattr(model, "calibrated_classifiers_") and len(model.calibrated_classifiers_) == 1:
        return _first_reader(model.calibrated_classifiers_[0].estimator)
    if type(model).__name__ == "FrozenEstimator":
        return _first_reader(model.estimator)
    if type(model).__name__.endswith(("SearchCV", "FairClassifier", "ThresholdClassifier", "ThresholdClassifierCV")):
        inner = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
        return model if inner is None else _first_reader(inner)
    return model


def _column_names(model: Any, reader: Any) -> list[str]:
    library = _library(reader)
    if library == "lightgbm":
        names = reader.booster_.feature_name()
    elif library == "catboost":
        names = reader.feature_names_
    else:
        names = getattr(model, "feature_names_in_", getattr(reader, "feature_names_in_", None))
    # LightGBM and CatBoost make names up for an array.
    if names is None or all(name == f"Column_{i}" or (library and name == str(i)) for i, name in enumerate(names)):
        raise FairauditError(
            "The model does not know its columns' names.", "Fit it on a pandas frame, and save it again."
        )
    return [str(name) for name in names]


def _column(name: str, source: Source) -> str:
    """The source's column of this name. LightGBM writes an underscore for each space."""
    spaced = [column for column in source.columns if column.replace(" ", "_") == name]
    return spaced[0] if len(spaced) == 1 else source.resolve(name)


def _encoded_as_text(model: Any) -> set[str]:
    """The columns in which an encoder knows text. To it, the number 10 would be a new category beside "10"."""
    encoders = [part for part in all_parts(model) if isinstance(part, OneHotEncoder | OrdinalEncoder | TargetEncoder)]
    return {
        name
        for encoder in encoders
        for name, known in zip(
            getattr(encoder, "feature_names_in_", ()), getattr(encoder, "categories_", ()), strict=False
        )
        if pd.api.types.infer_dtype(known) == "string"
    }


def _typed(source: Source, table: pl.DataFrame, column: str, missing: frozenset[str], *, is_text: bool) -> pd.Series:
    """A column as it is in the user's frame or typed file, or as pandas would read it from a file of text."""
    position = source.columns.index(column)
    if source.frame is not None and len(source.frame) == len(table) and position < source.frame.shape[1]:
        return source.frame.iloc[:, position].reset_index(drop=True)
    values = expanded(table[column])
    if values.dtype != pl.String or is_text:
        return values.to_pandas()
    blanks = [text for text in values.drop_nulls().unique() if value_key(text) in missing | NOT_RECORDED]
    style = source.number_style
    typed = with_booleans(with_numbers(values.replace(blanks, None).to_frame())).to_series()
    is_open = typed.dtype.is_float() and not proves_point(values, style)
    if typed.dtype != pl.String and not is_open:
        return typed.to_pandas()
    is_read = is_open or source.separator == ";" or style.stated
    numbers = _numbers(values.to_pandas(), missing, source) if is_read else None
    return values.to_pandas() if numbers is None else numbers


def _numbers(values: pd.Series, missing: frozenset[str], source: Source) -> pd.Series | None:
    """The column as numbers, or None if it holds other text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if values.dtype.kind in "biuf":
        return values
    if pd.api.types.infer_dtype(values) in ("boolean", "empty"):
        return values.astype(float)
    texts = pl.Series(pl.from_pandas(values.astype("string")))
    numbers, unread = Table(texts.to_frame(), missing, source.number_style, source=source).numbers_and_strays(
        texts.name
    )
    return None if unread else pd.Series(numbers)


def _required(numbers: pd.Series | None, name: str) -> pd.Series:
    if numbers is None:
        raise FairauditError(f"The model takes numbers in {quoted(name)}, and the data has text there.", LIKE_TRAINING)
    return numbers


def _known_categories(values: pd.Series, categories: list[Any], *, allows_new: bool) -> pd.Series:
    matched = as_categories(values, categories)
    new = values[matched.isna() & values.notna()].unique()
    if len(new) and not (allows_new and matched.notna().any()):
        raise FairauditError(
            f"In {quoted(values.name)}, the model does not know {listing(new)}. It knows {listing(categories)}.",
            LIKE_TRAINING,
        )
    return matched


def _for_catboost(model: Any, frame: pd.DataFrame, numbers: list[pd.Series | None]) -> pd.DataFrame:
    texts = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
    for i, name in enumerate(frame.columns):
        if i not in texts:
            frame[name] = _required(numbers[i], name)
        elif frame[name].isna().any():
            raise FairauditError(
                f"CatBoost takes no empty cell among the categories of {quoted(name)}.",
                "Fill those cells as they were filled in training.",
            )
    return frame


def _for_inner_boosters(model: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """If a booster inside the model had categories, its columns and all text become categories, matched by value."""
    own_name = {name.replace(" ", "_"): name for name in frame} | {name: name for name in frame}
    categorical = set()
    for booster in (part for part in all_parts(model) if type(part).__name__ == "Booster"):
        is_xgboost = hasattr(booster, "save_raw")
        if not (known := xgboost_stored_categories(booster) if is_xgboost else booster.pandas_categorical):
            continue
        # A ColumnTransformer puts the name of its step before a column's.
        names = booster.feature_names or () if is_xgboost else booster.feature_name()
        columns = [own_name.get(name, own_name.get(name.rpartition("__")[2])) for name in names]
        if not is_xgboost:
            known = lightgbm_categories(booster, frame.reindex(columns=columns), set())
        categorical |= {column for i, column in enumerate(columns) if i in known and column}
        categorical |= {name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"}
    return frame.astype(dict.fromkeys(categorical, "category"))
