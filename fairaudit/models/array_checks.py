"""Finds damage in the arrays of a restored estimator, which compiled code would index without checking."""

from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from sklearn.ensemble._gb import BaseGradientBoosting
from sklearn.ensemble._hist_gradient_boosting.gradient_boosting import BaseHistGradientBoosting
from sklearn.neighbors import BallTree, KDTree, KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import TREE_LEAF, Tree

BITSET_WORDS = 8


class DamageError(ValueError):
    """A model's parts contradict each other. The message is a clause that says how."""


def require(holds: Any, damage: str) -> None:
    """Raise a `DamageError` unless the condition holds, for every element if it is an array."""
    if not np.all(holds):
        raise DamageError(damage)


def require_below(indices: Any, size: int, what: str) -> None:
    """Require that each index is one of an array of this size."""
    indices = np.asarray(indices)
    require((indices >= 0) & (indices < size), f"{what} is out of range")


def check_splits(children: Any, nodes: int, features: Any, columns: int) -> None:
    """Require that every path from node 0 ends, and reads only the model's columns."""
    require(nodes > 0, "a tree has no nodes")
    require_below(children, nodes, "a tree's node index")
    # A path can return to a node only if that is the root, or has two parents.
    require(len(np.unique(np.append(children, 0))) == len(children) + 1, "a tree's nodes form no tree")
    require_below(features, columns, "a tree's column index")


def all_parts(model: Any) -> Iterator[Any]:
    """Every object that a model holds, at any depth, once each."""
    seen, waiting = {}, [model]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, str | int | float | type | FunctionType | ModuleType):
            continue
        seen[id(part)] = part
        yield part
        if isinstance(part, dict):
            waiting.extend(part.values())
        elif isinstance(part, list | tuple | set):
            waiting.extend(part)
        elif isinstance(part, np.ndarray) and part.dtype == object:
            waiting.extend(part.flat)
        waiting.extend(getattr(part, "__dict__", {}).values())


def check_arrays(model: Any) -> None:
    """Raise a `DamageError` if predicting with the model could read outside its arrays, or never end."""
    for part in all_parts(model):
        for kinds, fitted_attribute, check in CHECKS:
            if isinstance(part, kinds) and getattr(part, fitted_attribute, None) is not None:
                check(part)


def _check_tree(tree: Any) -> None:
    require(0 < tree.node_count == tree.capacity, "a tree has the wrong number of nodes")
    is_split = tree.children_left != TREE_LEAF
    children = np.concatenate([tree.children_left[is_split], tree.children_right[is_split]])
    check_splits(children, tree.node_count, tree.feature[is_split], tree.n_features)
    require(tree.value.size and np.isfinite(tree.value).all(), "a tree's values are not numbers")


def _check_decision_tree(model: Any) -> None:
    require(model.tree_.n_features == model.n_features_in_, "a tree has the wrong number of columns")
    require(model.tree_.n_classes == getattr(model, "n_classes_", 1), "a tree has the wrong number of classes")


def _check_gradient_boosting(model: Any) -> None:
    widths = [member.tree_.n_features for member in model.estimators_.flat]
    require(np.equal(widths, model.n_features_in_), "a tree has the wrong number of columns")
    start = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    require(model.estimators_.shape[1] == start.shape[1], "a round has the wrong number of trees")


def _check_histogram_boosting(model: Any) -> None:
    is_categorical = model._bin_mapper.is_categorical_
    require(len(is_categorical) == model.n_features_in_, "the bins have the wrong number of columns")
    for tree in (tree for trees in model._predictors for tree in trees):
        splits, bitsets = tree.nodes[tree.nodes["is_leaf"] == 0], tree.raw_left_cat_bitsets
        children = np.concatenate([splits["left"], splits["right"]])
        check_splits(children, len(tree.nodes), splits["feature_idx"], model.n_features_in_)
        require(np.isfinite(tree.nodes["value"]), "a tree's values are not numbers")
        by_category = splits[splits["is_categorical"] != 0]
        require(is_categorical[by_category["feature_idx"]], "a tree splits a number by category")
        require(bitsets.shape[1:] == (BITSET_WORDS,), "a tree's sets of categories have the wrong size")
        require_below(by_category["bitset_idx"], len(bitsets), "a tree's index of a set of categories")


def _check_neighbor_tree(tree: Any) -> None:
    state = tree.__getstate__()
    (data, order, nodes, bounds), count, metric = state[:4], state[6], state[11]
    rows, columns = data.shape
    expected = (2 if isinstance(tree, KDTree) else 1, count, columns)
    require(len(nodes) == count > 0 and bounds.shape == expected, "a search tree has the wrong number of nodes")
    require(np.array_equal(np.sort(order), np.arange(rows)), "a search tree's row index is out of range")
    require_below([nodes["idx_start"], nodes["idx_end"]], rows + 1, "a search tree's row index")
    require_below(2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2, count, "a search tree's node index")
    vector, matrix = metric.__getstate__()[1:3]
    fits = {
        "Haversine": columns == 2,
        "Mahalanobis": matrix.shape == (columns, columns),
        "Minkowski": len(vector) in (0, columns),
        "SEuclidean": len(vector) == columns,
    }
    require(fits.get(type(metric).__name__.partition("Distance")[0], True), "a distance has the wrong size")


def _check_neighbors(model: Any) -> None:
    require(model._fit_X.shape == (len(model._y), model.n_features_in_), "the neighbors have the wrong size")
    if not model.outputs_2d_:
        require_below(model._y, len(model.classes_), "a neighbor's class")


def _check_support_vectors(model: Any) -> None:
    classes, vectors = len(model._n_support), len(model.support_)
    pairs = classes * (classes - 1) // 2
    sizes_agree = (
        model._dual_coef_.shape == (classes - 1, vectors)
        and (model._n_support.sum(), len(model._intercept_), len(model.classes_)) == (vectors, pairs, classes)
        and len(model._probA) == len(model._probB) in (0, pairs)
        and (model._n_support >= 0).all()
    )
    require(sizes_agree, "the support vectors have the wrong size")
    require_below(model.support_, model.shape_fit_[0], "a support vector's index")


def _check_spline(spline: Any) -> None:
    require(0 <= spline.k < len(spline.t) - spline.k - 1 <= len(spline.c), "a spline has the wrong number of knots")


CHECKS: tuple[tuple[Any, str, Any], ...] = (
    (Tree, "node_count", _check_tree),
    (BaseDecisionTree, "tree_", _check_decision_tree),
    (BaseGradientBoosting, "estimators_", _check_gradient_boosting),
    (BaseHistGradientBoosting, "_predictors", _check_histogram_boosting),
    ((KDTree, BallTree), "query", _check_neighbor_tree),
    ((KNeighborsClassifier, RadiusNeighborsClassifier), "_fit_X", _check_neighbors),
    ((SVC, NuSVC), "support_", _check_support_vectors),
    (BSpline, "t", _check_spline),
    ((sparse.spmatrix, sparse.sparray), "indptr", lambda matrix: matrix.check_format(full_check=True)),
)
