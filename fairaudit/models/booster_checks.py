"""Finds damage in a serialized LightGBM, XGBoost or CatBoost model, before the library reads it.

These libraries trust a model's sizes and indices, so a damaged one can end the process.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fairaudit.models.array_checks import DamageError, check_splits, require, require_below

LIGHTGBM_PER_SPLIT = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
XGBOOST_PER_NODE = ("left_children", "right_children", "parents", "split_indices", "split_conditions", "default_left")
CATBOOST_TABLES = b"static_provider_v1"  # A model that names this has tables of its categories after its trees.
CATBOOST_TRIAL_SECONDS = 120
# The rows hold each column's extremes, and so reach both sides of every split.
CATBOOST_TRIAL = """
import sys, catboost
model = catboost.CatBoost().load_model(blob=sys.stdin.buffer.read())
texts = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
if not model.get_embedding_feature_indices():
    model.predict([["a" if i in texts else x for i in range(len(model.feature_names_))] for x in (-1e38, 0, 1e38)])
"""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except DamageError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise DamageError("a part of it is missing or unreadable") from error


def lightgbm_fields(block: str) -> dict[str, str]:
    """The lines `key=value` of one block of a LightGBM model."""
    pairs = [line.partition("=")[::2] for line in block.split("\n") if line]
    require(len(dict(pairs)) == len(pairs), "a line is repeated")
    return dict(pairs)


@_reading()
def check_lightgbm(text: str) -> None:
    """Raise a `DamageError` unless this is a whole LightGBM model."""
    body, end, rest = text.partition("end of trees\n")
    require(bool(end) and "\nend of parameters\n" in rest, "it ends early")
    require("\0" not in text and "\r" not in body, "it holds stray characters")
    parameters = rest.partition("\nparameters:\n")[2].partition("\nend of parameters\n")[0].split("\n")
    require([line[0] + line[-1] == "[]" and ": " in line for line in parameters if line], "a parameter is unreadable")
    head, *trees = body.split("Tree=")
    header = lightgbm_fields(head)
    columns, per_round = int(header["max_feature_idx"]) + 1, int(header["num_tree_per_iteration"])
    if "tree_sizes" in header:
        sizes = [len(f"Tree={tree}".encode()) for tree in trees]
        require(sizes == [int(size) for size in header["tree_sizes"].split()], "a tree has the wrong length")
    settings = dict(word.partition(":")[::2] for word in header.get("objective", "").split())
    classes = {per_round, int(header["num_class"]), int(settings.get("num_class", per_round))}
    require(len(classes) == 1 and per_round > 0 and len(trees) % per_round == 0, "it has the wrong number of trees")
    for tree in trees:
        fields = lightgbm_fields(tree.partition("\n")[2])
        _check_lightgbm_tree({key: np.array(value.split(), float) for key, value in fields.items()}, columns)


def _check_lightgbm_tree(tree: dict[str, Any], columns: int) -> None:
    leaves, sets = int(tree["num_leaves"].item()), int(tree["num_cat"].item())
    require(len(tree["leaf_value"]) == leaves > 0, "a tree has the wrong number of leaves")
    require(np.isfinite(tree["leaf_value"]), "a tree's values are not numbers")
    if tree.get("is_linear"):
        require(len(tree["leaf_const"]) == len(tree["num_features"]) == leaves, "a tree has the wrong number of leaves")
        require(len(tree["leaf_features"]) == len(tree["leaf_coeff"]) == tree["num_features"].sum(), "a leaf is cut")
        require_below(tree["num_features"], columns + 1, "a leaf's number of columns")
        require_below(tree["leaf_features"], columns, "a tree's column index")
    if leaves == 1:
        return
    per_split = [*LIGHTGBM_PER_SPLIT, *(key for key in tree if key.startswith(("internal_", "split_")))]
    require([len(tree[key]) == leaves - 1 for key in per_split], "a tree has the wrong number of nodes")
    require([len(tree[key]) == leaves for key in ("leaf_weight", "leaf_count") if key in tree], "a leaf is cut")
    children = np.concatenate([tree["left_child"], tree["right_child"]]).astype(int)
    check_splits(children[children >= 0], leaves - 1, tree["split_feature"], columns)
    require_below(~children[children < 0], leaves, "a tree's leaf index")
    by_category = tree["decision_type"].astype(int) & 1 == 1
    require_below(tree["threshold"][by_category], sets, "a tree's index of a set of categories")
    if sets:
        _check_offsets(tree["cat_boundaries"], sets, len(tree["cat_threshold"]))


def _check_offsets(offsets: Any, parts: int, total: int) -> None:
    is_whole = len(offsets) == parts + 1 and offsets[0] == 0 and offsets[-1] == total
    require(is_whole and (np.diff(offsets) >= 0).all(), "a list of offsets is out of range")


def _read_ubjson(data: bytes) -> Any:
    import ubjson

    return ubjson.loadb(data, no_bytes=True)


def xgboost_learner(data: bytes) -> Any:
    """The model in an XGBoost file of either format, or in a booster's state."""
    is_binary = data[1:2] in (b"L", b"l", b"I", b"U", b"i")
    document = _read_ubjson(data) if is_binary else json.loads(data)
    return document.get("Model", document)["learner"]


