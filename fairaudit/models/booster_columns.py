"""Reads which columns a boosting library's model was fitted on, and the categories that it knows in each."""

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.models.booster_checks import lightgbm_fields, xgboost_learner, xgboost_trees
from fairaudit.spelling import value_key

USE_PREDICTIONS = "Audit its predictions with --prediction COL."


def as_categories(values: pd.Series, categories: list[Any]) -> pd.Series:
    """The values as a model's own categories. One that the model does not know is missing."""
    rows, distinct = pd.factorize(values)
    exact = {str(category): code for code, category in enumerate(categories)}
    loose = {value_key(text): code for text, code in exact.items()}
    codes = [exact.get(str(value), loose.get(value_key(str(value)), -1)) for value in distinct]
    return pd.Series(pd.Categorical.from_codes(np.array([*codes, -1])[rows], categories), values.index)


def lightgbm_categories(booster: Any, frame: pd.DataFrame, texts: set[int]) -> dict[int, list[Any]]:
    """The categories of each column that had them, by position. `texts` are the columns that hold no numbers.

    LightGBM stores the lists in the order of their columns, but not which columns those are: an ordered category is
    to it a number, and a column of numbers may be declared categorical without having a list.
    """
    lists = booster.pandas_categorical or []
    head = booster.model_to_string(num_iteration=1).partition("Tree=")[0]
    ranges = lightgbm_fields(head)["feature_infos"].split()
    declared = {i for i, seen in enumerate(ranges) if seen != "none" and not seen.startswith("[")}

    def fits(column: int, categories: list[Any]) -> bool:
        seen = [float(number) for number in re.findall(r"[^\[\]:]+", ranges[column].replace("none", ""))]
        are_codes = all(number.is_integer() and -1 <= number < len(categories) for number in seen)
        values = frame.iloc[:, column].dropna()
        return are_codes and (column in texts or values.empty or as_categories(values, categories).notna().any())

    for required in (declared | texts, texts):
        ways = _placements(len(lists), len(ranges), required, cache(lambda column, k: fits(column, lists[k])))
        if len(ways) == 1:
            return dict(zip(ways[0], lists, strict=True))
    if len(texts) > len(lists):
        raise FairauditError(
            f"The model has categories for {len(lists)} of its columns, and the data has text in "
            f"{listing(frame.columns[sorted(texts)])}.",
            "Give the data as the model got it in training, with the same numbers in place of the text.",
        )
    raise FairauditError("The model's lists of categories cannot be matched to its columns.", USE_PREDICTIONS)


def _placements(lists: int, columns: int, required: set[int], fits: Any) -> list[tuple[int, ...]]:
    """Up to two ways of giving each list a column, in order, so that each required column has one."""
    ways: dict[int, list[tuple[int, ...]]] = {0: [()]}
    for column in range(columns):
        following = {} if column in required else {placed: list(each) for placed, each in ways.items()}
        for placed, each in ways.items():
            if placed < lists and fits(column, placed):
                following[placed + 1] = [*following.get(placed + 1, ()), *((*way, column) for way in each)][:2]
        ways = following
    return ways.get(lists, [])


def xgboost_stored_categories(booster: Any) -> dict[int, Any]:
    """What XGBoost stores of each categorical column, by position. A model that stores none is refused."""
    positions = [i for i, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not positions:
        return {}
    stored = xgboost_trees(xgboost_learner(bytes(booster.save_raw()))).get("cats", {}).get("enc")
    if not stored or not all(len(stored[i]["values"]) for i in positions):
        raise FairauditError(
            "The model knows its categories only by their positions in the training data.",
            f"Train it on a frame with XGBoost 3.1 or later, which stores their values. Or: {USE_PREDICTIONS}",
        )
    return {i: stored[i] for i in positions}


def xgboost_categories(booster: Any, frame: pd.DataFrame) -> dict[int, list[Any]]:
    """The categories of each categorical column, by position."""
    stored = xgboost_stored_categories(booster)
    return {i: _decoded(column, frame.iloc[:, i]) for i, column in stored.items()}


def _decoded(stored: Any, values: pd.Series) -> list[Any]:
    if "offsets" not in stored:
        return list(stored["values"])
    text, offsets = np.array(stored["values"]).astype(np.uint8).tobytes(), stored["offsets"]
    if text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # XGBoost cuts UTF-8 by the number of characters, which garbles the names. They can only be confirmed.
    own = values.cat.categories if isinstance(values.dtype, pd.CategoricalDtype) else sorted(values.dropna().unique())
    names = [str(name) for name in own]
    lengths = ([len(name) for name in names], [len(name.encode()) for name in names])
    if "".join(names).encode().startswith(text) and any([0, *accumulate(each)] == offsets for each in lengths):
        return names
    raise FairauditError(
        f"XGBoost has garbled the categories of {quoted(values.name)}, since some are not ASCII.",
        f"Give data in which exactly the categories of the training data occur. Or: {USE_PREDICTIONS}",
    )
