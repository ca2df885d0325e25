"""The encodings that turn the feature matrix into an estimator's input."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.utils import get_tags

from fairaudit.models.estimators import BOOSTING_LIBRARIES, ENCODER_STEP, library_of, parts_of
from fairaudit.models.features import Features, Matrix, booster_frame, single_precision
from fairaudit.models.named_parameters import by_position
from fairaudit.models.originals import add_note, own_frame

MAX_ONE_HOT = 64
MAX_BOOSTING_CODE = 250
# Boosting bins a sample of the rows, which could miss a column that is filled less than once in this many.
MAX_ROWS_PER_FILLED_CELL = 20_000

Prepare = Callable[[Matrix], Any]


class Encoding(NamedTuple):
    """One way to give rows to an estimator.

    `apply` takes the unfitted estimator, the features, the training rows and the sign of monotone constraints. It
    returns the estimator to fit, and what makes its input. `description` completes "It was trained with".
    """

    apply: Callable[[Any, Features, Matrix, int], tuple[Any, Prepare]]
    description: str


def one_hot_encoder(features: Features, *, positive_only: bool = False) -> Any:
    """An unfitted transformer that one-hot encodes the categories, and imputes and scales the numbers."""
    scaler = MinMaxScaler(clip=True) if positive_only else StandardScaler()
    return _one_hot(features, make_pipeline(_imputer(), scaler))


def _imputer() -> Any:
    return SimpleImputer(add_indicator=True, keep_empty_features=True)


def _one_hot(features: Features, numbers: Any) -> Any:
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_ONE_HOT, sparse_output=False, dtype=np.float32
    )
    is_category = features.is_category
    return ColumnTransformer([("categories", one_hot, is_category), ("numbers", numbers, ~is_category)])


def _behind(encoder: Any, estimator: Any) -> tuple[Any, Prepare]:
    steps = estimator.steps if isinstance(estimator, Pipeline) else [("model", estimator)]
    return Pipeline([(ENCODER_STEP, encoder), *steps]), single_precision


def _scaled(estimator: Any, features: Features, matrix: Matrix, direction: int) -> tuple[Any, Prepare]:
    return _behind(one_hot_encoder(features, positive_only=get_tags(estimator).input_tags.positive_only), estimator)


def _unscaled(
    estimator: Any, features: Features, matrix: Matrix, direction: int, *, fills: bool
) -> tuple[Any, Prepare]:
    return _behind(_one_hot(features, _imputer() if fills else "passthrough"), estimator)


def _histogram(estimator: Any, features: Features, matrix: Matrix, direction: int) -> tuple[Any, Prepare]:
    is_category, params = features.is_category, estimator.get_params()
    named = by_position(params, features.names, direction)
    if "interaction_cst" in named:
        # scikit-learn moves the categories to the front, and reads this parameter's positions after that.
        moved = [features.names[i] for i in np.argsort(~is_category, kind="stable")]
        named["interaction_cst"] = by_position(params, moved, direction)["interaction_cst"]
    estimator.set_params(categorical_features=is_category, **named)
    # Codes run from common to rare, so the cap pools the rarest categories.
    caps = np.where(is_category, min(MAX_BOOSTING_CODE, estimator.max_bins - 2), np.inf).astype(np.float32)
    # Boosting cannot bin a column that is empty in the rows it samples, nor split on one with less than a leaf.
    least = max(estimator.min_samples_leaf, len(matrix) // MAX_ROWS_PER_FILLED_CELL)
    is_empty = len(matrix) - np.isnan(matrix).sum(0) < least

    def prepare(rows: Matrix) -> Matrix:
        capped = np.minimum(single_precision(rows), caps)
        capped[:, is_empty] = 0
        return capped

    return estimator, prepare


def _library_categories(estimator: Any, features: Features, matrix: Matrix, direction: int) -> tuple[Any, Prepare]:
    """Columns are named by position, since each library refuses some characters in a name."""
    library, named = library_of(estimator), by_position(estimator.get_params(), features.names, direction)
    if library == "xgboost":
        named = {key: tuple(value) if key == "monotone_constraints" else value for key, value in named.items()}
        if groups := named.get("interaction_constraints"):
            named["interaction_constraints"] = [[f"c{i}" for i in group] for group in groups]
        named["enable_categorical"] = True
    elif library == "catboost":
        named["cat_features"] = np.flatnonzero(features.is_category).tolist()
    return estimator.set_params(**named), partial(booster_frame, features, as_text=library == "catboost")


def _frame(estimator: Any, features: Features, matrix: Matrix, direction: int) -> tuple[Any, Prepare]:
    return estimator, partial(own_frame, features)


FRAME = Encoding(_frame, "the data's own columns")
_HISTOGRAM = Encoding(_histogram, "text as its own kind of categories, and dates as days")
_LIBRARY = Encoding(_library_categories, _HISTOGRAM.description)
_SCALED = Encoding(_scaled, "categories one-hot, empty cells filled and flagged, and numbers scaled")
_UNSCALED = Encoding(partial(_unscaled, fills=False), "categories one-hot, and dates as days")
_FILLED = Encoding(partial(_unscaled, fills=True), "categories one-hot, and empty cells filled and flagged")


def usual_encodings(estimator: Any) -> list[Encoding]:
    """The encodings that suit an estimator, in the order in which to try them."""
    if isinstance(estimator, HistGradientBoostingClassifier):
        return [_HISTOGRAM]
    if library_of(estimator) in BOOSTING_LIBRARIES:
        return [_LIBRARY]
    # Scaling would change what a step such as a logarithm computes.
    is_plain = all(library_of(part) == "sklearn" and not isinstance(part, Pipeline) for part in parts_of(estimator))
    return [_SCALED] if is_plain else [_UNSCALED, _FILLED]


def own_encodings(estimator: Any, features: Features, matrix: Matrix) -> list[Encoding]:
    """What to try for a user's estimator: their frame, and an encoding only where that could be what it lacks."""
    parts, usual = parts_of(estimator), usual_encodings(estimator)
    encoders = ColumnTransformer | OneHotEncoder | OrdinalEncoder | TargetEncoder
    names_categories = isinstance(getattr(estimator, "categorical_features", None), list) or (
        "cat_features" in estimator.get_params()
    )
    if names_categories or any(isinstance(part, encoders) for part in parts):
        return [FRAME]
    has_missing = np.isnan(matrix).any() or any(
        encoder.originals and encoder.originals.fitting_values.hasnans for encoder in features.encoders
    )
    if usual == [_SCALED] and len(parts) == 1 and has_missing and not get_tags(estimator).input_tags.allow_nan:
        # A fold may lack the empty cells, and must be trained as the whole is.
        return usual if not get_tags(estimator).no_validation else [FRAME]
    is_numeric = all(encoder.kind == "number" for encoder in features.encoders)
    return [FRAME] if _UNSCALED in usual and is_numeric and not has_missing else [FRAME, *usual]


def filling_empty_cells(name: str, features: Features, matrix: Matrix) -> Callable[[Matrix], Matrix]:
    """For an estimator that fails on an empty cell where no training row had one: fills in the middle value."""
    complete = np.flatnonzero(~np.isnan(matrix).any(0))
    middle = np.partition(matrix[:, complete], len(matrix) // 2, axis=0)[len(matrix) // 2].copy()

    def filled(rows: Matrix) -> Matrix:
        is_empty, rows = np.isnan(rows[:, complete]), rows.astype(middle.dtype)
        if is_empty.any():
            message = f"{name} cannot take empty cells, so those of the tested rows got the training rows' median."
            add_note(features, "encoded_columns", message, "To choose for yourself, add an imputer to it.")
            rows[:, complete] = np.where(is_empty, middle, rows[:, complete])
        return rows

    return filled