def xgboost_trees(learner: Any) -> Any:
    """The part of a model that holds its trees and categories, or a linear model's weights."""
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


@_reading()
def check_xgboost(data: bytes) -> None:
    """Raise a `DamageError` unless this is a whole XGBoost model."""
    learner = xgboost_learner(data)
    model, sizes = xgboost_trees(learner), learner["learner_model_param"]
    columns, outputs = int(sizes["num_feature"]), max(int(sizes["num_class"]), int(sizes.get("num_target", 1)), 1)
    for key in ("feature_names", "feature_types"):
        require(len(learner.get(key, ())) in (0, columns), "it has the wrong number of columns")
    if learner["gradient_booster"]["name"] == "gblinear":
        require(len(model["weights"]) == (columns + 1) * outputs, "it has the wrong number of weights")
        return
    trees = model["trees"]
    counts = {len(trees), len(model["tree_info"]), int(model["gbtree_model_param"]["num_trees"])}
    counts.add(len(learner["gradient_booster"].get("weight_drop", trees)))
    require(len(counts) == 1, "it has the wrong number of trees")
    require(sorted(tree["id"] for tree in trees) == list(range(len(trees))), "a tree's number is out of range")
    require_below(model["tree_info"], outputs, "a tree's class")
    if "iteration_indptr" in model:
        _check_offsets(model["iteration_indptr"], len(model["iteration_indptr"]) - 1, len(trees))
    if "cats" in model and model["cats"]["enc"]:
        _check_xgboost_categories(model["cats"], columns)
    for tree in trees:
        _check_xgboost_tree(tree, columns, outputs)


def _check_xgboost_categories(stored: Any, columns: int) -> None:
    segments, order = stored["feature_segments"], stored["sorted_idx"]
    require(len(stored["enc"]) == columns, "it has the wrong number of columns")
    _check_offsets(segments, columns, len(order))
    for column, start, end in zip(stored["enc"], segments[:-1], segments[1:], strict=True):
        require_below(order[start:end], end - start, "a category's index")
        if len(column.get("offsets", ())):
            _check_offsets(column["offsets"], end - start, len(column["values"]))
        else:
            require(len(column["values"]) == end - start, "a column has the wrong number of categories")


def _check_xgboost_tree(tree: Any, columns: int, outputs: int) -> None:
    nodes, width = int(tree["tree_param"]["num_nodes"]), int(tree["tree_param"]["size_leaf_vector"])
    require([len(tree[key]) == nodes for key in XGBOOST_PER_NODE], "a tree has the wrong number of nodes")
    require(width in (0, 1, outputs), "a tree has the wrong number of classes")
    left, right, features = (np.asarray(tree[key]) for key in ("left_children", "right_children", "split_indices"))
    is_split = left != -1
    check_splits(np.concatenate([left[is_split], right[is_split]]), nodes, features[is_split], columns)
    # XGBoost finds a right child by adding 1 to the left one.
    require_below(left[is_split] + 1, nodes, "a tree's node index")
    require(right[is_split] == left[is_split] + 1, "a tree's nodes form no tree")
    require_below(tree["parents"][1:], nodes, "a tree's node index")
    kinds = np.asarray(tree.get("split_type", np.zeros(nodes)))
    by_category = np.asarray(tree.get("categories_nodes", ()), int)
    is_listed = len(kinds) == nodes and np.array_equal(np.flatnonzero(kinds), by_category)
    require(is_listed, "a split has no set of categories")
    if len(by_category):
        sizes = np.asarray(tree["categories_sizes"])
        _check_offsets([*tree["categories_segments"], len(tree["categories"])], len(sizes), int(sizes.sum()))
        require(np.array_equal(tree["categories_segments"], sizes.cumsum() - sizes), "a set of categories is cut")
        require(len(sizes) == len(by_category), "a split has no set of categories")
        require_below(tree["categories"], 2**24, "a category's index")


def check_catboost(data: bytes) -> None:
    """Raise a `DamageError` unless CatBoost can read this model and predict with it.

    Only CatBoost reads its format, so the trial runs in a process of its own.
    """
    _check_catboost_length(data)
    command = [sys.executable, "-P", "-c", CATBOOST_TRIAL]
    try:
        subprocess.run(command, input=data, capture_output=True, timeout=CATBOOST_TRIAL_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise DamageError("CatBoost cannot read it") from error


def _check_catboost_length(data: bytes) -> None:
    """CatBoost does not notice a file that ends within its last table. Each part has its length before it."""

    def number(start: int) -> int:
        require(start + 4 <= len(data), "it ends early")
        return int.from_bytes(data[start : start + 4], "little")

    end = 8 + number(4)
    if CATBOOST_TABLES in data[:end]:
        tables, end = number(end), end + 4
        for _ in range(tables):
            end += 4 + number(end)
    require(end <= len(data), "it ends early")


class LightGBMState:
    """Takes a LightGBM booster's place while a skops file is checked."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_lightgbm(state.get("_handle", state.get("handle", "")))


class XGBoostState:
    """Takes an XGBoost booster's place while a skops file is checked."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        require(isinstance(state["handle"], bytearray), "a booster holds no model")
        check_xgboost(bytes(state["handle"]))


class CatBoostState:
    """Takes a CatBoost model's place while a skops file is checked."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "__model" in state:
            check_catboost(state["__model"])
