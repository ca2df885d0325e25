"""What an estimator is given of the label: its values or their ranks, and the weights of its classes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairaudit.data.columns import require_levels
from fairaudit.data.outcome import Outcome
from fairaudit.number_reading import read_numbers
from fairaudit.stats.arrays import Floats, Ints


def label_values(label: Outcome, present: Ints) -> Any:
    """The values of the `present` classes as a frame would hold them: whole numbers, booleans or text."""
    levels = label.classes.levels
    is_comparison = len(levels) == 2 and levels[0] == f"not {levels[1]}" and levels[1][0] in "<>"
    if not levels or is_comparison:
        return present
    if typed := typed_classes(levels):
        return np.array(typed)[present]
    numbers = np.array(read_numbers(levels), float)
    if np.isnan(numbers).any():
        return np.array(levels, object)[present]
    return (numbers.astype(int) if (numbers % 1 == 0).all() else ranks(numbers))[present]


def typed_classes(levels: Sequence[str]) -> list[int] | list[bool] | None:
    """The classes as booleans or whole numbers, if all of them are written as such."""
    if {level.lower() for level in levels} <= {"false", "true"}:
        return [level.lower() == "true" for level in levels]
    found = [re.fullmatch(r"(0|-?[1-9]\d{0,17})(\.0+)?", level) for level in levels]
    return [int(each[1]) for each in found if each] if all(found) else None


def ranks(values: Any) -> Ints:
    """Number the values from 0 in sorted order, as scikit-learn's LabelEncoder does."""
    return np.argsort(np.argsort(values))


def translated_class_weights(estimator: Any, label: Outcome, given_as: Mapping[int, Any]) -> dict[str, Any]:
    """A classifier's own class weights, with each class named as it is given. `given_as` has that for each code."""
    translated = {}
    for key, weights in estimator.get_params().items():
        if key.endswith(("class_weight", "class_weights")) and isinstance(weights, dict):
            codes = require_levels(label.classes.levels, list(map(str, weights)), label.column, "class_weight")
            by_code = dict(zip(codes, weights.values(), strict=True))
            translated[key] = {value: by_code.get(code, 1) for code, value in given_as.items()}
    return translated


def with_class_weights(
    class_weight: str | Mapping[str, float] | None, label: Outcome, weights: Floats | None
) -> Floats | None:
    """Each row's weight, multiplied by that of its class."""
    if class_weight is None:
        return weights
    classes = label.classes
    if isinstance(class_weight, str):
        sizes = classes.sizes()
        by_class = len(classes.codes) / (np.count_nonzero(sizes) * np.maximum(sizes, 1))
    else:
        by_class = np.ones(len(classes.levels))
        named = require_levels(classes.levels, list(class_weight), label.column, "class_weight")
        by_class[named] = list(class_weight.values())
    by_row = by_class[classes.codes]
    return by_row if weights is None else by_row * weights
